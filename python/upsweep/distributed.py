"""Scans and reductions of one array that lies in 1-D shards on the ranks of a `torch.distributed` group.

Every rank of the group calls with its own shard, which may be empty. The results have the bits that one device
gives for the whole array. There are no gradients.
"""

import contextlib
import dataclasses
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor

from upsweep import _reductions
from upsweep._dtypes import COMPLEX, Op, require_op
from upsweep._native import shard_subtrees
from upsweep._site import Array, Site, Spec
from upsweep._sites import site_of

__all__ = ["cumsum", "reduce", "scan"]

_T = TypeVar("_T")
_NO_ITEMS = slice(0)
_INCLUSIVE, _EXCLUSIVE, _TOTAL = range(3)
_PARTIAL_WORDS = 3  # of 64 bits, in a result that is not rounded yet


@dataclasses.dataclass
class _Step:
    """No framework sees these calls, and their results are made for them."""

    def results(self, site: Site) -> list[Spec]:
        return []


@dataclasses.dataclass
class _ScanSubtree(_Step):
    name: ClassVar[str] = "scan_subtree"
    array_names: ClassVar[tuple[str, ...]] = ("x",)

    x: Array
    op: str
    gives: int
    has_total: bool
    has_start: bool
    start_0: int = 0
    start_1: int = 0
    start_2: int = 0


@dataclasses.dataclass
class _FoldSubtrees(_Step):
    name: ClassVar[str] = "fold_subtrees"
    array_names: ClassVar[tuple[str, ...]] = ("sums", "stops")

    sums: Array
    stops: Array
    op: str
    dtype: str


def cumsum(shard: Tensor, group: dist.ProcessGroup | None = None) -> Tensor:
    """This rank's part of the running sums."""
    return scan(shard, group=group)


def scan(shard: Tensor, op: Op = "add", exclusive: bool = False, group: dist.ProcessGroup | None = None) -> Tensor:
    """This rank's part of the running results of `op`."""
    return _Subtrees(shard, op, group).scan(exclusive)


def reduce(shard: Tensor, op: Op = "add", group: dist.ProcessGroup | None = None) -> Tensor:
    """The result over all shards, as a 0-d tensor on every rank."""
    return _Subtrees(shard, op, group).total()


class _Subtrees:
    """The aligned power-of-two subtrees of all shards, and the result at the end of each."""

    def __init__(self, shard: Tensor, op: Op, group: dist.ProcessGroup | None) -> None:
        self._shard = shard
        self._op = op
        self._group = group
        lengths, kinds = zip(*self._run_together(self._describe), strict=True)
        if len(set(kinds)) > 1:
            raise ValueError(f"all ranks must pass one op and dtype, but they pass {kinds}")

        self._stops, firsts = shard_subtrees(lengths)
        rank = dist.get_rank(group)
        place = sum(lengths[:rank])
        starts = [0, *self._stops]
        self._own = {b: slice(starts[b] - place, starts[b + 1] - place) for b in range(firsts[rank], firsts[rank + 1])}
        self._results = self._fold(np.concatenate(self._run_together(self._sum_own_subtrees)))

    def scan(self, exclusive: bool) -> Tensor:
        out = self._empty(len(self._shard))
        for subtree, part in self._own.items():
            start = self._results[subtree - 1] if subtree else None
            self._run(part, out[part], _EXCLUSIVE if exclusive else _INCLUSIVE, start)
            if not exclusive:
                # The last item may complete a larger subtree, which began on another rank.
                self._run(_NO_ITEMS, out[part.stop - 1], _TOTAL, self._results[subtree])
        return out

    def total(self) -> Tensor:
        out = self._empty(1)[0]
        if not self._stops:
            return out.copy_(_reductions.reduce(self._shard, self._op))
        self._run(_NO_ITEMS, out, _TOTAL, self._results[-1])
        return out

    def _run_together(self, step: Callable[[], _T]) -> list[_T]:
        """Every rank's result of `step`. If it raises on one rank, this raises on all, so none is left waiting."""
        try:
            own = step()
        except Exception as failure:
            self._gather((str(failure), None))
            raise
        outcomes = self._gather((None, own))
        for rank, (complaint, _) in enumerate(outcomes):
            if complaint is not None:
                raise RuntimeError(f"rank {rank} failed: {complaint}")
        return [result for _, result in outcomes]

    def _gather(self, own: object) -> list[Any]:
        """NCCL sends objects through the current device."""
        everyones: list[Any] = [None] * dist.get_world_size(self._group)
        is_on_gpu = isinstance(self._shard, Tensor) and self._shard.is_cuda
        with torch.cuda.device(self._shard.device) if is_on_gpu else contextlib.nullcontext():
            dist.all_gather_object(everyones, own, self._group)
        return everyones

    def _describe(self) -> tuple[int, tuple[str, str, str]]:
        if not isinstance(self._shard, Tensor):
            raise TypeError(f"a shard must be a tensor, but is a {type(self._shard).__name__}")
        if self._shard.ndim != 1:
            raise ValueError(f"a shard must be 1-D, but has shape {tuple(self._shard.shape)}")
        self._site = site_of(self._shard)
        given = self._site.dtype(self._site.array(self._shard, "shard"))
        if given in COMPLEX or self._site.is_watched(self._shard.detach()):
            raise TypeError("a shard must be a plain tensor of real numbers, outside any transform")
        if self._shard.requires_grad and torch.is_grad_enabled():
            raise TypeError("a scan across ranks has no gradient, but the shard needs one; pass shard.detach()")
        self._dtype = self._site.result_dtype(self._op, given)
        require_op(self._op, given, self._dtype)
        return len(self._shard), (self._op, given, self._dtype)

    def _empty(self, size: int) -> Tensor:
        return self._shard.new_empty(size, dtype=getattr(torch, self._dtype))

    def _partials(self, count: int) -> Tensor:
        """Room for results that are not rounded yet."""
        return self._shard.new_empty((count, _PARTIAL_WORDS), dtype=torch.int64)

    def _run(self, part: slice, out: Tensor, gives: int, start: Any, total: Tensor | None = None) -> None:
        call = _ScanSubtree(self._shard[part], self._op, gives, total is not None, start is not None, *(start or ()))
        self._site.launch(call, [out] if total is None else [out, total])

    def _sum_own_subtrees(self) -> Any:
        sums, rounded = self._partials(len(self._own)), self._empty(1)
        for index, part in enumerate(self._own.values()):
            self._run(part, rounded, _TOTAL, None, sums[index])
        return sums.cpu().numpy()

    def _fold(self, sums: Any) -> Any:
        results = self._partials(len(sums))
        arrays = [self._site.array(x, "sums") for x in (sums, np.array(self._stops, np.int64))]
        self._site.launch(_FoldSubtrees(arrays[0], arrays[1], self._op, self._dtype), [results])
        return results.tolist()
