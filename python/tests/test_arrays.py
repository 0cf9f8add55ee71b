"""How arrays come in and go out, and what is refused."""

import concurrent.futures
import functools
import itertools

import numpy as np
import pytest
import reference
from reference import DTYPES, EXACT_OPS, assert_same_bits, operands, random_items, random_offsets

import upsweep

VIEWS = [
    lambda x: x.T,
    lambda x: x[1:],
    lambda x: x[::2, 1::3],
    lambda x: x[:, 2],
    lambda x: x[::-1, ::-2],
]


@pytest.mark.parametrize("cut", VIEWS)
def test_views_of_any_stride_give_what_their_copies_do(kind, cut):
    if kind.name.startswith("torch") and cut is VIEWS[-1]:
        pytest.skip("PyTorch has no negative strides")
    whole = random_items((70, 45), "int16")
    x, view, mask = cut(whole), cut(kind(whole)), cut(kind(whole > 0))
    for axis in (None, 0, -1):
        assert_same_bits(kind.read(upsweep.cumsum(view, axis)), np.cumsum(x, axis))
        assert_same_bits(kind.read(upsweep.reduce(view, "minimum", axis)), np.min(x, axis))
        assert_same_bits(kind.read(upsweep.sort(view, axis)), np.sort(x, axis))
    assert_same_bits(kind.read(upsweep.select(view, mask)), x[x > 0])
    assert_same_bits(kind.read(upsweep.nonzero(mask)), np.flatnonzero(x > 0))
    assert_same_bits(kind.read(view), x)


def random_view(random, whole):
    """The same cut for any kind of array. PyTorch has no negative strides."""
    starts, steps = random.integers(0, 3, whole.ndim), random.choice([1, 1, 2, 3], whole.ndim)
    cuts = tuple(slice(int(start), None, int(step)) for start, step in zip(starts, steps, strict=True))
    if random.random() < 0.5:
        return lambda x: x[cuts]
    return lambda x: x[cuts].permute(*range(x.ndim)[::-1]) if hasattr(x, "permute") else x[cuts].T


@pytest.mark.parametrize("seed", range(len(DTYPES)))
def test_random_views_have_the_bits_of_the_reference(kind, seed):
    random, dtype = np.random.default_rng(seed), DTYPES[seed]
    for shape, op in zip([(5000,), (300, 41), (9, 1100), (13, 20, 37)], random.permutation(EXACT_OPS), strict=True):
        whole, op = operands(op, shape, dtype, seed), str(op)
        cut, axis, reverse = random_view(random, whole), int(random.integers(len(shape))), bool(random.integers(2))
        x, view = cut(whole), cut(kind(whole))
        expected = kind.promoted(reference.scan(x, op, axis, reverse=reverse), x)
        assert_same_bits(kind.read(upsweep.scan(view, op, axis, reverse=reverse)), expected)
        expected = kind.promoted(reference.scan(x, op, axis), x).take(-1, axis)
        assert_same_bits(kind.read(upsweep.reduce(view, op, axis)), expected)
        offsets = random_offsets(x.shape[axis], 7, seed)
        expected = reference.each_segment(functools.partial(reference.scan, op=op, axis=axis), x, offsets, axis)
        assert_same_bits(kind.read(upsweep.scan(view, op, axis, offsets=offsets)), kind.promoted(expected, x))
        expected = upsweep.linear_recurrence(np.ones_like(x), x.copy(), axis, reverse)
        ones = kind(np.ones([1] * x.ndim, dtype))
        assert_same_bits(kind.read(upsweep.linear_recurrence(ones, view, axis, reverse)), expected)
        assert_same_bits(kind.read(upsweep.argsort(view, axis)), np.argsort(x, axis, kind="stable"))
        assert_same_bits(kind.read(upsweep.top_k(view, 1, axis)[1]), np.argmax(x, axis, keepdims=True))


def test_a_0_d_array_is_one_item(kind):
    x = kind(3.0)
    for result in (upsweep.cumsum(x), upsweep.cumsum(x, 0), upsweep.scan(x), upsweep.sort(x), upsweep.select(x, x)):
        assert_same_bits(kind.read(result), [3.0])
    assert_same_bits(kind.read(upsweep.reduce(x)), 3.0)
    assert_same_bits(kind.read(upsweep.argsort(x)), [0])


ODD_NUMPY_INPUTS = {
    "list": [[1, 2], [3, 4]],
    "empty list": [],
    "range": range(5),
    "number": 7,
    "scalar": np.float32(2),
    "read-only": np.frombuffer(np.arange(5).tobytes(), "int64"),
    "broadcast": np.broadcast_to(np.arange(3), (4, 3)),
    "big-endian": np.arange(5, dtype=">i4"),
    "unaligned": np.frombuffer(b"." + np.arange(5).tobytes(), "int64", offset=1),
    "field": np.array([(1, 2), (3, 4), (5, 6)], "i1,i4")["f1"],
    "12 axes": np.arange(4096).reshape([2] * 12).T,
    "long long": np.arange(5, dtype=np.longlong),
}


