import pathlib
import re
import runpy
import subprocess
import sys

import pandas as pd
import pytest

EXAMPLES = pathlib.Path(__file__).parents[2] / "examples" / "python"


def output_of(name):
    return subprocess.check_output([sys.executable, EXAMPLES / name], text=True)


def test_the_sampler_draws_from_the_likeliest_tokens_in_proportion():
    shares = {int(token): float(share) for token, share in re.findall(r"(\d+): ([\d.]+)", output_of("sampler.py"))}
    assert shares == pytest.approx({7: 2 / 3, 8: 1 / 3, 500: 2 / 3, 501: 1 / 3}, abs=0.03)


def test_the_recurrent_layer_learns():
    losses = list(map(float, re.findall(r"loss (.*)", output_of("packed_recurrence.py"))))
    assert losses[-1] < losses[0] / 30


def test_the_group_by_agrees_with_pandas():
    example = runpy.run_path(EXAMPLES / "table_group_by.py", run_name="__main__")
    groups = pd.DataFrame(example["table"]).sort_values("day", kind="stable").groupby("store")
    ours = pd.DataFrame(example["summary"]).set_index("store")
    columns = {"orders": ("cents", "size"), "cents": ("cents", "sum"), "last day": ("day", "max")}
    pd.testing.assert_frame_equal(ours, groups.agg(**columns))
    assert example["running_balances"](example["table"]).tolist() == groups["cents"].cumsum().sort_index().tolist()
