"""Types and gradients of tensors at the edges of their range."""

import itertools
import math

import numpy as np
import pytest
import torch

import upsweep
import upsweep.torch

INF, NAN = math.inf, math.nan


def gradient(function, items, given, device, dtype=torch.float32):
    x = torch.tensor(items, dtype=dtype, device=device, requires_grad=True)
    results = function(x)
    return torch.autograd.grad(results, x, torch.tensor(given, dtype=results.dtype, device=device))[0].cpu()


def assert_close(got, expected, tolerance=1e-5):
    torch.testing.assert_close(
        got.double(), torch.as_tensor(expected, dtype=torch.float64), rtol=tolerance, atol=0, equal_nan=True
    )


@pytest.mark.parametrize("module", [upsweep, upsweep.torch])
def test_sums_and_products_of_unsigned_tensors_are_int64(device, module):
    for dtype in ("uint8", "uint16", "uint32"):
        x = torch.from_numpy(np.array([200, 100], dtype)).to(device)
        results = [module.cumsum(x), module.cumprod(x), module.scan(x), module.reduce(x, offsets=[0, 2])]
        assert [result.dtype for result in results] == [torch.int64] * 4
        assert [(result - 1).tolist() for result in results] == [[199, 299], [199, 19_999], [199, 299], [299]]
    assert module.cumsum(torch.from_numpy(np.uint64([2**63, 1])).to(device)).tolist() == [2**63, 2**63 + 1]


FACTORS = {
    "number": 0.999,
    "NumPy float64": np.float64(0.999),
    "NumPy float32": np.float32(0.999),
    "0-d array": np.array(0.999),
    "list of one": [0.999],
    "list": [0.999] * 4000,
    "tuple": (0.999,) * 4000,
    "big-endian array": np.full(4000, 0.999, ">f4"),
}


@pytest.mark.parametrize("name", FACTORS)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
def test_a_recurrence_is_the_same_with_and_without_a_gradient(device, name, dtype):
    b = torch.ones(4000, dtype=dtype, device=device)
    inferred = upsweep.linear_recurrence(FACTORS[name], b)
    assert inferred[-1].item() == pytest.approx((1 - 0.999**4000) / 0.001, 2**-8)
    for module in (upsweep, upsweep.torch):
        trained = module.linear_recurrence(FACTORS[name], b.clone().requires_grad_())
        torch.testing.assert_close(trained, inferred, rtol=0, atol=0)
    a = b / 2
    trained = upsweep.linear_recurrence(a.clone().requires_grad_(), FACTORS[name])
    torch.testing.assert_close(trained, upsweep.linear_recurrence(a, FACTORS[name]), rtol=0, atol=0)


@pytest.mark.parametrize("name", FACTORS)
@pytest.mark.parametrize("requires_grad", [False, True])
def test_a_number_or_a_list_does_not_make_a_call_wait(gpu, name, requires_grad):
    b = torch.ones(4000, device=gpu, requires_grad=requires_grad)
    expected = upsweep.linear_recurrence(FACTORS[name], b)
    torch.cuda.synchronize()
    torch.cuda.set_sync_debug_mode("error")
    try:
        got = upsweep.linear_recurrence(FACTORS[name], b)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert torch.equal(got, expected)


def test_a_graph_captures_a_number_and_refuses_a_list(gpu):
    b = torch.ones(3, device=gpu)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        states = upsweep.linear_recurrence(2.0, b)
        with pytest.raises(TypeError, match="cannot capture the copy of a list"):
            upsweep.linear_recurrence([2.0] * 3, b)
    graph.replay()
    assert states.tolist() == [1, 3, 7]


def test_dtype_converts_alike_with_and_without_a_gradient(device):
    x = torch.tensor([[1 + 2**-11 + 2**-30], [-1], [300], [NAN]], dtype=torch.float64, device=device)
    for dtype in (torch.float16, torch.uint8, torch.int32, torch.bool):
        trained = upsweep.cumsum(x.clone().requires_grad_(), 1, dtype)
        torch.testing.assert_close(trained, upsweep.cumsum(x, 1, dtype), rtol=0, atol=0, equal_nan=True)


def product_gradient_by_loop(items, given):
    """Each product is taken from the left, in Python's floats."""
    return [
        sum(given[j] * math.prod(items[:i] + items[i + 1 : j + 1]) for j in range(i, len(items)))
        for i in range(len(items))
    ]


