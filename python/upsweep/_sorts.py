"""Stable sorts. As in NumPy, -0 equals +0, and NaNs are above infinity."""

import dataclasses
import math
from collections.abc import Collection, Sequence
from typing import Any

from upsweep._checks import (
    NO_DIM,
    along,
    axis_or_dim,
    given_offsets,
    integer,
    line_shape,
    require_broadcast,
    require_count,
    require_integers,
    segment_count,
    with_rank,
)
from upsweep._dtypes import require_order
from upsweep._path import Path, with_size
from upsweep._site import Array, Framework, Site, Spec
from upsweep._sites import site_of
from upsweep._verb import AlongAxis, Derivatives, OptionalArray, Verb


@dataclasses.dataclass
class Sort(AlongAxis, name="sort"):
    x: Array
    offsets: OptionalArray
    axis: int | None
    descending: bool
    return_values: bool
    return_indices: bool

    most_results = 2
    differentiable = ("x",)

    def results(self, site: Site) -> list[Spec]:
        dtype = site.dtype(self.x)
        require_order("x", dtype)
        shape, axis = line_shape(self.x, self.axis)
        if self.offsets is not None:
            segment_count(site, self.offsets, shape[axis])
        if not self.return_indices:
            return [(shape, dtype)]
        return [(shape, dtype)] * self.return_values + [(shape, site.index_dtype(shape[axis] - 1))]

    def kept(self, wanted: Collection[str]) -> Collection[str | int]:
        return ("offsets",) if not self.return_values else (1, "offsets") if self.return_indices else ("x", "offsets")

    def _sources(self, site: Framework, results: Sequence[Array]) -> Array:
        indices = results[1] if self.return_indices else site.run(self.changed(return_indices=True))[1]
        if self.offsets is None:
            return indices
        path = Path(site, self.x.shape, self.axis or 0, False, self.offsets)
        return site.xp.clip(indices + path.spread(path.along(path.bounds()[:-1])), 0, path.shape[path.axis] - 1)

    def tangents(self, site: Framework, results: Sequence[Array], given: Derivatives) -> Sequence[Array]:
        return [site.take_along(given["x"], self._sources(site, results), self.axis or 0)]

    def gradients(
        self, site: Framework, results: Sequence[Array], given: Sequence[Array], wanted: Collection[str]
    ) -> Derivatives:
        zeros = site.zeros(self.x.shape, site.dtype(self.x))
        return {"x": site.add_along(zeros, self._sources(site, results), given[0], self.axis or 0)}


@dataclasses.dataclass
class Reorder(Verb, name="reorder"):
    """The order that a stable sort of the rows of `x` makes of an earlier one."""

    x: Array
    order: Array

    def results(self, site: Site) -> list[Spec]:
        require_order("keys", site.dtype(self.x))
        require_integers(site, "order", self.order)
        shape = tuple(self.order.shape)
        if tuple(self.x.shape) != shape or not shape:
            raise ValueError(f"keys has arrays of shapes {shape} and {tuple(self.x.shape)}, but they must be alike")
        return [(shape, site.index_dtype(shape[-1] - 1))]

    def batch(self, site: Framework, batched: Collection[str], size: int) -> Sequence[Array]:
        return site.run(self.repeating(site, batched, size))


