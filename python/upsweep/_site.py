"""What a verb may ask of the framework, device and stream where a call runs. `_sites` has one for each framework."""

import abc
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol, TypeAlias

from upsweep._dtypes import require_conversion, result_dtype
from upsweep._native import may_overlap_itself
from upsweep._native import run as run_native

Array: TypeAlias = Any
"""An array of any framework. As an argument, also whatever `numpy.asarray` takes."""

Shape: TypeAlias = tuple[int, ...]

Spec: TypeAlias = tuple[Shape, str]
"""The shape and dtype of a result."""

_FEW_ITEMS = 1 << 17


class Call(Protocol):
    name: ClassVar[str]
    array_names: ClassVar[tuple[str, ...]]

    def results(self, site: "Site") -> list[Spec]: ...


class Site(abc.ABC):
    __slots__ = ()

    stream = 0

    has_pools_for_graphs = False
    """Whether memory that is freed during a capture stays set aside for the graph."""

    has_weak_types = False
    """Whether a traced number is a 0-d array that has `weak_type`."""

    @abc.abstractmethod
    def __init__(self, x: Array) -> None: ...

    @staticmethod
    def claims(x: Array) -> bool:
        """Whether a call must run here for the sake of `x`, though its first array is NumPy's."""
        return False

    @staticmethod  # noqa: B027 - most frameworks have no queue of their own
    def flush() -> None:
        """Waits until the framework has handed the device all the calls that it holds."""

    # ---- Arguments ----

    @abc.abstractmethod
    def array(self, x: Array, name: str) -> Array:
        """An argument as an array here. One of another kind is brought over."""

    @abc.abstractmethod
    def dtype(self, x: Array) -> str: ...

    @abc.abstractmethod
    def number(self, x: Any, dtype: str, name: str) -> Array: ...

    def flat(self, x: Array) -> tuple[Array, int | None]:
        """An array and the axis that runs through all its items. The kernels take None for that, with no copy."""
        return x, None

    def values_at_hand(self, x: Array) -> Array:
        """Those of an argument that the kernels would see only later, if the host has them now. Otherwise None."""
        return None

    def output(self, out: Array) -> Array:
        """The caller's own array, once it is known to take results."""
        raise TypeError("out is not supported for these arrays, which may be immutable")

    # ---- Results ----

    def result_dtype(self, op: str, dtype: str, is_reduction: bool = False) -> str:
        """Of a scan or a reduction of such items, where the caller names none."""
        return result_dtype(op, dtype)

    def index_dtype(self, largest: int) -> str:
        return "int64"

    def is_watched(self, x: Array) -> bool:
        """Whether the framework must see a call on `x`, to differentiate, trace or transform it."""
        return False

    def wait_for(self, count: Array, verb: str) -> int:
        """A number on which a result's size depends."""
        return int(count)

    def shortened(self, x: Array, size: int) -> Array:
        """The first items of a new result, in memory of their own if the rest would waste much."""
        length = x.shape[0]
        return x[:size] if 2 * size > length or length <= _FEW_ITEMS else self.copy(x[:size])

    def copy(self, x: Array) -> Array:
        return x.copy()

    # ---- The one way to the kernels ----

    def run(self, call: Call) -> Sequence[Array]:
        return self.launch(call)

    def run_into(self, call: Call, out: Array) -> None:
        """`out` comes from `output`."""
        ((shape, dtype),) = call.results(self)
        if (tuple(out.shape) or (1,)) != tuple(shape):
            raise ValueError(f"out has shape {tuple(out.shape)}, but the result has shape {tuple(shape)}")
        require_conversion("the result, which goes to out,", dtype, self.dtype(out))
        if may_overlap_itself(self.export(out)):
            raise ValueError("out is broadcast or has overlapping windows, which may put several items in one place")
        self.launch(call, [out])

    def launch(self, call: Call, results: list[Array] | None = None) -> list[Array]:
        """Queues the kernels, where the framework cannot see them."""
        if results is None:
            results = [self.new(shape, dtype) for shape, dtype in call.results(self)]
        run_native(call.name, self, self.export, call.__dict__, len(call.array_names), results)
        return results

    def new(self, shape: Shape, dtype: str) -> Array:
        raise NotImplementedError

    def export(self, x: Array) -> object:
        """What the native module reads an array from."""
        return x

    def scratch(self, size: int) -> Array:
        return self.new((size,), "uint8")


class Framework(Site):
    """A site that has derivatives and batches. The rules for those use these, and what `xp` shares with NumPy."""

    __slots__ = ()

    xp: Any

    conjugates: ClassVar[bool]
    """Whether a gradient takes the conjugates of complex derivatives."""

    def conj(self, x: Array) -> Array:
        return self.xp.conj(x) if self.conjugates else x

    def masked(self, keeps: Array, x: Array) -> Array:
        """Multiplying by 0 would make a NaN of an infinity."""
        return self.xp.where(keeps, x, 0)

    @abc.abstractmethod
    def widest(self, dtype: str) -> str:
        """That dtype, or the nearest that the framework now has."""

    @abc.abstractmethod
    def astype(self, x: Array, dtype: str) -> Array: ...

    @abc.abstractmethod
    def zeros(self, shape: Shape, dtype: str) -> Array: ...

    @abc.abstractmethod
    def arange(self, size: int) -> Array: ...

    @abc.abstractmethod
    def take(self, x: Array, indices: Array, axis: int) -> Array:
        """By 1-D indices."""

    @abc.abstractmethod
    def take_along(self, x: Array, indices: Array, axis: int) -> Array: ...

    @abc.abstractmethod
    def add_along(self, x: Array, indices: Array, values: Array, axis: int) -> Array:
        """A copy of `x` with the values added where `take_along` would read."""
