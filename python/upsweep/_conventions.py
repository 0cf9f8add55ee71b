"""NumPy's rules for axes and promotion. A dtype is its name here, since NumPy has no bfloat16."""

import functools
import operator
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from upsweep import _native
from upsweep._native import View

if TYPE_CHECKING:
    from upsweep._sites import Site

Op: TypeAlias = Literal["add", "multiply", "minimum", "maximum", "logaddexp"]

# In the order of the native `operation` and `outputs`.
_OPS = ("add", "multiply", "minimum", "maximum", "logaddexp")
INCLUSIVE, EXCLUSIVE, TOTALS = range(3)

HALVES = ("float16", "bfloat16")
_NUMBERS = (int, float)


def checked_axis(axis: int, ndim: int) -> int:
    """The axis counted from 0. A 0-d array has one axis, of one item."""
    axes = ndim or 1
    if not -axes <= operator.index(axis) < axes:
        raise np.exceptions.AxisError(axis, ndim)
    return operator.index(axis) % axes


def axis_and_shape(x: View, axis: int | None) -> tuple[int | None, tuple[int, ...]]:
    """With no axis, the array is taken flat."""
    return (None, (x.size,)) if axis is None else (checked_axis(axis, x.ndim), x.shape)


def checked_count(name: str, count: int, least: int, most: int) -> int:
    if not least <= operator.index(count) <= most:
        raise ValueError(f"{name} is {count}, but must be from {least} to {most}")
    return operator.index(count)


def is_float(dtype: str) -> bool:
    return "float" in dtype


def require_integers(name: str, x: View, *, or_bools: bool = False) -> None:
    # NumPy makes an empty list float64.
    if x.size and (is_float(x.dtype) or (x.dtype == "bool" and not or_bools)):
        raise TypeError(f"{name} has dtype {x.dtype}, but must hold integers")


def checked_offsets(site: "Site", offsets: Any, length: int) -> View | None:
    if offsets is None:
        return None
    starts = site.view(offsets)
    require_integers("offsets", starts)
    if starts.ndim != 1 or starts.size < (2 if length else 1):
        shape = starts.shape if starts.ndim else ()
        raise ValueError(f"offsets has shape {shape}, but must be 1-D and run from 0 to {length}")
    return starts


def dtype_name(dtype: Any) -> str:
    """From a dtype of any framework, a name, or a Python type."""
    name = str(dtype).removeprefix("torch.")
    if name not in _native.dtypes and not str(dtype).startswith("torch."):
        name = np.dtype(dtype).name
    if name not in _native.dtypes:
        raise TypeError(f"dtype {name} is not supported; use one of {', '.join(_native.dtypes)}")
    return name


def promoted(a: str, b: str) -> str:
    if a == b:
        return a
    if "bfloat16" not in (a, b):
        return np.promote_types(a, b).name
    other = b if a == "bfloat16" else a
    return "bfloat16" if other in ("bool", "int8", "uint8") else promoted("float32", other)


def recurrence_dtype(a: str, b: str, given_a: object = None, given_b: object = None) -> str:
    """As in NumPy, what was given as a Python number does not widen an array of floats."""
    if type(given_b) in _NUMBERS and is_float(a):
        return a
    if type(given_a) in _NUMBERS and is_float(b):
        return b
    dtype = promoted(a, b)
    return "int64" if dtype == "bool" else dtype


@functools.cache
def result_dtype(op: str, dtype: str) -> str:
    if op not in _OPS:
        raise ValueError(f"op is {op!r}, but must be one of {', '.join(map(repr, _OPS))}")
    if is_float(dtype) or op in ("minimum", "maximum"):
        return dtype
    if op == "logaddexp":
        return promoted(dtype, "float16")
    return "uint64" if dtype.startswith("uint") else "int64"


@functools.cache
def op_number(op: str, dtype: str) -> int:
    if op == "logaddexp" and not is_float(dtype):
        raise TypeError(f"dtype is {dtype}, but logaddexp needs a floating-point one")
    if dtype == "bool":
        op = {"add": "maximum", "multiply": "minimum"}.get(op, op)
    return _OPS.index(op)
