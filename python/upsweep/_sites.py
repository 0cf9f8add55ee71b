"""Where a call runs: the framework, device and stream of its first array.

No framework but NumPy is imported here. One whose array arrives is already in `sys.modules`.
"""

import functools
import sys
from typing import Any, TypeAlias

import numpy as np

from upsweep import _native
from upsweep._native import View

Array: TypeAlias = Any
"""An array of any framework. As an argument, also whatever `numpy.asarray` takes."""

Shape: TypeAlias = tuple[int, ...]

_CUDA_DEVICE_TYPES = (2, 13)  # in DLPack: plain and managed memory
_DEFAULT_STREAM = 1  # in DLPack, for what CUDA calls stream 0


class Site:
    """NumPy, and the base of the others."""

    __slots__ = ()
    stream = 0

    def __init__(self, x: Array) -> None:
        pass

    def view(self, x: Array) -> View:
        """An array to read. One of another kind is brought here first."""
        return View(_as_numpy(x))

    def view_to_write(self, out: Array) -> View:
        _require_kind(out, np.ndarray, "a NumPy array")
        if not out.flags.writeable:
            raise ValueError("out is read-only")
        if _as_numpy(out).ctypes.data != out.ctypes.data:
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

    def tracks_gradient(self, x: Array) -> bool:
        return False

    def accumulate_at_once(self, verb: str, op: int, x: Array, axis: int | None) -> Array:
        """A shortcut for the commonest call, where Python would take longer than the GPU. None if it does not apply."""
        return None


def _as_numpy(x: Array) -> Any:
    if type(x) is not np.ndarray:
        if hasattr(x, "_mask") and isinstance(x, np.ma.MaskedArray):
            raise TypeError("masked arrays are not supported; pass x.filled(...) or x.compressed()")
        x = np.asarray(x)
    dtype = x.dtype
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        raise TypeError(f"dtype {dtype} is not supported; use bool, an integer, float16, float32 or float64")
    return x if dtype.isnative and x.flags.aligned else x.astype(dtype.newbyteorder("="))


def _require_kind(out: Array, kind: type, name: str) -> None:
    if not isinstance(out, kind):
        raise TypeError(f"out must be {name}, as the input is, but is a {type(out).__name__}")


class _TorchSite(Site):
    __slots__ = ("_gpu", "_like", "_torch", "stream")

    def __init__(self, x: Array) -> None:
        self._torch: Any = sys.modules["torch"]
        self._like = x
        self._gpu: int = x.get_device()
        if x.is_cuda:
            # The public torch.cuda.current_stream takes longer than a small scan.
            self.stream = self._torch._C._cuda_getCurrentRawStream(self._gpu)
        elif not x.is_cpu:
            raise TypeError(f"the tensor is on {x.device}, but must be on the CPU or on CUDA")

    def view(self, x: Array) -> View:
        torch = self._torch
        if type(x) is not torch.Tensor:
            x = self._as_tensor(x)
        if x.requires_grad and torch.is_grad_enabled():
            raise TypeError("this call has no gradient, but a tensor requires one; pass tensor.detach()")
        if x.layout is not torch.strided:
            raise TypeError(f"the tensor's layout is {x.layout}, but must be torch.strided")
        return View(torch.to_dlpack(x.resolve_neg() if x.is_neg() else x))

    def _as_tensor(self, x: Array) -> Array:
        torch = self._torch
        if not isinstance(x, torch.Tensor):
            return torch.as_tensor(_as_numpy(x).copy(), device=self._like.device)
        if type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise TypeError(f"a {type(x).__name__} may have no memory of its own; pass the plain tensor in it")
        return x

    def view_to_write(self, out: Array) -> View:
        _require_kind(out, self._torch.Tensor, "a tensor")
        if out.is_neg():
            raise ValueError("out is a lazily negated view, which cannot be written")
        view = self.view(out)
        self._torch.autograd.graph.increment_version(out)
        return view

    def new(self, shape: Shape, dtype: str) -> tuple[Array, View]:
        # PyTorch parses a size fastest as a keyword.
        made = self._like.new_empty(size=shape, dtype=getattr(self._torch, dtype))
        return made, _native.view_at(made.data_ptr(), shape, dtype, self._gpu)

    def result(self, made: Array) -> Array:
        return made

    def tracks_gradient(self, x: Array) -> bool:
        return bool(getattr(x, "requires_grad", False) and self._torch.is_grad_enabled())

    def accumulate_at_once(self, verb: str, op: int, x: Array, axis: int | None) -> Array:
        torch = self._torch
        if type(x) is not torch.Tensor or x.requires_grad or x.layout is not torch.strided or x.is_neg():
            return None
        return _native.accumulate_packed_floats(verb, self, torch.to_dlpack(x), op, axis, torch.empty_like, x)


