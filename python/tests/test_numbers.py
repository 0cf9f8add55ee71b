"""Numbers at the edges of their types, against plain loops."""

import itertools
import math

import numpy as np
import pytest
from reference import DTYPES, FLOATS, INTEGERS, assert_same_bits

import upsweep


def products_by_loop(x):
    """In the items' own type, as NumPy's accumulate goes."""
    with np.errstate(all="ignore"):
        return np.multiply.accumulate(x)


@pytest.mark.parametrize(("dtype", "n"), [("float16", 64), ("float32", 64), ("float64", 512), ("float32", 70_000)])
def test_a_product_stays_zero_after_a_zero(kind, dtype, n):
    x = np.arange(n).astype(dtype)
    assert_same_bits(kind.read(upsweep.cumprod(kind(x))), np.zeros(n, dtype))
    assert_same_bits(kind.read(upsweep.scan(kind(x[::-1]), "multiply", reverse=True)), np.zeros(n, dtype))
    assert_same_bits(kind.read(upsweep.reduce(kind(x), "multiply")), np.zeros((), dtype))


@pytest.mark.parametrize(
    "factors",
    [
        np.float32([1e-20, 1, 1e20, 1e20]),
        np.float32([1e30, 1, 1e-25, 1e-25]),
        np.float64([1e-200, 1, 1e200, 1e200]),
        np.float64([1e300, 1, 1e-250, 1e-250]),
    ],
)
def test_a_product_is_in_range_wherever_a_loops_is(kind, factors):
    expected, tolerance = products_by_loop(factors), 4 * np.finfo(factors.dtype).eps
    np.testing.assert_allclose(kind.read(upsweep.cumprod(kind(factors))), expected, tolerance)
    columns = kind(np.stack([factors] * 3, 1))
    np.testing.assert_allclose(kind.read(upsweep.reduce(columns, "multiply", 0)), [expected[-1]] * 3, tolerance)
    segments = upsweep.scan(kind(np.tile(factors, 2)), "multiply", offsets=[0, 4, 8])
    np.testing.assert_allclose(kind.read(segments), np.tile(expected, 2), tolerance)


def test_a_long_product_of_factors_near_one_is_no_worse_than_a_loops(kind):
    x = np.random.default_rng(0).normal(1, 1e-4, 10**5 if kind.name == "simulator" else 10**7).astype("float32")
    exact = products_by_loop(x.astype("float64"))
    error = np.abs(kind.read(upsweep.cumprod(kind(x))) / exact - 1).max()
    assert error <= np.abs(products_by_loop(x) / exact - 1).max()


@pytest.mark.parametrize("dtype", FLOATS)
def test_real_infinities_and_nans_among_factors_give_what_a_loop_does(kind, dtype):
    x = np.array(list(itertools.product([0, -2, 0.5, math.inf, -math.inf, math.nan], repeat=4)), dtype)
    assert_same_bits(kind.read(upsweep.cumprod(kind(x), 1)), products_by_loop(x.T).T)


@pytest.mark.parametrize(("dtype", "factor"), [("float32", 1.1), ("float64", 2.0)])
def test_a_recurrence_is_finite_where_only_products_of_its_factors_are_not(kind, dtype, factor):
    a, b = np.full(4096, factor, dtype), np.zeros(4096, dtype)
    b[4086] = 1
    expected = np.concatenate([np.zeros(4086), factor ** np.arange(10)])
    np.testing.assert_allclose(kind.read(upsweep.linear_recurrence(kind(a), kind(b))), expected, 1e-6)
    backwards = upsweep.linear_recurrence(factor, kind(b[::-1]), reverse=True)
    np.testing.assert_allclose(kind.read(backwards), expected[::-1], 1e-6)


def test_a_product_of_halves_is_rounded_once(kind):
    # As a float, it would be the middle between two halves.
    x = kind([1 + 856 / 1024, 1 + 332 / 1024, 1 + 836 / 1024], "float16")
    exact = np.prod(kind.read(x).astype("float64"))
    assert np.float16(exact) != np.float16(np.float32(exact))
    assert_same_bits(kind.read(upsweep.reduce(x, "multiply")), np.float16(exact))
    assert_same_bits(kind.read(upsweep.cumprod(x))[-1], np.float16(exact))


def test_a_double_is_rounded_once_to_float16(kind):
    x = kind([1 + 2**-11 + 2**-30])
    assert_same_bits(kind.read(upsweep.cumsum(x, dtype="float16")), np.float16([1 + 2**-10]))


@pytest.mark.parametrize("given", FLOATS)
@pytest.mark.parametrize("wanted", INTEGERS)
def test_floats_become_integers_by_truncating_and_saturating_and_a_nan_is_zero(kind, given, wanted):
    limits = np.iinfo(wanted)
    with np.errstate(over="ignore"):
        x = np.array([-1, -0.9, 2.9, -300, 300, 2.0**31, 2.0**63, 2.0**64, math.inf, -math.inf, math.nan]).astype(given)
    expected = [0 if math.isnan(item) else int(min(max(item, limits.min), limits.max)) for item in x.tolist()]
    got = upsweep.cumsum(kind(x[:, None]), 1, dtype=wanted)
    assert_same_bits(kind.read(got), np.array(expected, wanted)[:, None])


BOOL_CALLS = {
    "cumsum": upsweep.cumsum,
    "cumsum of columns": lambda x: upsweep.cumsum(x, 0),
    "cumsum of a transpose": lambda x: upsweep.cumsum(x.T),
    "count": lambda x: upsweep.reduce(x, axis=None),
    "count of segments": lambda x: upsweep.reduce(x, offsets=[0, 2, 50]),
    "cumprod": lambda x: upsweep.cumprod(x, 1),
    "cummax": lambda x: upsweep.cummax(x, 1),
    "cummin": lambda x: upsweep.cummin(x, 1),
    "logcumsumexp": lambda x: upsweep.logcumsumexp(x, 1),
    "linear_recurrence": lambda x: upsweep.linear_recurrence(x, x),
    "cdf": upsweep.cdf,
    "offsets": upsweep.offsets,
    "nonzero": upsweep.nonzero,
    "unique_consecutive": lambda x: upsweep.unique_consecutive(x, True)[1],
    "group_by": lambda x: upsweep.group_by(x, 2)[0],
    "argsort": upsweep.argsort,
    "top_k": lambda x: upsweep.top_k(x, 9)[1],
    **{f"cumsum as {dtype}": lambda x, dtype=dtype: upsweep.cumsum(x, 1, dtype) for dtype in DTYPES},
}


def bools_of(kind, items):
    """Made on the device, since a copy may change the bytes."""
    if kind.name.startswith("torch"):
        import torch

        return kind(items, "uint8").view(torch.bool)
    if kind.name.startswith("cupy"):
        return kind(items, "uint8").view(bool)
    return kind.make(np.array(items, "uint8").view(bool))


def test_a_true_counts_as_one_whatever_its_byte(kind):
    assert_same_bits(kind.read(upsweep.cumsum(bools_of(kind, [255, 0, 255]))), [1, 1, 2])
    assert kind.read(upsweep.cumsum(kind([255, 0, 255], "uint8"))).tolist() == [255, 255, 510]


@pytest.mark.parametrize("name", BOOL_CALLS)
def test_all_trues_are_alike(kind, name):
    items = np.random.default_rng(0).choice([0, 1, 2, 128, 255], (200, 50))
    call = BOOL_CALLS[name]
    assert_same_bits(kind.read(call(bools_of(kind, items))), kind.read(call(kind(items != 0))))
