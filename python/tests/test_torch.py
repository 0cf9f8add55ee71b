"""Tensors against PyTorch's own results, and the operators."""

import itertools

import pytest
import torch
import verbs
from reference import random_offsets
from torch.autograd import gradcheck, gradgradcheck
from torch.utils._python_dispatch import TorchDispatchMode

import upsweep
import upsweep.torch

OPS = ["add", "multiply", "minimum", "maximum", "logaddexp"]
OFFSETS = [0, 0, 3, 4, 4, 7]


def random(*shape, device, seed=0, dtype=torch.float64):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed), dtype=dtype).to(device)


def test_results_are_pytorchs(device):
    x = (random(30, 200, device=device) * 9).round()
    for dtype, axis in itertools.product([torch.int32, torch.float32, torch.bfloat16], [0, 1]):
        items = x.to(dtype)
        assert torch.equal(upsweep.cumsum(items, axis), items.double().cumsum(axis).to(items.cumsum(axis).dtype))
        assert torch.equal(upsweep.cummax(items, axis), items.cummax(axis).values)
        assert torch.equal(upsweep.select(items, items > 0), items[items > 0])
        assert torch.equal(upsweep.unique_consecutive(items), items.unique_consecutive())
        assert torch.equal(upsweep.argsort(items, axis, True), items.argsort(dim=axis, descending=True, stable=True))
        assert torch.equal(upsweep.top_k(items, 5, axis)[0], items.topk(5, axis).values)
    torch.testing.assert_close(upsweep.logcumsumexp(x, 1), x.logcumsumexp(1))
    assert upsweep.cumsum(x, dtype=torch.bfloat16).dtype == torch.bfloat16


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("offsets", [None, OFFSETS])
def test_scans_and_reductions_pass_gradcheck(device, op, offsets):
    x = random(7, 2, device=device)
    if op == "multiply":
        x[1] = x[5, 0] = x[6, 0] = 0
    x.requires_grad_()
    calls = [
        lambda x, e=e, r=r: upsweep.torch.scan(x, op, 0, e, r, offsets) for e in (False, True) for r in (False, True)
    ]
    for call in [*calls, lambda x: upsweep.torch.reduce(x, op, 0, offsets)]:

        def finite(x, call=call):
            results = call(x)
            return results.masked_fill(results.isinf(), 0)

        assert gradcheck(finite, x)
        assert gradgradcheck(finite, x, fast_mode=True)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("offsets", [None, OFFSETS])
def test_recurrences_pass_gradcheck(device, reverse, offsets):
    a, b = random(7, 1, device=device, seed=1).requires_grad_(), random(2, 7, 2, device=device).requires_grad_()

    def call(a, b):
        return upsweep.torch.linear_recurrence(a, b, 1, reverse, offsets)

    assert gradcheck(call, (a, b))
    assert gradgradcheck(call, (a, b), fast_mode=True)


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "logcumsumexp", "cummax", "cummin"])
def test_plain_calls_have_pytorchs_gradients(device, name):
    x = random(5, 9, device=device).round().requires_grad_()
    weights = random(5, 9, device=device, seed=1)
    theirs = getattr(torch, name)(x, 1)
    expected = torch.autograd.grad(theirs if isinstance(theirs, torch.Tensor) else theirs.values, x, weights)
    torch.testing.assert_close(torch.autograd.grad(getattr(upsweep, name)(x, 1), x, weights), expected)


def test_gradients_pass_through_flattening_dtypes_and_empty_tensors(device):
    x = random(2, 3, device=device, dtype=torch.float32).requires_grad_()
    upsweep.cumsum(x, dtype="float64").sum().backward()
    assert x.grad.tolist() == [[6, 5, 4], [3, 2, 1]]
    empty = torch.ones(2, 0, device=device, requires_grad=True)
    for result in [
        *(upsweep.scan(empty, op) for op in OPS),
        *(upsweep.reduce(empty, op, offsets=[0, 0]) for op in OPS),
        *(upsweep.reduce_by_id(empty.T, [], 3, op) for op in OPS),
        upsweep.reduce(empty, "logaddexp"),
        upsweep.linear_recurrence(empty, empty, initial=1),
        upsweep.top_k(empty, 2, lengths=0)[0],
        upsweep.select(empty, empty, size=2)[0],
        upsweep.unique(empty, size=2)[0],
    ]:
        assert torch.autograd.grad(result.sum(), empty)[0].shape == (2, 0)


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = {}

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        if operator.namespace == "upsweep":
            self.calls[operator, tuple(x is None for x in arguments)] = arguments
        return operator(*arguments, **options or {})


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_operator_passes_opcheck(device):
    x = torch.tensor(verbs.example(0), device=device, requires_grad=True)
    with Recorder() as recorder:
        upsweep.nonzero(x)
        for ours, _ in verbs.ALL.values():
            if (result := ours(torch, x)).requires_grad:
                result.sum().backward()
    defined = {name for name in torch._C._dispatch_get_all_op_names() if name.startswith("upsweep::")}
    assert {operator.name() for operator, _ in recorder.calls} == defined

    def as_leaf(x):
        return x.detach().requires_grad_(x.is_floating_point()) if isinstance(x, torch.Tensor) else x

    for (operator, _), arguments in recorder.calls.items():
        assert set(torch.library.opcheck(operator, tuple(map(as_leaf, arguments))).values()) == {"SUCCESS"}


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_recurrences_backward_pass_is_one_operator(device, dtype):
    class Counter(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments=(), options=None):
            names.add(operator.name())
            return operator(*arguments, **options or {})

    a, b = (random(2, 50, 8, device=device, seed=seed, dtype=dtype).requires_grad_() for seed in (0, 1))
    states, names = upsweep.linear_recurrence(a, b, 1), set()
    with Counter():
        torch.autograd.grad(states, (a, b), b)
    assert names - {"aten::detach", "aten::alias"} == {"upsweep::recurrence_backward"}


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.complex64])
@pytest.mark.parametrize(
    ("shape", "axis"), [((70_001,), 0), ((37, 301), 1), ((3, 700, 40), 1), ((2100, 260), 0), ((3, 333, 2822), 1)]
)
@pytest.mark.parametrize("segments", [None, 9])
def test_long_recurrences_have_the_gradients_of_their_definition(device, dtype, shape, axis, segments):
    # Small whole numbers, whose results do not depend on the order.
    a, b, given = (random(*shape, device=device, seed=seed).round().clamp(-1, 1).to(dtype) for seed in range(3))
    offsets = segments and random_offsets(shape[axis], segments).tolist()
    states = upsweep.linear_recurrence(a.requires_grad_(), b.requires_grad_(), axis, offsets=offsets)
    by_a, by_b = torch.autograd.grad(states, (a, b), given)
    is_first = torch.zeros(shape[axis] + 1, dtype=torch.bool, device=device)
    is_first[offsets or 0] = True
    is_first = is_first[:-1].reshape(-1, *[1] * (len(shape) - 1 - axis))
    assert torch.equal(by_b, given + (a * by_b).masked_fill(is_first, 0).roll(-1, axis))
    assert torch.equal(by_a, (by_b * states.roll(1, axis)).masked_fill(is_first, 0))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
