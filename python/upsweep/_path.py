"""What the rules for derivatives share: where an item stands in its line or segment, and gathers.

None of it waits for the device, and wrong offsets lead to no index out of range.
"""

import dataclasses

from upsweep._search import SearchSorted
from upsweep._site import Array, Framework, Shape


def as_indices(site: Framework, x: Array) -> Array:
    return site.astype(x, site.widest("int64"))


def taken(site: Framework, x: Array, indices: Array, axis: int = 0) -> Array:
    """By 1-D indices, of which those out of range give zeros."""
    size, indices = x.shape[axis], as_indices(site, indices)
    padded = site.xp.concatenate([x, site.zeros(with_size(x.shape, axis, 1), site.dtype(x))], axis=axis)
    return site.take(padded, site.xp.where((indices >= 0) & (indices < size), indices, size), axis)


def with_size(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


@dataclasses.dataclass(frozen=True)
class Path:
    """The way that a scan goes through arrays of that shape."""

    site: Framework
    shape: Shape
    axis: int
    reverse: bool
    offsets: Array

    def backward(self) -> "Path":
        return dataclasses.replace(self, reverse=not self.reverse)

    def along(self, x: Array) -> Array:
        """A 1-D array, so that it broadcasts along the axis."""
        return x.reshape(with_size((1,) * len(self.shape), self.axis, x.shape[0]))

    def places(self) -> Array:
        return self.along(self.site.arange(self.shape[self.axis]))

    def bounds(self) -> Array:
        """The offsets. A whole line is one segment."""
        return (
            self.site.arange(2) * self.shape[self.axis] if self.offsets is None else as_indices(self.site, self.offsets)
        )

    def spread(self, totals: Array) -> Array:
        """Gives each item that of its line or segment. The result broadcasts to the shape."""
        if self.offsets is None or totals.shape[self.axis] == 1:
            return totals
        (ends,) = self.site.run(SearchSorted(self.bounds(), self.site.arange(self.shape[self.axis]), True, "int64"))
        return taken(self.site, totals, ends - 1, self.axis)

    def _first_places(self) -> Array:
        """-1 for an empty segment."""
        bounds = self.bounds()
        return self.site.xp.where(bounds[:-1] < bounds[1:], bounds[1:] - 1 if self.reverse else bounds[:-1], -1)

    def is_first(self) -> Array:
        return self.places() == self.spread(self.along(self._first_places()))

    def firsts(self, x: Array) -> Array:
        """The first item of each line or segment, or 0."""
        return taken(self.site, x, self._first_places(), self.axis)

    def previous(self, x: Array, initial: Array = None) -> Array:
        """Each item's predecessor in its line or segment. That of the first is `initial`, or 0."""
        xp = self.site.xp
        before = xp.roll(x, -1 if self.reverse else 1, self.axis)
        return xp.where(self.is_first(), 0 if initial is None else self.spread(initial), before)

    def following(self, x: Array) -> Array:
        return self.backward().previous(x)
