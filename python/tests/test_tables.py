"""bench/tables.py, which writes the benchmark's figures into the docs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "bench" / "tables.py"
PAGE = """Text.

| Case | A1, µs | A1, of copy |
| --- | --- | --- |
| One <!-- rows/1 --> | 1 | 2% |
| Any <!-- slowest rows/ --> | 3 | 4% |

| Other | Table |
| - | - |
"""


def fill(folder, card, cases):
    results, page = folder / "results.json", folder / "page.md"
    results.write_text(json.dumps({"card": f"Maker {card}", "copy_gbps": 100, "cases": cases}))
    page.write_text(PAGE, encoding="utf-8")
    ran = subprocess.run([sys.executable, SCRIPT, card, results, page], capture_output=True, text=True, check=False)
    return ran, page.read_text(encoding="utf-8")


def case(name, micros, right=True):
    return {"name": name, "useful_bytes": 1e6, "upsweep_us": micros, "right": right}


def test_a_cards_figures_replace_its_own(tmp_path):
    _, page = fill(tmp_path, "A1", [case("rows/1", 20), case("rows/10", 40)])
    assert page == PAGE.replace("1 | 2%", "20.0 | 50%").replace("3 | 4%", "40.0 | 25%")


def test_a_new_card_gets_columns_beside_the_others(tmp_path):
    _, page = fill(tmp_path, "B2", [case("rows/1", 20)])
    assert "| Case | A1, µs | A1, of copy | B2, µs | B2, of copy |" in page
    assert "| One <!-- rows/1 --> | 1 | 2% | 20.0 | 50% |" in page


@pytest.mark.parametrize(("cases", "why"), [([case("rows/10", 1)], "no case"), ([case("rows/1", 1, False)], "wrong")])
def test_a_missing_or_wrong_case_changes_nothing(tmp_path, cases, why):
    ran, page = fill(tmp_path, "A1", cases)
    assert ran.returncode == 1
    assert why in ran.stderr
    assert page == PAGE
