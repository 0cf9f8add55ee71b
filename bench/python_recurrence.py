"""A recurrence with its backward pass, beside a plain chunked Triton kernel and JAX's `associative_scan`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from python_timing import microseconds
from torch import Tensor
from torch.utils.dlpack import from_dlpack

import upsweep

SHAPE = (8, 4096, 2048)

Timings = Iterator[tuple[str, float, float]]


def _require_agreement(ours: list[Tensor], theirs: list[Tensor]) -> None:
    for got, expected in zip(ours, theirs, strict=True):
        torch.testing.assert_close(got.float(), expected.float(), rtol=0.05, atol=0.25)


def _inputs(dtype: torch.dtype) -> list[Tensor]:
    return [make(SHAPE, device="cuda").to(dtype) for make in (torch.rand, torch.randn, torch.randn)]


def beside_triton() -> Timings:
    """The peer's time is that of its best tile."""
    from python_triton import TILES, chunked

    def step(forward: Callable[..., Tensor], a: Tensor, b: Tensor, gradient: Tensor) -> list[Tensor]:
        states = forward(a, b)
        return [states, *torch.autograd.grad(states, (a, b), gradient)]

    for dtype in (torch.float32, torch.bfloat16):
        a, b, gradient = _inputs(dtype)
        peers = [partial(lambda tile, a, b: chunked(a, b, tile), tile) for tile in TILES]
        forwards = [partial(upsweep.linear_recurrence, axis=1), *peers]
        steps = [partial(step, forward, a.requires_grad_(), b.requires_grad_(), gradient) for forward in forwards]
        for peer in steps[1:]:
            _require_agreement(steps[0](), peer())
        ours, *theirs = (microseconds(call, torch.cuda.synchronize, 0.02) for call in steps)
        yield f"PyTorch, {dtype}, beside Triton", ours, min(theirs)


def beside_associative_scan() -> Timings:
    import jax

    def by_jax(a: Any, b: Any) -> Any:
        return jax.lax.associative_scan(lambda x, y: (x[0] * y[0], y[0] * x[1] + y[1]), (a, b), axis=1)[1]

    def step(forward: Callable[..., Any], a: Any, b: Any, gradient: Any) -> list[Any]:
        states, backward = jax.vjp(forward, a, b)
        return [states, *backward(gradient)]

    def time_of(function: Callable[..., Any], arrays: list[Any]) -> float:
        latest: list[Any] = []

        def call() -> None:
            latest[:] = function(*arrays)

        return microseconds(call, lambda: jax.block_until_ready(latest), 0.02)

    for dtype in (torch.float32, torch.bfloat16):
        arrays = [jax.numpy.from_dlpack(x) for x in _inputs(dtype)]
        steps = [jax.jit(partial(step, forward)) for forward in (partial(upsweep.linear_recurrence, axis=1), by_jax)]
        ours, theirs = ([from_dlpack(x) for x in function(*arrays)] for function in steps)
        _require_agreement(ours, theirs)
        yield f"jax.jit, {dtype}, beside associative_scan", time_of(steps[0], arrays), time_of(steps[1], arrays)
