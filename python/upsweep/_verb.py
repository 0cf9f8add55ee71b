"""The description of a verb, from which every framework takes its operator.

A verb is a dataclass, and a call is an instance. Its fields are its arrays and then its options, in the order in which
its kernels read them.
"""

import dataclasses
import inspect
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeAlias

from upsweep._dtypes import COMPLEX, INEXACT
from upsweep._site import Array, Framework, Shape, Site, Spec

if TYPE_CHECKING:
    from typing_extensions import Self

OptionalArray: TypeAlias = Array | None

Derivatives: TypeAlias = Mapping[str, Array]
"""Tangents or gradients, by the names of their arrays."""

VERBS: list[type["Verb"]] = []


class Dropped(NamedTuple):
    """Stands for an array of which a derivative needs no items."""

    shape: Shape
    dtype: Any

    @property
    def ndim(self) -> int:
        return len(self.shape)


@dataclasses.dataclass
class Verb:
    name: ClassVar[str]
    field_types: ClassVar[dict[str, Any]]
    array_names: ClassVar[tuple[str, ...]]

    most_results: ClassVar[int] = 1

    differentiable: ClassVar[tuple[str, ...]] = ()
    """The arrays that have derivatives. So have all results of floats or complex numbers, which come first."""

    broadcasting: ClassVar[tuple[str, ...]] = ()
    """The arrays that may have 1 for any size."""

    def __init_subclass__(cls, name: str | None = None) -> None:
        if name is not None:
            cls.name = name
            cls.field_types = inspect.get_annotations(cls)
            cls.array_names = tuple(field for field, kind in cls.field_types.items() if kind in (Array, OptionalArray))
            VERBS.append(cls)

    def arrays(self) -> Iterator[tuple[str, Array]]:
        """Those that are there."""
        return ((name, x) for name in self.array_names if (x := self.__dict__[name]) is not None)

    def changed(self, **fields: Any) -> "Self":
        return type(self)(**{**self.__dict__, **fields})

    def repeating(self, site: Framework, batched: Collection[str], size: int) -> "Self":
        """Where the arrays that a batch shares, but for offsets, have its axis too."""
        shared = {name: x for name, x in self.arrays() if name not in batched and name != "offsets"}
        sizes = {name: 1 if name in self.broadcasting else size for name in shared}
        return self.changed(**{name: site.xp.broadcast_to(x, (sizes[name], *x.shape)) for name, x in shared.items()})

    def results(self, site: Site) -> list[Spec]:
        """It also checks all that the kernels take on trust, from shapes and dtypes alone."""
        raise NotImplementedError

    def batch(self, site: Framework, batched: Collection[str], size: int) -> Sequence[Array] | None:
        """The results, where those arrays have one more axis in front. None asks for a call for each member."""
        return None

    def kept(self, wanted: Collection[str]) -> Collection[str | int]:
        """What the derivatives by those arrays read: arrays by name, and results by number. The rest is `Dropped`."""
        return ()

    def tangents(self, site: Framework, results: Sequence[Array], given: Derivatives) -> Sequence[Array]:
        raise NotImplementedError

    def gradients(
        self, site: Framework, results: Sequence[Array], given: Sequence[Array], wanted: Collection[str]
    ) -> Derivatives:
        raise NotImplementedError


class AlongAxis(Verb):
    """A verb whose lines run along `axis`, and are independent. Its arrays have one rank, but for the offsets."""

    axis: Any

    def batch(self, site: Framework, batched: Collection[str], size: int) -> Sequence[Array] | None:
        if "offsets" in batched:
            return None
        return site.run(self.repeating(site, batched, size).changed(axis=self.axis + 1))


def has_derivative(site: Site, x: Array) -> bool:
    return site.dtype(x) in INEXACT


def as_derivative_of(site: Framework, x: Array, derivative: Array) -> Array:
    """Rules may compute in any wider dtype."""
    dtype = site.dtype(x)
    if site.dtype(derivative) in COMPLEX and dtype not in COMPLEX:
        derivative = derivative.real
    return site.astype(derivative, dtype)
