"""CuPy's arrays, streams and memory."""

import sys
from typing import Any

from upsweep._native import View
from upsweep._sites.base import Array, Shape, Site, require_kind
from upsweep._sites.to_numpy import as_numpy


class CupySite(Site):
    __slots__ = ("_cupy", "_device")

    def __init__(self, x: Array) -> None:
        self._cupy: Any = sys.modules["cupy"]
        self._device = x.device

    @property
    def stream(self) -> int:
        return int(self._cupy.cuda.get_current_stream(self._device.id).ptr)

    def view(self, x: Array) -> View:
        if not isinstance(x, self._cupy.ndarray):
            with self._device:
                x = self._cupy.asarray(as_numpy(x))
        # DLPack counts strides in items, and CuPy would round these down.
        if any(stride % x.itemsize for stride in x.strides):
            raise TypeError(f"the array's strides, {x.strides}, must be multiples of its items' size")
        return View(x.__dlpack__(stream=-1))  # the work goes on CuPy's own stream, so nothing need wait

    def view_to_write(self, out: Array) -> View:
        require_kind(out, self._cupy.ndarray, "a CuPy array")
        return self.view(out)

    def new(self, shape: Shape, dtype: str) -> tuple[Array, View]:
        with self._device:
            made = self._cupy.empty(shape, dtype)
        return made, View(made.__dlpack__(stream=-1))

    def result(self, made: Array) -> Array:
        return made
