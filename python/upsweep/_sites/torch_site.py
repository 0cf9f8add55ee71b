"""PyTorch's tensors, streams and memory."""

import functools

import numpy as np
import torch
from torch import Tensor, empty_like, is_grad_enabled, strided
from torch._C import _is_any_autocast_enabled, _to_dlpack
from torch._compile import _disable_dynamo
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling

from upsweep import _native
from upsweep._conventions import HALVES, op_number, result_dtype
from upsweep._native import View
from upsweep._sites.base import Array, Shape, Site, require_kind
from upsweep._sites.to_numpy import as_numpy
from upsweep._sites.torch_modes import active_tracer, autocast_widens, refuse_tangent

_MOST_PINNED_BYTES = 1 << 24  # PyTorch keeps pinned memory until the process ends


@functools.cache
def tensor_result_dtype(op: str, dtype: str) -> str:
    """PyTorch can do little with uint64, so only what is uint64 already stays so."""
    name = result_dtype(op, dtype)
    return "int64" if name == "uint64" and dtype != "uint64" else name


def tensor_beside(like: Tensor, x: Array) -> Tensor:
    """`x` with NumPy's dtype on the device of `like`, without waiting for the stream."""
    if type(x) in (int, float) and abs(x) < 2**63:
        return torch.full((), x, dtype=torch.float64 if type(x) is float else torch.int64, device=like.device)
    if is_dynamo_compiling():
        return torch.as_tensor(np.asarray(x), device=like.device)
    items = as_numpy(x)
    if not like.is_cuda or active_tracer():
        return torch.as_tensor(items.copy(), device=like.device)
    if items.size == 1:
        return torch.full(items.shape, items.item(), dtype=getattr(torch, items.dtype.name), device=like.device)
    if torch.cuda.is_current_stream_capturing():
        raise TypeError(f"a graph cannot capture the copy of a {type(x).__name__}; pass a tensor on {like.device}")
    on_host = torch.from_numpy(items.copy())
    return (on_host.pin_memory() if items.nbytes <= _MOST_PINNED_BYTES else on_host).to(like.device, non_blocking=True)


class TorchSite(Site):
    __slots__ = ("_gpu", "_like", "_tracer")

    has_pools_for_graphs = True

    def __init__(self, x: Array) -> None:
        self._like = x
        self._gpu: int = x.get_device()
        self._tracer = None if is_dynamo_compiling() else active_tracer()
        if not (x.is_cuda or x.is_cpu):
            raise TypeError(f"the tensor is on {x.device}, but must be on the CPU or on CUDA")

    @property
    def stream(self) -> int:
        # The public torch.cuda.current_stream takes longer than a small scan.
        return torch._C._cuda_getCurrentRawStream(self._gpu)

    def view(self, x: Array) -> View:
        if is_dynamo_compiling():
            return _view_outside_graphs(self._like, x)
        if self._tracer:
            raise TypeError(f"this call does not work under {self._tracer}; only those in upsweep.torch do")
        if type(x) is not Tensor:
            x = self._as_tensor(x)
        if x.requires_grad and is_grad_enabled():
            raise TypeError("this call has no gradient, but a tensor requires one; pass tensor.detach()")
        if x.layout is not strided:
            raise TypeError(f"the tensor's layout is {x.layout}, but must be torch.strided")
        if forward_ad._current_level >= 0:
            refuse_tangent(x)
        return View(_to_dlpack(x.resolve_neg() if x.is_neg() else x))

    def _as_tensor(self, x: Array) -> Array:
        if not isinstance(x, Tensor):
            return tensor_beside(self._like, x)
        if type(x).__torch_dispatch__ is not Tensor.__torch_dispatch__:
            raise TypeError(f"a {type(x).__name__} may have no memory of its own; pass the plain tensor in it")
        return x

    def view_to_write(self, out: Array) -> View:
        require_kind(out, Tensor, "a tensor")
        if out.is_neg():
            raise ValueError("out is a lazily negated view, which cannot be written")
        view = self.view(out)
        torch.autograd.graph.increment_version(out)
        return view

    def new(self, shape: Shape, dtype: str) -> tuple[Array, View]:
        # PyTorch parses a size fastest as a keyword.
        made = self._like.new_empty(size=shape, dtype=getattr(torch, dtype))
        return made, _native.view_at(made.data_ptr(), shape, dtype, self._gpu)

    def result(self, made: Array) -> Array:
        return made

    def result_dtype(self, op: str, dtype: str, is_reduction: bool = False) -> str:
        if dtype in HALVES and autocast_widens(self._like, op, is_reduction):
            return "float32"
        return tensor_result_dtype(op, dtype)

    def needs_operator(self, x: Array) -> bool:
        return bool(self._tracer or (getattr(x, "requires_grad", False) and is_grad_enabled()) or is_dynamo_compiling())

    def accumulate_at_once(self, verb: str, op: str, x: Array, axis: int | None) -> Array:
        if (
            is_dynamo_compiling()
            or self._tracer
            or type(x) is not Tensor
            or x.requires_grad
            or x.layout is not strided
            or x.is_neg()
            or forward_ad._current_level >= 0
            or (x.itemsize == 2 and _is_any_autocast_enabled())
        ):
            return None
        return _native.accumulate_packed_floats(
            verb, self, _to_dlpack(x), op_number(op, "float32"), axis, empty_like, x
        )


@_disable_dynamo
def _view_outside_graphs(like: Tensor, x: Array) -> View:
    """torch.compile would run the checks once, on a fake tensor that has no tangent."""
    return TorchSite(like).view(x)
