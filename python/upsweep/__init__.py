"""Scans, compaction and radix sort for NumPy, PyTorch, CuPy and JAX, with the same bits on CPU and GPU."""

from upsweep import _native
from upsweep._compaction import group_by, nonzero, select, unique_consecutive
from upsweep._scans import (
    cdf,
    cummax,
    cummin,
    cumprod,
    cumsum,
    linear_recurrence,
    logcumsumexp,
    offsets,
    reduce,
    scan,
)
from upsweep._sorts import argsort, sort, top_k

__all__ = [
    "argsort",
    "cdf",
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "group_by",
    "has_cuda",
    "linear_recurrence",
    "logcumsumexp",
    "nonzero",
    "offsets",
    "reduce",
    "scan",
    "select",
    "sort",
    "top_k",
    "unique_consecutive",
]

__version__: str = _native.version

has_cuda: bool = _native.has_cuda
"""Whether this build holds the GPU kernels."""
