"""Scans, compaction and radix sort for NumPy, PyTorch, CuPy and JAX, with the same bits on CPU and GPU."""

from upsweep import _native
from upsweep._compaction import nonzero, select, unique, unique_consecutive
from upsweep._grouping import bincount, group_by, reduce_by_id
from upsweep._recurrence import linear_recurrence
from upsweep._reductions import reduce
from upsweep._scans import cdf, cummax, cummin, cumprod, cumsum, logcumsumexp, offsets, scan
from upsweep._search import searchsorted
from upsweep._sites import synchronize
from upsweep._sorts import argsort, lexsort, sort, top_k

__all__ = [
    "argsort",
    "bincount",
    "cdf",
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "group_by",
    "has_cuda",
    "lexsort",
    "linear_recurrence",
    "logcumsumexp",
    "nonzero",
    "offsets",
    "reduce",
    "reduce_by_id",
    "scan",
    "searchsorted",
    "select",
    "sort",
    "synchronize",
    "top_k",
    "unique",
    "unique_consecutive",
]

__version__: str = _native.version

has_cuda: bool = _native.has_cuda
"""Whether this build holds the GPU kernels."""
