"""Columns of pandas, Arrow and Polars."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from reference import assert_same_bits

import upsweep


def polars():
    return pytest.importorskip("polars")


COLUMNS = {
    "pandas integers": lambda items: pd.Series(items, dtype="Int64"),
    "pandas floats": lambda items: pd.Series(items, dtype="Float64"),
    "pandas flags": lambda items: pd.Series(items, dtype="boolean"),
    "pandas array": lambda items: pd.array(items, "Int32"),
    "pandas index": lambda items: pd.Index(items, "Int64"),
    "pandas categories": lambda items: pd.Series(items, dtype="category"),
    "pandas over Arrow": lambda items: pd.Series(items, dtype="int64[pyarrow]"),
    "pandas frame": lambda items: pd.DataFrame({"x": pd.array(items, "Int64")}),
    "Arrow integers": pa.array,
    "Arrow floats": lambda items: pa.array(items, pa.float32()),
    "Arrow flags": lambda items: pa.array(items).cast(pa.bool_()),
    "Arrow chunks": lambda items: pa.chunked_array([items[:1], items[1:]]),
    "Arrow dictionary": lambda items: pa.array(items).dictionary_encode("encode"),
    "Arrow table": lambda items: pa.table({"x": items}),
    "Polars integers": lambda items: polars().Series(items),
    "Polars rows": lambda items: polars().Series([items], dtype=polars().Array(polars().Int64, len(items))),
    "Polars frame": lambda items: polars().DataFrame({"x": items}),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_null_is_refused_with_the_way_to_fill_it(name):
    column = COLUMNS[name]([1, None, 1])
    for call in (upsweep.cumsum, upsweep.nonzero, upsweep.sort, upsweep.offsets, upsweep.unique_consecutive):
        with pytest.raises(TypeError, match=r"holds nulls.*\.fill(na|_null)\(0\)"):
            call(column)


@pytest.mark.parametrize("name", ["pandas integers", "Arrow integers", "Arrow flags", "Polars integers"])
def test_a_null_is_refused_in_later_arguments(kind, name):
    x, column = kind([1.0, 2, 3]), COLUMNS[name]([0, None, 3])
    for call in (upsweep.select, upsweep.linear_recurrence, lambda x, offsets: upsweep.scan(x, offsets=offsets)):
        with pytest.raises(TypeError, match="holds nulls"):
            call(x, column)


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_without_nulls_works(kind, name):
    column = COLUMNS[name]([1, 0, 1])
    assert upsweep.cumsum(column).tolist() == [1, 1, 2]
    if np.ndim(column) == 1:
        assert_same_bits(kind.read(upsweep.select(kind([4, 5, 6]), column)), [4, 6])


def test_a_nan_is_no_null():
    items = [1, np.nan, 2]
    for column in (pd.Series(items), pd.Series(items).array, pd.arrays.SparseArray(items), pa.array(items)):
        assert_same_bits(upsweep.cumsum(column), [1, np.nan, np.nan])