@pytest.mark.parametrize("wanted", [(0, 1, 2), (1,)])
def test_a_layers_gradients_have_the_same_bits_on_a_gpu(gpu, dtype, wanted):
    def gradients(device):
        *arrays, given = (random(3, 333, 2822, device=device, seed=seed, dtype=dtype) for seed in range(4))
        a, b, initial = arrays = [arrays[0] / 2, arrays[1], arrays[2][:, 0].clone()]
        leaves = [arrays[number].requires_grad_() for number in wanted]
        states = upsweep.linear_recurrence(a, b, 1, initial=initial)
        return [x.cpu() for x in torch.autograd.grad(states, leaves, given)]

    torch.testing.assert_close(gradients(gpu), gradients("cpu"), rtol=0, atol=0)


def test_a_compiled_function_has_the_eager_results_and_gradients(device):
    def render(alpha, offsets):
        light = upsweep.torch.scan(1 - alpha, "multiply", exclusive=True, offsets=offsets)
        states = upsweep.torch.linear_recurrence(0.5, upsweep.torch.cumsum(alpha * light, dtype="float64"))
        return upsweep.torch.reduce(states, offsets=offsets)

    compiled = torch.compile(render, fullgraph=True, dynamic=True)
    for n in (7, 20):
        alpha = random(n, device=device).sigmoid().requires_grad_()
        offsets = torch.tensor([*OFFSETS, n], device=device)
        got, expected = compiled(alpha, offsets), render(alpha, offsets)
        torch.testing.assert_close(got, expected)
        torch.testing.assert_close(torch.autograd.grad(got.sum(), alpha), torch.autograd.grad(expected.sum(), alpha))


def test_a_gradient_is_never_dropped_in_silence(device):
    x = torch.ones(3, device=device, requires_grad=True)
    with pytest.raises(TypeError, match="a call with out has no derivative"):
        upsweep.cumsum(x, out=torch.empty_like(x))
    with torch.no_grad():
        assert upsweep.cumsum(x, out=torch.empty_like(x)).tolist() == [1, 2, 3]


def test_autograd_sees_a_write_to_out(device):
    saved = torch.ones(3, device=device)
    loss = (torch.ones(3, device=device, requires_grad=True) * saved).sum()
    upsweep.cumsum(saved, out=saved)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_odd_tensors_work_or_are_refused():
    assert upsweep.cumsum(torch.tensor([1j, 2j]).conj().imag).tolist() == [-1, -3]
    assert upsweep.cumsum(torch.tensor([1j, 2j]).conj()).tolist() == [-1j, -3j]
    assert upsweep.cumsum(torch.tensor([1j, 2j]).conj().imag, out=torch.ones(2)).tolist() == [-1, -3]
    assert upsweep.reduce(torch.ones(2, 3, device="meta")).shape == (2,)
    with pytest.raises(TypeError, match="layout"):
        upsweep.cumsum(torch.ones(2).to_sparse())


def test_a_subclass_gets_to_see_the_operator():
    class Wrapper(torch.Tensor):
        @classmethod
        def __torch_dispatch__(cls, operator, types, arguments=(), options=None):
            if operator.is_view:
                return torch.Tensor._make_wrapper_subclass(cls, arguments[0].shape)
            raise NotImplementedError(operator.name())

    with pytest.raises(NotImplementedError, match="upsweep::scan"):
        upsweep.cummax(torch.Tensor._make_wrapper_subclass(Wrapper, (3,), strides=(1,), storage_offset=4))
    assert upsweep.cummax(torch._efficientzerotensor(3)).tolist() == [0, 0, 0]
    assert upsweep.cumsum(torch.nn.Parameter(torch.ones(2), requires_grad=False)).tolist() == [1, 2]
