import itertools

import numpy as np
import pytest
from reference import DTYPES, assert_same_bits, random_items

import upsweep


@pytest.mark.parametrize("dtype", DTYPES)
def test_select_and_nonzero_agree_with_numpy(kind, dtype):
    for n, share in [(0, 0.5), (1, 1), (100, 0), (100, 1), (70_001, 0.3), (20_001, 0.01), (20_001, 0.98)]:
        x, mask = random_items(n, dtype), np.random.default_rng(n).random(n) < share
        assert_same_bits(kind.read(upsweep.select(kind(x), kind(mask))), x[mask])
        sparse = np.where(mask, x, x.dtype.type(0))
        assert_same_bits(kind.read(upsweep.nonzero(kind(sparse))), np.flatnonzero(sparse))


@pytest.mark.parametrize("shape", [(4, 5, 6), (4, 5, 0), (0, 5, 6), (4, 1, 1)])
def test_a_mask_of_the_first_axes_keeps_rows(kind, shape):
    x = random_items(shape, "float32")
    for axes in (1, 2, 3):
        mask = random_items(shape[:axes], "bool")
        assert_same_bits(kind.read(upsweep.select(kind(x), kind(mask))), x[mask])


def test_any_flag_that_is_not_zero_counts(kind):
    assert_same_bits(kind.read(upsweep.nonzero(kind([[-0.0, np.nan], [0.25, 0]]))), [1, 2])
    assert_same_bits(kind.read(upsweep.select(kind([1, 2, 3]), kind([256, 0, -1], "int16"))), [1, 3])
    assert_same_bits(kind.read(upsweep.select(kind([1, 2, 3]), [False, True, True])), [2, 3])


@pytest.mark.parametrize("dtype", DTYPES)
def test_unique_consecutive_agrees_with_itertools(kind, dtype):
    for n in (0, 1, 3000):
        x = np.repeat(random_items(n, dtype), np.random.default_rng(0).integers(1, 5, n))
        runs = [(key, len(list(run))) for key, run in itertools.groupby(x)]
        values, counts = upsweep.unique_consecutive(kind(x), return_counts=True)
        assert_same_bits(kind.read(values), np.array([key for key, _ in runs], dtype))
        assert_same_bits(kind.read(counts), np.array([count for _, count in runs], "int64"))


def test_zeros_are_one_run_and_each_nan_its_own(kind):
    got = upsweep.unique_consecutive(kind([[-0.0, 0.0], [np.nan, np.nan]]))
    assert_same_bits(kind.read(got), [-0.0, np.nan, np.nan])


@pytest.mark.parametrize(("n", "groups", "pad"), [(0, 3, 1), (0, 2, 4), (9, 0, 1), (50, 7, 1), (4000, 300, 32)])
def test_group_by_agrees_with_a_loop(kind, n, groups, pad):
    for dtype in ("int16", "int64", "uint32"):
        ids = np.random.default_rng(0).integers(-2, groups + 2, n).astype(dtype)
        order, starts, blocks = [], [0], []
        for group in range(groups):
            members = np.flatnonzero(ids == group).tolist()
            order += members + [n] * (-len(members) % pad)
            blocks += [group] * (len(order) // pad - len(blocks))
            starts.append(len(order))
        order += [n] * (n + groups * (pad - 1) - len(order))
        blocks += [-1] * (-(-len(order) // pad) - len(blocks))
        got = upsweep.group_by(kind(ids), groups, pad, return_block_ids=True)
        for result, expected in zip(got, (order, starts, blocks), strict=True):
            assert_same_bits(kind.read(result), np.array(expected, "int64"))
    assert len(upsweep.group_by(kind(ids), groups)) == 2
