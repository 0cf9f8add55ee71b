"""Reductions of lines and segments."""

import dataclasses
import math
from collections.abc import Collection, Sequence
from typing import Any

from upsweep._checks import NO_DIM, along, axis_or_dim, given_offsets, line_shape, segment_count
from upsweep._dtypes import EXTREMES, Op, accumulated, require_op
from upsweep._path import Path, with_size
from upsweep._scans import is_lost, scanned
from upsweep._site import Array, Framework, Site, Spec
from upsweep._sites import site_of
from upsweep._verb import AlongAxis, Derivatives, OptionalArray


def _totals(path: Path, x: Array, op: str) -> Array:
    """For each item, that of its line or segment."""
    (totals,) = path.site.run(Reduce(x, path.offsets, op, path.axis, path.site.dtype(x)))
    return path.spread(totals if path.offsets is not None else totals.reshape(with_size(path.shape, path.axis, 1)))


def partials(path: Path, x: Array, op: str) -> Array:
    """The derivative of each total by each of its items, for any `op` but a sum."""
    site, xp = path.site, path.site.xp
    x = site.astype(x, accumulated(site.dtype(x)))
    if path.shape[path.axis] == 0:
        return x
    totals = _totals(path, x, op)
    if op == "multiply":
        before, after = (scanned(way, x, op, exclusive=True) for way in (path, path.backward()))
        divides = (is_lost(site, before) | is_lost(site, after)) & ~is_lost(site, totals)
        quotient = site.masked(divides, totals) / xp.where(divides, x, 1)
        return quotient + site.masked(~divides, before) * site.masked(~divides, after)
    # Of a tie the last wins, as in a scan.
    wins = path.places() == _totals(path, xp.where((x == totals) | xp.isnan(x), path.places(), -1), "maximum")
    if op in EXTREMES:
        return wins
    is_infinite = xp.isinf(totals)
    return xp.where(is_infinite, wins & (totals == math.inf), xp.exp(site.masked(~is_infinite, x - totals)))


def weighted(site: Framework, op: str, weights: Array, derivative: Array) -> Array:
    """Only in a product does a total still depend on an item of weight 0."""
    return weights * (derivative if op == "multiply" else site.masked(weights != 0, derivative))


@dataclasses.dataclass
class Reduce(AlongAxis, name="reduce"):
    x: Array
    offsets: OptionalArray
    op: str
    axis: int | None
    dtype: str

    differentiable = ("x",)

    def results(self, site: Site) -> list[Spec]:
        require_op(self.op, site.dtype(self.x), self.dtype)
        shape, axis = line_shape(self.x, self.axis)
        if self.offsets is not None:
            return [(with_size(shape, axis, segment_count(site, self.offsets, shape[axis])), self.dtype)]
        if self.op in EXTREMES and shape[axis] == 0:
            raise ValueError(f"the axis of x has no items, so it has no {self.op}")
        return [((*shape[:axis], *shape[axis + 1 :]), self.dtype)]

    def kept(self, wanted: Collection[str]) -> Collection[str | int]:
        return ("offsets",) if self.op == "add" else ("x", "offsets")

    def _path(self, site: Framework) -> Path:
        return Path(site, self.x.shape, self.axis or 0, False, self.offsets)

    def tangents(self, site: Framework, results: Sequence[Array], given: Derivatives) -> Sequence[Array]:
        terms = given["x"]
        if self.op != "add":
            terms = weighted(site, self.op, partials(self._path(site), self.x, self.op), terms)
        return site.run(Reduce(terms, self.offsets, "add", self.axis, self.dtype))

    def gradients(
        self, site: Framework, results: Sequence[Array], given: Sequence[Array], wanted: Collection[str]
    ) -> Derivatives:
        path, (gradient,) = self._path(site), given
        if self.offsets is None:
            gradient = gradient.reshape(with_size(path.shape, path.axis, 1))
        if self.op == "add":
            return {"x": site.xp.broadcast_to(path.spread(gradient), path.shape)}
        return {"x": weighted(site, self.op, site.conj(partials(path, self.x, self.op)), path.spread(gradient))}


def reduce(x: Array, op: Op = "add", axis: int | None = -1, offsets: Array = None, *, dim: Any = NO_DIM) -> Array:
    """The last results of `scan`, with the same bits.

    The axis goes away, or with `offsets` keeps one item for each segment. An empty segment gives the identity.
    """
    site = site_of(x, offsets)
    x, axis = along(site, site.array(x, "x"), axis if dim is NO_DIM else axis_or_dim(axis, dim, -1))
    dtype = site.result_dtype(op, site.dtype(x), is_reduction=True)
    return site.run(Reduce(x, given_offsets(site, offsets, x, axis), op, axis, dtype))[0]
