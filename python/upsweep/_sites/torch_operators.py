"""Makes an operator, `torch.ops.upsweep.NAME`, of a verb's description.

`torch.library.custom_op` would drop a tangent in silence, so each has its own kernel for autograd.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._compile import _disable_dynamo

from upsweep._site import Array, Framework
from upsweep._sites.torch_autograd import run_differentiably
from upsweep._sites.torch_modes import has_tangent
from upsweep._verb import Dropped, OptionalArray, Verb

_library: Any = torch.library.Library("upsweep", "DEF")

# An operator's axis is never None.
_SCHEMA_TYPES = {Array: "Tensor", OptionalArray: "Tensor?", int: "SymInt", int | None: "int", bool: "bool", str: "str"}


def call_operator(call: Verb) -> Sequence[Tensor]:
    """It always has the verb's most results. Those that the call does not ask for are empty, and come last."""
    results = getattr(torch.ops.upsweep, call.name).default(*[getattr(call, name) for name in call.field_types])
    return [results] if call.most_results == 1 else results


def _below_autograd(call: Verb) -> Sequence[Tensor]:
    with torch._C._AutoDispatchBelowAutograd():
        return call_operator(call)


def _each_member(site: Framework, call: Verb, batched: Sequence[str], size: int) -> list[Tensor]:
    arrays = {name: call.__dict__[name] for name in batched}
    if size == 0:
        member = call.changed(**{name: Dropped(x.shape[1:], x.dtype) for name, x in arrays.items()})
        return [site.zeros((0, *shape), dtype) for shape, dtype in member.results(site)]
    members = [site.run(call.changed(**{name: x[i] for name, x in arrays.items()})) for i in range(size)]
    return [torch.stack(results) for results in zip(*members, strict=True)]


def define_operator(verb: type[Verb], site_of: Callable[[Tensor], Framework]) -> None:
    def returned(results: Sequence[Tensor]) -> Any:
        missing = [results[-1].new_empty(0, dtype=torch.int64) for _ in range(verb.most_results - len(results))]
        return results[0] if verb.most_results == 1 else (*results, *missing)

    def kernel(*arguments: Any) -> Any:
        return returned(site_of(arguments[0]).launch(verb(*arguments)))

    def fake(*arguments: Any) -> Any:
        site = site_of(arguments[0])
        return returned([site.new(shape, dtype) for shape, dtype in verb(*arguments).results(site)])

    def autograd(*arguments: Any) -> Any:
        call = verb(*arguments)
        arrays = [x for name, x in call.arrays() if name in verb.differentiable]
        if any((x.requires_grad and torch.is_grad_enabled()) or has_tangent(x) for x in arrays):
            return returned(run_differentiably(site_of(arguments[0]), call, _below_autograd))
        return returned(_below_autograd(call))

    def batch(info: Any, axes: Sequence[int | None], *arguments: Any) -> Any:
        call = verb(*[x if axis is None else x.movedim(axis, 0) for x, axis in zip(arguments, axes, strict=True)])
        batched = [name for name, axis in zip(verb.array_names, axes, strict=False) if axis is not None]
        site = site_of(arguments[0])
        results = call.batch(site, batched, info.batch_size) or _each_member(site, call, batched, info.batch_size)
        result_axes = (0,) * len(results) + (None,) * (verb.most_results - len(results))
        return returned(results), 0 if verb.most_results == 1 else result_axes

    parameters = ", ".join(f"{_SCHEMA_TYPES[kind]} {name}" for name, kind in verb.field_types.items())
    results = ", ".join(["Tensor"] * verb.most_results)
    _library.define(f"{verb.name}({parameters}) -> ({results})", tags=[torch.Tag.pt2_compliant_tag])
    _library.impl(verb.name, _disable_dynamo(kernel), "CompositeExplicitAutograd")
    _library.impl(verb.name, _disable_dynamo(autograd), "Autograd")
    torch.library.register_fake(f"upsweep::{verb.name}", fake, lib=_library)
    torch.library.register_vmap(f"upsweep::{verb.name}", batch, lib=_library)
