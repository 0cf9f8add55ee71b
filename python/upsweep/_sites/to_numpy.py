"""Makes a NumPy array of whatever `numpy.asarray` takes, unless that would change its meaning."""

import functools
import sys
from typing import Any

import numpy as np

from upsweep._dtypes import NUMBERS, is_time, unsupported


@functools.cache
def name_of(dtype: Any) -> str:
    """NumPy takes longer over a name than a tiny scan does."""
    return str(dtype.name)


def as_numpy(x: Any, name: str, *, takes_times: bool = False) -> Any:
    if type(x) is not np.ndarray:
        if type(x) not in (list, float, int):
            _require_plain_numbers(x, name)
        x = np.asarray(x)
    dtype = x.dtype
    if name_of(dtype) not in NUMBERS and not (takes_times and is_time(name_of(dtype))):
        raise unsupported(name, dtype)
    # To NumPy, a complex number is aligned if its parts are.
    is_aligned = x.flags.aligned and not (
        dtype.kind == "c" and any(place % x.itemsize for place in (x.ctypes.data, *x.strides))
    )
    return x if dtype.isnative and is_aligned else x.astype(dtype.newbyteorder("="))


def _is_a(x: Any, module: str, *names: str) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(x, tuple(getattr(loaded, name, ()) for name in names))


def _require_plain_numbers(x: Any, name: str) -> None:
    if _is_a(x, "numpy.ma", "MaskedArray"):
        raise TypeError(f"{name} is a masked array, which is not supported; pass its filled(...) or compressed()")
    if remedy := _remedy_for_nulls(x):
        raise TypeError(f"{name} holds nulls, which are not supported; fill them, as with {remedy}")


def _remedy_for_nulls(x: Any) -> str | None:
    """None if there are no nulls. NumPy would make NaNs of them, and floats of the integers around them."""
    if _is_a(x, "pandas", "Series", "Index") or _is_a(x, "pandas.api.extensions", "ExtensionArray"):
        return ".fillna(0)" if _may_hold_pandas_nulls(x.dtype) and np.any(x.isna()) else None
    if _is_a(x, "pyarrow", "Array", "ChunkedArray") or _is_a(x, "polars", "Series"):
        return ".fill_null(0)" if _holds_arrow_nulls(x) else None
    if _is_a(x, "pandas", "DataFrame"):
        columns = [column for _, column in x.items()]
    elif _is_a(x, "pyarrow", "Table", "RecordBatch"):
        columns = x.columns
    elif _is_a(x, "polars", "DataFrame"):
        columns = x.get_columns()
    else:
        return None
    return next((f"{remedy} on each column" for remedy in map(_remedy_for_nulls, columns) if remedy), None)


def _may_hold_pandas_nulls(dtype: Any) -> bool:
    """Among floats that have no other mark for a null, a NaN is a number like any other."""
    return not isinstance(dtype, np.dtype) and not (dtype.kind == "f" and isinstance(dtype.na_value, float))


def _holds_arrow_nulls(column: Any) -> bool:
    """An encoded or nested column keeps its nulls in its values, which its own count leaves out."""
    if _is_a(column, "polars", "Series"):
        is_nested = isinstance(column.dtype, sys.modules["polars"].Array) and len(column) > 0
        return column.null_count() > 0 or (is_nested and _holds_arrow_nulls(column.reshape((-1,))))
    if hasattr(column, "chunks"):
        return any(map(_holds_arrow_nulls, column.chunks))
    if _is_a(column, "pyarrow", "DictionaryArray"):
        return _holds_arrow_nulls(column.dictionary_decode())
    if _is_a(column, "pyarrow", "RunEndEncodedArray"):
        return _holds_arrow_nulls(column.values.slice(column.find_physical_offset(), column.find_physical_length()))
    return bool(column.null_count)
