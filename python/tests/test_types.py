"""Complex numbers, dates and bfloat16."""

import itertools

import ml_dtypes
import numpy as np
import pytest
import reference
from reference import assert_same_bits, random_items, random_offsets

import upsweep

COMPLEX = {"complex64": "float32", "complex128": "float64"}
TIMES = ["datetime64[D]", "datetime64[ns]", "timedelta64[s]"]


def random_complex(shape, dtype):
    return (random_items(shape, COMPLEX[dtype], 1) + 1j * random_items(shape, COMPLEX[dtype], 2)).astype(dtype)


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize(("shape", "axis"), [((5000,), 0), ((70, 9), 0), ((9, 70), 1)])
def test_complex_sums_have_the_bits_of_their_parts(kind, dtype, shape, axis):
    x, offsets = random_complex(shape, dtype), random_offsets(shape[axis], 6)
    expected = reference.scan(x, axis=axis)
    assert_same_bits(kind.read(upsweep.cumsum(kind(x), axis)), expected)
    assert_same_bits(kind.read(upsweep.cumsum(kind(x)[..., ::2])), reference.scan(x[..., ::2].ravel()))
    assert_same_bits(kind.read(upsweep.reduce(kind(x), axis=axis)), expected.take(-1, axis))
    expected = reference.each_segment(lambda part: reference.scan(part, "add", axis, True, True), x, offsets, axis)
    assert_same_bits(kind.read(upsweep.scan(kind(x), "add", axis, True, True, offsets)), expected)
    ids = np.arange(len(x)) % 3
    expected = [reference.scan(x[group::3], axis=0)[-1] for group in range(3)]
    assert_same_bits(kind.read(upsweep.reduce_by_id(kind(x), ids, 3)), expected)
    assert_same_bits(kind.read(upsweep.select(kind(x), kind(x.real > 0))), x[x.real > 0])
    assert_same_bits(kind.read(upsweep.nonzero(kind([0, 1j, -0.0, 2], dtype))), [1, 3])


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("axis", [0, 1])
def test_complex_products_and_recurrences_agree_with_a_loop(kind, dtype, axis):
    # Quarter turns and small whole numbers, whose results do not depend on the order.
    a = np.random.default_rng(0).choice([1, 1j, -1, -1j], (300, 37)).astype(dtype)
    b = random_complex(a.shape, dtype).round()
    assert_same_bits(kind.read(upsweep.cumprod(kind(a), axis)), np.cumprod(a, axis))
    assert_same_bits(kind.read(upsweep.reduce(kind(a), "multiply", axis)), np.prod(a, axis))
    for terms in (b, b.real):
        steps = zip(np.moveaxis(a, axis, 0), np.moveaxis(terms, axis, 0), strict=True)
        expected = list(itertools.accumulate(steps, lambda h, step: step[0] * h + step[1], initial=2j))[1:]
        got = upsweep.linear_recurrence(kind(a), kind(terms), axis, initial=2j)
        assert_same_bits(kind.read(got), np.stack(expected, axis))


@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_results_have_the_same_bits_everywhere(kind, dtype):
    b = random_complex((3, 4000), dtype)
    a = (b / abs(b)).astype(dtype)
    assert_same_bits(kind.read(upsweep.cumprod(kind(a), 1)), upsweep.cumprod(a, 1))
    assert_same_bits(kind.read(upsweep.linear_recurrence(kind(a), kind(b))), upsweep.linear_recurrence(a, b))


def test_complex_numbers_have_no_order_and_become_no_real_ones(kind):
    x = kind([1j, 2])
    for call in (upsweep.sort, upsweep.cummax, upsweep.unique, lambda x: upsweep.searchsorted(x, 1)):
        with pytest.raises(TypeError, match="has dtype complex128, which has no order"):
            call(x)
    for call in (upsweep.cdf, lambda x: upsweep.cumsum(x, dtype=float)):
        with pytest.raises(TypeError, match="has dtype complex128, which does not convert"):
            call(x)


def random_times(shape, dtype):
    x = np.random.default_rng(0).integers(-40, 40, shape).astype(dtype)
    x.flat[100::150] = "NaT"
    return x


def assert_same_times(got, expected):
    assert got.dtype == expected.dtype
    assert_same_bits(np.asarray(got).astype("int64"), np.asarray(expected).astype("int64"))


@pytest.mark.parametrize("dtype", TIMES)
def test_times_are_ordered_as_in_numpy(dtype):
    x = random_times((30, 20), dtype)
    for axis in (0, 1):
        assert_same_times(upsweep.sort(x, axis), np.sort(x, axis))
        assert_same_bits(upsweep.argsort(x, axis), np.argsort(x, axis, kind="stable"))
        assert_same_times(upsweep.top_k(x, 3, axis)[0], np.flip(np.sort(x, axis), axis).take(range(3), axis))
        assert_same_times(upsweep.cummax(x, axis), np.maximum.accumulate(x, axis))
        assert_same_times(upsweep.reduce(x, "minimum", axis), x.min(axis))
    for got, expected in zip(upsweep.unique(x, True, False, True), np.unique(x, True, False, True), strict=True):
        assert_same_times(got, expected)
    assert_same_times(upsweep.select(x, x > x[0, 0]), x[x > x[0, 0]])
    assert_same_bits(upsweep.lexsort(x), np.lexsort(x))
    line = np.sort(x, None)
    for queries in (x, x.astype(dtype.partition("[")[0] + "[ms]"), x[0, 0]):
        assert_same_bits(np.asarray(upsweep.searchsorted(line, queries)), np.searchsorted(line, queries))


def test_durations_add_up_as_in_numpy_and_dates_do_not():
    x = random_times((30, 20), "timedelta64[s]")
    for axis in (None, 0, 1):
        assert_same_times(upsweep.cumsum(x, axis), np.cumsum(x, axis))
        assert_same_times(upsweep.reduce(x, axis=axis), np.sum(x, axis))
    assert_same_times(upsweep.reduce_by_id(x, np.arange(30) % 2, 2), np.stack([x[::2].sum(0), x[1::2].sum(0)]))
    dates = x.astype("int64").astype("datetime64[D]")
    for call in (lambda: upsweep.cumsum(dates), lambda: upsweep.cumprod(x), lambda: upsweep.linear_recurrence(1, x)):
        with pytest.raises(TypeError, match=r"has dtype \w+64\["):
            call()
    with pytest.raises(TypeError, match="a and v have dtypes"):
        upsweep.searchsorted(dates[0], 1)


def test_numpys_bfloat16_accumulates_in_float():
    wide = random_items((40, 300), "float32").astype(ml_dtypes.bfloat16).astype("float32")
    x = wide.astype(ml_dtypes.bfloat16)
    for got, expected in [
        (upsweep.cumsum(x, 1), reference.scan(wide)),
        (upsweep.cumsum(wide, 1, ml_dtypes.bfloat16), reference.scan(wide)),
        (upsweep.reduce(x.T, "maximum"), wide.max(0)),
        (upsweep.sort(x), np.sort(wide)),
        (upsweep.unique(x), np.unique(wide)),
        (upsweep.linear_recurrence(1, x), reference.scan(wide)),
    ]:
        assert got.dtype == x.dtype
        assert_same_bits(got.view("uint16"), expected.astype(x.dtype).view("uint16"))
