"""How arrays come in and go out, and what is refused."""

import concurrent.futures
import itertools

import numpy as np
import pytest
from reference import DTYPES, assert_same_bits, random_items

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
    (lambda x: upsweep.cumsum(x, dtype=complex), TypeError, "complex128 is not supported"),
    (lambda x: upsweep.logcumsumexp(x, dtype=int), TypeError, "floating-point"),
    (lambda x: upsweep.scan(x, "sum"), ValueError, "op is 'sum', but must be one of 'add'"),
    (lambda x: upsweep.reduce(x[:, :0], "maximum"), ValueError, "no maximum"),
    (lambda x: upsweep.scan(x, offsets=[0.0, 3.0]), TypeError, "must hold integers"),
    (lambda x: upsweep.scan(x, offsets=[[0, 3]]), ValueError, "must be 1-D"),
    (lambda x: upsweep.scan(x, offsets=[0]), ValueError, "run from 0 to 3"),
    (lambda x: upsweep.scan(x, offsets=[1, 3]), ValueError, "scan: offsets must run from 0 to 3"),
    (lambda x: upsweep.scan(x[0], offsets=[0, 2, 1, 3]), ValueError, r"offsets\[2\] is wrong"),
    (lambda x: upsweep.reduce(x, offsets=[0, 2]), ValueError, "reduce: offsets must run from 0 to 3"),
    (lambda x: upsweep.reduce(x, offsets=[0, 2**62]), ValueError, "reduce: offsets must run from 0 to 3"),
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
    (lambda x: upsweep.top_k(x, 1, offsets=[0, 4, 3]), ValueError, "top_k: offsets must run from 0 to 3"),
    (lambda x: upsweep.top_k(x, 1, lengths=1, offsets=[0, 3]), ValueError, "not both"),
]


def test_bad_arguments_name_their_cause_and_leave_all_usable(kind):
    x = kind(np.ones((2, 3)))
    for call, exception, words in BAD_CALLS:
        with pytest.raises(exception, match=words):
            call(x)
        assert_same_bits(kind.read(upsweep.reduce(x, offsets=[0, 1, 3])), [[1.0, 2.0]] * 2)


def test_jax_tracers_and_numpy_bfloat16_are_refused():
    import jax

    with pytest.raises(TypeError, match=r"outside jax\.jit"):
        jax.jit(upsweep.cumsum)(np.ones(2))
    with pytest.raises(TypeError, match="bfloat16 is not supported for NumPy"):
        upsweep.cumsum([1], dtype="bfloat16")


def test_complex_arrays_are_refused(kind):
    with pytest.raises(TypeError, match="complex64 is not supported"):
        upsweep.cumsum(kind([1], "complex64"))


@pytest.mark.parametrize("x", [["a"], [None], np.zeros(1, "datetime64[s]"), np.ma.array([1]), np.ones(1, "g")])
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
