"""JAX's arrays and tracers. Unless `jax_enable_x64` is set, JAX cuts all it is given to 32 bits, and says nothing."""

import contextlib
import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import Tracer

from upsweep._dtypes import NUMBERS, unsupported
from upsweep._site import Array, Framework, Shape
from upsweep._sites.jax_primitives import Signature, verb_p
from upsweep._sites.to_numpy import as_numpy, name_of
from upsweep._verb import Verb


class JaxSite(Framework):
    __slots__ = ()

    xp = jnp
    conjugates = False
    has_weak_types = True

    def __init__(self, x: Array) -> None:
        pass

    @staticmethod
    def claims(x: Array) -> bool:
        return isinstance(x, Tracer)

    @staticmethod
    def flush() -> None:
        for x in jax.live_arrays():
            # An array that has failed says so whenever it is used.
            with contextlib.suppress(RuntimeError):
                x.block_until_ready()

    def array(self, x: Array, name: str) -> Array:
        """One from the host stays NumPy's, and so keeps its bits until `run`."""
        if not isinstance(x, jax.Array | Tracer):
            return np.asarray(as_numpy(x, name) != 0) if name == "mask" else as_numpy(x, name)
        if self.dtype(x) not in NUMBERS:
            raise unsupported(name, x.dtype)
        return x

    def dtype(self, x: Array) -> str:
        return name_of(x.dtype)

    def number(self, x: Any, dtype: str, name: str) -> Array:
        return x if isinstance(x, jax.Array | Tracer) else as_numpy(x, name).astype(dtype)

    def flat(self, x: Array) -> tuple[Array, int | None]:
        return x.reshape(-1), 0

    def values_at_hand(self, x: Array) -> Array:
        if isinstance(x, Tracer):
            return None
        if isinstance(x, jax.Array) and not (x.is_fully_addressable and next(iter(x.devices())).platform == "cpu"):
            return None
        return as_numpy(x, "offsets")

    def index_dtype(self, largest: int) -> str:
        if self.widest("int64") == "int32" and largest >= 2**31:
            raise TypeError(f"an index may be {largest}, which does not fit in JAX's int32; set jax_enable_x64")
        return self.widest("int64")

    def is_watched(self, x: Array) -> bool:
        return True

    def wait_for(self, count: Array, verb: str) -> int:
        try:
            return int(count)
        except jax.errors.JAXTypeError:
            raise TypeError(f"{verb} cannot be traced while its size depends on the data; pass size=") from None

    def run(self, call: Any) -> Sequence[Array]:
        if any(isinstance(x, Tracer) for _, x in call.arrays()):
            narrow = {name: _narrowed_argument(name, x) for name, x in call.arrays() if isinstance(x, np.ndarray)}
            narrow |= {name: self.widest(x) for name, x in call.__dict__.items() if name.endswith("dtype")}
            call = call.changed(**narrow)
            return _bind(self._signature(call), call)

        # With values at hand, what does not fit in 32 bits can be computed in 64, and checked.
        signature = self._signature(call)
        dtypes = {dtype for _, dtype in signature.results} | {self.dtype(x) for _, x in call.arrays()}
        with jax.ensure_compile_time_eval():
            if all(self.widest(dtype) == dtype for dtype in dtypes):
                return _bind(signature, call)
            with jax.enable_x64(True):
                results = _bind(signature, call)
            return [_narrowed_result(x, self.widest(self.dtype(x))) for x in results]

    def _signature(self, call: Verb) -> Signature:
        options = tuple(call.__dict__.values())[len(call.array_names) :]
        results = tuple((tuple(shape), dtype) for shape, dtype in call.results(self))
        return Signature(self, type(call), tuple(name for name, _ in call.arrays()), options, results)

    def widest(self, dtype: str) -> str:
        return name_of(jax.dtypes.canonicalize_dtype(dtype))

    def astype(self, x: Array, dtype: str) -> Array:
        return jnp.asarray(x).astype(self.widest(dtype))

    def zeros(self, shape: Shape, dtype: str) -> Array:
        return jnp.zeros(shape, self.widest(dtype))

    def arange(self, size: int) -> Array:
        return jnp.arange(size, dtype=self.index_dtype(size))

    def take(self, x: Array, indices: Array, axis: int) -> Array:
        return jnp.take(x, indices, axis, mode="clip")

    def take_along(self, x: Array, indices: Array, axis: int) -> Array:
        return jnp.take_along_axis(x, indices, axis, mode="clip")

    def add_along(self, x: Array, indices: Array, values: Array, axis: int) -> Array:
        places = list(jnp.indices(indices.shape, sparse=True))
        places[axis] = indices
        return x.at[tuple(places)].add(values)


def _bind(signature: Signature, call: Verb) -> Sequence[Array]:
    operands = [jnp.asarray(x) if isinstance(x, np.ndarray) else x for _, x in call.arrays()]
    if len(operands) > 1 and jax.sharding.get_abstract_mesh().manual_axes:
        # Inside shard_map this makes them all vary alike, so that a shared one's gradient is summed.
        operands = jax.lax.optimization_barrier(operands)
    return verb_p.bind(*operands, signature=signature)  # type: ignore[no-any-return]


def _too_wide(what: str, dtype: object) -> TypeError:
    return TypeError(f"{what} does not fit in {dtype}, which is JAX's widest; set jax_enable_x64")


def _narrowed_argument(name: str, wide: Array) -> Array:
    with np.errstate(over="ignore"):
        narrow = wide.astype(jax.dtypes.canonicalize_dtype(wide.dtype), copy=False)
    if narrow is not wide and not _survives(np, wide, narrow):
        raise _too_wide(name, narrow.dtype)
    return narrow


def _narrowed_result(wide: Array, dtype: str) -> Array:
    if wide.dtype == dtype:
        return wide
    with jax.enable_x64(True):
        narrow, survives = _converted(wide, dtype)
    if not survives:
        raise _too_wide("the result", dtype)
    return narrow


@functools.partial(jax.jit, static_argnums=1)
def _converted(wide: Array, dtype: str) -> tuple[Array, Array]:
    narrow = wide.astype(dtype)
    return narrow, _survives(jnp, wide, narrow)


def _survives(xp: Any, wide: Array, narrow: Array) -> Array:
    """A float may round."""
    return xp.all(xp.isinf(narrow) == xp.isinf(wide) if wide.dtype.kind in "fc" else narrow.astype(wide.dtype) == wide)
