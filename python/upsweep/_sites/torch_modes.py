"""What PyTorch may be doing around a call. None of it can see a kernel that writes through a pointer.

Every call on tensors asks, so this uses PyTorch's private tests, which take tens of nanoseconds.
"""

from typing import Any

import torch
from torch import Tensor
from torch._C import (
    _are_functorch_transforms_active,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch.autograd import forward_ad

_C: Any = torch._C
# Other modes, such as a counter of operations, replay nothing.
_TRACING_MODES = (_C._TorchDispatchModeKey.PROXY, _C._TorchDispatchModeKey.FAKE, _C._TorchDispatchModeKey.FUNCTIONAL)


def active_tracer() -> str | None:
    """The name of what records or transforms this thread's operators."""
    if _is_tracing():
        return "torch.jit.trace"
    if _are_functorch_transforms_active():
        return "torch.func's transforms"
    if (_len_torch_dispatch_stack() and any(_C._get_dispatch_mode(key) is not None for key in _TRACING_MODES)) or (
        _is_torch_function_mode_enabled() and _C._dispatch_tls_is_dispatch_key_included(_C.DispatchKey.PreDispatch)
    ):
        return "make_fx, torch.export or FakeTensorMode"
    return None


def refuse_tangent(x: Tensor) -> None:
    if forward_ad.unpack_dual(x, level=0).tangent is not None:  # type: ignore[no-untyped-call]
        raise TypeError("upsweep has no forward-mode derivatives, but a tensor has a tangent; use backward()")


def autocast_widens(x: Tensor, op: str, is_reduction: bool) -> bool:
    """Whether PyTorch's own counterpart would now give float32 for halves."""
    if x.is_cuda:  # cumsum, cumprod, sum, prod and logsumexp
        is_listed = op in ("add", "multiply") or (is_reduction and op == "logaddexp")
        return is_listed and torch.is_autocast_enabled("cuda")
    return is_reduction and op == "multiply" and torch.is_autocast_enabled("cpu")  # prod alone
