"""The two primitives that give JAX every verb: one runs it in XLA, and one is its derivative."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from upsweep._native import option_number, xla_handler
from upsweep._site import Array, Framework, Spec
from upsweep._verb import Dropped, Verb, as_derivative_of, has_derivative

_TARGET = "upsweep"
jax.ffi.register_ffi_target(_TARGET, xla_handler(False), platform="cpu")
jax.ffi.register_ffi_target(_TARGET, xla_handler(True), platform="CUDA")


@dataclasses.dataclass(frozen=True)
class Signature:
    """A call but for its arrays, which are a primitive's operands."""

    site: Framework = dataclasses.field(repr=False, compare=False)
    verb: type[Verb]
    present: tuple[str, ...]
    options: tuple[Any, ...]
    results: tuple[Spec, ...]

    def call_with(self, operands: Sequence[Array]) -> Verb:
        arrays = dict(zip(self.present, operands, strict=True))
        return self.verb(*map(arrays.get, self.verb.array_names), *self.options)


def _primitive(name: str, traced: Callable[..., Sequence[Array]]) -> Primitive:
    """JAX finds its results' types by tracing `traced`, which also tells it how they vary inside `shard_map`."""
    primitive = Primitive(name)
    primitive.multiple_results = True

    def result_types(*types: Any, **parameters: Any) -> Any:
        return jax.make_jaxpr(functools.partial(traced, **parameters))(*types).out_avals

    primitive.def_abstract_eval(result_types)
    return primitive


def _zero_tangent(x: Array) -> Any:
    return ad.Zero(jax.typeof(x).to_tangent_aval())


# ---- A verb ----


def _results_like(first: Array, *_others: Array, signature: Signature) -> list[Array]:
    # From a constant, an eager call would really build these arrays, just to learn their types.
    unknown = jnp.any(first)
    return [jax.lax.full_like(first, unknown, dtype, shape) for shape, dtype in signature.results]


verb_p = _primitive("upsweep", _results_like)


@functools.partial(jax.jit, static_argnames="signature")
def _compiled(*operands: Array, signature: Signature) -> Any:
    return verb_p.bind(*operands, signature=signature)


def _run_eagerly(*operands: Array, signature: Signature) -> Any:
    with jax.disable_jit(False):
        return _compiled(*operands, signature=signature)


def _lower(context: Any, *operands: Any, signature: Signature) -> Any:
    verb = signature.verb
    present = sum(1 << verb.array_names.index(name) for name in signature.present)
    numbers = np.array([present, *map(option_number, signature.options)], np.int64)
    return jax.ffi.ffi_lowering(_TARGET)(context, *operands, numbers=numbers, verb=verb.name)


def _batch(operands: Sequence[Array], axes: Sequence[int | None], *, signature: Signature) -> Any:
    moved = [x if axis is None else jnp.moveaxis(x, axis, 0) for x, axis in zip(operands, axes, strict=True)]
    call, site = signature.call_with(moved), signature.site
    batched = {name: x for name, x, axis in zip(signature.present, moved, axes, strict=True) if axis is not None}
    results = call.batch(site, batched, len(next(iter(batched.values()))))
    results = results or jax.lax.map(lambda member: site.run(call.changed(**member)), batched)
    return results, [0] * len(results)


def _differentiate(operands: Sequence[Array], tangents: Sequence[Any], *, signature: Signature) -> Any:
    results = verb_p.bind(*operands, signature=signature)
    call = signature.call_with(operands)
    given = {
        name: x
        for name, x in zip(signature.present, tangents, strict=True)
        if name in call.differentiable and type(x) is not ad.Zero
    }
    found = []
    if given and has_derivative(signature.site, results[0]):
        everything: dict[str | int, Array] = {**dict(call.arrays()), **dict(enumerate(results))}
        kept = tuple(key for key in call.kept(given) if key in everything)
        stand_ins = tuple((key, Dropped(x.shape, x.dtype)) for key, x in everything.items())
        point = _Point(signature, stand_ins, kept, tuple(given))
        found = derivative_p.bind(*map(everything.get, kept), *given.values(), point=point)
    return results, [*found, *map(_zero_tangent, results[len(found) :])]


for _platform in ("cpu", "cuda"):
    mlir.register_lowering(verb_p, _lower, platform=_platform)
verb_p.def_impl(_run_eagerly)
batching.primitive_batchers[verb_p] = _batch
ad.primitive_jvps[verb_p] = _differentiate


# ---- Its derivative, which is linear in the tangents. Its transpose gives the gradients. ----


@dataclasses.dataclass(frozen=True)
class _Point:
    """The operands are what is `kept` of the call, and then the tangents of the arrays that are `varied`."""

    signature: Signature
    stand_ins: tuple[tuple[str | int, Dropped], ...]
    kept: tuple[str | int, ...]
    varied: tuple[str, ...]

    def restored(self, operands: Sequence[Array]) -> tuple[Verb, list[Array]]:
        known = {**dict(self.stand_ins), **dict(zip(self.kept, operands, strict=False))}
        call = self.signature.call_with([known[name] for name in self.signature.present])
        return call, [known[number] for number in range(len(self.signature.results))]


def _tangents(*operands: Array, point: _Point) -> list[Array]:
    call, results = point.restored(operands)
    site = point.signature.site
    found = call.tangents(site, results, dict(zip(point.varied, operands[len(point.kept) :], strict=True)))
    return [as_derivative_of(site, *pair) for pair in zip(results, found, strict=False)]


def _gradients(given: Sequence[Any], *operands: Any, point: _Point) -> list[Array]:
    call, results = point.restored(operands)
    site = point.signature.site
    tangents = dict(zip(point.varied, operands[len(point.kept) :], strict=True))
    wanted = [name for name, x in tangents.items() if ad.is_undefined_primal(x)]
    found = call.gradients(site, results, [ad.instantiate_zeros(x) for x in given], wanted)
    fitted = {name: as_derivative_of(site, call.__dict__[name], found[name]) for name in wanted}
    return [*[None] * len(point.kept), *map(fitted.get, point.varied)]


def _batch_tangents(operands: Sequence[Array], axes: Sequence[int | None], *, point: _Point) -> Any:
    results = jax.vmap(functools.partial(_tangents, point=point), tuple(axes))(*operands)
    return results, [0] * len(results)


def _differentiate_tangents(operands: Sequence[Array], tangents: Sequence[Any], *, point: _Point) -> Any:
    varied = [place for place, x in enumerate(tangents) if type(x) is not ad.Zero]

    def of_varied(*arrays: Array) -> list[Array]:
        changed = dict(zip(varied, arrays, strict=True))
        return _tangents(*(changed.get(place, x) for place, x in enumerate(operands)), point=point)

    results, found = jax.jvp(of_varied, [operands[place] for place in varied], [tangents[place] for place in varied])
    return results, found


derivative_p = _primitive("upsweep_derivative", _tangents)
derivative_p.def_impl(_tangents)
mlir.register_lowering(derivative_p, mlir.lower_fun(_tangents, multiple_results=True))
batching.primitive_batchers[derivative_p] = _batch_tangents
ad.primitive_jvps[derivative_p] = _differentiate_tangents
ad.primitive_transposes[derivative_p] = _gradients
