"""Linear recurrences, and their backward pass."""

import dataclasses
import functools
import operator
from collections.abc import Collection, Sequence
from typing import Any

from upsweep._checks import (
    NO_DIM,
    axis_or_dim,
    checked_axis,
    given_offsets,
    line_shape,
    require_broadcast,
    segment_count,
    with_rank,
)
from upsweep._dtypes import (
    COMPLEX,
    HALVES,
    INEXACT,
    NUMBERS,
    accumulated,
    promoted,
    require_conversion,
    require_numbers,
)
from upsweep._path import Path, with_size
from upsweep._site import Array, Framework, Shape, Site, Spec
from upsweep._sites import site_class, site_of
from upsweep._sites.numpy_site import NumpySite
from upsweep._verb import AlongAxis, Derivatives, Dropped, OptionalArray

_NUMBER_DTYPES = {int: "int64", float: "float64", complex: "complex128"}


def _shape_of_states(a: Array, b: Array) -> Shape:
    shape: Shape = a.shape
    if shape == b.shape:
        return shape
    if a.ndim != b.ndim or any(m != n and m != 1 and n != 1 for m, n in zip(a.shape, b.shape, strict=True)):
        raise ValueError(f"a has shape {tuple(a.shape)} and b has shape {tuple(b.shape)}, which do not broadcast")
    return tuple(n if m == 1 else m for m, n in zip(a.shape, b.shape, strict=True))


def _shape_of_starts(site: Site, shape: Shape, axis: int, offsets: Array, initial: Array) -> Shape:
    """That of one state for each line or segment."""
    line_shape(Dropped(shape, None), axis)
    starts = with_size(shape, axis, 1 if offsets is None else segment_count(site, offsets, shape[axis]))
    if initial is not None:
        require_broadcast("initial", initial, starts, "a state for each line or segment")
    return starts


def recurrence(path: Path, a: Array, b: Array, dtype: str, initial: Array = None) -> Array:
    terms = path.site.xp.broadcast_to(b, path.shape)
    return path.site.run(Recurrence(a, terms, path.offsets, initial, path.axis, path.reverse, dtype))[0]


def adjoint(path: Path, a: Array, gradient: Array, dtype: str) -> Array:
    """The whole gradient of each running result, if each is carried into the next with these factors."""
    return recurrence(path.backward(), path.following(a), gradient, dtype)


def _sum_of(site: Framework, dtype: str, *products: Sequence[Array]) -> Array:
    """A product counts as zero if a factor is None."""
    whole = [factors for factors in products if all(x is not None for x in factors)]
    terms = [functools.reduce(operator.mul, [site.astype(x, dtype) for x in factors]) for factors in whole]
    return functools.reduce(operator.add, terms) if terms else site.zeros((), dtype)


def _summed_to(site: Framework, x: Array, shape: Shape) -> Array:
    axes = tuple(axis for axis, size in enumerate(shape) if size != x.shape[axis])
    return site.xp.sum(x, axis=axes, keepdims=True) if axes else x


