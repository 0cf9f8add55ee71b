"""Scans and reductions."""

from typing import Any

import numpy as np

from upsweep import _native
from upsweep._conventions import (
    EXCLUSIVE,
    INCLUSIVE,
    TOTALS,
    Op,
    axis_and_shape,
    checked_axis,
    checked_offsets,
    dtype_name,
    is_float,
    op_number,
    promoted,
    recurrence_dtype,
    require_integers,
    result_dtype,
)
from upsweep._native import View
from upsweep._sites import Array, Shape, Site, site_of


def cumsum(x: Array, axis: int | None = None, dtype: Any = None, out: Array = None) -> Array:
    """Running sums along an axis, or of the flattened array. `out` may be `x`."""
    return _accumulate("cumsum", "add", x, axis, dtype, out)


def cumprod(x: Array, axis: int | None = None, dtype: Any = None, out: Array = None) -> Array:
    """Running products, with the arguments of `cumsum`."""
    return _accumulate("cumprod", "multiply", x, axis, dtype, out)


def cummax(x: Array, axis: int | None = None, dtype: Any = None, out: Array = None) -> Array:
    """Running maxima, with the arguments of `cumsum`. A NaN wins."""
    return _accumulate("cummax", "maximum", x, axis, dtype, out)


def cummin(x: Array, axis: int | None = None, dtype: Any = None, out: Array = None) -> Array:
    """Running minima, with the arguments of `cumsum`. A NaN wins."""
    return _accumulate("cummin", "minimum", x, axis, dtype, out)


def logcumsumexp(x: Array, axis: int | None = None, dtype: Any = None, out: Array = None) -> Array:
    """`log(cumsum(exp(x)))` without overflow, with the arguments of `cumsum`."""
    return _accumulate("logcumsumexp", "logaddexp", x, axis, dtype, out)


def scan(
    x: Array,
    op: Op = "add",
    axis: int | None = -1,
    exclusive: bool = False,
    reverse: bool = False,
    offsets: Array = None,
) -> Array:
    """Running results of `op` along an axis, or of the flattened array.

    An exclusive scan leaves each item out of its own result, and starts from the identity. `offsets` cuts the
    axis into segments that are scanned apart: they run from 0 to its length, and never fall.
    """
    site = site_of(x)
    if site.needs_operator(x):
        return _operators().scan(x, op, axis, exclusive, reverse, offsets)
    return run_scan(site, x, op, axis, exclusive, reverse, offsets, None)


def run_scan(
    site: Site, x: Array, op: Op, axis: int | None, exclusive: bool, reverse: bool, offsets: Array, dtype: str | None
) -> Array:
    items = site.view(x)
    axis, shape = axis_and_shape(items, axis)
    dtype = dtype or site.result_dtype(op, items.dtype)
    starts = checked_offsets(site, offsets, shape[axis or 0])
    out, target = site.new(shape, dtype)
    gives = EXCLUSIVE if exclusive else INCLUSIVE
    _native.scan("scan", site, items, target, op_number(op, dtype), dtype, gives, axis, starts, bool(reverse))
    return site.result(out)


def reduce(x: Array, op: Op = "add", axis: int | None = -1, offsets: Array = None) -> Array:
    """The last results of `scan`, with the same bits.

    The axis goes away, or with `offsets` keeps one item for each segment. An empty segment gives the identity.
    """
    site = site_of(x)
    if site.needs_operator(x):
        return _operators().reduce(x, op, axis, offsets)
    return run_reduce(site, x, op, axis, offsets, None)


def run_reduce(site: Site, x: Array, op: Op, axis: int | None, offsets: Array, dtype: str | None) -> Array:
    items = site.view(x)
    axis, shape = axis_and_shape(items, axis)
    dtype = dtype or site.result_dtype(op, items.dtype, is_reduction=True)
    along = axis or 0
    starts = checked_offsets(site, offsets, shape[along])
    if starts is None and shape[along] == 0 and op in ("minimum", "maximum"):
        raise ValueError(f"the axis has no items, so it has no {op}")
    out, target = site.new(shape[:along] + (() if starts is None else (starts.size - 1,)) + shape[along + 1 :], dtype)
    _native.scan("reduce", site, items, target, op_number(op, dtype), dtype, TOTALS, axis, starts, False)
    return site.result(out)


