"""Checks on arguments that several verbs have."""

import math
import operator
from typing import Any

import numpy as np

from upsweep._dtypes import INTEGERS
from upsweep._site import Array, Shape, Site

NO_DIM: Any = ...


def integer(name: str, given: Any) -> Any:
    """A symbolic size stays one."""
    if type(given) is int or type(given).__name__ == "SymInt":
        return given
    try:
        return operator.index(given)
    except TypeError:
        raise TypeError(f"{name} is {given!r}, but must be an integer") from None


def require_count(name: str, count: int, least: int = 0, most: int | None = None) -> None:
    if count < least or (most is not None and count > most):
        allowed = f"{least} or more" if most is None else f"from {least} to {most}"
        raise ValueError(f"{name} is {count}, but must be {allowed}")


def axis_or_dim(axis: Any, dim: Any, default: int | None) -> Any:
    if axis != default:
        raise TypeError("axis and dim are two names for one argument, so pass only one")
    return dim


def checked_axis(axis: int, ndim: int) -> int:
    """The axis counted from 0. A 0-d array has one axis, of one item."""
    axes, axis = ndim or 1, integer("axis", axis)
    if not -axes <= axis < axes:
        raise np.exceptions.AxisError(axis, ndim)
    return int(axis % axes)


def along(site: Site, x: Array, axis: int | None) -> tuple[Array, int | None]:
    """With no axis, the array is taken flat."""
    ndim = x.ndim
    if axis is not None:
        axis = axis % ndim if type(axis) is int and -ndim <= axis < ndim else checked_axis(axis, ndim)
    return (x, 0) if ndim == 1 else site.flat(x) if axis is None or ndim == 0 else (x, axis)


def line_shape(x: Array, axis: int | None) -> tuple[Shape, int]:
    """The shape that the verb sees, and the axis in it."""
    shape = x.shape
    if axis is None:
        return (math.prod(shape),), 0
    if not 0 <= axis < len(shape):
        raise np.exceptions.AxisError(axis, len(shape))
    return shape, axis


def with_rank(x: Array, rank: int) -> Array:
    return x if x.ndim >= rank else x[(None,) * (rank - x.ndim) + (...,)]


def require_broadcast(name: str, x: Array, shape: Shape, what: str) -> None:
    """To a shape of its own rank."""
    if x.ndim != len(shape) or any(own != size and own != 1 for own, size in zip(x.shape, shape, strict=False)):
        raise ValueError(f"{name} has shape {tuple(x.shape)}, but must broadcast to {what}, which is {tuple(shape)}")


def require_integers(site: Site, name: str, x: Array, *, or_bools: bool = False) -> None:
    dtype = site.dtype(x)
    # NumPy makes an empty list float64.
    if dtype not in INTEGERS and not (or_bools and dtype == "bool") and not (dtype == "float64" and 0 in x.shape):
        raise TypeError(f"{name} has dtype {dtype}, but must hold integers")


def given_offsets(site: Site, offsets: Array, x: Array, axis: int | None) -> Array:
    """Wrong ones that the host can see are refused at once."""
    if offsets is None:
        return None
    starts = site.array(offsets, "offsets")
    values = site.values_at_hand(offsets)
    if values is not None:
        shape, axis = line_shape(x, axis)
        segment_count(site, starts, shape[axis])
        is_wrong = np.append(values[0] != 0, values[1:] < values[:-1])
        if isinstance(shape[axis], int):
            is_wrong |= values > shape[axis]
            is_wrong[-1] |= values[-1] != shape[axis]
        if is_wrong.any():
            raise ValueError(f"offsets[{is_wrong.argmax()}] is wrong: offsets run from 0 to n, and never fall")
    return starts


def segment_count(site: Site, offsets: Array, length: int) -> int:
    require_integers(site, "offsets", offsets)
    if offsets.ndim != 1 or offsets.shape[0] < 1 or (offsets.shape[0] == 1 and length > 0):
        raise ValueError(f"offsets has shape {tuple(offsets.shape)}, but must be 1-D and run from 0 to {length}")
    return offsets.shape[0] - 1  # type: ignore[no-any-return]
