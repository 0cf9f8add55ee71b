"""NumPy's arrays, and whatever it makes one of."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from upsweep._site import Array, Call, Shape, Site
from upsweep._sites.to_numpy import as_numpy, name_of


class NumpySite(Site):
    __slots__ = ()

    def __init__(self, x: Array) -> None:
        pass

    def array(self, x: Array, name: str) -> Array:
        return as_numpy(x, name, takes_times=True)

    def dtype(self, x: Array) -> str:
        return name_of(x.dtype)

    def number(self, x: Any, dtype: str, name: str) -> Array:
        return self.array(x, name).astype(dtype)

    def output(self, out: Array) -> Array:
        if not isinstance(out, np.ndarray):
            raise TypeError(f"out must be a NumPy array, as the input is, but is a {type(out).__name__}")
        if not out.flags.writeable:
            raise ValueError("out is read-only")
        plain = self.array(out, "out")
        if plain.ctypes.data != out.ctypes.data:
            raise ValueError("out must be aligned, and in the machine's byte order")
        return plain

    def run(self, call: Call) -> Sequence[Array]:
        return [x if x.ndim else x[()] for x in self.launch(call)]

    def new(self, shape: Shape, dtype: str) -> Array:
        if dtype == "bfloat16" and "ml_dtypes" not in sys.modules:
            raise TypeError("dtype is bfloat16, which NumPy has only once ml_dtypes is imported")
        return np.empty(shape, dtype)

    def export(self, x: Array) -> object:
        """DLPack has no times, and NumPy exports no type of another package."""
        return x if x.dtype.kind in "fiubc" else (x.view(f"u{x.itemsize}"), name_of(x.dtype))
