"""PyTorch's tensors, streams and memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, is_grad_enabled, strided
from torch._C import _to_dlpack
from torch._compile import _disable_dynamo
from torch.compiler import is_dynamo_compiling

from upsweep._dtypes import HALVES, INEXACT, NUMBERS, result_dtype, unsupported
from upsweep._site import Array, Framework, Shape
from upsweep._sites.to_numpy import as_numpy, name_of
from upsweep._sites.torch_autograd import run_differentiably
from upsweep._sites.torch_modes import active_tracer, are_operators_watched, autocast_widens, has_tangent, is_plain
from upsweep._sites.torch_operators import call_operator, define_operator
from upsweep._verb import VERBS

_MOST_PINNED_BYTES = 1 << 24  # PyTorch keeps pinned memory until the process ends
_DTYPES = {name: getattr(torch, name) for name in NUMBERS}
_NAMES = {dtype: name for name, dtype in _DTYPES.items()}


def _require_strided(x: Tensor, name: str) -> Tensor:
    if x.layout is not strided or x.is_nested:
        raise TypeError(f"{name} is sparse or nested, but its layout must be plain torch.strided")
    return x


class TorchSite(Framework):
    __slots__ = ("_like",)

    xp = torch
    conjugates = True
    has_pools_for_graphs = True

    def __init__(self, x: Array) -> None:
        self._like = x

    @staticmethod
    def claims(x: Array) -> bool:
        return not x.is_cpu or TorchSite(x).is_watched(x)

    @property
    def stream(self) -> int:  # type: ignore[override]
        # The public torch.cuda.current_stream takes longer than a small scan.
        return torch._C._cuda_getCurrentRawStream(self._like.get_device())

    def array(self, x: Array, name: str) -> Array:
        if not isinstance(x, Tensor):
            return self._brought_over(x, name)
        if x.dtype not in _NAMES:
            raise unsupported(name, x.dtype)
        return x

    def _brought_over(self, x: Array, name: str) -> Tensor:
        """With NumPy's dtype, and without waiting for the stream."""
        device = self._like.device
        if type(x) in (int, float) and abs(x) < 2**63:
            return self.number(x, "float64" if type(x) is float else "int64", name)
        if is_dynamo_compiling():
            return torch.as_tensor(np.asarray(x), device=device)
        items = as_numpy(x, name)
        dtype = _DTYPES[name_of(items.dtype)]
        if device.type == "cuda" and items.size == 1:
            return torch.full(items.shape, items.item(), dtype=dtype, device=device)
        on_host = torch.from_numpy(items.copy().view("int16") if dtype is torch.bfloat16 else items.copy())
        on_host = on_host.view(dtype) if dtype is torch.bfloat16 else on_host
        if device.type != "cuda" or active_tracer():
            return on_host.to(device)
        if torch.cuda.is_current_stream_capturing():
            raise TypeError(f"a graph cannot capture the copy of a {type(x).__name__}; pass {name} on {device}")
        return (on_host.pin_memory() if items.nbytes <= _MOST_PINNED_BYTES else on_host).to(device, non_blocking=True)

    def dtype(self, x: Array) -> str:
        return _NAMES[x.dtype]

    def number(self, x: Any, dtype: str, name: str) -> Tensor:
        if _DTYPES[dtype] in (torch.float32, torch.complex64) and abs(x) > torch.finfo(torch.float32).max:
            return self.number(x, "complex128" if type(x) is complex else "float64", name).to(_DTYPES[dtype])
        return torch.full((), x, dtype=_DTYPES[dtype], device=self._like.device)

    def flat(self, x: Array) -> tuple[Array, int | None]:
        return (_require_strided(x, "x").reshape(-1), 0) if self.is_watched(x) else (x, None)

    def values_at_hand(self, x: Array) -> Array:
        return None if isinstance(x, Tensor) or is_dynamo_compiling() else as_numpy(x, "offsets")

    @_disable_dynamo
    def output(self, out: Array) -> Array:
        if not isinstance(out, Tensor):
            raise TypeError(f"out must be a tensor, as the input is, but is a {type(out).__name__}")
        if out.is_neg() or out.is_conj():
            raise ValueError("out is a lazily negated or conjugated view, which cannot be written")
        for x in (self._like, self.array(out, "out")):
            if active_tracer() or not is_plain(x.resolve_conj().resolve_neg()):
                raise TypeError(f"a call with out does not work under {active_tracer() or 'a transform'}")
            if (x.requires_grad and is_grad_enabled()) or has_tangent(x):
                raise TypeError("a call with out has no derivative, but a tensor needs one; pass tensor.detach()")
        torch.autograd.graph.increment_version(out)
        return out

    def result_dtype(self, op: str, dtype: str, is_reduction: bool = False) -> str:
        """PyTorch can do little with uint64, so only what is uint64 already stays so."""
        if dtype in INEXACT:
            return "float32" if dtype in HALVES and autocast_widens(self._like, op, is_reduction) else dtype
        name = result_dtype(op, dtype)
        return "int64" if name == "uint64" and dtype != "uint64" else name

    def is_watched(self, x: Array) -> bool:
        return is_dynamo_compiling() or are_operators_watched() or x.requires_grad or not is_plain(x)

    @_disable_dynamo
    def wait_for(self, count: Array, verb: str) -> int:
        if are_operators_watched() or not is_plain(count):
            if tracer := active_tracer():
                raise TypeError(f"{verb} does not work under {tracer} while its size depends on the data; pass size=")
            try:
                return int(count)
            except RuntimeError as failure:
                raise TypeError(f"{verb} cannot learn its size from this tensor; pass size=") from failure
        if count.is_cuda and torch.cuda.is_current_stream_capturing():
            raise RuntimeError(f"{verb} cannot be captured while its size depends on the data; pass size=")
        return count.item()  # type: ignore[no-any-return]

    def copy(self, x: Array) -> Array:
        return x.clone()

    def run(self, call: Any) -> Sequence[Array]:
        """The dispatcher takes longer than a small scan, so it gets only the calls that it would do something for."""
        if is_dynamo_compiling() or are_operators_watched():
            return self._dispatch(call)
        needs_gradient = False
        fields = call.__dict__
        for name in call.array_names:
            x = fields[name]
            if x is None:
                continue
            if not is_plain(x):
                return self._dispatch(call)
            if x.requires_grad and name in call.differentiable:
                needs_gradient = is_grad_enabled()
        return run_differentiably(self, call, self.launch) if needs_gradient else self.launch(call)

    @_disable_dynamo
    def run_into(self, call: Any, out: Array) -> None:
        super().run_into(call.changed(x=call.x.resolve_conj().resolve_neg()), out)

    def _dispatch(self, call: Any) -> Sequence[Array]:
        for name in call.array_names:
            if (x := getattr(call, name)) is not None:
                _require_strided(x, name)
        count = len(call.results(self))
        return call_operator(call)[:count]

    def new(self, shape: Shape, dtype: str) -> Array:
        # PyTorch parses a size fastest as a keyword.
        return self._like.new_empty(size=shape, dtype=_DTYPES[dtype])

    export = staticmethod(_to_dlpack)  # type: ignore[assignment]

    def widest(self, dtype: str) -> str:
        return dtype

    def astype(self, x: Array, dtype: str) -> Array:
        return x if x.dtype is _DTYPES[dtype] else x.to(_DTYPES[dtype])

    def zeros(self, shape: Shape, dtype: str) -> Array:
        return torch.zeros(shape, dtype=_DTYPES[dtype], device=self._like.device)

    def arange(self, size: int) -> Array:
        return torch.arange(size, device=self._like.device)

    def take(self, x: Array, indices: Array, axis: int) -> Array:
        return x.index_select(axis, indices)

    def take_along(self, x: Array, indices: Array, axis: int) -> Array:
        return x.gather(axis, indices)

    def add_along(self, x: Array, indices: Array, values: Array, axis: int) -> Array:
        return x.scatter_add(axis, indices, values)


for _verb in VERBS:
    define_operator(_verb, TorchSite)