def linear_recurrence(a: Array, b: Array, axis: int = -1, reverse: bool = False, offsets: Array = None) -> Array:
    """`h[i] = a[i] * h[i - 1] + b[i]` along an axis, from 0. `a` and `b` broadcast together.

    Products of `a` must stay finite. `reverse` and `offsets` are as in `scan`.
    """
    site = site_of(a if type(site_of(b)) is Site else b)
    if site.needs_operator(a) or site.needs_operator(b):
        return _operators().linear_recurrence(a, b, axis, reverse, offsets)
    return run_recurrence(site, a, b, axis, reverse, offsets, None)


def run_recurrence(
    site: Site, a: Array, b: Array, axis: int, reverse: bool, offsets: Array, dtype: str | None
) -> Array:
    terms = site.view(b)
    factors = site.view(a)
    dtype = dtype or recurrence_dtype(factors.dtype, terms.dtype, a, b)
    shape = terms.shape
    if factors.shape != shape:
        shape = np.broadcast_shapes(factors.shape, shape)
        factors, terms = (x.broadcast(shape, len(shape) - len(x.shape)) for x in (factors, terms))
    axis = checked_axis(axis, len(shape))
    starts = checked_offsets(site, offsets, shape[axis])
    out, target = site.new(shape, dtype)
    _native.linear_recurrence(site, factors, terms, target, axis, starts, bool(reverse))
    return site.result(out)


def cdf(weights: Array, axis: int = -1) -> Array:
    """Running sums to sample from: they never fall, and stay level over a zero weight.

    Negative and NaN weights count as zero. The sums are not normalized, and integers give float64.
    """
    site = site_of(weights)
    items = site.view(weights)
    axis = checked_axis(axis, items.ndim)
    out, target = site.new(items.shape, site.result_dtype("add", items.dtype) if is_float(items.dtype) else "float64")
    _native.cdf(site, items, target, axis)
    return site.result(out)


def offsets(counts: Array) -> Array:
    """The `n + 1` int64 offsets of `n` counts, from 0 to their total. Counts are taken flat."""
    site = site_of(counts)
    items = site.view(counts)
    require_integers("counts", items, or_bools=True)
    out, target = site.new((items.size + 1,), "int64")
    _native.offsets(site, items, target)
    return site.result(out)


def _accumulate(verb: str, op: Op, x: Array, axis: int | None, dtype: Any, out: Array) -> Array:
    site = site_of(x)
    if out is None and dtype is None:
        made = site.accumulate_at_once(verb, op, x, axis)
        if made is not None:
            return made
    if out is None and site.needs_operator(x):
        return getattr(_operators(), verb)(x, axis, dtype)
    items = site.view(x)
    axis, shape = axis_and_shape(items, axis)
    name = site.result_dtype(op, items.dtype) if dtype is None else dtype_name(dtype)
    if out is None:
        made, target = site.new(shape, name)
    else:
        target = _checked_out(site, out, shape)
        if dtype is None:
            name = promoted(items.dtype, target.dtype)
            name = result_dtype(op, name) if op == "logaddexp" else name
    _native.scan(verb, site, items, target, op_number(op, name), name, INCLUSIVE, axis, None, False)
    return site.result(made) if out is None else out


def _checked_out(site: Site, out: Array, shape: Shape) -> View:
    target = site.view_to_write(out)
    if target.shape != shape:
        raise ValueError(f"out has shape {target.shape}, but the result has shape {shape}")
    if target.may_overlap_itself:
        raise ValueError("out is a broadcast view or has overlapping windows, which may put several items in one place")
    return target


def _operators() -> Any:
    import upsweep.torch  # PyTorch is optional

    return upsweep.torch