@pytest.mark.parametrize("name", ODD_NUMPY_INPUTS)
def test_whatever_numpy_takes_works(name):
    x = ODD_NUMPY_INPUTS[name]
    assert_same_bits(upsweep.cumsum(x), np.cumsum(x))
    assert_same_bits(upsweep.nonzero(x), np.flatnonzero(x))


def test_a_whole_reduction_is_a_numpy_scalar():
    assert type(upsweep.reduce(np.ones(3, "float32"))) is np.float32


@pytest.fixture
def mutable(kind):
    if not kind.is_mutable:
        with pytest.raises(TypeError, match="out is not supported"):
            upsweep.cumsum(kind([1]), out=kind([1]))
        pytest.skip("these arrays take no out")
    return kind


def test_out_is_filled_and_returned_with_numpys_promotion(mutable):
    for given, wanted in itertools.product(DTYPES, repeat=2):
        x = np.array([0, 1.5, 3.5, 2]).astype(given)
        out = mutable(np.ones(4, wanted))
        assert upsweep.cumsum(mutable(x), out=out) is out
        assert_same_bits(mutable.read(out), np.cumsum(x, out=np.ones(4, wanted)))


@pytest.mark.parametrize(
    ("read", "written"),
    [(np.s_[:], np.s_[:]), (np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:]), (np.s_[:70_000], np.s_[::2])],
)
def test_out_may_overlap_the_input(mutable, read, written):
    expected = random_items(140_000, "int64")
    x = mutable(expected)
    upsweep.cumsum(x[read], out=x[written])
    expected[written] = np.cumsum(expected[read])
    assert_same_bits(mutable.read(x), expected)


def test_out_may_be_the_inputs_transpose(mutable):
    items = random_items((9, 9), "int64")
    x = mutable(items)
    upsweep.cumsum(x, 1, out=x.T)
    assert_same_bits(mutable.read(x), np.cumsum(items, 1).T)


BAD_CALLS = [
    (lambda x: upsweep.cumsum(x, 2), ValueError, "axis 2 is out of bounds"),
    (lambda x: upsweep.sort(x, -3), IndexError, "axis -3 is out of bounds"),
    (lambda x: upsweep.cumsum(x, 1.0), TypeError, "integer"),
    (lambda x: upsweep.cumsum(x, dtype=object), TypeError, "object is not supported"),
    (lambda x: upsweep.cummax(x, dtype=complex), TypeError, "no order"),
    (lambda x: upsweep.cumsum(x, 0, dim=1), TypeError, "axis and dim"),
    (lambda x: upsweep.logcumsumexp(x, dtype=int), TypeError, "floating-point"),
    (lambda x: upsweep.scan(x, "sum"), ValueError, "op is 'sum', but must be one of 'add'"),
    (lambda x: upsweep.reduce(x[:, :0], "maximum"), ValueError, "no maximum"),
    (lambda x: upsweep.scan(x, offsets=[0.0, 3.0]), TypeError, "must hold integers"),
    (lambda x: upsweep.scan(x, offsets=[[0, 3]]), ValueError, "must be 1-D"),
    (lambda x: upsweep.scan(x, offsets=[0]), ValueError, "run from 0 to 3"),
    (lambda x: upsweep.scan(x, offsets=[1, 3]), ValueError, r"offsets\[0\] is wrong"),
    (lambda x: upsweep.scan(x[0], offsets=[0, 2, 1, 3]), ValueError, r"offsets\[2\] is wrong"),
    (lambda x: upsweep.reduce(x, offsets=[0, 2]), ValueError, r"offsets\[1\] is wrong"),
    (lambda x: upsweep.reduce(x, offsets=[0, 2**62]), ValueError, r"offsets\[1\] is wrong"),
    (lambda x: upsweep.linear_recurrence(x, x.T), ValueError, "broadcast"),
    (lambda x: upsweep.select(x, [True] * 3), ValueError, r"mask has shape \(3,\)"),
    (lambda x: upsweep.offsets(x), TypeError, "counts has dtype float64"),
    (lambda x: upsweep.group_by(x, 3), TypeError, "ids has dtype float64"),
    (lambda x: upsweep.group_by([1], -1), ValueError, "groups is -1"),
    (lambda x: upsweep.group_by([1], 2, 0), ValueError, "pad is 0"),
    (lambda x: upsweep.top_k(x, 4), ValueError, "k is 4, but must be from 0 to 3"),
    (lambda x: upsweep.top_k(x, -1, lengths=2), ValueError, "k is -1"),
    (lambda x: upsweep.top_k(x, 1, lengths=[1, 2, 3, 4]), ValueError, r"lengths has shape \(4,\)"),
    (lambda x: upsweep.top_k(x, 1, lengths=1.5), TypeError, "lengths has dtype float"),
    (lambda x: upsweep.top_k(x, 1, offsets=[0, 4, 3]), ValueError, r"offsets\[[12]\] is wrong"),
    (lambda x: upsweep.top_k(x, 1, lengths=1, offsets=[0, 3]), ValueError, "not both"),
    (lambda x: upsweep.top_k(x, 1.0), TypeError, "k is 1.0"),
    (lambda x: upsweep.sort(x, offsets=[0, 2]), ValueError, r"offsets\[1\] is wrong"),
    (lambda x: upsweep.linear_recurrence(x, x, initial=[1, 2, 3]), ValueError, r"initial has shape \(3,\)"),
    (lambda x: upsweep.linear_recurrence(x, x, 1, False, [0, 1, 3], x), ValueError, r"initial has shape \(2, 3\)"),
    (lambda x: upsweep.nonzero(x, size=-1), ValueError, "size is -1"),
    (lambda x: upsweep.unique(x, size="3"), TypeError, "size is '3'"),
    (lambda x: upsweep.reduce_by_id(x, [0, 1, 2], 3), ValueError, r"ids has shape \(3,\)"),
    (lambda x: upsweep.reduce_by_id(x, [0.5, 1], 3), TypeError, "ids has dtype float"),
    (lambda x: upsweep.lexsort([x, x[0]]), ValueError, "keys has arrays of shapes"),
    (lambda x: upsweep.lexsort([]), ValueError, "keys must hold"),
    (lambda x: upsweep.searchsorted(x, [1.0]), ValueError, r"a has shape \(2, 3\)"),
    (lambda x: upsweep.searchsorted(x[0], 1, "up"), ValueError, "side is 'up'"),
    (lambda x: upsweep.bincount(x[0]), TypeError, "x has dtype float64"),
    (lambda x: upsweep.bincount(upsweep.argsort(x)), ValueError, "must be 1-D"),
    (lambda x: upsweep.bincount(upsweep.argsort(x[0]), [1.0]), ValueError, r"weights has shape \(1,\)"),
    (lambda x: upsweep.bincount([1, -2]), ValueError, "x holds -2"),
    (lambda x: upsweep.bincount([2**40]), ValueError, "x holds 1099511627776"),
]


