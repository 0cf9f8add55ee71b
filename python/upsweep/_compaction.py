"""Compaction. A verb's results have a given size, and the last is the true count.

Without `size=`, a function waits for the device to learn that count.
"""

import dataclasses
import math
from collections.abc import Collection, Sequence

from upsweep._checks import integer, require_count
from upsweep._dtypes import require_order
from upsweep._path import taken
from upsweep._scans import Scan
from upsweep._site import Array, Framework, Site, Spec
from upsweep._sites import site_of
from upsweep._verb import Derivatives, Verb


def _count_of(site: Site, x: Array) -> Spec:
    return (), site.index_dtype(math.prod(x.shape))


def _running_totals(site: Framework, counts: Array) -> Array:
    return site.run(Scan(counts, None, "add", 0, True, False, site.widest("int64")))[0]


def _filled(site: Framework, places: Array, count: Array, filler: int) -> Array:
    return site.xp.where(site.arange(places.shape[0]) < count, places, filler)


@dataclasses.dataclass
class CountNonzero(Verb, name="count_nonzero"):
    x: Array

    def results(self, site: Site) -> list[Spec]:
        return [_count_of(site, self.x)]


@dataclasses.dataclass
class Nonzero(Verb, name="nonzero"):
    x: Array
    size: int

    most_results = 2

    def results(self, site: Site) -> list[Spec]:
        require_count("size", self.size)
        count = _count_of(site, self.x)
        return [((self.size,), count[1]), count]


@dataclasses.dataclass
class Select(Verb, name="select"):
    x: Array
    mask: Array
    size: int

    most_results = 2
    differentiable = ("x",)

    def results(self, site: Site) -> list[Spec]:
        require_count("size", self.size)
        shape, start = tuple(self.x.shape) or (1,), tuple(self.mask.shape) or (1,)
        if start != shape[: len(start)]:
            raise ValueError(f"mask has shape {start}, which is not the start of x's shape {shape}")
        return [((self.size, *shape[len(start) :]), site.dtype(self.x)), _count_of(site, self.mask)]

    def kept(self, wanted: Collection[str]) -> Collection[str | int]:
        return ("mask",)

    def tangents(self, site: Framework, results: Sequence[Array], given: Derivatives) -> Sequence[Array]:
        rows = given["x"].reshape((math.prod(self.mask.shape), *results[0].shape[1:]))
        places, count = site.run(Nonzero(self.mask, self.size))
        return [taken(site, rows, _filled(site, places, count, -1))]

    def gradients(
        self, site: Framework, results: Sequence[Array], given: Sequence[Array], wanted: Collection[str]
    ) -> Derivatives:
        flags = site.astype(self.mask, "bool").reshape(-1)
        return {
            "x": taken(site, given[0], site.xp.where(flags, _running_totals(site, flags), -1)).reshape(self.x.shape)
        }


@dataclasses.dataclass
class Unique(Verb, name="unique"):
    """Of neighbours, unless it `sorts`. Results past the count hold anything, unless it `fills` them."""

    x: Array
    size: int
    sorts: bool
    return_index: bool
    return_inverse: bool
    return_counts: bool
    fills: bool

    most_results = 5
    differentiable = ("x",)

    def results(self, site: Site) -> list[Spec]:
        require_count("size", self.size)
        require_order("x", site.dtype(self.x))
        if (self.return_index or self.return_inverse) and not self.sorts:
            raise ValueError("return_index and return_inverse need sorts")
        count = _count_of(site, self.x)
        each, inverse = [((self.size,), count[1])], [(tuple(self.x.shape), count[1])]
        extras = each * self.return_index + inverse * self.return_inverse + each * self.return_counts
        return [((self.size,), site.dtype(self.x)), *extras, count]

    def kept(self, wanted: Collection[str]) -> Collection[str | int]:
        return ("x",)

    def _sources(self, site: Framework) -> Array:
        """A value comes from its first occurrence, and a filler from just past the items."""
        _, found, count = site.run(Unique(self.x, self.size, self.sorts, self.sorts, False, not self.sorts, True))
        return _filled(site, found if self.sorts else _running_totals(site, found), count, math.prod(self.x.shape))

    def tangents(self, site: Framework, results: Sequence[Array], given: Derivatives) -> Sequence[Array]:
        return [taken(site, given["x"].reshape(-1), self._sources(site))]

    def gradients(
        self, site: Framework, results: Sequence[Array], given: Sequence[Array], wanted: Collection[str]
    ) -> Derivatives:
        zeros = site.zeros((math.prod(self.x.shape) + 1,), site.dtype(self.x))
        return {"x": site.add_along(zeros, self._sources(site), given[0], 0)[:-1].reshape(self.x.shape)}


def _true_count(site: Site, flags: Array, verb: str) -> int:
    return site.wait_for(site.run(CountNonzero(flags))[0], verb)


def select(x: Array, mask: Array, *, size: int | None = None) -> Array:
    """`x[mask]`: the items whose flag is not zero, in order.

    `mask` has the shape of `x`, or of its first axes, in which case it keeps whole rows. With `size`, the result
    is `(items, count)`: the items are cut or filled with zeros to that length, and the call does not wait.
    """
    site = site_of(x, mask)
    x, mask = site.array(x, "x"), site.array(mask, "mask")
    if size is not None:
        return tuple(site.run(Select(x, mask, integer("size", size))))
    return site.run(Select(x, mask, _true_count(site, mask, "select")))[0]


def nonzero(x: Array, *, size: int | None = None) -> Array:
    """The flat indices of the items that are not zero, as from `numpy.flatnonzero`. `size` is as in `select`."""
    site = site_of(x)
    x = site.array(x, "x")
    if size is not None:
        return tuple(site.run(Nonzero(x, integer("size", size))))
    return site.run(Nonzero(x, _true_count(site, x, "nonzero")))[0]


def _unique(verb: str, x: Array, size: int | None, index: bool, inverse: bool, counts: bool) -> Array:
    site = site_of(x)
    x = site.array(x, "x")
    options = verb == "unique", bool(index), bool(inverse), bool(counts)
    if size is not None:
        return tuple(site.run(Unique(x, integer("size", size), *options, True)))
    *results, count = site.run(Unique(x, math.prod(x.shape), *options, site.is_watched(x)))
    size, whole = site.wait_for(count, verb), 1 + bool(index) if inverse else None
    results = [result if place == whole else site.shortened(result, size) for place, result in enumerate(results)]
    return tuple(results) if len(results) > 1 else results[0]


def unique(
    x: Array,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    size: int | None = None,
) -> Array:
    """The distinct items in order, as from `numpy.unique`. All NaNs count as one.

    The options add the flat index of each one's first occurrence, each item's place among them, and their counts.
    `size` is as in `select`, and adds the true count at the end.
    """
    return _unique("unique", x, size, return_index, return_inverse, return_counts)


def unique_consecutive(x: Array, return_counts: bool = False, *, size: int | None = None) -> Array:
    """The first item of each run of equal neighbours in the flattened array, and if asked the runs' lengths.

    `size` is as in `select`, and adds the true count at the end.
    """
    return _unique("unique_consecutive", x, size, False, False, return_counts)
