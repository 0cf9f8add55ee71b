"""The sweep: each verb beside what a user of PyTorch would write, over types, layouts and odd sizes."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor

import upsweep

FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
INTEGERS = [torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
NUMBERS = [*INTEGERS, *FLOATS]
REALS = [torch.bool, *NUMBERS]
COMPLEX = [torch.complex64, torch.complex128]
# PyTorch has few kernels for these.
WIDE_UNSIGNED = [torch.uint16, torch.uint32, torch.uint64]

Shape = tuple[int, ...]
Pair = tuple[Callable[..., Any], Callable[..., Any]]


@dataclasses.dataclass
class Case:
    """Of several results, only the first is compared."""

    verb: str
    dtype: torch.dtype
    detail: str
    make: Callable[[], tuple[Any, ...]]
    ours: Callable[..., Any]
    theirs: Callable[..., Any]

    @property
    def name(self) -> str:
        return f"{self.verb}, {str(self.dtype).removeprefix('torch.')}, {self.detail}"


def named(shape: Shape) -> str:
    return " x ".join(map(str, shape))


def summands(shape: Shape, dtype: torch.dtype) -> Tensor:
    """Whole numbers of size 1 at most, so that sums and products can be compared in any order."""
    return (torch.randint(0, 2, shape) * 2 - 1 if dtype.is_signed else torch.randint(0, 2, shape)).to(dtype)


def keys(shape: Shape, dtype: torch.dtype) -> Tensor:
    if dtype.is_floating_point:
        return torch.randn(shape, dtype=dtype)
    return summands(shape, dtype) if dtype is torch.bool else torch.randint(-(2**62), 2**62, shape).to(dtype)


ALONG_AXES: dict[str, tuple[list[torch.dtype], Pair]] = {
    "cumsum": (REALS + COMPLEX + WIDE_UNSIGNED, (upsweep.cumsum, torch.cumsum)),
    "cumsum in its own dtype": (
        INTEGERS[:4],
        (lambda x, axis: upsweep.cumsum(x, axis, x.dtype), lambda x, axis: x.cumsum(axis, dtype=x.dtype)),
    ),
    "cumprod": ([torch.int64, *FLOATS, torch.complex64], (upsweep.cumprod, torch.cumprod)),
    "cummax": (REALS, (upsweep.cummax, torch.cummax)),
    "logcumsumexp": (FLOATS, (upsweep.logcumsumexp, torch.logcumsumexp)),
    "cdf": (FLOATS, (upsweep.cdf, lambda x, axis: x.relu().cumsum(axis))),
    "sum": (REALS + COMPLEX + WIDE_UNSIGNED, (lambda x, axis: upsweep.reduce(x, "add", axis), torch.sum)),
    "maximum": (REALS, (lambda x, axis: upsweep.reduce(x, "maximum", axis), torch.amax)),
    "product": ([torch.int64, *FLOATS], (lambda x, axis: upsweep.reduce(x, "multiply", axis), torch.prod)),
    "logsumexp": (FLOATS, (lambda x, axis: upsweep.reduce(x, "logaddexp", axis), torch.logsumexp)),
}
VIEWS: dict[str, Callable[[Tensor], Tensor]] = {
    "": lambda x: x,
    " transposed": lambda x: x.T,
    " every other column": lambda x: x[:, ::2],
    " less a column": lambda x: x[:, 1:],
    " broadcast": lambda x: x[0].expand_as(x),
}


def along_axes(n: int) -> Iterator[Case]:
    def make(shape: Shape, dtype: torch.dtype, view: str, axis: int) -> tuple[Tensor, int]:
        return VIEWS[view](summands(shape, dtype)), axis

    side = math.isqrt(n)
    square, cube = (side + 3, side - 3), (67, n // 17_000, 257)
    layouts = [((n + 43,), "", 0), ((100_003,), "", 0), (cube, "", 1), ((n // 4 + 1, 4), "", 1)]
    layouts += [(shape, "", axis) for shape in (square, (n // 17, 17), (5, n // 5)) for axis in (0, 1)]
    views = [(square, view, axis) for view in VIEWS if view for axis in (0, 1)]
    for verb, (dtypes, pair) in ALONG_AXES.items():
        for dtype in dtypes:
            is_common = verb in ("cumsum", "sum", "maximum") and dtype in (torch.bfloat16, torch.float32, torch.int32)
            for shape, view, axis in layouts + views * is_common:
                detail = f"{named(shape)}{view}, axis {axis}"
                yield Case(verb, dtype, detail, partial(make, shape, dtype, view, axis), *pair)
            if is_common and verb != "cumsum":
                whole = partial(pair[0], axis=None), torch.sum if verb == "sum" else torch.amax
                transposed = partial(lambda kind: (summands(square, kind).T,), dtype)
                yield Case(verb, dtype, f"{named(square)} transposed, flat", transposed, *whole)


def segments(n: int) -> Iterator[Case]:
    def make(rows: int, columns: int, count: int, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        cuts = torch.randint(0, rows + 1, (count + 1,)).sort().values
        cuts[0], cuts[-1] = 0, rows
        return summands((rows, columns), dtype).squeeze(1), cuts

    def theirs(op: str, x: Tensor, offsets: Tensor) -> Tensor:
        return torch.segment_reduce(x, op, offsets=offsets, unsafe=True)

    for dtype, columns, mean in itertools.product(FLOATS[1:], (1, 3, 64, 1024), (0.25, 5, 300, 100_000)):
        rows = n // columns // (8 if mean < 1 else 1) + 1
        arguments = partial(make, rows, columns, math.ceil(rows / mean), dtype)
        for op, their_op in [("add", "sum"), ("maximum", "max")][: 1 + (dtype is torch.float32)]:
            ours = partial(lambda op, x, offsets: upsweep.reduce(x, op, 0, offsets), op)
            detail = f"{rows} x {columns}, segments of {mean}"
            yield Case(f"segmented {their_op}", dtype, detail, arguments, ours, partial(theirs, their_op))


def compaction(n: int) -> Iterator[Case]:
    def masked(shape: Shape, dtype: torch.dtype, share: float) -> tuple[Tensor, Tensor]:
        return summands(shape, dtype), torch.rand(shape[0]) < share

    def sparse(size: int, dtype: torch.dtype, share: float) -> tuple[Tensor]:
        return ((torch.rand(size) < share).to(dtype),)

    def runs(size: int, dtype: torch.dtype, share: float) -> tuple[Tensor]:
        return (((torch.rand(size) < share).cumsum(0) % 2).to(dtype),)

    select: Pair = upsweep.select, lambda x, mask: x[mask]
    nonzero: Pair = upsweep.nonzero, lambda x: x.nonzero()[:, 0]
    counted: Pair = partial(upsweep.unique_consecutive, return_counts=True), lambda x: x.unique_consecutive(False, True)
    for dtype, (size, share) in itertools.product(REALS, [(n + 43, 0.01), (n + 43, 0.7), (100_003, 0.3)]):
        detail = f"{size}, {share:.0%} kept"
        yield Case("select", dtype, detail, partial(masked, (size,), dtype, share), *select)
        yield Case("nonzero", dtype, detail, partial(sparse, size, dtype, share), *nonzero)
        make = partial(runs, size, dtype, share)
        yield Case("unique_consecutive", dtype, detail, make, upsweep.unique_consecutive, torch.unique_consecutive)
        yield Case("unique_consecutive with counts", dtype, detail, make, *counted)
    for dtype, width, share in itertools.product([torch.uint8, *FLOATS[1:]], (3, 64, 1025, 4096), (0.05, 0.7)):
        shape = n // width, width
        yield Case(
            "select rows", dtype, f"{named(shape)}, {share:.0%} kept", partial(masked, shape, dtype, share), *select
        )


SORTS: dict[str, Pair] = {
    "sort": (upsweep.sort, lambda x, axis: x.sort(dim=axis, stable=True)),
    "argsort": (upsweep.argsort, lambda x, axis: x.argsort(dim=axis, stable=True)),
    "sort with indices": (partial(upsweep.sort, return_indices=True), lambda x, axis: x.sort(dim=axis, stable=True)),
}


def sorts(n: int) -> Iterator[Case]:
    def make(shape: Shape, dtype: torch.dtype, axis: int) -> tuple[Tensor, int]:
        return keys(shape, dtype), axis

    def top_k(k: int) -> Pair:
        def theirs(x: Tensor, axis: int) -> Any:
            return x.max(axis, keepdim=True) if k == 1 else x.topk(k, axis)

        return lambda x, axis: upsweep.top_k(x, k, axis), theirs

    lines = [((n + 43,), 0), ((100_003,), 0), ((n // 33, 33), 1), ((n // 1025, 1025), 1), ((1025, n // 1025), 0)]
    lines += [((n // 128_256, 128_256), 1)]
    for (verb, pair), dtype, (shape, axis) in itertools.product(SORTS.items(), REALS, lines):
        if verb != "sort with indices" or dtype in FLOATS:
            yield Case(verb, dtype, f"{named(shape)}, axis {axis}", partial(make, shape, dtype, axis), *pair)
    for k, dtype, (shape, axis) in itertools.product((1, 8, 50, 2049), NUMBERS[1:], lines):
        if k < shape[axis]:
            yield Case(
                f"top_k {k}", dtype, f"{named(shape)}, axis {axis}", partial(make, shape, dtype, axis), *top_k(k)
            )


def grouping(n: int) -> Iterator[Case]:
    def ids(size: int, groups: int, dtype: torch.dtype) -> tuple[Tensor, int]:
        return torch.randint(0, groups, (size,)).to(dtype), groups

    def rows(shape: Shape, groups: int, dtype: torch.dtype) -> tuple[Tensor, Tensor, int]:
        return summands(shape, dtype), *ids(shape[0], groups, torch.int64)

    def searches(size: int, count: int, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        return keys((size,), dtype).sort().values, keys((count,), dtype)

    def index_add(x: Tensor, ids: Tensor, groups: int) -> Tensor:
        return x.new_zeros((groups, *x.shape[1:])).index_add_(0, ids, x)

    def lexsort(minor: Tensor, major: Tensor) -> Tensor:
        order = minor.argsort(stable=True)
        return order[major[order].argsort(stable=True)]

    of_ids: dict[str, Pair] = {
        "group_by": (upsweep.group_by, lambda x, size: (x.argsort(stable=True), x.bincount(minlength=size).cumsum(0))),
        "bincount": (lambda x, size: upsweep.bincount(x, minlength=size), lambda x, size: x.bincount(minlength=size)),
        "unique": (lambda x, _: upsweep.unique(x), lambda x, _: x.unique()),
        "unique with inverse": (
            lambda x, _: upsweep.unique(x, False, True, True),
            lambda x, _: x.unique(True, True, True),
        ),
    }
    for size, groups in [(100_003, 64), (n + 43, 64), (n + 43, 50_257), (n + 43, n // 4)]:
        detail = f"{size} in {groups} groups"
        for (verb, pair), dtype in itertools.product(of_ids.items(), INTEGERS[3:]):
            yield Case(verb, dtype, detail, partial(ids, size, groups, dtype), *pair)
    for dtype, width, mean in itertools.product([torch.int64, *FLOATS[1:]], (1, 64, 1024), (4, 200)):
        shape, groups = (n // width, width), n // width // mean + 1
        make = partial(rows, shape, groups, dtype)
        yield Case("reduce_by_id", dtype, f"{named(shape)} in {groups} groups", make, upsweep.reduce_by_id, index_add)
    for dtype in NUMBERS[2:]:
        for size, count in [(1000, n // 4), (n, 1000), (n // 4, n // 4)]:
            arguments = partial(searches, size, count, dtype)
            yield Case("searchsorted", dtype, f"{count} in {size}", arguments, upsweep.searchsorted, torch.searchsorted)
        columns = partial(lambda kind: tuple(keys((2, n // 4), kind)), dtype)
        yield Case("lexsort", dtype, f"2 x {n // 4}", columns, lambda *both: upsweep.lexsort(both), lexsort)


def sweep(n: int) -> Iterator[Case]:
    """Most arrays have about `n` items."""
    for family in (along_axes, segments, compaction, sorts, grouping):
        yield from family(n)
