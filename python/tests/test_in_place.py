"""Scans into the caller's own arrays."""

import itertools
import sys
import tracemalloc

import cupy_stand_in
import numpy as np
import pytest
import reference
from conftest import Kind
from reference import DTYPES, assert_same_bits, operands, random_items

import upsweep

VERBS = {"add": upsweep.cumsum, "multiply": upsweep.cumprod, "minimum": upsweep.cummin, "maximum": upsweep.cummax}
CUTS = {
    "whole": lambda x: x,
    "transposed": lambda x: x.T,
    "sliced": lambda x: x[1:, ::2],
}


@pytest.fixture
def like_cupy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", cupy_stand_in)
    return cupy_stand_in.ndarray


@pytest.fixture
def mutable(kind, request):
    if kind.name == "simulator":
        return Kind(kind.name, request.getfixturevalue("like_cupy"), lambda x: x.array)
    if not kind.is_mutable:
        pytest.skip("these arrays take no out")
    return kind


def peak_bytes(call, *arguments, **options):
    tracemalloc.start()
    try:
        call(*arguments, **options)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("cut", CUTS)
def test_a_scan_in_place_allocates_under_one_percent(dtype, cut):
    x = CUTS[cut](np.zeros((1024, 2048), dtype))
    for verb, axis in itertools.product([*VERBS.values(), *[upsweep.logcumsumexp] * ("float" in dtype)], [0, 1]):
        assert peak_bytes(verb, x, axis, out=x) < x.nbytes / 100


@pytest.mark.parametrize("op", VERBS)
@pytest.mark.parametrize("cut", CUTS)
def test_a_scan_in_place_has_the_bits_of_the_reference(mutable, op, cut):
    for dtype, (shape, axis) in itertools.product(DTYPES, [((37, 70), 0), ((37, 70), 1), ((2, 9001), 1)]):
        expected = operands(op, shape, dtype)
        whole = mutable(expected)
        x, part = CUTS[cut](whole), CUTS[cut](expected)
        VERBS[op](x, axis, out=x)
        with np.errstate(over="ignore"):
            part[...] = reference.scan(part, op, axis)
        assert_same_bits(mutable.read(whole), expected)


@pytest.mark.parametrize("dtype", ["int16", "int32", "float64"])
def test_out_may_overlap_a_reversed_input(mutable, dtype):
    if mutable.name.startswith("torch"):
        pytest.skip("PyTorch has no negative strides")
    n = 1 << (16 if mutable.name == "simulator" else 22)
    expected = random_items(2 * n, "int8").astype(dtype)
    a = mutable(expected)
    upsweep.cumsum(a[:n][::-1], out=a[n // 2 : n // 2 + n])
    expected[n // 2 : n // 2 + n] = np.cumsum(expected[:n][::-1])
    assert_same_bits(mutable.read(a), expected)


def test_an_out_of_overlapping_windows_is_refused():
    windows = np.lib.stride_tricks.sliding_window_view(np.zeros(4), 2, writeable=True)
    with pytest.raises(ValueError, match="several items in one place"):
        upsweep.cumsum(np.ones((3, 2)), 1, out=windows)


@pytest.mark.parametrize("dtype", ["int16", "int32", "int64"])
def test_an_overlap_is_seen_where_a_negative_stride_comes_without_its_sign(like_cupy, dtype):
    n = 1 << 18
    a = random_items(2 * n, dtype)
    expected = np.cumsum(a[:n][::-1], dtype=dtype)
    upsweep.cumsum(like_cupy(a[:n][::-1]), out=like_cupy(a[n // 2 : n // 2 + n]))
    assert_same_bits(a[n // 2 : n // 2 + n], expected)


def test_strides_that_cupy_would_round_are_refused(like_cupy):
    with pytest.raises(TypeError, match="must be multiples"):
        upsweep.cumsum(like_cupy(np.ones(4, "i4,i2")["f0"]))