@dataclasses.dataclass
class Recurrence(AlongAxis, name="linear_recurrence"):
    a: Array
    b: Array
    offsets: OptionalArray
    initial: OptionalArray
    axis: int
    reverse: bool
    dtype: str

    differentiable = ("a", "b", "initial")
    broadcasting = ("a", "initial")

    def results(self, site: Site) -> list[Spec]:
        shape = _shape_of_states(self.a, self.b)
        if self.offsets is not None or self.initial is not None or not 0 <= self.axis < len(shape):
            _shape_of_starts(site, shape, self.axis, self.offsets, self.initial)
        for name, x in (("a", self.a), ("b", self.b), ("initial", self.initial)):
            if x is not None and (given := site.dtype(x)) != self.dtype:
                require_conversion(name, given, self.dtype)
        return [(shape, self.dtype)]

    def kept(self, wanted: Collection[str]) -> Collection[str | int]:
        return ("a", "offsets", "initial", 0) if "a" in wanted else ("a", "offsets", "initial")

    def tangents(self, site: Framework, results: Sequence[Array], given: Derivatives) -> Sequence[Array]:
        path, dtype = Path(site, results[0].shape, self.axis, self.reverse, self.offsets), accumulated(self.dtype)
        before = path.previous(results[0], self.initial) if "a" in given else None
        terms = _sum_of(site, dtype, [given.get("b")], [given.get("a"), before])
        return [recurrence(path, self.a, terms, self.dtype, given.get("initial"))]

    def gradients(
        self, site: Framework, results: Sequence[Array], given: Sequence[Array], wanted: Collection[str]
    ) -> Derivatives:
        shape, wide = results[0].shape, accumulated(self.dtype)

        def dtype_for(x: Array) -> str:
            """The gradient of a broadcast item is a sum, whose terms may be too large or too small for halves."""
            return site.dtype(x) if wide == "float32" and site.dtype(x) in HALVES and x.shape == shape else wide

        states = results[0] if "a" in wanted else None
        initial = self.initial if "a" in wanted or "initial" in wanted else None
        by_b_dtype = dtype_for(self.b)
        by_a_dtype = by_b_dtype if states is None else dtype_for(self.a)
        options = self.axis, self.reverse, site.conjugates, by_a_dtype, by_b_dtype
        found = site.run(RecurrenceBackward(self.a, states, given[0], self.offsets, initial, *options))
        gradients = {"b": found[0], "a": found[states is not None], "initial": found[-1]}
        return {name: _summed_to(site, gradients[name], self.__dict__[name].shape) for name in wanted}


@dataclasses.dataclass
class RecurrenceBackward(AlongAxis, name="recurrence_backward"):
    """The gradients by `b`, by `a` if there are states, and by `initial` if there is one. None is summed."""

    a: Array
    states: OptionalArray
    gradient: Array
    offsets: OptionalArray
    initial: OptionalArray
    axis: int
    reverse: bool
    conjugates: bool
    by_a_dtype: str
    by_b_dtype: str

    most_results = 3
    differentiable = ("a", "states", "gradient", "initial")
    broadcasting = ("a", "initial")

    def results(self, site: Site) -> list[Spec]:
        shape, wide = tuple(self.gradient.shape), accumulated(self.by_b_dtype)
        starts = _shape_of_starts(site, shape, self.axis, self.offsets, self.initial)
        require_broadcast("a", self.a, shape, "the gradient's shape")
        if self.states is not None and tuple(self.states.shape) != shape:
            raise ValueError(f"states has shape {tuple(self.states.shape)}, but gradient has shape {shape}")
        if wide not in INEXACT or accumulated(self.by_a_dtype) != wide:
            raise TypeError(f"by_a_dtype {self.by_a_dtype} and by_b_dtype {self.by_b_dtype} do not go together")
        by_a = [] if self.states is None else [(shape, self.by_a_dtype)]
        return [(shape, self.by_b_dtype), *by_a, *([] if self.initial is None else [(starts, wide)])]

    def kept(self, wanted: Collection[str]) -> Collection[str | int]:
        return ("a", "states", "offsets", "initial", 0)

    def _path(self, site: Framework) -> Path:
        return Path(site, self.gradient.shape, self.axis, self.reverse, self.offsets)

    def tangents(self, site: Framework, results: Sequence[Array], given: Derivatives) -> Sequence[Array]:
        path, dtype, by_b, a = self._path(site), accumulated(self.by_b_dtype), results[0], site.conj(self.a)
        carried = _sum_of(site, dtype, [site.conj(given["a"]) if "a" in given else None, by_b])
        carried = site.xp.broadcast_to(carried, path.shape)
        change = adjoint(path, a, _sum_of(site, dtype, [given.get("gradient")], [path.following(carried)]), dtype)
        found = [change]
        if self.states is not None:
            moved = path.previous(given.get("states", site.zeros(path.shape, dtype)), given.get("initial"))
            before = path.previous(self.states, self.initial)
            found.append(_sum_of(site, dtype, [change, site.conj(before)], [by_b, site.conj(moved)]))
        return found if self.initial is None else [*found, path.firsts(change * a + carried)]

    def gradients(
        self, site: Framework, results: Sequence[Array], given: Sequence[Array], wanted: Collection[str]
    ) -> Derivatives:
        path, dtype, by_b = self._path(site), accumulated(self.by_b_dtype), results[0]
        of_a = None if self.states is None else given[1]
        of_initial = None if self.initial is None else given[-1]
        before = None if self.states is None else path.previous(self.states, self.initial)
        whole = recurrence(path, self.a, _sum_of(site, dtype, [given[0]], [of_a, before]), dtype, of_initial)
        by_before = _sum_of(site, dtype, [by_b, None if of_a is None else site.conj(of_a)])
        by_before = site.xp.broadcast_to(by_before, path.shape)
        gradients = {
            "gradient": lambda: whole,
            "a": lambda: by_b * site.conj(path.previous(whole, of_initial)),
            "states": lambda: path.following(by_before),
            "initial": lambda: path.firsts(by_before),
        }
        return {name: _summed_to(site, gradients[name](), self.__dict__[name].shape) for name in wanted}


