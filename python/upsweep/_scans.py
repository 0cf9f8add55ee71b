"""Scans.

Their derivatives are scans again. Halves are widened to float32, since a step on the way may overflow where the
derivative does not. Where a result does not depend on an item, a derivative is masked and not multiplied by 0.
"""

import dataclasses
import math
from collections.abc import Collection, Sequence
from typing import Any

from upsweep._checks import NO_DIM, along, axis_or_dim, given_offsets, line_shape, require_integers, segment_count
from upsweep._dtypes import (
    EXTREMES,
    FLOATS,
    Op,
    accumulated,
    dtype_name,
    promoted,
    require_conversion,
    require_op,
    result_dtype,
)
from upsweep._path import Path
from upsweep._recurrence import adjoint, recurrence
from upsweep._site import Array, Framework, Site, Spec
from upsweep._sites import site_of
from upsweep._verb import AlongAxis, Derivatives, OptionalArray, Verb


def scanned(path: Path, x: Array, op: str, exclusive: bool = False, dtype: str | None = None) -> Array:
    call = Scan(x, path.offsets, op, path.axis, exclusive, path.reverse, dtype or path.site.dtype(x))
    return path.site.run(call)[0]


def is_lost(site: Framework, x: Array) -> Array:
    """Where it may have left the range of its dtype."""
    return ~site.xp.isfinite(x) | (abs(x) < site.xp.finfo(x.dtype).tiny)


def _gradient_of_products(path: Path, x: Array, gradient: Array) -> Array:
    """The product before an item times its adjoint. That divides by nothing, so zeros are fine."""
    site, xp = path.site, path.site.xp
    before = scanned(path, x, "multiply", exclusive=True)
    whole = adjoint(path, x, gradient, site.dtype(x))

    # The adjoint alone may leave the range, as after the second of [1e-25, 1, 1e25, 1e25]. The products do not.
    weighted = scanned(path.backward(), gradient * (before * x), "add")
    divides = is_lost(site, whole) & xp.isfinite(weighted) & (weighted != 0) & (x != 0)
    quotient = site.masked(divides, weighted) / xp.where(divides, x, 1)

    follows_zero = (before == 0) & ~xp.isfinite(whole)
    return quotient + before * site.masked(~(divides | follows_zero), whole)


def _wins(path: Path, x: Array, before: Array, op: str) -> Array:
    """A tie too, as in torch.cummax."""
    return (x <= before if op == "minimum" else x >= before) | path.site.xp.isnan(x)


def _weights(path: Path, x: Array, op: str) -> tuple[Array, Array]:
    """The derivatives of each running result by the one before, and by its own item."""
    site, xp = path.site, path.site.xp
    before = scanned(path, x, op, exclusive=True)
    if op == "multiply":
        return x, before
    wins = _wins(path, x, before, op)
    if op in EXTREMES:
        return ~wins, wins
    # At +inf the sum is a maximum, and at -inf it has no terms.
    after = scanned(path, x, op)
    is_infinite, is_maximum = xp.isinf(after), after == math.inf
    by_before, by_item = (
        xp.where(is_infinite, is_maximum & takes, xp.exp(site.masked(~is_infinite, term - after)))
        for term, takes in ((before, ~wins), (x, wins))
    )
    return by_before, by_item


def _shared_out(path: Path, by_before: Array, by_item: Array, gradient: Array) -> Array:
    """The gradient for those weights, of which a 0 passes nothing on."""
    site, xp = path.site, path.site.xp
    # In float64, so that no sum of finite gradients becomes infinite.
    finite = adjoint(path, by_before, site.masked(xp.isfinite(gradient), gradient), site.widest("float64"))
    found = site.astype(by_item * finite, site.dtype(gradient))
    # The others are counted, and a NaN as both.
    for infinity, is_it in ((math.inf, ~(gradient < math.inf)), (-math.inf, ~(gradient > -math.inf))):
        is_reached = adjoint(path, by_before != 0, is_it, site.widest("int64")) != 0
        found = xp.where(is_reached & (by_item != 0), found + infinity, found)
    return found


