"""Binary search."""

import dataclasses
from collections.abc import Collection, Sequence
from typing import Literal

from upsweep._dtypes import FLOATS, is_time, promoted, require_order
from upsweep._site import Array, Framework, Site, Spec
from upsweep._sites import site_of
from upsweep._verb import Verb


@dataclasses.dataclass
class SearchSorted(Verb, name="searchsorted"):
    a: Array
    v: Array
    right: bool
    compared_as: str

    def results(self, site: Site) -> list[Spec]:
        require_order("a", site.dtype(self.a))
        require_order("v", site.dtype(self.v))
        rows, shape = tuple(self.a.shape), tuple(self.v.shape)
        if not rows or shape[: len(rows) - 1] != rows[:-1]:
            raise ValueError(f"a has shape {rows}, but must be 1-D or hold a row for each of v's, of shape {shape}")
        return [(shape, site.index_dtype(rows[-1]))]

    def batch(self, site: Framework, batched: Collection[str], size: int) -> Sequence[Array]:
        return site.run(self if "a" not in batched and self.a.ndim == 1 else self.repeating(site, batched, size))


def _queries(site: Site, v: Array, dtype: str) -> Array:
    """PyTorch and JAX round a number to the floats that it is compared with, and NumPy does not."""
    if type(v) is int and dtype == "uint64" and 0 <= v < 2**63:  # beside an int64, both would become floats
        return site.number(v, dtype, "v")
    is_number = type(v) is float or getattr(v, "weak_type", False)
    v = site.array(v, "v")
    return site.astype(v, dtype) if is_number and dtype in FLOATS and isinstance(site, Framework) and v.ndim == 0 else v


def searchsorted(a: Array, v: Array, side: Literal["left", "right"] = "left") -> Array:
    """Where each item of `v` would go in the sorted `a`: before its equals, or with `"right"` after them.

    If `a` has several axes, it holds sorted rows. The shape of `v` then starts as that of `a` without its last axis.
    """
    if side not in ("left", "right"):
        raise ValueError(f"side is {side!r}, but must be 'left' or 'right'")
    site = site_of(a, v)
    a = site.array(a, "a")
    v = _queries(site, v, site.dtype(a))
    dtype = promoted(site.dtype(a), site.dtype(v), "a and v")
    if is_time(dtype):
        a, v = a.astype(dtype, copy=False), v.astype(dtype, copy=False)
    return site.run(SearchSorted(a, v, side == "right", dtype))[0]
