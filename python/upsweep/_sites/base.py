"""NumPy's site, which is also the base of the others."""

from typing import Any, TypeAlias

import numpy as np

from upsweep._conventions import result_dtype
from upsweep._native import View
from upsweep._sites.to_numpy import as_numpy

Array: TypeAlias = Any
"""An array of any framework. As an argument, also whatever `numpy.asarray` takes."""

Shape: TypeAlias = tuple[int, ...]


class Site:
    __slots__ = ()

    has_pools_for_graphs = False
    """Whether memory that is freed during a capture stays set aside for the graph."""

    def __init__(self, x: Array) -> None:
        pass

    @property
    def stream(self) -> int:
        return 0

    def view(self, x: Array) -> View:
        """An array to read. One of another kind is brought here first."""
        return View(as_numpy(x))

    def view_to_write(self, out: Array) -> View:
        require_kind(out, np.ndarray, "a NumPy array")
        if not out.flags.writeable:
            raise ValueError("out is read-only")
        if as_numpy(out).ctypes.data != out.ctypes.data:
            raise ValueError("out must be aligned, and in the machine's byte order")
        return self.view(out)

    def new(self, shape: Shape, dtype: str) -> tuple[Array, View]:
        """An array to fill, and its view."""
        if dtype == "bfloat16":
            raise TypeError("dtype bfloat16 is not supported for NumPy arrays")
        made = np.empty(shape, dtype)
        return made, View(made)

    def result(self, made: Array) -> Array:
        """What the caller gets for an array from `new`, once the work on it is queued."""
        return made if made.ndim else made[()]

    def result_dtype(self, op: str, dtype: str, is_reduction: bool = False) -> str:
        """The type of a scan or a reduction of such items, where the caller names none."""
        return result_dtype(op, dtype)

    def needs_operator(self, x: Array) -> bool:
        """Whether the framework must see the call, to differentiate, trace or transform it."""
        return False

    def accumulate_at_once(self, verb: str, op: str, x: Array, axis: int | None) -> Array:
        """A shortcut for the commonest call, where Python would take longer than the GPU. None if it does not apply."""
        return None


def require_kind(out: Array, kind: type, name: str) -> None:
    if not isinstance(out, kind):
        raise TypeError(f"out must be {name}, as the input is, but is a {type(out).__name__}")