@dataclasses.dataclass
class Scan(AlongAxis, name="scan"):
    x: Array
    offsets: OptionalArray
    op: str
    axis: int | None
    exclusive: bool
    reverse: bool
    dtype: str

    differentiable = ("x",)

    def results(self, site: Site) -> list[Spec]:
        require_op(self.op, site.dtype(self.x), self.dtype)
        shape, axis = line_shape(self.x, self.axis)
        if self.offsets is not None:
            segment_count(site, self.offsets, shape[axis])
        return [(shape, self.dtype)]

    def kept(self, wanted: Collection[str]) -> Collection[str | int]:
        return ("offsets",) if self.op == "add" else ("x", "offsets")

    def _path(self, site: Framework) -> Path:
        return Path(site, self.x.shape, self.axis or 0, self.reverse, self.offsets)

    def _items(self, path: Path) -> Array:
        """As the scan saw them, but for the one that an exclusive scan leaves out."""
        x = path.site.astype(path.site.astype(self.x, self.dtype), accumulated(self.dtype))
        return path.site.xp.where(path.backward().is_first(), 1, x) if self.exclusive else x

    def tangents(self, site: Framework, results: Sequence[Array], given: Derivatives) -> Sequence[Array]:
        path, tangent = self._path(site), given["x"]
        if self.op == "add":
            return [scanned(path, tangent, "add", self.exclusive, self.dtype)]
        x = self._items(path)
        by_before, by_item = _weights(path, x, self.op)
        if self.op in EXTREMES:
            places = site.xp.where(by_item, path.places(), path.shape[path.axis] - 1 if self.reverse else 0)
            found = site.take_along(tangent, scanned(path, places, EXTREMES[not self.reverse]), path.axis)
        else:
            found = recurrence(path, by_before, by_item * tangent, site.dtype(x))
        return [path.previous(found) if self.exclusive else found]

    def gradients(
        self, site: Framework, results: Sequence[Array], given: Sequence[Array], wanted: Collection[str]
    ) -> Derivatives:
        path, (gradient,) = self._path(site), given
        if self.op == "add":
            dtype = promoted(self.dtype, site.dtype(self.x))
            return {"x": scanned(path.backward(), gradient, "add", self.exclusive, dtype)}
        x, gradient = self._items(path), site.astype(gradient, accumulated(self.dtype))
        if self.exclusive:
            gradient = path.following(gradient)
        if self.op == "multiply":
            found = _gradient_of_products(path, site.conj(x), gradient)
        else:
            found = _shared_out(path, *_weights(path, x, self.op), gradient)
        return {"x": site.masked(~path.backward().is_first(), found) if self.exclusive else found}


@dataclasses.dataclass
class Cdf(AlongAxis, name="cdf"):
    weights: Array
    axis: int | None
    dtype: str

    differentiable = ("weights",)

    def results(self, site: Site) -> list[Spec]:
        require_conversion("weights", site.dtype(self.weights), self.dtype)
        return [(line_shape(self.weights, self.axis)[0], self.dtype)]

    def kept(self, wanted: Collection[str]) -> Collection[str | int]:
        return ("weights",)

    def tangents(self, site: Framework, results: Sequence[Array], given: Derivatives) -> Sequence[Array]:
        counted = site.masked(self.weights > 0, given["weights"])
        return site.run(Scan(counted, None, "add", self.axis, False, False, self.dtype))

    def gradients(
        self, site: Framework, results: Sequence[Array], given: Sequence[Array], wanted: Collection[str]
    ) -> Derivatives:
        (sums,) = site.run(Scan(given[0], None, "add", self.axis, False, True, self.dtype))
        return {"weights": site.masked(self.weights > 0, sums)}


@dataclasses.dataclass
class Offsets(Verb, name="offsets"):
    counts: Array
    dtype: str

    def results(self, site: Site) -> list[Spec]:
        require_integers(site, "counts", self.counts, or_bools=True)
        return [((math.prod(self.counts.shape) + 1,), self.dtype)]


