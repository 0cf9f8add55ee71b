from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from upsweep._sites import Site

_Make: TypeAlias = Callable[[int], tuple[Any, View]]

version: str
has_cuda: bool
dtypes: tuple[str, ...]
partial_bytes: int

class View:
    """An array that came through DLPack. The shape of a 0-d one is (1,)."""

    def __init__(self, source: object, /) -> None: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def may_overlap_itself(self) -> bool: ...
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def dtype(self) -> str: ...
    def broadcast(self, shape: Sequence[int], first_axis: int, /) -> View: ...

def view_at(address: int, shape: tuple[int, ...], dtype: str, device: int, /) -> View:
    """Of a packed array that the caller has just made, and keeps alive."""

def empty(shape: Sequence[int], dtype: str, device: int, /) -> object: ...
def finish(site: Site, x: View, /) -> None: ...
def scan(
    verb: str,
    site: Site,
    x: View,
    out: View,
    op: int,
    dtype: str,
    gives: int,
    axis: int | None,
    offsets: View | None,
    reverse: bool,
    /,
) -> None: ...
def accumulate_packed_floats(
    verb: str, site: Site, capsule: object, op: int, axis: object, empty_like: Callable[[Any], Any], tensor: Any, /
) -> Any:
    """The inclusive scan of a tensor, or None unless it is packed, holds floats and keeps its shape."""

def linear_recurrence(
    site: Site, a: View, b: View, out: View, axis: int, offsets: View | None, reverse: bool, /
) -> None: ...
def cdf(site: Site, weights: View, out: View, axis: int, /) -> None: ...
def offsets(site: Site, counts: View, out: View, /) -> None: ...
def shard_subtrees(lengths: Sequence[int], /) -> tuple[list[int], list[int]]: ...
def scan_subtree(
    site: Site, x: View, out: View, op: int, gives: int, start: View | None, total: View | None, /
) -> None:
    """A flat scan that goes on from `start`, on the CPU, and a reduction that also fills `total`. Both are partials."""

def fold_subtrees(site: Site, sums: View, stops: View, out: View, op: int, dtype: str, /) -> None:
    """From packed partials, which it overwrites, to packed partials."""

def select(site: Site, x: View, mask: View, make: _Make, /) -> Any: ...
def nonzero(site: Site, x: View, make: _Make, /) -> Any: ...
def unique_consecutive(site: Site, x: View, make: _Make, make_counts: _Make | None, /) -> tuple[Any, Any]: ...
def group_by(site: Site, ids: View, pad: int, order: View, starts: View, block_ids: View, /) -> None: ...
def sort(site: Site, x: View, out: View, axis: int | None, descending: bool, /) -> None: ...
def argsort(site: Site, x: View, out: View, axis: int | None, descending: bool, /) -> None: ...
def top_k(
    site: Site,
    x: View,
    values: View,
    indices: View,
    axis: int | None,
    descending: bool,
    lengths: View | None,
    offsets: View | None,
    /,
) -> None: ...
