import functools
import itertools

import numpy as np
import pytest
import reference
from reference import DTYPES, EXACT_OPS, FLOATS, assert_same_bits, operands, random_items, random_offsets

import upsweep

WAYS = [{"exclusive": e, "reverse": r} for e, r in itertools.product([False, True], repeat=2)]


@pytest.mark.parametrize("op", EXACT_OPS)
def test_scans_and_reductions_have_the_bits_of_the_reference_on_every_axis(kind, op):
    for dtype, axis in itertools.product(DTYPES, [0, 1, -1]):
        x = operands(op, (3, 37, 21), dtype)
        for way in WAYS:
            expected = kind.promoted(reference.scan(x, op, axis, **way), x)
            assert_same_bits(kind.read(upsweep.scan(kind(x), op, axis, **way)), expected)
        expected = kind.promoted(reference.scan(x, op, axis), x).take(-1, axis)
        assert_same_bits(kind.read(upsweep.reduce(kind(x), op, axis)), expected)


@pytest.mark.parametrize("shape", [(1,), (33,), (4097,), (140_001,), (2, 20_001)])
def test_long_sums_have_the_bits_of_the_reference(kind, shape):
    x = random_items(shape, "float32")
    expected = reference.scan(x)
    assert_same_bits(kind.read(upsweep.cumsum(kind(x), -1)), expected)
    assert_same_bits(kind.read(upsweep.scan(kind(x), exclusive=True))[..., 1:], expected[..., :-1])
    assert_same_bits(kind.read(upsweep.reduce(kind(x))), expected[..., -1])