def test_bad_arguments_name_their_cause_and_leave_all_usable(kind):
    x = kind(np.ones((2, 3)))
    for call, exception, words in BAD_CALLS:
        with pytest.raises(exception, match=words):  # noqa: PT012 - a GPU may be the first to see it
            call(x)
            upsweep.synchronize()
        assert_same_bits(kind.read(upsweep.reduce(x, offsets=[0, 1, 3])), [[1.0, 2.0]] * 2)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_wrong_offsets_on_the_device_are_reported_once(kind, axis):
    x, offsets = kind(np.ones((4, 4))), kind([0, 3, 2, 4])
    calls = [upsweep.scan, upsweep.reduce, upsweep.sort, upsweep.argsort]
    calls += [functools.partial(upsweep.top_k, k=1), functools.partial(upsweep.linear_recurrence, 0.5)]
    for call in calls:
        with pytest.raises((ValueError, RuntimeError), match=r"offsets\[2\] is wrong"):  # noqa: PT012
            results = call(x, axis=axis, offsets=offsets)
            upsweep.synchronize()
            kind.read(results[0])
        upsweep.synchronize()
        assert kind.read(upsweep.reduce(x, axis=None)) == 16


def test_dim_is_another_name_for_axis(kind):
    x = kind(random_items((3, 4), "float32"))
    calls = [getattr(upsweep, name) for name in ("cumsum", "cumprod", "cummax", "cummin", "logcumsumexp", "scan")]
    calls += [upsweep.reduce, upsweep.cdf, upsweep.sort, upsweep.argsort]
    calls += [lambda x, **way: upsweep.top_k(x, 2, **way)[1], functools.partial(upsweep.linear_recurrence, 0.5)]
    for call in calls:
        assert_same_bits(kind.read(call(x, dim=0)), kind.read(call(x, axis=0)))


@pytest.mark.parametrize("x", [["a"], [None], np.ma.array([1]), np.ones(1, "g")])
def test_what_holds_no_plain_numbers_is_refused(x):
    with pytest.raises(TypeError, match="not supported"):
        upsweep.cumsum(x)


@pytest.mark.parametrize(
    ("out", "exception", "words"),
    [
        ([0, 0], TypeError, "must be a NumPy array"),
        (np.zeros(3), ValueError, r"out has shape \(3,\)"),
        (np.frombuffer(bytes(16)), ValueError, "read-only"),
        (np.zeros(2, ">f8"), ValueError, "byte order"),
        (np.lib.stride_tricks.as_strided(np.zeros(1), [2], [0]), ValueError, "several items in one place"),
    ],
)
def test_an_unfit_out_is_refused(out, exception, words):
    with pytest.raises(exception, match=words):
        upsweep.cumsum([1, 2], out=out)


def test_threads_may_call_at_once(kind):
    def works(seed):
        x = random_items(3000, "int32", seed)
        ordered = upsweep.sort(upsweep.cumsum(kind(x)))
        return np.array_equal(kind.read(ordered), np.sort(np.cumsum(x)))

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert all(pool.map(works, range(16)))
