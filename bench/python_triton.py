"""The peer for a recurrence down the middle axis: each program walks a strip of columns, a chunk of steps at a time."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

# Steps, columns and warps. They must divide the shape.
TILES = [(32, 32, 2), (64, 32, 4), (64, 64, 4), (128, 32, 4), (128, 64, 8)]


@triton.jit
def _compose(a: tl.tensor, b: tl.tensor, later_a: tl.tensor, later_b: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    return a * later_a, later_a * b + later_b


@triton.jit
def _walk(a: tl.tensor, b: tl.tensor, carried: tl.tensor, steps: tl.constexpr) -> tuple[tl.tensor, tl.tensor]:
    """The states of a chunk, and the last of them."""
    factors, sums = tl.associative_scan((a.to(tl.float32), b.to(tl.float32)), 0, _compose)
    states = factors * carried[None, :] + sums
    return states, tl.sum(tl.where(tl.arange(0, steps)[:, None] == steps - 1, states, 0), 0)


@triton.jit
def _forward(
    a: tl.tensor,
    b: tl.tensor,
    h: tl.tensor,
    length: tl.tensor,
    width: tl.tensor,
    steps: tl.constexpr,
    columns: tl.constexpr,
) -> None:
    strip = tl.program_id(1) * length * width + tl.program_id(0) * columns + tl.arange(0, columns)[None, :]
    carried = tl.zeros([columns], tl.float32)
    for first in range(0, length, steps):
        at = strip + (first + tl.arange(0, steps))[:, None] * width
        states, carried = _walk(tl.load(a + at), tl.load(b + at), carried, steps)
        tl.store(h + at, states)


@triton.jit
def _backward(
    a: tl.tensor,
    h: tl.tensor,
    g: tl.tensor,
    by_a: tl.tensor,
    by_b: tl.tensor,
    length: tl.tensor,
    width: tl.tensor,
    steps: tl.constexpr,
    columns: tl.constexpr,
) -> None:
    strip = tl.program_id(1) * length * width + tl.program_id(0) * columns + tl.arange(0, columns)[None, :]
    carried = tl.zeros([columns], tl.float32)
    for done in range(0, length, steps):
        step = (length - 1 - done - tl.arange(0, steps))[:, None]
        at = strip + step * width
        whole, carried = _walk(tl.load(a + at + width, step < length - 1, 0), tl.load(g + at), carried, steps)
        tl.store(by_b + at, whole)
        tl.store(by_a + at, whole * tl.load(h + at - width, step > 0, 0))


def _launch(kernel: Any, tile: tuple[int, int, int], *arrays: Tensor) -> None:
    (batch, length, width), (steps, columns, warps) = arrays[0].shape, tile
    kernel[width // columns, batch](*arrays, length, width, steps, columns, num_warps=warps)


class ChunkedRecurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, tile: tuple[int, int, int]) -> Tensor:
        states = torch.empty_like(b)
        _launch(_forward, tile, a, b, states)
        ctx.save_for_backward(a, states)
        ctx.tile = tile
        return states

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        a, states = ctx.saved_tensors
        by_a, by_b = torch.empty_like(a), torch.empty_like(states)
        _launch(_backward, ctx.tile, a, states, gradients[0], by_a, by_b)
        return by_a, by_b, None


chunked: Any = ChunkedRecurrence.apply
