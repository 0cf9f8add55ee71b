"""The gradients of the operators, which are scans again.

Halves are widened to float32, since a step on the way may overflow where the gradient does not. Where a result
does not depend on an item, its gradient is masked and not multiplied by 0, which would make a NaN of an infinity.
"""

import math
from typing import Any

import torch
from torch import Tensor

_ops = torch.ops.upsweep


def below_autograd(name: str, *arguments: Any) -> Any:
    with torch._C._AutoDispatchBelowAutograd():
        return getattr(_ops, name).default(*arguments)


def _widened(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


class _Path:
    """The way that a scan goes through a tensor."""

    def __init__(self, like: Tensor, axis: int, reverse: bool, offsets: Tensor | None) -> None:
        self.like = like
        self.axis = axis % like.ndim
        self.reverse = reverse
        self.offsets = offsets

    def backward(self) -> "_Path":
        return _Path(self.like, self.axis, not self.reverse, self.offsets)

    def scan(self, x: Tensor, op: str, exclusive: bool = False, dtype: torch.dtype | None = None) -> Tensor:
        results: Tensor = _ops.scan(x, op, self.axis, exclusive, self.reverse, self.offsets, dtype)
        return results

    def recurrence(self, a: Tensor, b: Tensor, dtype: torch.dtype) -> Tensor:
        states: Tensor = _ops.linear_recurrence(a, b, self.axis, self.reverse, self.offsets, dtype)
        return states

    def is_first(self) -> Tensor:
        length = self.like.shape[self.axis]
        if self.offsets is None:
            edges = torch.arange(length + 1, device=self.like.device) == (length if self.reverse else 0)
        else:
            edges = self.like.new_zeros(length + 1, dtype=torch.bool).index_fill(0, self.offsets.long(), True)
        return (edges[1:] if self.reverse else edges[:-1]).reshape(length, *[1] * (self.like.ndim - 1 - self.axis))

    def previous(self, x: Tensor) -> Tensor:
        """Each item's predecessor in its segment, or 0."""
        return x.roll(-1 if self.reverse else 1, self.axis).masked_fill(self.is_first(), 0)

    def adjoint(self, carried: Tensor, grad: Tensor, dtype: torch.dtype) -> Tensor:
        """The whole gradient of each running result, if each is carried into the next with these factors."""
        return self.backward().recurrence(self.backward().previous(carried), grad, dtype)


def _gradient_of_products(path: _Path, x: Tensor, grad: Tensor) -> Tensor:
    """The product before an item times its adjoint. That divides by nothing, so zeros are fine."""
    before = path.scan(x, "multiply", exclusive=True)
    adjoint = path.adjoint(x, grad, x.dtype)

    # The adjoint alone may leave the range, as after the second of [1e-25, 1, 1e25, 1e25]. The products do not.
    is_lost = ~adjoint.isfinite() | (adjoint.abs() < torch.finfo(x.dtype).tiny)
    weighted = path.backward().scan(grad * (before * x), "add")
    divides = is_lost & weighted.isfinite() & (weighted != 0) & (x != 0)
    quotient = weighted.masked_fill(~divides, 0) / x.masked_fill(~divides, 1)

    follows_zero = (before == 0) & ~adjoint.isfinite()
    return quotient + before * adjoint.masked_fill(divides | follows_zero, 0)


def _shared_out(path: _Path, by_before: Tensor, by_item: Tensor, grad: Tensor) -> Tensor:
    """The gradient where each result weighs the one before and its item, and a weight of 0 passes nothing on."""
    # In float64, so that no sum of finite gradients becomes infinite.
    finite = path.adjoint(by_before, grad.masked_fill(~grad.isfinite(), 0), torch.float64)
    # The others are counted: +inf in the low half of an integer, -inf in the high half, and a NaN in both.
    marks = (~(grad < math.inf)).long() + (~(grad > -math.inf)).long() * 2**32
    counts = path.adjoint(by_before != 0, marks, torch.int64).masked_fill(by_item == 0, 0)
    zeros = torch.zeros_like(grad)
    infinite = zeros.masked_fill(counts % 2**32 != 0, math.inf) - zeros.masked_fill(counts >= 2**32, math.inf)
    return (by_item * finite).to(grad.dtype) + infinite


def _gradient_of_inclusive_scan(path: _Path, x: Tensor, op: str, grad: Tensor) -> Tensor:
    """Goes through the derivatives of `op(before, x)`."""
    x, grad = _widened(x.to(grad.dtype)), _widened(grad)
    if op == "multiply":
        return _gradient_of_products(path, x, grad)
    before = path.scan(x, op, exclusive=True)
    wins = (x <= before if op == "minimum" else x >= before) | x.isnan()  # a tie too, as in torch.cummax
    if op != "logaddexp":
        return _shared_out(path, ~wins, wins, grad)
    # At +inf the sum is a maximum, and at -inf it has no terms.
    after = path.scan(x, op)
    is_infinite, is_maximum = after.isinf(), after.isposinf()
    by_before, by_item = (
        torch.where(is_infinite, (is_maximum & takes).to(x.dtype), (term - after).masked_fill(is_infinite, 0).exp())
        for term, takes in ((before, ~wins), (x, wins))
    )
    return _shared_out(path, by_before, by_item, grad)


class Scan(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Any:
        x, ctx.op, ctx.axis, ctx.exclusive, ctx.reverse, offsets = arguments[:6]
        ctx.dtype = x.dtype
        ctx.save_for_backward(None if ctx.op == "add" else x, offsets)
        return below_autograd("scan", *arguments)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        (grad,), (x, offsets) = grads, ctx.saved_tensors
        path = _Path(grad, ctx.axis, ctx.reverse, offsets)
        if ctx.op == "add":
            grad = path.backward().scan(grad, "add", ctx.exclusive, torch.promote_types(grad.dtype, ctx.dtype))
        elif ctx.exclusive:
            is_unused = path.backward().is_first()
            grad = _gradient_of_inclusive_scan(
                path, x.masked_fill(is_unused, 1), ctx.op, path.backward().previous(grad)
            )
            grad = grad.masked_fill(is_unused, 0)
        else:
            grad = _gradient_of_inclusive_scan(path, x, ctx.op, grad)
        return grad, None, None, None, None, None, None


class Reduce(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Any:
        x, ctx.op, axis, offsets = arguments[:4]
        ctx.axis, ctx.shape = axis % x.ndim, x.shape
        ctx.save_for_backward(None if ctx.op == "add" else x, offsets)
        return below_autograd("reduce", *arguments)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        (grad,), (x, offsets) = grads, ctx.saved_tensors
        if offsets is None:
            grad = grad.unsqueeze(ctx.axis).expand(ctx.shape)
        else:
            places = torch.arange(ctx.shape[ctx.axis], device=grad.device)
            grad = grad.index_select(ctx.axis, torch.searchsorted(offsets.long().contiguous(), places, right=True) - 1)
        if ctx.op != "add":
            path = _Path(grad, ctx.axis, False, offsets)
            grad = _gradient_of_inclusive_scan(path, x, ctx.op, grad.masked_fill(~path.backward().is_first(), 0))
        return grad, None, None, None, None


class LinearRecurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Any:
        a, b, ctx.axis, ctx.reverse, offsets = arguments[:5]
        states = below_autograd("linear_recurrence", *arguments)
        # States in halves have lost digits, or vanished, so they are computed again from the terms.
        ctx.keeps_states = states.itemsize > 2
        ctx.save_for_backward(a, (states if ctx.keeps_states else b) if a.requires_grad else None, offsets)
        return states

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        (grad,), (a, kept, offsets) = grads, ctx.saved_tensors
        path = _Path(grad, ctx.axis, ctx.reverse, offsets)
        dtype = torch.promote_types(grad.dtype, torch.float32)
        whole = path.adjoint(a, grad, dtype)
        if kept is None:
            return None, whole, None, None, None, None
        states = kept if ctx.keeps_states else path.recurrence(a, kept, dtype)
        by_factor = (whole * states.roll(-1 if ctx.reverse else 1, path.axis)).masked_fill(path.is_first(), 0)
        return by_factor, whole, None, None, None, None
