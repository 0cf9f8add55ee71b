"""Stable sorts. As in NumPy, -0 equals +0, and NaNs are above infinity."""

import sys

from upsweep import _native
from upsweep._conventions import axis_and_shape, checked_count, checked_offsets, require_integers
from upsweep._native import View
from upsweep._sites import Array, Shape, Site, site_of


def sort(x: Array, axis: int | None = -1, descending: bool = False) -> Array:
    """The items in order along an axis, or of the flattened array. Ties keep their order."""
    site = site_of(x)
    keys = site.view(x)
    axis, shape = axis_and_shape(keys, axis)
    out, target = site.new(shape, keys.dtype)
    _native.sort(site, keys, target, axis, bool(descending))
    return site.result(out)


def argsort(x: Array, axis: int | None = -1, descending: bool = False) -> Array:
    """The int64 indices along the axis from which `sort` takes its items."""
    site = site_of(x)
    keys = site.view(x)
    axis, shape = axis_and_shape(keys, axis)
    out, target = site.new(shape, "int64")
    _native.argsort(site, keys, target, axis, bool(descending))
    return site.result(out)


def top_k(
    x: Array, k: int, axis: int | None = -1, descending: bool = True, lengths: Array = None, offsets: Array = None
) -> tuple[Array, Array]:
    """`(values, indices)`: the first `k` of `sort` and of `argsort`, by default from the largest.

    `lengths` says how many items of each line count, and broadcasts to the shape of `x` without the axis.
    `offsets` cuts the axis into segments, so that it becomes `(segments, k)`; indices count from a segment's start.
    Where a line or a segment has fewer than `k` items, the rest are the dtype's worst value and the index -1.
    """
    if lengths is not None and offsets is not None:
        raise ValueError("top_k takes lengths or offsets, but not both")
    site = site_of(x)
    keys = site.view(x)
    axis, shape = axis_and_shape(keys, axis)
    along = axis or 0
    before, after = shape[:along], shape[along + 1 :]
    counts = _checked_lengths(site, lengths, before + after)
    starts = checked_offsets(site, offsets, shape[along])
    k = checked_count("k", k, 0, shape[along] if counts is None and starts is None else sys.maxsize)
    shape = (*before, k, *after) if starts is None else (*before, starts.size - 1, k, *after)
    values, values_target = site.new(shape, keys.dtype)
    indices, indices_target = site.new(shape, "int64")
    _native.top_k(site, keys, values_target, indices_target, axis, bool(descending), counts, starts)
    return site.result(values), site.result(indices)


def _checked_lengths(site: Site, lengths: Array, lines: Shape) -> View | None:
    if lengths is None:
        return None
    counts = site.view(lengths)
    require_integers("lengths", counts)
    shape, lines = counts.shape, lines or (1,)
    added = len(lines) - len(shape)
    if added < 0 or any(size not in (1, wanted) for size, wanted in zip(shape, lines[added:], strict=True)):
        raise ValueError(f"lengths has shape {shape}, but x without its axis has shape {lines}")
    return counts.broadcast(lines, added)
