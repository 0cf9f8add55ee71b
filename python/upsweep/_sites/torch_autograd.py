"""A verb's derivatives, as autograd and `torch.func` take them."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import torch
from torch import Tensor
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad

from upsweep._site import Framework
from upsweep._verb import Dropped, Verb, as_derivative_of, has_derivative


def _restored(ctx: Any, saved: Sequence[Any]) -> tuple[Verb, list[Any]]:
    verb, fields, results, keys = ctx.point
    kept = dict(zip(keys, saved, strict=True))
    for name in verb.array_names:
        kept.setdefault(name, fields[name] and Dropped(*fields[name]))
    call = verb(*[kept.get(name, given) for name, given in fields.items()])
    return call, [kept.get(number, Dropped(*given)) for number, given in enumerate(results)]


class UpsweepVerb(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, site: Framework, call: Verb, compute: Callable[[Verb], Any], *arrays: Tensor) -> Any:
        results = compute(call)
        has_tangents = forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active()
        ctx.site_class, ctx.wanted = type(site), list(compress(call.differentiable, ctx.needs_input_grad[3:]))
        fields = call.__dict__.copy()
        keys = call.kept(call.differentiable if has_tangents else ctx.wanted)
        saved = [results[key] if isinstance(key, int) else fields[key] for key in keys]
        for name in call.array_names:
            if (x := fields[name]) is not None:
                fields[name] = x.shape, x.dtype
        ctx.point = type(call), fields, [(x.shape, x.dtype) for x in results], keys
        ctx.save_for_backward(*saved)
        if has_tangents:
            ctx.save_for_forward(*saved)
        ctx.set_materialize_grads(False)
        return tuple(results)

    @staticmethod
    def backward(ctx: Any, *given: Any) -> tuple[Tensor | None, ...]:
        like = next((x for x in given if x is not None), None)
        if like is None:
            return (None,) * len(ctx.needs_input_grad)
        site = ctx.site_class(like)
        call, results = _restored(ctx, ctx.saved_tensors)
        whole = [
            site.zeros(result.shape, site.dtype(result)) if x is None else x
            for x, result in zip(given, results, strict=True)
            if has_derivative(site, result)
        ]
        found = call.gradients(site, results, whole, ctx.wanted)
        fitted = {name: as_derivative_of(site, call.__dict__[name], found[name]) for name in ctx.wanted}
        return None, None, None, *map(fitted.get, call.differentiable)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> tuple[Tensor | None, ...]:
        given = {name: x for name, x in zip(ctx.point[0].differentiable, tangents[3:], strict=True) if x is not None}
        site = ctx.site_class(next(iter(given.values())))
        # PyTorch turns tangents off here, which would drop those of an outer torch.func.jvp in silence.
        with forward_ad._set_fwd_grad_enabled(True):
            saved = [None if x is None else forward_ad.unpack_dual(x, level=0).primal for x in ctx.saved_tensors]
            call, results = _restored(ctx, saved)
            found = call.tangents(site, results, given) if has_derivative(site, results[0]) else ()
            fitted = [as_derivative_of(site, *pair) for pair in zip(results, found, strict=False)]
        return *fitted, *[None] * (len(results) - len(fitted))


# The public `apply` would hand the call to torch.func's transforms, of which an operator has passed one already.
_apply: Any = super(torch.autograd.Function, UpsweepVerb).apply


def run_differentiably(site: Framework, call: Verb, compute: Callable[[Verb], Sequence[Tensor]]) -> Sequence[Tensor]:
    """`compute` gives the results, out of autograd's sight."""
    arrays = map(call.__dict__.get, call.differentiable)
    if not torch._C._are_functorch_transforms_active():
        return _apply(site, call, compute, *arrays)  # type: ignore[no-any-return]

    takes_gradients, takes_tangents = torch.is_grad_enabled(), torch._C._is_fwd_grad_enabled()

    def for_outer_transforms(call: Verb) -> Sequence[Tensor]:
        with torch.set_grad_enabled(takes_gradients), forward_ad._set_fwd_grad_enabled(takes_tangents):
            return compute(call)

    with enable_single_level_autograd_function():
        return _apply(site, call, for_outer_transforms, *arrays)  # type: ignore[no-any-return]
