"""Grouping by ids. An id outside the range of the groups is left out."""

import dataclasses
import math
from collections.abc import Collection, Sequence

from upsweep._checks import integer, require_count, require_integers
from upsweep._dtypes import Op, promoted, require_numbers, require_op
from upsweep._path import Path, as_indices, taken
from upsweep._reductions import Reduce, partials, weighted
from upsweep._search import SearchSorted
from upsweep._site import Array, Framework, Site, Spec
from upsweep._sites import site_of
from upsweep._sorts import Sort
from upsweep._verb import Derivatives, Verb

_MOST_GROUPS = 2**31 - 1


@dataclasses.dataclass
class GroupBy(Verb, name="group_by"):
    ids: Array
    groups: int
    pad: int
    return_block_ids: bool

    most_results = 3

    def results(self, site: Site) -> list[Spec]:
        require_integers(site, "ids", self.ids, or_bools=True)
        require_count("groups", self.groups, 0, _MOST_GROUPS)
        require_count("pad", self.pad, 1, _MOST_GROUPS)
        entries = math.prod(self.ids.shape) + self.groups * (self.pad - 1)
        sizes = (entries, self.groups + 1, (entries + self.pad - 1) // self.pad)
        return [((size,), site.index_dtype(entries)) for size in sizes[: 2 + self.return_block_ids]]


@dataclasses.dataclass
class Bincount(Verb, name="bincount"):
    x: Array
    size: int

    def results(self, site: Site) -> list[Spec]:
        require_integers(site, "x", self.x, or_bools=True)
        require_count("size", self.size, 0, _MOST_GROUPS)
        return [((self.size,), site.index_dtype(math.prod(self.x.shape)))]


@dataclasses.dataclass
class ReduceById(Verb, name="reduce_by_id"):
    x: Array
    ids: Array
    groups: int
    op: str
    dtype: str

    differentiable = ("x",)

    def results(self, site: Site) -> list[Spec]:
        require_op(self.op, site.dtype(self.x), self.dtype)
        require_integers(site, "ids", self.ids, or_bools=True)
        require_count("groups", self.groups, 0, _MOST_GROUPS)
        shape = tuple(self.x.shape)
        if not shape or tuple(self.ids.shape) != shape[:1]:
            raise ValueError(f"ids has shape {tuple(self.ids.shape)}, but needs one id for each row of x's {shape}")
        return [((self.groups, *shape[1:]), self.dtype)]

    def _ids_or(self, site: Framework, outside: int, first: Array = 0) -> Array:
        ids = as_indices(site, self.ids)
        return site.xp.where((ids >= 0) & (ids < self.groups), first + ids, outside)

    def batch(self, site: Framework, batched: Collection[str], size: int) -> Sequence[Array] | None:
        """Each member gets groups of its own."""
        if size * self.groups > _MOST_GROUPS:
            return None
        ids = self._ids_or(site, -1, site.arange(size)[:, None] * self.groups).reshape(-1)
        x = self.repeating(site, batched, size).x
        row = x.shape[2:]
        (totals,) = site.run(self.changed(x=x.reshape((ids.shape[0], *row)), ids=ids, groups=size * self.groups))
        return [totals.reshape((size, self.groups, *row))]

    def kept(self, wanted: Collection[str]) -> Collection[str | int]:
        return ("ids",) if self.op == "add" else ("x", "ids")

    def _partials(self, site: Framework) -> Array:
        """In the order of their ids, the rows are segments."""
        ids, order = site.run(Sort(self._ids_or(site, self.groups), None, 0, False, True, True))
        (offsets,) = site.run(SearchSorted(ids, site.arange(self.groups + 2), False, "int64"))
        found = partials(Path(site, self.x.shape, 0, False, offsets), site.take(self.x, order, 0), self.op)
        return site.take(found, site.run(Sort(order, None, 0, False, False, True))[0], 0)

    def tangents(self, site: Framework, results: Sequence[Array], given: Derivatives) -> Sequence[Array]:
        terms = given["x"] if self.op == "add" else weighted(site, self.op, self._partials(site), given["x"])
        return site.run(self.changed(x=terms, op="add"))

    def gradients(
        self, site: Framework, results: Sequence[Array], given: Sequence[Array], wanted: Collection[str]
    ) -> Derivatives:
        spread = taken(site, given[0], self.ids)
        if self.op == "add":
            return {"x": spread}
        counts = (self._ids_or(site, -1) >= 0).reshape((self.x.shape[0],) + (1,) * (self.x.ndim - 1))
        return {"x": site.masked(counts, weighted(site, self.op, site.conj(self._partials(site)), spread))}


def group_by(ids: Array, groups: int, pad: int = 1, return_block_ids: bool = False) -> tuple[Array, ...]:
    """`(order, starts)`: the flat indices of `ids` by group, and where each group starts among them.

    Each group is filled with `ids.size` up to a multiple of `pad`, and so is the end of `order`. An id outside
    `range(groups)` is left out. `return_block_ids` adds the id of each `pad` entries of `order`, or -1.
    """
    site = site_of(ids)
    call = GroupBy(site.array(ids, "ids"), integer("groups", groups), integer("pad", pad), bool(return_block_ids))
    return tuple(site.run(call))


def reduce_by_id(x: Array, ids: Array, groups: int, op: Op = "add") -> Array:
    """For each id in `range(groups)`, what `reduce` gives for the rows of `x` that have it, in their order.

    A row with any other id is left out, and a group with no rows gives the identity.
    """
    site = site_of(x, ids)
    x = site.array(x, "x")
    dtype = site.result_dtype(op, site.dtype(x), is_reduction=True)
    return site.run(ReduceById(x, site.array(ids, "ids"), integer("groups", groups), op, dtype))[0]


def _bins_for(site: Site, x: Array) -> int:
    require_integers(site, "x", x, or_bools=True)
    if x.shape[0] == 0:
        return 0
    extremes = [site.run(Reduce(x, None, op, 0, site.dtype(x)))[0] for op in ("minimum", "maximum")]
    least, most = (site.wait_for(extreme, "bincount") for extreme in extremes)
    if least < 0 or most >= _MOST_GROUPS:
        raise ValueError(f"x holds {least if least < 0 else most}, but its items must be from 0 to {_MOST_GROUPS - 1}")
    return most + 1


def bincount(x: Array, weights: Array = None, minlength: int = 0, *, size: int | None = None) -> Array:
    """How often each integer from 0 on occurs in the 1-D `x`, or the float64 sum of its weights.

    With `size`, there are that many bins, items outside them are left out, and the call does not wait.
    """
    site = site_of(x, weights)
    x, minlength = site.array(x, "x"), integer("minlength", minlength)
    require_count("minlength", minlength, 0, _MOST_GROUPS)
    if x.ndim != 1:
        raise ValueError(f"x has shape {tuple(x.shape)}, but must be 1-D")
    call = Bincount(x, max(_bins_for(site, x), minlength) if size is None else integer("size", size))
    if weights is None:
        return site.run(call)[0]
    call.results(site)
    weights = site.array(weights, "weights")
    require_numbers("weights", site.dtype(weights))
    if weights.shape != x.shape:
        raise ValueError(f"weights has shape {tuple(weights.shape)}, but x has shape {tuple(x.shape)}")
    return site.run(ReduceById(weights, x, call.size, "add", promoted(site.dtype(weights), "float64")))[0]
