"""CuPy's arrays, streams and memory."""

import sys
from typing import Any

from upsweep._dtypes import NUMBERS, unsupported
from upsweep._site import Array, Shape, Site
from upsweep._sites.to_numpy import as_numpy, name_of


class CupySite(Site):
    __slots__ = ("_cupy", "_device")

    def __init__(self, x: Array) -> None:
        self._cupy: Any = sys.modules["cupy"]
        self._device = x.device

    @staticmethod
    def claims(x: Array) -> bool:
        return True

    @property
    def stream(self) -> int:  # type: ignore[override]
        return int(self._cupy.cuda.get_current_stream(self._device.id).ptr)

    def array(self, x: Array, name: str) -> Array:
        if not isinstance(x, self._cupy.ndarray):
            with self._device:
                return self._cupy.asarray(as_numpy(x, name))
        if self.dtype(x) not in NUMBERS:
            raise unsupported(name, x.dtype)
        # DLPack counts strides in items, and CuPy would round these down.
        if any(stride % x.itemsize for stride in x.strides):
            raise TypeError(f"{name} has strides {x.strides}, but they must be multiples of its items' size")
        return x

    def dtype(self, x: Array) -> str:
        return name_of(x.dtype)

    def number(self, x: Any, dtype: str, name: str) -> Array:
        with self._device:
            return self._cupy.full((), as_numpy(x, name).astype(dtype)[()], dtype)

    def values_at_hand(self, x: Array) -> Array:
        return None if isinstance(x, self._cupy.ndarray) else as_numpy(x, "offsets")

    def output(self, out: Array) -> Array:
        if not isinstance(out, self._cupy.ndarray):
            raise TypeError(f"out must be a CuPy array, as the input is, but is a {type(out).__name__}")
        return self.array(out, "out")

    def wait_for(self, count: Array, verb: str) -> int:
        with self._device:
            if self._cupy.cuda.get_current_stream(self._device.id).is_capturing():
                raise RuntimeError(f"{verb} cannot be captured while its size depends on the data; pass size=")
            return int(count)

    def new(self, shape: Shape, dtype: str) -> Array:
        with self._device:
            return self._cupy.empty(shape, dtype)

    def export(self, x: Array) -> object:
        return x.__dlpack__(stream=-1)  # the work goes on CuPy's own stream, so nothing need wait
