"""Distinct items, searches and reductions by id."""

import itertools

import numpy as np
import pytest
import reference
from reference import DTYPES, EXACT_OPS, FLOATS, INTEGERS, assert_same_bits, operands, random_items

import upsweep


def with_repeats(shape, dtype, seed=0):
    pool = random_items(50, dtype, seed)
    if dtype in FLOATS:
        pool[:4] = [np.nan, -np.nan, np.inf, 0]
    return np.random.default_rng(seed).choice(pool, shape)


def fitted(x, size):
    return np.concatenate([x, np.zeros((size, *x.shape[1:]), x.dtype)])[:size]


@pytest.mark.parametrize("dtype", DTYPES)
def test_unique_is_numpys(kind, dtype):
    for shape, *wanted in [((0,), 1, 1, 1), ((1,), 1, 1, 1), ((9000,), 0, 0, 1), ((40, 7), 1, 1, 1), ((99,), 0, 1, 0)]:
        x = with_repeats(shape, dtype)
        values, index, inverse, counts = np.unique(x, True, True, True)
        expected = [values, *itertools.compress([index, inverse.reshape(shape), counts], wanted)]
        for got, theirs in zip(upsweep.unique(kind(x), *wanted), expected, strict=True):
            assert_same_bits(kind.read(got), theirs)
        assert_same_bits(kind.read(upsweep.unique(kind(x))), values)


def test_unique_keeps_the_first_of_two_zeros(kind):
    assert_same_bits(kind.read(upsweep.unique(kind([1, -0.0, 0.0]))), [-0.0, 1])


@pytest.mark.parametrize("size", [0, 3, 40, 700])
@pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "int64"])
def test_a_size_cuts_or_fills_the_results_and_adds_the_true_count(kind, dtype, size):
    def assert_fitted(results, *expected):
        *results, count = map(kind.read, results)
        assert_same_bits(count, len(expected[0]))
        for got, whole in zip(results, expected, strict=True):
            assert_same_bits(got, fitted(whole, size))

    x = with_repeats((200, 3), dtype)
    assert_fitted(upsweep.select(kind(x), kind(x > 0), size=size), x[x > 0])
    assert_fitted(upsweep.select(kind(x), kind(x[:, 0] > 0), size=size), x[x[:, 0] > 0])
    assert_fitted(upsweep.select(kind(x[:0]), kind(x[:0, 0]), size=size), x[:0])
    assert_fitted(upsweep.nonzero(kind(x), size=size), np.flatnonzero(x))
    assert_fitted(upsweep.unique(kind(x), True, False, True, size=size), *np.unique(x, True, False, True))
    starts = np.flatnonzero(np.append(True, x.ravel()[1:] != x.ravel()[:-1]))
    runs = upsweep.unique_consecutive(kind(x), True, size=size)
    assert_fitted(runs, x.ravel()[starts], np.diff(starts, append=x.size))


@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted_is_numpys_for_any_two_dtypes(kind, side):
    for first, second in itertools.product(DTYPES, repeat=2):
        a, v = np.sort(with_repeats(300, first)), with_repeats((5, 20), second)
        assert_same_bits(kind.read(upsweep.searchsorted(kind(a), kind(v), side)), np.searchsorted(a, v, side))
    assert_same_bits(kind.read(upsweep.searchsorted(kind([1, 2, 2, 3]), 2, side)), 1 if side == "left" else 3)
    assert_same_bits(kind.read(upsweep.searchsorted(kind(np.ones(0)), [1, 2], side)), [0, 0])
    rows, v = np.sort(with_repeats((6, 70), "float32")), with_repeats((6, 2, 9), "float32")
    for queries in (v, v[:, 0, 0]):
        expected = [np.searchsorted(row, own, side) for row, own in zip(rows, queries, strict=True)]
        assert_same_bits(kind.read(upsweep.searchsorted(kind(rows), kind(queries), side)), expected)


def test_a_number_is_searched_for_as_its_framework_would(kind):
    is_rounded = kind.name.startswith(("torch", "jax"))
    assert kind.read(upsweep.searchsorted(kind([0.1, 0.2], "float32"), 0.1, "right")) == is_rounded
    assert kind.read(upsweep.searchsorted(kind([2**60, 2**60 + 1], "uint64"), 2**60 + 1)) == 1


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
def test_bincount_is_numpys(kind, dtype):
    x = np.random.default_rng(0).integers(0, 100, 5000).astype(dtype)
    weights, ids = np.arange(5000, dtype="float32") / 4, x.astype("int64")
    assert_same_bits(kind.read(upsweep.bincount(kind(x))), np.bincount(ids))
    assert_same_bits(kind.read(upsweep.bincount(kind(x[:0]), minlength=3)), [0, 0, 0])
    assert_same_bits(kind.read(upsweep.bincount(kind(x), kind(weights), 150)), np.bincount(ids, weights, 150))
    for size in (0, 7, 300):
        assert_same_bits(kind.read(upsweep.bincount(kind(x), size=size)), fitted(np.bincount(ids), size))


@pytest.mark.parametrize("op", EXACT_OPS)
@pytest.mark.parametrize("shape", [(700,), (90, 5), (40, 2, 33), (0, 3)])
def test_reduce_by_id_reduces_each_groups_rows_in_their_order(kind, op, shape):
    ids = np.random.default_rng(1).choice([-1, 0, 1, 3, 4, 5, 2**40], shape[0])
    for dtype in DTYPES:
        x = operands(op, shape, dtype)
        groups = [kind.promoted(reference.scan(x[ids == group], op, 0), x) for group in range(5)]
        nothing = np.full(shape[1:], reference.identity(op, groups[0].dtype), groups[0].dtype)
        expected = np.stack([results[-1] if len(results) else nothing for results in groups])
        assert_same_bits(kind.read(upsweep.reduce_by_id(kind(x), kind(ids), 5, op)), expected)
    assert kind.read(upsweep.reduce_by_id(kind(x), kind(ids), 0, op)).shape == (0, *shape[1:])