def tree_total(x):
    """The last of `in_tree_order`, down the first axis, a level of the tree at a time."""
    subtrees = []
    while len(x):
        subtrees += [x[-1]] * (len(x) % 2)
        x = x[: len(x) // 2 * 2 : 2] + x[1::2]
    return functools.reduce(np.add, subtrees[::-1])


@pytest.mark.parametrize(
    "shape",
    [
        (1, 8, 300),
        (3, 9, 40),
        (2, 257, 33),
        (1, 4099, 17),
        (1, 70_001, 9),
        (2, 20_011, 2),
        (513, 2047, 1),
        (1, 1_100_003, 1),
    ],
)
def test_long_reductions_on_any_axis_have_the_bits_of_the_tree(kind, shape):
    x = random_items(shape, "float32")
    for items in (x, x.astype("float64") / 3):
        expected = tree_total(np.moveaxis(items, 1, 0))
        assert_same_bits(kind.read(upsweep.reduce(kind(items), "add", 1)), expected)
    assert_same_bits(kind.read(upsweep.cumsum(kind(x), 1))[:, -1], tree_total(np.moveaxis(x, 1, 0)))
    assert_same_bits(kind.read(upsweep.reduce(kind(x, "float16"), "minimum", 1)), x.astype("float16").min(1))
    x = random_items(shape, "int16")
    assert_same_bits(kind.read(upsweep.scan(kind(x), "add", 1, exclusive=True)), np.cumsum(x, 1) - x)
    assert_same_bits(kind.read(upsweep.reduce(kind(x), "add", 1)), x.sum(1))
    # Powers of two, whose product leaves any float's range on the way.
    powers = np.where(np.arange(shape[1]) < shape[1] // 2, 100.0, -100.0)[:, None] + np.zeros(shape)
    powers[:, -1] -= powers.sum(1) - 3
    assert (kind.read(upsweep.reduce(kind(2**powers, "float32"), "multiply", 1)) == 8).all()


def test_random_shapes_agree_with_numpy(kind):
    random = np.random.default_rng(1)
    for seed in range(40):
        shape = random.integers(0, 9, random.integers(1, 5))
        axis = None if seed % 4 == 0 else int(random.integers(-len(shape), len(shape)))
        x = random_items(shape, DTYPES[seed % 9], seed)
        assert_same_bits(kind.read(upsweep.cumsum(kind(x), axis)), kind.promoted(np.cumsum(x, axis), x))
        assert_same_bits(kind.read(upsweep.cumprod(kind(x), axis)), kind.promoted(np.cumprod(x, axis), x))
        line = x.ravel() if axis is None else x
        assert_same_bits(kind.read(upsweep.cummax(kind(x), axis)), np.maximum.accumulate(line, axis or 0))
        assert_same_bits(kind.read(upsweep.cummin(kind(x), axis)), np.minimum.accumulate(line, axis or 0))
        assert_same_bits(kind.read(upsweep.reduce(kind(x), axis=axis)), kind.promoted(np.sum(x, axis), x))


def test_dtype_converts_the_items_first_as_in_numpy(kind):
    for given, wanted in itertools.product(DTYPES, repeat=2):
        x = np.array([0, 1.5, 100.5, 2, 127, 99, 0, 120]).astype(given)
        assert_same_bits(kind.read(upsweep.cumsum(kind(x), dtype=wanted)), summed_and_rounded_once(x, wanted))
        expected = np.minimum.accumulate(x[1:].astype(wanted))
        assert_same_bits(kind.read(upsweep.cummin(kind(x[1:]), dtype=np.dtype(wanted))), expected)


def summed_and_rounded_once(x, dtype):
    return np.cumsum(x.astype(dtype), dtype="float32" if dtype == "float16" else dtype).astype(dtype)


def test_halves_accumulate_in_float(kind):
    assert kind.read(upsweep.cumsum(kind(np.ones(4096, "float16"))))[-1] == 4096


def test_a_nan_wins_and_minus_zero_is_below_zero(kind):
    x = kind([0.0, -0.0, 0.0, np.nan, -5, 5])
    assert_same_bits(kind.read(upsweep.cummin(x)), [0.0, -0.0, -0.0, np.nan, np.nan, np.nan])
    assert_same_bits(kind.read(upsweep.cummax(x[1:])), [-0.0, 0.0, np.nan, np.nan, np.nan])
    assert_same_bits(kind.read(upsweep.cumsum(x[1:2])), [-0.0])


@pytest.mark.parametrize("dtype", [*FLOATS, "int8", "int16", "int64"])
def test_log_sums_are_close_to_numpys(kind, dtype):
    x = (random_items((5, 300), "float64") * 3).astype(dtype)
    got = kind.read(upsweep.logcumsumexp(kind(x), 1))
    assert got.dtype == np.logaddexp.accumulate(x, 1).dtype
    tolerance = 16 * np.finfo(got.dtype).eps
    np.testing.assert_allclose(got, np.logaddexp.accumulate(x.astype("float64"), 1), tolerance, tolerance)


@pytest.mark.parametrize(("dtype", "widest_gap"), [("float32", 120), ("float64", 800)])
def test_a_log_sum_of_two_is_within_four_units_in_the_last_place(kind, dtype, widest_gap):
    gaps = -np.concatenate([np.linspace(0, widest_gap, 5000), np.geomspace(1e-20, 3, 1000)]).astype(dtype)
    got = kind.read(upsweep.reduce(kind(np.stack([np.zeros_like(gaps), gaps])), "logaddexp", 0))
    np.testing.assert_array_max_ulp(got, np.log1p(np.exp(gaps.astype(np.longdouble))).astype(dtype), 4)


@pytest.mark.parametrize("dtype", FLOATS)
def test_log_sums_have_the_same_bits_everywhere(kind, dtype):
    x = random_items((3, 2000), dtype)
    x[1, 70], x[2, ::3] = np.nan, -np.inf
    assert_same_bits(kind.read(upsweep.logcumsumexp(kind(x), 1)), upsweep.logcumsumexp(x, 1))
    assert np.isnan(upsweep.logcumsumexp(x, 1)).sum() == 2000 - 70


def test_log_sums_take_infinities(kind):
    x = kind([-np.inf, -np.inf, 1000, np.inf, np.inf])
    assert_same_bits(kind.read(upsweep.scan(x, "logaddexp", exclusive=True)), [-np.inf] * 3 + [1000, np.inf])


@pytest.mark.parametrize("op", EXACT_OPS)
@pytest.mark.parametrize(("shape", "axis"), [((300,), 0), ((40, 3), 0), ((2, 40, 3), 1), ((0, 4), 1), ((0,), 0)])
def test_segments_are_scanned_apart(kind, op, shape, axis):
    offsets = random_offsets(shape[axis], 25)
    for dtype in ["int8", "int32", "uint64", "float16", "float32", "float64"]:
        # Small whole numbers, whose results do not depend on the order.
        x = np.where(random_items(shape, "bool"), 1, -1 if op == "multiply" else 3).astype(dtype)
        for way in WAYS:
            expected = reference.each_segment(lambda p, way=way: reference.scan(p, op, axis, **way), x, offsets, axis)
            got = kind.read(upsweep.scan(kind(x), op, axis, offsets=kind(offsets), **way))
            assert_same_bits(got, expected)
        start = reference.identity(op, expected.dtype)
        totals = [getattr(np, op).reduce(p, axis, initial=start) for p in np.split(x, offsets[1:-1], axis)]
        got = kind.read(upsweep.reduce(kind(x), op, axis, kind(offsets, "int32")))
        assert_same_bits(got, np.stack(totals, axis))


def test_a_segment_has_the_bits_that_it_has_alone(kind):
    x, offsets = random_items(9000, "float32"), random_offsets(9000, 30)
    expected = reference.each_segment(reference.scan, x, offsets, 0)
    assert_same_bits(kind.read(upsweep.scan(kind(x), offsets=offsets.tolist())), expected)


def recurrence_by_loop(a, b, axis):
    a, b = (np.moveaxis(x, axis, 0) for x in np.broadcast_arrays(a, b))
    h = b.astype(np.result_type(a, b))
    for i in range(1, len(h)):
        h[i] += a[i] * h[i - 1]
    return np.moveaxis(h, 0, axis)


def test_recurrences_agree_with_a_loop(kind):
    assert_same_bits(kind.read(upsweep.linear_recurrence(kind([2, 3, 1, 2]), kind([1, 1, 5, 0]))), [1, 4, 9, 18])
    for dtype, axis in itertools.product(["int16", "int64", *FLOATS], range(3)):
        a = np.where(random_items((4, 50, 6), "bool", 1), 1, -1).astype(dtype)
        b = (random_items((4, 50, 6), "int8", 2) // 32).astype(dtype)
        for factors in (a, a[0], a[:, :1]):
            got = upsweep.linear_recurrence(kind(factors), kind(b), axis)
            assert_same_bits(kind.read(got) + 0, recurrence_by_loop(factors, b, axis) + 0)
        expected = np.flip(recurrence_by_loop(np.flip(a, axis), np.flip(b, axis), axis), axis)
        assert_same_bits(kind.read(upsweep.linear_recurrence(kind(a), kind(b), axis, reverse=True)) + 0, expected + 0)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_a_recurrence_down_many_columns_has_the_bits_of_one_along_rows(kind, dtype):
    shape = (3, 150 if kind.name == "simulator" else 700, 2822)
    a, b = random_items(shape, dtype, 1) / 8, random_items(shape, dtype, 2)
    a[1] /= 4096  # so that products of factors leave the range
    for factors, reverse, initial in [(a, False, None), (a[:, :1], True, b[:, 0])]:
        expected = upsweep.linear_recurrence(
            *(x.swapaxes(1, 2).copy() for x in (factors, b)), 2, reverse, initial=initial
        ).swapaxes(1, 2)
        got = upsweep.linear_recurrence(kind(factors), kind(b), 1, reverse, initial=initial)
        assert_same_bits(kind.read(got), expected)


def test_a_recurrence_starts_afresh_in_each_segment_and_takes_a_number(kind):
    got = upsweep.linear_recurrence(0.5, kind([[4, 4, 4, 8, 8]] * 2, "float32"), offsets=[0, 3, 3, 5])
    assert_same_bits(kind.read(got), np.float32([[4, 6, 7, 8, 12]] * 2))
    assert_same_bits(kind.read(upsweep.linear_recurrence(kind([2, 2, 2], "float32"), 1)), np.float32([1, 3, 7]))


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("dtype", ["int16", "int64", *FLOATS])
def test_a_recurrence_starts_from_the_initial_state_of_each_line_or_segment(kind, dtype, reverse):
    a = np.where(random_items((4, 50, 6), "bool", 1), 1, -1).astype(dtype)
    b = (random_items((4, 50, 6), "int8", 2) // 32).astype(dtype)

    def by_loop(axis, part, state):
        states = np.zeros_like(b).take(part, axis)
        for i in part[:: -1 if reverse else 1]:
            state = np.moveaxis(states, axis, 0)[i - part[0]] = a.take(i, axis) * state + b.take(i, axis)
        return states

    for axis, length in enumerate(b.shape):
        first = b.take(0, axis) + 2
        for initial in (first, first[0], first[0, 0, ...]):
            got = upsweep.linear_recurrence(kind(a), kind(b), axis, reverse, initial=kind(initial))
            assert_same_bits(kind.read(got) + 0, by_loop(axis, range(length), initial) + 0)
        offsets = random_offsets(length, 4)
        initial = b.take(range(4), axis) + 2
        parts = [by_loop(axis, range(*offsets[s : s + 2]), initial.take(s, axis)) for s in range(4)]
        got = upsweep.linear_recurrence(kind(a), kind(b), axis, reverse, kind(offsets), kind(initial))
        assert_same_bits(kind.read(got) + 0, np.concatenate(parts, axis) + 0)


def test_an_initial_state_widens_no_floats_and_loses_no_integers(kind):
    ones = kind([1, 1], "float16")
    got = upsweep.linear_recurrence(ones, kind([-2048, 0], "float16"), initial=kind(2049, "float32"))
    assert_same_bits(kind.read(got), np.float16([1, 1]))
    assert_same_bits(kind.read(upsweep.linear_recurrence(ones, ones, initial=0.5)), np.float16([1.5, 2.5]))
    ones = kind([1, 1], "int8")
    assert_same_bits(kind.read(upsweep.linear_recurrence(ones, ones, initial=2**40)), [2**40 + 1, 2**40 + 2])


@pytest.mark.parametrize("dtype", FLOATS)
def test_cdf_is_the_sum_held_level_over_other_than_positive_weights(kind, dtype):
    weights = random_items((500, 3), dtype)
    weights[7] = np.nan
    sums = reference.scan(np.where(weights > 0, weights, 0), axis=0)
    assert_same_bits(kind.read(upsweep.cdf(kind(weights), 0)), np.maximum.accumulate(np.where(weights > 0, sums, 0)))


def test_cdf_of_integers_is_float64(kind):
    assert_same_bits(kind.read(upsweep.cdf(kind([2, 0, -1, 3]))), [2.0, 2, 2, 5])


def test_offsets_run_from_zero_to_the_total(kind):
    for dtype, n in itertools.product(["bool", "uint8", "int32", "uint32", "int64"], [0, 1, 5000]):
        counts = random_items(n, dtype) >> (40 if dtype == "int64" else 0) if dtype != "bool" else np.ones(n, bool)
        expected = np.concatenate([[0], np.cumsum(counts, dtype="int64")])
        assert_same_bits(kind.read(upsweep.offsets(kind(counts))), expected)
