"""Compaction and grouping. Where a result's size depends on the data, the call waits for the device."""

import math
from typing import Literal, overload

from upsweep import _native
from upsweep._conventions import checked_count, require_integers
from upsweep._native import View
from upsweep._sites import Array, site_of

_MOST_GROUPS = 2**31 - 1


def select(x: Array, mask: Array) -> Array:
    """`x[mask]`: the items whose flag is not zero, in order.

    `mask` has the shape of `x`, or of its first axes, in which case it keeps whole rows.
    """
    site = site_of(x)
    items, flags = site.view(x), site.view(mask)
    shape, mask_shape = items.shape, flags.shape
    if mask_shape != shape[: len(mask_shape)]:
        raise ValueError(f"mask has shape {mask_shape}, which is not the start of x's shape {shape}")
    row, dtype = shape[len(mask_shape) :], items.dtype
    row_size = math.prod(row)
    if row_size == 0:
        # The rows hold nothing, so only their count matters.
        counts: list[int] = []

        def make_indices(count: int) -> tuple[Array, View]:
            counts.append(count)
            return site.new((count,), "int64")

        _native.nonzero(site, flags, make_indices)
        return site.result(site.new((counts[0], *row), dtype)[0])
    if row:
        flags = flags.broadcast(shape, 0)
    return site.result(_native.select(site, items, flags, lambda n: site.new((n // row_size, *row), dtype)))


def nonzero(x: Array) -> Array:
    """The flat int64 indices of the items that are not zero, as from `numpy.flatnonzero`."""
    site = site_of(x)
    return site.result(_native.nonzero(site, site.view(x), lambda count: site.new((count,), "int64")))


@overload
def unique_consecutive(x: Array, return_counts: Literal[False] = False) -> Array: ...
@overload
def unique_consecutive(x: Array, return_counts: Literal[True]) -> tuple[Array, Array]: ...
def unique_consecutive(x: Array, return_counts: bool = False) -> Array:
    """The first item of each run of equal neighbours in the flattened array, and if asked the runs' lengths."""
    site = site_of(x)
    items = site.view(x)
    values, counts = _native.unique_consecutive(
        site,
        items,
        lambda runs: site.new((runs,), items.dtype),
        (lambda runs: site.new((runs,), "int64")) if return_counts else None,
    )
    return (site.result(values), site.result(counts)) if return_counts else site.result(values)


def group_by(ids: Array, groups: int, pad: int = 1, return_block_ids: bool = False) -> tuple[Array, ...]:
    """`(order, starts)`: the flat indices of `ids` by group, and where each group starts among them.

    Each group is filled with `ids.size` up to a multiple of `pad`, and so is the end of `order`. An id outside
    `range(groups)` is left out. `return_block_ids` adds the id of each `pad` entries of `order`, or -1.
    """
    site = site_of(ids)
    items = site.view(ids)
    require_integers("ids", items, or_bools=True)
    groups = checked_count("groups", groups, 0, _MOST_GROUPS)
    pad = checked_count("pad", pad, 1, _MOST_GROUPS)
    entries = items.size + groups * (pad - 1)
    sizes = (entries, groups + 1, -(-entries // pad))
    made, targets = zip(*(site.new((size,), "int64") for size in sizes), strict=True)
    _native.group_by(site, items, pad, *targets)
    return tuple(map(site.result, made if return_block_ids else made[:2]))
