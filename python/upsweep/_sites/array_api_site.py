"""Libraries that follow the array API. They name no stream, so a call waits for its work."""

from collections.abc import Sequence
from typing import Any

from upsweep._native import OwnArray, dtype_of, wait
from upsweep._site import Array, Call, Shape, Site
from upsweep._sites.to_numpy import as_numpy

_CUDA_DEVICE_TYPES = (2, 13)  # in DLPack: plain and managed memory
_DEFAULT_STREAM = 1  # in DLPack, for what CUDA calls stream 0


def _is_on_gpu(x: Array) -> bool:
    return hasattr(x, "__dlpack_device__") and x.__dlpack_device__()[0] in _CUDA_DEVICE_TYPES


class ArrayApiSite(Site):
    __slots__ = ("_gpu", "_like", "_made")

    def __init__(self, x: Array) -> None:
        self._gpu: int = x.__dlpack_device__()[1] if _is_on_gpu(x) else -1
        self._like = x
        self._made: list[OwnArray] = []  # scratch must last until the work is done

    @staticmethod
    def claims(x: Array) -> bool:
        return _is_on_gpu(x)

    def array(self, x: Array, name: str) -> Array:
        # An Arrow array has DLPack's methods too, but they fail for most of its types.
        if type(x) is type(self._like) or (not hasattr(x, "null_count") and _is_on_gpu(x)):
            return x
        items = as_numpy(x, name).copy()  # it may be read-only
        return self._like.__array_namespace__().asarray(items, device=self._like.device)

    def dtype(self, x: Array) -> str:
        return dtype_of(self.export(x))

    def number(self, x: Any, dtype: str, name: str) -> Array:
        return self.array(as_numpy(x, name).astype(dtype), name)

    def copy(self, x: Array) -> Array:
        return x.__array_namespace__().asarray(x, copy=True)

    def run(self, call: Call) -> Sequence[Array]:
        results = self.launch(call)
        if self._gpu >= 0:
            wait(self._gpu, self.stream)
        self._made.clear()
        adopted = map(self._like.__array_namespace__().from_dlpack, results)
        return [x if x.device == self._like.device else x.to_device(self._like.device) for x in adopted]

    def new(self, shape: Shape, dtype: str) -> Array:
        self._made.append(OwnArray(shape, dtype, self._gpu))
        return self._made[-1]

    def export(self, x: Array) -> object:
        return x.__dlpack__(stream=_DEFAULT_STREAM) if _is_on_gpu(x) else x
