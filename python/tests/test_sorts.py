import numpy as np
import pytest
from reference import DTYPES, FLOATS, assert_same_bits, each_segment, random_items, random_offsets

import upsweep


def stable_order(x, axis, descending):
    if not descending:
        return np.argsort(x, axis, kind="stable")
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)


def check_sorts(kind, x, axis, descending):
    line = x.ravel() if axis is None else x
    along = axis or 0
    order = stable_order(line, along, descending)
    expected = np.take_along_axis(line, order, along)
    assert_same_bits(kind.read(upsweep.argsort(kind(x), axis, descending)), order)
    assert_same_bits(kind.read(upsweep.sort(kind(x), axis, descending)), expected)
    first = np.arange(min(line.shape[along], 13))
    values, indices = upsweep.top_k(kind(x), len(first), axis, descending)
    assert_same_bits(kind.read(values), expected.take(first, along))
    assert_same_bits(kind.read(indices), order.take(first, along))


@pytest.mark.parametrize("dtype", DTYPES)
def test_sorts_agree_with_numpys_stable_sort(kind, dtype):
    x = np.tile(random_items((3, 20, 5), dtype), (1, 3, 1))
    if dtype in FLOATS:
        x[:, ::7, :] = [np.nan, -np.nan, 0.0, -0.0, -np.inf]
        x[:, 3, :] = [0.0, np.inf, -0.0, 0.0, np.nan]
    for axis, descending in [(0, False), (1, True), (1, False), (-1, True), (None, False)]:
        check_sorts(kind, x, axis, descending)


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0), (1,), (70_001,), (2, 20_001)])
def test_sorts_take_empty_and_long_rows(kind, shape):
    check_sorts(kind, random_items(shape, "float32"), -1, False)


def test_sort_ascends_and_top_k_descends_unless_told(kind):
    x = kind([2, 9, 4, 9])
    assert_same_bits(kind.read(upsweep.sort(x)), [2, 4, 9, 9])
    assert [kind.read(part).tolist() for part in upsweep.top_k(x, 3)] == [[9, 9, 4], [1, 3, 2]]
    assert [kind.read(part).shape for part in upsweep.top_k(x, 0)] == [(0,), (0,)]


def best_of(line, k, descending):
    """By a plain stable sort, with the filler of a short line."""
    order = sorted(range(len(line)), key=lambda i: line[i], reverse=descending)[:k]
    if line.dtype == bool:
        worst = not descending
    elif line.dtype.kind in "iu":
        worst = np.iinfo(line.dtype).min if descending else np.iinfo(line.dtype).max
    else:
        worst = -np.inf if descending else np.inf
    missing = k - len(order)
    return [*line[order].tolist(), *[worst] * missing], [*order, *[-1] * missing]


def assert_best_of(results, lines, k, descending):
    expected = [best_of(line, k, descending) for line in lines]
    for part, result in enumerate(results):
        assert result.reshape(len(lines), k).tolist() == [one[part] for one in expected]


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int16", "int64", "float16", "float32"])
def test_top_k_fills_up_lines_and_segments_that_are_short(kind, dtype, descending):
    x = np.random.default_rng(1).integers(0, 9, (2, 70, 3)).astype(dtype)
    lengths = np.int32([[0, 3, 70], [-4, 99, 41]])
    results = [kind.read(part) for part in upsweep.top_k(kind(x), 5, 1, descending, lengths=kind(lengths))]
    assert [(part.shape, part.dtype) for part in results] == [((2, 5, 3), x.dtype), ((2, 5, 3), np.int64)]
    lines = [x[a, : max(lengths[a, b], 0), b] for a in range(2) for b in range(3)]
    assert_best_of([np.moveaxis(part, 1, -1) for part in results], lines, 5, descending)

    offsets = [0, 0, 2, 70]
    results = [kind.read(part) for part in upsweep.top_k(kind(x), 5, 1, descending, offsets=kind(offsets))]
    assert [part.shape for part in results] == [(2, 3, 5, 3)] * 2
    lines = [x[a, offsets[s] : offsets[s + 1], b] for a in range(2) for b in range(3) for s in range(3)]
    assert_best_of([np.moveaxis(part, 3, 1) for part in results], lines, 5, descending)


def test_top_k_takes_lengths_in_any_form_and_a_k_past_the_axis(kind):
    x = kind([[1, 5, 3], [9, 2, 4]])
    for lengths in (2, [2], [2, 2], np.uint8([2, 2])):
        assert kind.read(upsweep.top_k(x, 4, lengths=lengths)[1]).tolist() == [[1, 0, -1, -1], [0, 1, -1, -1]]
    assert kind.read(upsweep.top_k(x, 1, lengths=np.uint64([2**64 - 1, 0]))[1]).tolist() == [[1], [-1]]
    assert kind.read(upsweep.top_k(x, 2, None, lengths=4)[1]).tolist() == [3, 1]
    assert kind.read(upsweep.top_k(x, 1, None, offsets=[0, 4, 6])[1]).tolist() == [[3], [1]]
    assert kind.read(upsweep.top_k(x, 0, offsets=[0, 3])[1]).shape == (2, 1, 0)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize(("shape", "axis"), [((3000,), 0), ((90, 3), 0), ((2, 90, 3), 1), ((4, 500), 1), ((0,), 0)])
def test_segments_are_sorted_apart_and_indices_count_from_their_starts(kind, shape, axis, descending):
    offsets = random_offsets(shape[axis], 12)

    def order_of(part):
        ranks = np.unique(part, return_inverse=True)[1].reshape(part.shape)
        return np.argsort(-ranks if descending else ranks, axis, kind="stable")

    for dtype in DTYPES:
        x = random_items(shape, dtype)
        indices = each_segment(order_of, x, offsets, axis)
        values = each_segment(lambda part: np.take_along_axis(part, order_of(part), axis), x, offsets, axis)
        both = upsweep.sort(kind(x), axis, descending, kind(offsets), return_indices=True)
        apart = [call(kind(x), axis, descending, offsets) for call in (upsweep.sort, upsweep.argsort)]
        for got in (both, apart):
            assert_same_bits(kind.read(got[0]), values)
            assert_same_bits(kind.read(got[1]), indices)
        assert_same_bits(kind.read(upsweep.sort(kind(x), axis, descending, return_indices=True)[1]), order_of(x))


@pytest.mark.parametrize("shape", [(0,), (5000,), (3, 200)])
def test_lexsort_is_numpys(kind, shape):
    random = np.random.default_rng(0)
    keys = [random.choice(random_items(4, dtype), shape) for dtype in ("float32", "uint64", "bool", "int8", "float16")]
    assert_same_bits(kind.read(upsweep.lexsort([kind(key) for key in keys])), np.lexsort(keys))
    assert_same_bits(kind.read(upsweep.lexsort(kind(np.stack(keys[2:])))), np.lexsort(keys[2:]))