def _joined_weakly(dtype: str, other: str) -> str:
    """As in NumPy, where `other` is that of a Python number: it widens no floats."""
    if dtype not in INEXACT:
        return promoted(dtype, other)
    return promoted(dtype, "complex64") if other in COMPLEX else dtype


def _operand(site: Site, x: Array, name: str) -> tuple[Array, str, bool]:
    """It, its dtype, and whether it is a number, which stays one until the states' dtype is known."""
    if type(x) in _NUMBER_DTYPES and (type(x) is not int or -(2**63) <= x < 2**63):
        return x, _NUMBER_DTYPES[type(x)], True
    x = site.array(x, name)
    dtype = site.dtype(x)
    if dtype not in NUMBERS:
        require_numbers(name, dtype)
    return x, dtype, site.has_weak_types and x.ndim == 0 and getattr(x, "weak_type", False)


def linear_recurrence(
    a: Array,
    b: Array,
    axis: int = -1,
    reverse: bool = False,
    offsets: Array = None,
    initial: Array = None,
    *,
    dim: Any = NO_DIM,
) -> Array:
    """`h[i] = a[i] * h[i - 1] + b[i]` along an axis. `a` and `b` broadcast together.

    `initial` is the state before each line or segment, and 0 by default. It broadcasts to the shape that `reduce`
    would give. `reverse` and `offsets` are as in `scan`.
    """
    site = site_of(a, offsets, initial) if site_class(b) is NumpySite else site_of(b)
    a, a_dtype, a_is_number = _operand(site, a, "a")
    b, b_dtype, b_is_number = _operand(site, b, "b")
    if a_is_number and b_dtype in INEXACT:
        dtype = _joined_weakly(b_dtype, a_dtype)
    else:
        dtype = _joined_weakly(a_dtype, b_dtype) if b_is_number else promoted(a_dtype, b_dtype)
    dtype = "int64" if dtype == "bool" else dtype
    if initial is not None:
        initial, initial_dtype, is_number = _operand(site, initial, "initial")
        dtype = _joined_weakly(dtype, initial_dtype)
        initial = site.number(initial, accumulated(dtype), "initial") if is_number else initial
    a = site.number(a, accumulated(dtype), "a") if a_is_number else a
    b = site.number(b, accumulated(dtype), "b") if b_is_number else b

    rank = b.ndim
    if rank != a.ndim or rank == 0:
        rank = max(rank, a.ndim, 1)
        a, b = with_rank(a, rank), with_rank(b, rank)
    axis = checked_axis(axis if dim is NO_DIM else axis_or_dim(axis, dim, -1), rank)
    if offsets is not None:
        offsets = given_offsets(site, offsets, Dropped(_shape_of_states(a, b), None), axis)
    if initial is not None and offsets is not None:
        initial = with_rank(initial, rank)
    elif initial is not None:
        shape, initial = _shape_of_states(a, b), with_rank(initial, rank - 1)
        require_broadcast("initial", initial, (*shape[:axis], *shape[axis + 1 :]), "the shape without the axis")
        initial = initial[(slice(None),) * axis + (None, ...)]
    return site.run(Recurrence(a, b, offsets, initial, axis, bool(reverse), dtype))[0]
