"""The scans as PyTorch operators, with gradients, for `torch.compile` and CUDA graphs.

Each function takes the arguments of its namesake in `upsweep`, but no `out`.
"""

from typing import Any

import torch
from torch import Tensor

import upsweep._torch_ops  # noqa: F401 - it defines torch.ops.upsweep
from upsweep._conventions import Op, checked_axis, dtype_name, recurrence_dtype
from upsweep._sites.torch_modes import autocast_widens
from upsweep._sites.torch_site import tensor_beside

__all__ = ["cummax", "cummin", "cumprod", "cumsum", "linear_recurrence", "logcumsumexp", "reduce", "scan"]


def cumsum(x: Tensor, axis: int | None = None, dtype: Any = None) -> Tensor:
    return _accumulate("add", x, axis, dtype)


def cumprod(x: Tensor, axis: int | None = None, dtype: Any = None) -> Tensor:
    return _accumulate("multiply", x, axis, dtype)


def cummax(x: Tensor, axis: int | None = None, dtype: Any = None) -> Tensor:
    return _accumulate("maximum", x, axis, dtype)


def cummin(x: Tensor, axis: int | None = None, dtype: Any = None) -> Tensor:
    return _accumulate("minimum", x, axis, dtype)


def logcumsumexp(x: Tensor, axis: int | None = None, dtype: Any = None) -> Tensor:
    return _accumulate("logaddexp", x, axis, dtype)


def scan(
    x: Tensor,
    op: Op = "add",
    axis: int | None = -1,
    exclusive: bool = False,
    reverse: bool = False,
    offsets: Any = None,
) -> Tensor:
    return _scan(x, op, axis, exclusive, reverse, offsets, None)


def reduce(x: Tensor, op: Op = "add", axis: int | None = -1, offsets: Any = None) -> Tensor:
    x, axis = _with_axis(x, axis)
    totals: Tensor = torch.ops.upsweep.reduce(x, op, axis, _beside(x, offsets), _autocast_dtype(x, op, True))
    return totals


def linear_recurrence(a: Any, b: Any, axis: int = -1, reverse: bool = False, offsets: Any = None) -> Tensor:
    like = _checked(b if isinstance(b, Tensor) else a)
    factors, terms = _beside(like, a), torch.atleast_1d(_beside(like, b))  # type: ignore[no-untyped-call]
    dtype = getattr(torch, recurrence_dtype(dtype_name(factors.dtype), dtype_name(terms.dtype), a, b))
    factors, terms = _broadcast(factors, terms), _broadcast(terms, factors)
    axis = checked_axis(axis, terms.ndim)
    states: Tensor = torch.ops.upsweep.linear_recurrence(
        factors, terms, axis, bool(reverse), _beside(like, offsets), dtype
    )
    return states


def _accumulate(op: Op, x: Tensor, axis: int | None, dtype: Any) -> Tensor:
    if dtype is not None and not isinstance(dtype, torch.dtype):
        dtype = getattr(torch, dtype_name(dtype))
    if dtype is not None and op == "logaddexp" and not dtype.is_floating_point:
        raise TypeError(f"dtype is {dtype}, but logaddexp needs a floating-point one")
    return _scan(x, op, axis, False, False, None, dtype)


def _scan(x: Tensor, op: Op, axis: int | None, exclusive: bool, reverse: bool, offsets: Any, dtype: Any) -> Tensor:
    x, axis = _with_axis(x, axis)
    dtype = _autocast_dtype(x, op, False) if dtype is None else dtype
    results: Tensor = torch.ops.upsweep.scan(x, op, axis, bool(exclusive), bool(reverse), _beside(x, offsets), dtype)
    return results


def _is_half(x: Tensor) -> bool:
    return x.dtype in (torch.float16, torch.bfloat16)


def _autocast_dtype(x: Tensor, op: Op, is_reduction: bool) -> torch.dtype | None:
    return torch.float32 if _is_half(x) and autocast_widens(x, op, is_reduction) else None


def _broadcast(x: Tensor, other: Tensor) -> Tensor:
    """The gradient of a broadcast item is a sum, whose terms may be too large or too small for halves."""
    wide: Tensor = torch.broadcast_tensors(x, other)[0]  # type: ignore[no-untyped-call]
    return x.float().expand_as(wide) if _is_half(x) and x.requires_grad and x.shape != wide.shape else wide


def _with_axis(x: Tensor, axis: int | None) -> tuple[Tensor, int]:
    ndim = _checked(x).ndim
    along = 0 if axis is None else checked_axis(axis, ndim)
    return x.reshape(-1) if axis is None or ndim == 0 else x, along


def _checked(x: object) -> Tensor:
    if not isinstance(x, Tensor):
        raise TypeError(f"upsweep.torch takes tensors, but got a {type(x).__name__}")
    return x


def _beside(like: Tensor, other: Any) -> Any:
    return other if other is None or isinstance(other, Tensor) else tensor_beside(like, other)