@dataclasses.dataclass
class TopK(AlongAxis, name="top_k"):
    x: Array
    lengths: OptionalArray
    offsets: OptionalArray
    k: int
    axis: int | None
    descending: bool

    most_results = 2
    differentiable = ("x",)
    broadcasting = ("lengths",)

    def results(self, site: Site) -> list[Spec]:
        dtype = site.dtype(self.x)
        require_order("x", dtype)
        shape, axis = line_shape(self.x, self.axis)
        before, length, after = tuple(shape[:axis]), shape[axis], tuple(shape[axis + 1 :])
        require_count("k", self.k, 0, length if self.lengths is None and self.offsets is None else None)
        if self.lengths is not None:
            if self.offsets is not None:
                raise ValueError("top_k takes lengths or offsets, but not both")
            require_integers(site, "lengths", self.lengths)
            require_broadcast("lengths", self.lengths, before + after, "the shape of x without the axis")
        if self.offsets is not None:
            before = (*before, segment_count(site, self.offsets, length))
        shape = (*before, self.k, *after)
        return [(shape, dtype), (shape, site.index_dtype(length - 1))]

    def kept(self, wanted: Collection[str]) -> Collection[str | int]:
        return (1, "offsets")

    def _sources(self, site: Framework, indices: Array) -> Array:
        """Along one axis, whatever the segments. A filler's is clipped."""
        axis = self.axis or 0
        if self.offsets is not None:
            path = Path(site, indices.shape, axis, False, self.offsets)
            indices = indices + path.along(path.bounds()[:-1])
            indices = indices.reshape(with_size(self.x.shape, axis, math.prod(indices.shape[axis : axis + 2])))
        elif self.lengths is None:
            return indices
        return site.xp.clip(indices, 0, self.x.shape[axis] - 1)

    def tangents(self, site: Framework, results: Sequence[Array], given: Derivatives) -> Sequence[Array]:
        indices = results[1]
        if 0 in self.x.shape:
            return [site.zeros(indices.shape, site.dtype(self.x))]
        found = site.take_along(given["x"], self._sources(site, indices), self.axis or 0)
        return [site.masked(indices >= 0, found.reshape(indices.shape))]

    def gradients(
        self, site: Framework, results: Sequence[Array], given: Sequence[Array], wanted: Collection[str]
    ) -> Derivatives:
        zeros, sources = site.zeros(self.x.shape, site.dtype(self.x)), self._sources(site, results[1])
        terms = site.masked(results[1] >= 0, given[0]).reshape(sources.shape)
        return {"x": zeros if 0 in self.x.shape else site.add_along(zeros, sources, terms, self.axis or 0)}


def _sorted(
    x: Array, axis: int | None, dim: Any, descending: bool, offsets: Array, values: bool, indices: bool
) -> Sequence[Array]:
    site = site_of(x, offsets)
    x, axis = along(site, site.array(x, "x"), axis if dim is NO_DIM else axis_or_dim(axis, dim, -1))
    return site.run(Sort(x, given_offsets(site, offsets, x, axis), axis, bool(descending), values, indices))


def sort(
    x: Array,
    axis: int | None = -1,
    descending: bool = False,
    offsets: Array = None,
    return_indices: bool = False,
    *,
    dim: Any = NO_DIM,
) -> Array:
    """The items in order along an axis, or of the flattened array. Ties keep their order.

    With `offsets`, each segment is sorted apart. `return_indices` gives `(values, indices)`, with those of `argsort`.
    """
    results = _sorted(x, axis, dim, descending, offsets, True, bool(return_indices))
    return tuple(results) if return_indices else results[0]


def argsort(
    x: Array, axis: int | None = -1, descending: bool = False, offsets: Array = None, *, dim: Any = NO_DIM
) -> Array:
    """The indices from which `sort` takes its items. They count from the start of the line or segment."""
    return _sorted(x, axis, dim, descending, offsets, False, True)[0]


def lexsort(keys: Sequence[Array] | Array) -> Array:
    """The indices that sort by several keys of one shape, along their last axis. The last key counts most."""
    if not isinstance(keys, list | tuple):
        stacked = site_of(keys).array(keys, "keys")
        keys = [stacked[row, ...] for row in range(stacked.shape[0] if stacked.ndim else 0)]
    if not keys:
        raise ValueError("keys must hold at least one array")
    site = site_of(*keys)
    first, *others = (with_rank(site.array(key, "keys"), 1) for key in keys)
    require_order("keys", site.dtype(first))
    (order,) = site.run(Sort(first, None, first.ndim - 1, False, False, True))
    for key in others:
        (order,) = site.run(Reorder(key, order))
    return order


def top_k(
    x: Array,
    k: int,
    axis: int | None = -1,
    descending: bool = True,
    lengths: Array = None,
    offsets: Array = None,
    *,
    dim: Any = NO_DIM,
) -> tuple[Array, Array]:
    """`(values, indices)`: the first `k` of `sort` and of `argsort`, by default from the largest.

    `lengths` says how many items of each line count, and broadcasts to the shape of `x` without the axis.
    `offsets` cuts the axis into segments, so that it becomes `(segments, k)`; indices count from a segment's start.
    Where a line or a segment has fewer than `k` items, the rest are the dtype's worst value and the index -1.
    """
    site = site_of(x, lengths, offsets)
    x, axis = along(site, site.array(x, "x"), axis if dim is NO_DIM else axis_or_dim(axis, dim, -1))
    if lengths is not None:
        lengths, rank = site.array(lengths, "lengths"), 0 if axis is None else x.ndim - 1
        lengths = lengths[0, ...] if rank == 0 and lengths.shape == (1,) else with_rank(lengths, rank)
    offsets = given_offsets(site, offsets, x, axis)
    values, indices = site.run(TopK(x, lengths, offsets, integer("k", k), axis, bool(descending)))
    return values, indices
