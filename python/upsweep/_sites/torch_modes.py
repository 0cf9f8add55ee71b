"""What PyTorch may be doing around a call. None of it can see a kernel that writes through a pointer.

Every call on tensors asks, so this uses PyTorch's private tests, which take tens of nanoseconds.
"""

import functools
import operator
from typing import Any

import torch
from torch import Tensor
from torch._C import (
    _are_functorch_transforms_active,
    _dispatch_keys,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch.autograd import forward_ad

_C: Any = torch._C
# Other modes, such as a counter of operations, replay nothing.
_TRACING_MODES = (_C._TorchDispatchModeKey.PROXY, _C._TorchDispatchModeKey.FAKE, _C._TorchDispatchModeKey.FUNCTIONAL)
_PLAIN_KEYS = ("CPU", "CUDA", "ADInplaceOrView", "AutogradCPU", "AutogradCUDA", "AutocastCPU", "AutocastCUDA")
_OTHER_KEYS = ~functools.reduce(
    operator.or_, (_C.DispatchKeySet(getattr(_C.DispatchKey, key)).raw_repr() for key in _PLAIN_KEYS)
)


def is_plain(x: Tensor) -> bool:
    """Whether its memory holds its items, as that of a lazy, sparse, fake or wrapped tensor does not."""
    return not _dispatch_keys(x).raw_repr() & _OTHER_KEYS


def _traces_before_dispatch() -> bool:
    return bool(_C._dispatch_tls_is_dispatch_key_included(_C.DispatchKey.PreDispatch))


def are_operators_watched() -> bool:
    return bool(
        _are_functorch_transforms_active()
        or _len_torch_dispatch_stack()
        or forward_ad._current_level >= 0
        or _is_tracing()
        or (_is_torch_function_mode_enabled() and _traces_before_dispatch())
    )


def active_tracer() -> str | None:
    """The name of what records this thread's operators, to replay them on other data."""
    if _is_tracing():
        return "torch.jit.trace"
    if any(_C._get_dispatch_mode(key) is not None for key in _TRACING_MODES) or _traces_before_dispatch():
        return "make_fx, torch.export or FakeTensorMode"
    return None


def has_tangent(x: Tensor) -> bool:
    return forward_ad.unpack_dual(x, level=0).tangent is not None


def autocast_widens(x: Tensor, op: str, is_reduction: bool) -> bool:
    """Whether PyTorch's own counterpart would now give float32 for halves."""
    if x.is_cuda:  # cumsum, cumprod, sum, prod and logsumexp
        is_listed = op in ("add", "multiply") or (is_reduction and op == "logaddexp")
        return is_listed and torch.is_autocast_enabled("cuda")
    return is_reduction and op == "multiply" and torch.is_autocast_enabled("cpu")  # prod alone