def cumsum(x: Array, axis: int | None = None, dtype: Any = None, out: Array = None, *, dim: Any = NO_DIM) -> Array:
    """Running sums along an axis, or of the flattened array. `out` may be `x`."""
    return _accumulate("add", x, axis, dtype, out, dim)


def cumprod(x: Array, axis: int | None = None, dtype: Any = None, out: Array = None, *, dim: Any = NO_DIM) -> Array:
    """Running products, with the arguments of `cumsum`."""
    return _accumulate("multiply", x, axis, dtype, out, dim)


def cummax(x: Array, axis: int | None = None, dtype: Any = None, out: Array = None, *, dim: Any = NO_DIM) -> Array:
    """Running maxima, with the arguments of `cumsum`. A NaN wins."""
    return _accumulate("maximum", x, axis, dtype, out, dim)


def cummin(x: Array, axis: int | None = None, dtype: Any = None, out: Array = None, *, dim: Any = NO_DIM) -> Array:
    """Running minima, with the arguments of `cumsum`. A NaN wins."""
    return _accumulate("minimum", x, axis, dtype, out, dim)


def logcumsumexp(
    x: Array, axis: int | None = None, dtype: Any = None, out: Array = None, *, dim: Any = NO_DIM
) -> Array:
    """`log(cumsum(exp(x)))` without overflow, with the arguments of `cumsum`."""
    return _accumulate("logaddexp", x, axis, dtype, out, dim)


def _accumulate(op: Op, x: Array, axis: int | None, dtype: Any, out: Array, dim: Any) -> Array:
    site = site_of(x)
    x, axis = along(site, site.array(x, "x"), axis if dim is NO_DIM else axis_or_dim(axis, dim, None))
    if out is None:
        name = site.result_dtype(op, site.dtype(x)) if dtype is None else dtype_name(dtype)
        return site.run(Scan(x, None, op, axis, False, False, name))[0]
    target = site.output(out)
    name = promoted(site.dtype(x), site.dtype(target), "x and out") if dtype is None else dtype_name(dtype)
    name = result_dtype(op, name) if op == "logaddexp" and dtype is None else name
    site.run_into(Scan(x, None, op, axis, False, False, name), target)
    return out


def scan(
    x: Array,
    op: Op = "add",
    axis: int | None = -1,
    exclusive: bool = False,
    reverse: bool = False,
    offsets: Array = None,
    *,
    dim: Any = NO_DIM,
) -> Array:
    """Running results of `op` along an axis, or of the flattened array.

    An exclusive scan leaves each item out of its own result, and starts from the identity. `offsets` cuts the
    axis into segments that are scanned apart: they run from 0 to its length, and never fall.
    """
    site = site_of(x, offsets)
    x, axis = along(site, site.array(x, "x"), axis if dim is NO_DIM else axis_or_dim(axis, dim, -1))
    dtype = site.result_dtype(op, site.dtype(x))
    return site.run(Scan(x, given_offsets(site, offsets, x, axis), op, axis, bool(exclusive), bool(reverse), dtype))[0]


def cdf(weights: Array, axis: int = -1, *, dim: Any = NO_DIM) -> Array:
    """Running sums to sample from: they never fall, and stay level over a zero weight.

    Negative and NaN weights count as zero. The sums are not normalized, and integers give float64.
    """
    site = site_of(weights)
    weights, line = along(site, site.array(weights, "weights"), axis if dim is NO_DIM else axis_or_dim(axis, dim, -1))
    dtype = site.dtype(weights)
    return site.run(Cdf(weights, line, site.result_dtype("add", dtype) if dtype in FLOATS else "float64"))[0]


def offsets(counts: Array) -> Array:
    """The `n + 1` offsets of `n` counts, from 0 to their total. Counts are taken flat."""
    site = site_of(counts)
    return site.run(Offsets(site.array(counts, "counts"), "int64"))[0]
