"""Where a call runs: the framework, device and stream of its first array.

A framework's site is imported when its first array arrives, so the framework is in `sys.modules` by then.
"""

import sys

import numpy as np

from upsweep._native import synchronize as wait_for_devices
from upsweep._site import Array, Site
from upsweep._sites.array_api_site import ArrayApiSite
from upsweep._sites.cupy_site import CupySite
from upsweep._sites.numpy_site import NumpySite

_classes: dict[type, type[Site]] = {}  # torch.compile warns of functools.cache


def _derives_from(kind: type, module: str, name: str) -> bool:
    return issubclass(kind, getattr(sys.modules.get(module), name, ()))


def _find_class(kind: type) -> type[Site]:
    if issubclass(kind, np.ndarray | np.generic):
        return NumpySite
    if _derives_from(kind, "torch", "Tensor"):
        from upsweep._sites.torch_site import TorchSite

        return TorchSite
    if _derives_from(kind, "jax", "Array") or _derives_from(kind, "jax.core", "Tracer"):
        from upsweep._sites.jax_site import JaxSite

        return JaxSite
    if _derives_from(kind, "cupy", "ndarray"):
        return CupySite
    return ArrayApiSite if hasattr(kind, "__dlpack__") and hasattr(kind, "__array_namespace__") else NumpySite


def site_class(x: Array) -> type[Site]:
    kind = type(x)
    if kind not in _classes:
        _classes[kind] = _find_class(kind)
    return _classes[kind]


def site_of(first: Array, *others: Array) -> Site:
    """Beside a NumPy array, a later one that is traced or on a GPU decides."""
    chosen = _classes.get(type(first)) or site_class(first)
    if chosen is NumpySite:
        for x in others:
            if x is not None and site_class(x).claims(x):
                return site_class(x)(x)
    return chosen(first)


def synchronize() -> None:
    """Waits for Upsweep's work on all GPUs, and raises `ValueError` for bad input that only a GPU could see."""
    for kind in set(_classes.values()):
        kind.flush()
    wait_for_devices()