@pytest.mark.parametrize(
    ("items", "given", "dtype"),
    [
        ([0.01, 0.01, 300, 300], [1, 1, 1, 1], torch.float16),
        ([1000, 1, 1e-4, 1e-4], [0, 0, 0, 1], torch.float16),
        ([1e-25, 1e-10, 1e25, 1e25], [1, 1, 1, 1], torch.bfloat16),
        ([1e-25, 1e-10, 1e25, 1e25], [1, 1, 1, 1], torch.float32),
        ([1e30, 1, 1e-25, 1e-25], [0, 0, 0, 1], torch.float32),
        ([1e-250, 1e-10, 1e200, 1e200], [1, 1, 1, 1], torch.float64),
        (list(range(64)), [1] * 64, torch.float32),
    ],
)
def test_a_products_gradient_overflows_only_where_it_is_too_large(device, items, given, dtype):
    expected = torch.tensor(
        product_gradient_by_loop(torch.tensor(items, dtype=dtype).tolist(), given), dtype=torch.float64
    )
    got = gradient(upsweep.cumprod, items, given, device, dtype)
    assert_close(got, expected.to(dtype), 4 * torch.finfo(dtype).eps)


@pytest.mark.parametrize("name", ["cummax", "cummin"])
def test_an_extremes_gradient_goes_to_the_winner_alone(device, name):
    items = list(itertools.product([1, 2, INF, -INF], repeat=3))
    for given in ([1, 1, INF], [1, -INF, 2], [INF, -INF, 1], [1, NAN, 1], [1, 3e38, 3e38]):
        expected = gradient(lambda x: getattr(x, name)(1).values, items, [given] * len(items), "cpu")
        assert_close(gradient(lambda x: getattr(upsweep, name)(x, 1), items, [given] * len(items), device), expected)


@pytest.mark.parametrize(
    ("function", "items", "given", "expected"),
    [
        (lambda x: upsweep.reduce(x, "maximum"), [1, 3, 2], INF, [0, INF, 0]),
        (lambda x: upsweep.reduce(x, "minimum", offsets=[0, 2, 4]), [1, 2, 4, 3], [1, -INF], [1, 0, 0, -INF]),
        (lambda x: upsweep.reduce(x, "logaddexp"), [0, -INF, 0], INF, [INF, 0, INF]),
        (lambda x: upsweep.reduce(x, "multiply", offsets=[0, 2, 4]), [2, 3, INF, 5], [1, 1], [3, 2, 5, INF]),
        (upsweep.logcumsumexp, [-INF, 0, 0], [NAN, 1, 1], [0, 1.5, 0.5]),
        (upsweep.logcumsumexp, [0, INF, 0], [1, 1, 1], [1, 2, 0]),
        (lambda x: upsweep.scan(x, "multiply", exclusive=True), [2, 3, INF], [1, 1, 1], [4, 2, 0]),
        (lambda x: upsweep.scan(x, "logaddexp", exclusive=True), [0, 0, NAN], [1, 1, 1], [1.5, 0.5, 0]),
        (lambda a: upsweep.linear_recurrence(a, 1, offsets=[0, 2, 4]), [2] * 4, [1, 1, INF, 1], [0, 1, 0, 1]),
    ],
)
def test_an_infinity_does_not_reach_what_it_does_not_depend_on(device, function, items, given, expected):
    assert_close(gradient(function, items, given, device), expected)


def test_a_log_sums_gradient_in_halves_is_rounded_once(device):
    items, given = [1000 + i % 3 for i in range(50)], [1] * 50
    expected = gradient(lambda x: x.logcumsumexp(0), items, given, "cpu", torch.float64)
    assert_close(gradient(upsweep.logcumsumexp, items, given, device, torch.float16), expected, 2**-9)


def test_a_sums_gradient_has_the_range_of_its_input(device):
    got = gradient(lambda x: upsweep.cumsum(x, dtype=torch.float16), [0, 0], [60_000, 60_000], device)
    assert_close(got, [120_000, 60_000])


@pytest.mark.parametrize(
    ("a", "b", "given"),
    [
        ([0, 1, 300, 300], [0.01, 0, 0, 0], [0, 0, 0, 1]),  # the gradient of the second state overflows
        ([0.5], [300, -450, 0, 0], [0, 300, 300, 0]),  # the terms of a shared factor's gradient overflow
    ],
)
def test_a_recurrences_gradient_in_halves_is_rounded_once(device, a, b, given):
    terms = torch.tensor(b, dtype=torch.float16)

    def by_loop(factors):
        factors = factors.expand(4)
        return torch.stack(list(itertools.accumulate(range(4), lambda h, i: factors[i] * h + terms[i], initial=0))[1:])

    expected = gradient(by_loop, torch.tensor(a, dtype=torch.float16).tolist(), given, "cpu", torch.float64)
    got = gradient(lambda x: upsweep.linear_recurrence(x, terms.to(device)), a, given, device, torch.float16)
    assert_close(got, expected.half(), 2**-9)