class _CupySite(Site):
    __slots__ = ("_cupy", "_device", "stream")

    def __init__(self, x: Array) -> None:
        self._cupy: Any = sys.modules["cupy"]
        self._device = x.device
        self.stream = self._cupy.cuda.get_current_stream(x.device.id).ptr

    def view(self, x: Array) -> View:
        if not isinstance(x, self._cupy.ndarray):
            with self._device:
                x = self._cupy.asarray(_as_numpy(x))
        return View(x.__dlpack__(stream=-1))  # the work goes on CuPy's own stream, so nothing need wait

    def view_to_write(self, out: Array) -> View:
        _require_kind(out, self._cupy.ndarray, "a CuPy array")
        return self.view(out)

    def new(self, shape: Shape, dtype: str) -> tuple[Array, View]:
        with self._device:
            made = self._cupy.empty(shape, dtype)
        return made, self.view(made)

    def result(self, made: Array) -> Array:
        return made


class _ArrayApiSite(Site):
    """JAX, and others that follow the array API. They name no stream, so a call waits for its work."""

    __slots__ = ("_gpu", "_like", "_namespace", "_views")

    def __init__(self, x: Array) -> None:
        if not hasattr(x, "__dlpack_device__"):
            raise TypeError(f"a {type(x).__name__} holds no data; call upsweep outside jax.jit and jax.grad")
        device_type, index = x.__dlpack_device__()
        self._gpu: int = index if device_type in _CUDA_DEVICE_TYPES else -1
        self._like = x
        self._namespace = x.__array_namespace__()
        self._views: list[View] = []  # whose memory the framework must not reuse before the work is done

    def view(self, x: Array) -> View:
        if isinstance(x, np.ndarray) or not hasattr(x, "__dlpack__"):
            x = self._namespace.asarray(_as_numpy(x), device=self._like.device)
        on_gpu = x.__dlpack_device__()[0] in _CUDA_DEVICE_TYPES
        self._views.append(View(x.__dlpack__(stream=_DEFAULT_STREAM) if on_gpu else x))
        return self._views[-1]

    def view_to_write(self, out: Array) -> View:
        raise TypeError(f"out is not supported for a {type(self._like).__name__}, which may be immutable")

    def new(self, shape: Shape, dtype: str) -> tuple[Array, View]:
        made = _native.empty(shape, dtype, self._gpu)
        return made, View(made)

    def result(self, made: Array) -> Array:
        _native.finish(self, self._views[0])
        return self._namespace.from_dlpack(made)


@functools.cache
def _site_class(kind: type) -> type[Site]:
    if issubclass(kind, np.ndarray | np.generic):
        return Site
    for module, name, site in (("torch", "Tensor", _TorchSite), ("cupy", "ndarray", _CupySite)):
        if issubclass(kind, getattr(sys.modules.get(module), name, ())):
            return site
    return _ArrayApiSite if hasattr(kind, "__dlpack__") and hasattr(kind, "__array_namespace__") else Site


def site_of(x: Array) -> Site:
    return _site_class(type(x))(x)  # type: ignore[arg-type]
