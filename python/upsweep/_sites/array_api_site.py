"""Libraries that follow the array API. They name no stream, so a call waits for its work."""

from upsweep import _native
from upsweep._native import View
from upsweep._sites.base import Array, Shape, Site
from upsweep._sites.to_numpy import as_numpy

_CUDA_DEVICE_TYPES = (2, 13)  # in DLPack: plain and managed memory
_DEFAULT_STREAM = 1  # in DLPack, for what CUDA calls stream 0


def _is_on_gpu(x: Array) -> bool:
    return hasattr(x, "__dlpack_device__") and x.__dlpack_device__()[0] in _CUDA_DEVICE_TYPES


class ArrayApiSite(Site):
    __slots__ = ("_gpu", "_like", "_views")

    def __init__(self, x: Array) -> None:
        self._gpu: int = x.__dlpack_device__()[1] if _is_on_gpu(x) else -1
        self._like = x
        self._views: list[View] = []  # whose memory the framework must not reuse before the work is done

    def view(self, x: Array) -> View:
        # An Arrow array has DLPack's methods too, but they fail for most of its types.
        is_shared = type(x) is type(self._like) or (not hasattr(x, "null_count") and _is_on_gpu(x))
        if not is_shared:
            x = as_numpy(x) if self._gpu < 0 else self._to_device(as_numpy(x))
        self._views.append(View(x.__dlpack__(stream=_DEFAULT_STREAM) if _is_on_gpu(x) else x))
        return self._views[-1]

    def view_to_write(self, out: Array) -> View:
        raise TypeError(f"out is not supported for a {type(self._like).__name__}, which may be immutable")

    def new(self, shape: Shape, dtype: str) -> tuple[Array, View]:
        made = _native.empty(shape, dtype, self._gpu)
        return made, View(made)

    def result(self, made: Array) -> Array:
        _native.finish(self, self._views[0])
        return self._adopt(made)

    def _to_device(self, items: Array) -> Array:
        return self._like.__array_namespace__().asarray(items.copy(), device=self._like.device)  # it may be read-only

    def _adopt(self, made: Array) -> Array:
        result = self._like.__array_namespace__().from_dlpack(made)
        return result if result.device == self._like.device else result.to_device(self._like.device)
