"""Where a call runs: the framework, device and stream of its first array.

A framework's site is imported when its first array arrives, so the framework is in `sys.modules` by then.
"""

import sys

import numpy as np

from upsweep._sites.array_api_site import ArrayApiSite
from upsweep._sites.base import Array, Shape, Site
from upsweep._sites.cupy_site import CupySite

__all__ = ["Array", "Shape", "Site", "site_of"]

_classes: dict[type, type[Site]] = {}  # torch.compile warns of functools.cache


def _derives_from(kind: type, module: str, name: str) -> bool:
    return issubclass(kind, getattr(sys.modules.get(module), name, ()))


def _site_class(kind: type) -> type[Site]:
    if issubclass(kind, np.ndarray | np.generic):
        return Site
    if _derives_from(kind, "torch", "Tensor"):
        from upsweep._sites.torch_site import TorchSite

        return TorchSite
    if _derives_from(kind, "jax", "Array") or _derives_from(kind, "jax.core", "Tracer"):
        from upsweep._sites.jax_site import JaxSite

        return JaxSite
    if _derives_from(kind, "cupy", "ndarray"):
        return CupySite
    return ArrayApiSite if hasattr(kind, "__dlpack__") and hasattr(kind, "__array_namespace__") else Site


def site_of(x: Array) -> Site:
    kind = type(x)
    if kind not in _classes:
        _classes[kind] = _site_class(kind)
    return _classes[kind](x)
