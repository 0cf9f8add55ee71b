"""Inputs, and the right answers from plain loops that share no code with the package."""

import numpy as np

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
DTYPES = ["bool", *INTEGERS, *FLOATS]
EXACT_OPS = ["add", "multiply", "minimum", "maximum"]


def random_items(shape, dtype, seed=0):
    """Floats of many magnitudes, or integers from their whole range."""
    random = np.random.default_rng(seed)
    if dtype == "bool":
        return random.random(shape) < 0.5
    if dtype in FLOATS:
        return (random.uniform(-1, 1, shape) * 2.0 ** random.integers(0, 6, shape)).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def operands(op, shape, dtype, seed=0):
    """For a product, factors that neither vanish nor overflow."""
    x = random_items(shape, dtype, seed)
    if op != "multiply" or dtype == "bool":
        return x
    return (1 + x / 512).astype(dtype) if dtype in FLOATS else x | 1


def random_offsets(length, segments, seed=0):
    cuts = np.random.default_rng(seed).integers(0, length + 1, segments - 1)
    return np.concatenate([[0], np.sort(cuts), [length]])


def identity(op, dtype):
    if op in ("add", "multiply"):
        return op == "multiply"
    if dtype == np.bool_:
        return op == "minimum"
    if dtype.kind == "f":
        return np.inf if op == "minimum" else -np.inf
    return np.iinfo(dtype).max if op == "minimum" else np.iinfo(dtype).min


def in_tree_order(items, combine):
    """The definition of the order of operations."""
    blocks, folds, results = [], [], []
    for i, x in enumerate(items):
        while i & 1:
            x = combine(blocks.pop(), x)
            folds.pop()
            i >>= 1
        blocks.append(x)
        folds.append(combine(folds[-1], x) if folds else x)
        results.append(folds[-1])
    return results


def multiply_with_errors(a, b):
    """Of pairs of a plain product and its rounding errors. Dekker's split finds the new error."""

    def split(x):
        scaled = x * (2.0**27 + 1)
        upper = scaled - (scaled - x)
        return upper, x - upper

    (a_upper, a_lower), (b_upper, b_lower) = split(a[0]), split(b[0])
    high = a[0] * b[0]
    error = a_upper * b_upper - high + a_upper * b_lower + a_lower * b_upper + a_lower * b_lower
    return high, a[1] * b[0] + (a[0] * b[1] + error)


def wide_products(lines):
    """For factors whose products all stay within a double's range."""
    if lines.dtype == "float32":
        return in_tree_order(lines.astype("float64"), np.multiply)
    pairs = in_tree_order([(x, np.zeros_like(x)) for x in lines], multiply_with_errors)
    return [np.where(low == 0, high, high + low) for high, low in pairs]


def scan(x, op="add", axis=-1, exclusive=False, reverse=False):
    ufunc = getattr(np, op)
    dtype = ufunc.accumulate(x.ravel()[:1]).dtype
    lines = np.moveaxis(x, axis, 0)[:: -1 if reverse else 1].astype("float32" if dtype == "float16" else dtype)
    with np.errstate(over="ignore"):
        results = wide_products(lines) if op == "multiply" and dtype.kind == "f" else in_tree_order(lines, ufunc)
        results = np.array(results).reshape(lines.shape).astype(dtype)
    if exclusive:
        results = np.roll(results, 1, 0)
        results[:1] = identity(op, dtype)
    return np.moveaxis(results[:: -1 if reverse else 1], 0, axis)


def each_segment(function, x, offsets, axis):
    return np.concatenate([function(part) for part in np.split(x, offsets[1:-1], axis)], axis)


def assert_same_bits(got, expected):
    expected = np.asarray(expected)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(got, expected)
    if got.dtype.kind == "f":
        np.testing.assert_array_equal(np.signbit(got) | np.isnan(got), np.signbit(expected) | np.isnan(expected))
