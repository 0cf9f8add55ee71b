"""JAX's arrays. Unless `jax_enable_x64` is set, JAX cuts whatever it is given to 32 bits, and says nothing."""

import functools
from typing import Any

import jax
import jax.numpy as jnp

from upsweep._native import View
from upsweep._sites.array_api_site import ArrayApiSite
from upsweep._sites.base import Array


class JaxSite(ArrayApiSite):
    __slots__ = ("_device",)

    def __init__(self, x: Array) -> None:
        _require_readable(x)
        super().__init__(x)
        (self._device,) = x.devices()

    def view(self, x: Array) -> View:
        _require_readable(x)
        return super().view(x)

    def _to_device(self, items: Array) -> Array:
        with jax.ensure_compile_time_eval(), jax.enable_x64(True):
            return jax.device_put(items, self._device)

    def _adopt(self, made: Array) -> Array:
        # A function under jax.jit may call with an array that it closes over, and the check needs values.
        with jax.ensure_compile_time_eval():
            with jax.enable_x64(True):
                result = jnp.from_dlpack(made, device=self._device)
            dtype = jax.dtypes.canonicalize_dtype(result.dtype)
            if dtype == result.dtype:
                return result
            with jax.enable_x64(True):
                narrow, fits = _narrowed(result, dtype)
        if not fits:
            raise TypeError(f"the result does not fit in {dtype}, which is JAX's widest; set jax_enable_x64")
        return narrow


@functools.partial(jax.jit, static_argnums=1)
def _narrowed(wide: Array, dtype: Any) -> tuple[Array, Array]:
    """Also whether the values survive. A float may round."""
    narrow = wide.astype(dtype)
    survives = jnp.isinf(narrow) == jnp.isinf(wide) if dtype.kind == "f" else narrow.astype(wide.dtype) == wide
    return narrow, survives.all()


def _require_readable(x: Array) -> None:
    if isinstance(x, jax.core.Tracer):
        raise TypeError(f"a {type(x).__name__} holds no data; call upsweep outside jax.jit, jax.vmap and jax.grad")
    if isinstance(x, jax.Array) and len(x.devices()) > 1:
        raise TypeError(f"the array lies on {len(x.devices())} devices, but must lie on one; use jax.device_put")
