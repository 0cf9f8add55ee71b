"""Defines the operators `torch.ops.upsweep.*`.

`torch.library.custom_op` would drop a tangent in silence, so they have their own kernel for autograd.
"""

from collections.abc import Callable
from typing import Any, cast

import torch
from torch import Tensor
from torch._compile import _disable_dynamo
from torch.autograd import forward_ad

from upsweep import _scans, _torch_gradients
from upsweep._conventions import Op, dtype_name, recurrence_dtype
from upsweep._sites.torch_modes import refuse_tangent
from upsweep._sites.torch_site import TorchSite, tensor_result_dtype

_library = torch.library.Library("upsweep", "DEF")  # type: ignore[no-untyped-call]


def _define(schema: str, kernel: Callable[..., Tensor], fake: Callable[..., Tensor], gradient: Any) -> None:
    name = schema.partition("(")[0]

    def autograd(*arguments: Any) -> Any:
        tensors = [x for x in arguments if isinstance(x, Tensor)]
        is_transformed = torch._C._are_functorch_transforms_active()
        if is_transformed or forward_ad._current_level >= 0:
            for x in tensors:
                refuse_tangent(x)
        if not (torch.is_grad_enabled() and any(x.requires_grad for x in tensors)):
            return _torch_gradients.below_autograd(name, *arguments)
        if is_transformed:
            raise TypeError(f"{name} has no gradient under torch.func's transforms; use torch.autograd.grad")
        return gradient.apply(*arguments)

    library: Any = _library
    library.define(schema, tags=[torch.Tag.pt2_compliant_tag])
    library.impl(name, _disable_dynamo(kernel), "CompositeExplicitAutograd")
    library.impl(name, autograd, "Autograd")
    torch.library.register_fake(f"upsweep::{name}", fake, lib=library)


def _result_name(x: Tensor, op: str, dtype: torch.dtype | None) -> str:
    name = tensor_result_dtype(op, dtype_name(x.dtype))
    return name if dtype is None else dtype_name(dtype)


def _recurrence_name(a: Tensor, b: Tensor, dtype: torch.dtype | None) -> str:
    return recurrence_dtype(dtype_name(a.dtype), dtype_name(b.dtype)) if dtype is None else dtype_name(dtype)


def _scan(
    x: Tensor, op: Op, axis: int, exclusive: bool, reverse: bool, offsets: Any, dtype: torch.dtype | None = None
) -> Tensor:
    name = _result_name(x, op, dtype)
    return cast(Tensor, _scans.run_scan(TorchSite(x), x.detach(), op, axis, exclusive, reverse, offsets, name))


def _fake_scan(
    x: Tensor, op: Op, axis: int, exclusive: bool, reverse: bool, offsets: Any, dtype: torch.dtype | None = None
) -> Tensor:
    return x.new_empty(x.shape, dtype=getattr(torch, _result_name(x, op, dtype)))


def _reduce(x: Tensor, op: Op, axis: int, offsets: Any, dtype: torch.dtype | None = None) -> Tensor:
    return cast(Tensor, _scans.run_reduce(TorchSite(x), x.detach(), op, axis, offsets, _result_name(x, op, dtype)))


def _fake_reduce(x: Tensor, op: Op, axis: int, offsets: Any, dtype: torch.dtype | None = None) -> Tensor:
    axis %= x.ndim
    segments = () if offsets is None else (offsets.shape[0] - 1,)
    shape = (*x.shape[:axis], *segments, *x.shape[axis + 1 :])
    return x.new_empty(shape, dtype=getattr(torch, _result_name(x, op, dtype)))


def _recurrence(
    a: Tensor, b: Tensor, axis: int, reverse: bool, offsets: Any, dtype: torch.dtype | None = None
) -> Tensor:
    name = _recurrence_name(a, b, dtype)
    return cast(Tensor, _scans.run_recurrence(TorchSite(b), a.detach(), b.detach(), axis, reverse, offsets, name))


def _fake_recurrence(
    a: Tensor, b: Tensor, axis: int, reverse: bool, offsets: Any, dtype: torch.dtype | None = None
) -> Tensor:
    return b.new_empty(b.shape, dtype=getattr(torch, _recurrence_name(a, b, dtype)))


_LAST_ARGUMENTS = "Tensor? offsets, ScalarType? dtype=None"
_define(
    f"scan(Tensor x, str op, int axis, bool exclusive, bool reverse, {_LAST_ARGUMENTS}) -> Tensor",
    _scan,
    _fake_scan,
    _torch_gradients.Scan,
)
_define(
    f"reduce(Tensor x, str op, int axis, {_LAST_ARGUMENTS}) -> Tensor", _reduce, _fake_reduce, _torch_gradients.Reduce
)
_define(
    f"linear_recurrence(Tensor a, Tensor b, int axis, bool reverse, {_LAST_ARGUMENTS}) -> Tensor",
    _recurrence,
    _fake_recurrence,
    _torch_gradients.LinearRecurrence,
)
