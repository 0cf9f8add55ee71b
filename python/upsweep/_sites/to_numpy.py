"""Makes a NumPy array of whatever `numpy.asarray` takes, unless that would change its meaning."""

import sys
from typing import Any

import numpy as np


def as_numpy(x: Any) -> Any:
    if type(x) is not np.ndarray:
        if type(x) not in (list, float, int):
            _require_plain_numbers(x)
        x = np.asarray(x)
    dtype = x.dtype
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        raise TypeError(f"dtype {dtype} is not supported; use bool, an integer, float16, float32 or float64")
    return x if dtype.isnative and x.flags.aligned else x.astype(dtype.newbyteorder("="))


def _is_a(x: Any, module: str, *names: str) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(x, tuple(getattr(loaded, name, ()) for name in names))


def _require_plain_numbers(x: Any) -> None:
    if _is_a(x, "numpy.ma", "MaskedArray"):
        raise TypeError("masked arrays are not supported; pass x.filled(...) or x.compressed()")
    if _is_a(x, "torch", "Tensor"):
        from upsweep._sites.torch_site import TorchSite

        TorchSite(x).view(x)  # refuses one that is traced, or has a derivative
    elif remedy := _remedy_for_nulls(x):
        raise TypeError(f"the {type(x).__name__} holds nulls, which are not supported; fill them, as with {remedy}")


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
