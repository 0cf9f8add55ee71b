"""Under PyTorch's tracers, transforms and autocast, a call is right or refused."""

import functools
import itertools
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils.flop_counter import FlopCounterMode

import upsweep
import upsweep.torch

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:There is a performance drop")


def cuts(x):
    """Offsets that depend on the data."""
    return torch.stack([x.sum() * 0, (x > 1).sum(), x.sum() * 0 + 4]).long()


def by_segments(x):
    is_late = torch.arange(4, device=x.device) >= cuts(x)[1]
    return torch.stack([(x * ~is_late).sum(), (x * is_late).sum()])


def by_loop(a, b):
    return torch.stack(list(itertools.accumulate(range(1, 4), lambda h, i: a[i] * h + b[i], initial=b[0])))


def constant(x):
    return torch.tensor([1.0, 2, 3, 4], device=x.device)


# Each has what PyTorch gives for it.
OPERATORS = {
    "cumsum": (lambda up, x: up.cumsum(x), lambda x: x.cumsum(0)),
    "cumprod": (lambda up, x: up.cumprod(x, dtype="float64"), lambda x: x.double().cumprod(0)),
    "cummax": (lambda up, x: up.cummax(x), lambda x: x.cummax(0).values),
    "cummin": (lambda up, x: up.cummin(x), lambda x: x.cummin(0).values),
    "logcumsumexp": (lambda up, x: up.logcumsumexp(x), lambda x: x.logcumsumexp(0)),
    "scan": (lambda up, x: up.scan(x, reverse=True, offsets=[0, 4]), lambda x: x.flip(0).cumsum(0).flip(0)),
    "reduce": (lambda up, x: up.reduce(x, offsets=cuts(x)), by_segments),
    "a": (lambda up, x: up.linear_recurrence(x, constant(x)), lambda x: by_loop(x, constant(x))),
    "b": (lambda up, x: up.linear_recurrence(0.5, x), lambda x: by_loop([0.5] * 4, x)),
}
OTHERS = {
    "out": (lambda x: upsweep.cumsum(x, out=torch.empty_like(x)), lambda x: x.cumsum(0)),
    "cdf": (upsweep.cdf, lambda x: x.cumsum(0)),
    "offsets": (lambda x: upsweep.offsets(x.long())[1:], lambda x: x.long().cumsum(0)),
    "select": (lambda x: upsweep.select(x, [1, 0, 0, 1]), lambda x: x[::3]),
    "mask": (lambda x: upsweep.select(constant(x), x > 1), lambda x: constant(x)[x > 1]),
    "nonzero": (lambda x: upsweep.nonzero(x > 1), lambda x: (x > 1).nonzero()[:, 0]),
    "unique_consecutive": (upsweep.unique_consecutive, torch.unique_consecutive),
    "group_by": (lambda x: upsweep.group_by(x.long(), 9)[0], lambda x: x.long().argsort(stable=True)),
    "sort": (upsweep.sort, lambda x: x.sort().values),
    "argsort": (upsweep.argsort, lambda x: x.argsort(stable=True)),
    "top_k": (lambda x: upsweep.top_k(x, 2)[0], lambda x: x.topk(2).values),
}


class Calls(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def of_one_tensor(function, *first):
    """Tracers would take any other parameter for an input."""
    return lambda x: function(*first, x)


def compiled(function, _example, **options):
    torch.compiler.reset()
    return torch.compile(function, backend="aot_eager", **options)


# Each makes a function of the same meaning, from an example of its input.
TRACERS = {
    "jit.trace": lambda f, x: torch.jit.trace(f, x, check_trace=False),
    "make_fx": lambda f, x: make_fx(f)(x),
    "make_fx before dispatch": lambda f, x: make_fx(f, pre_dispatch=True)(x),
    "make_fx of fakes": lambda f, x: make_fx(f, tracing_mode="symbolic")(x),
    "export": lambda f, x: torch.export.export(Calls(f), (x,), strict=False).module(),
    "functionalize": lambda f, _: torch.func.functionalize(f),
    "vmap": lambda f, x: lambda y: torch.vmap(f)(torch.stack([x, y]))[1],
}


@pytest.fixture
def inputs(device):
    return torch.tensor([1.0, 1, 1, 2], device=device), torch.tensor([3.0, 1, 4, 2], device=device)


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("tracer", [*TRACERS, "compile"])
@pytest.mark.parametrize("module", [upsweep, upsweep.torch], ids=["plain", "operators"])
def test_traced_scans_are_right_on_new_data(inputs, tracer, module):
    example, x = inputs
    trace = TRACERS.get(tracer, lambda f, x: compiled(f, x, fullgraph=True))
    for ours, theirs in OPERATORS.values():
        traced = trace(of_one_tensor(ours, module), example)
        torch.testing.assert_close(traced(x), theirs(x))


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("tracer", TRACERS)
def test_calls_with_no_operator_refuse_to_be_traced(inputs, tracer):
    example, x = inputs
    beside_numpy = [lambda x: torch.as_tensor(upsweep.select(np.ones(4), x))]
    for ours in [ours for ours, _ in OTHERS.values()] + beside_numpy:
        with pytest.raises(TypeError, match="does not work under"):
            TRACERS[tracer](of_one_tensor(ours), example)(x)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", OTHERS)
def test_calls_with_no_operator_run_between_compiled_graphs(inputs, name):
    ours, theirs = OTHERS[name]
    function = compiled(lambda x: ours(x * 1) * 1, None)
    for x in inputs:
        torch.testing.assert_close(function(x), theirs(x))


def test_a_processs_first_call_may_be_compiled():
    program = """
import torch, upsweep
assert torch.compile(upsweep.cumsum, backend="eager", fullgraph=True)(torch.ones(3)).tolist() == [1, 2, 3]
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_modes_that_replay_nothing_refuse_nothing(inputs):
    x = inputs[1]
    for mode in (
        FlopCounterMode(display=False),
        torch.device(x.device),
        torch.inference_mode(),
        forward_ad.dual_level(),
    ):
        with mode:
            for ours, theirs in OTHERS.values():
                torch.testing.assert_close(ours(x), theirs(x))
            for (ours, theirs), module in itertools.product(OPERATORS.values(), [upsweep, upsweep.torch]):
                torch.testing.assert_close(ours(module, x), theirs(x))


def with_dual(function, x):
    with forward_ad.dual_level():
        return function(forward_ad.make_dual(x, torch.ones_like(x)))


FORWARD_MODES = {
    "dual": with_dual,
    "dual that requires a gradient": lambda f, x: with_dual(f, x.clone().requires_grad_()),
    "dual into compiled code": lambda f, x: with_dual(compiled(f, x), x),
    "dual into a trace": lambda f, x: with_dual(make_fx(of_one_tensor(f))(x), x),
    "jvp": lambda f, x: torch.func.jvp(f, (x,), (torch.ones_like(x),)),
    "jvp of vmap": lambda f, x: torch.func.jvp(torch.vmap(f), (x[None],), (torch.ones_like(x)[None],)),
    "jacfwd": lambda f, x: torch.func.jacfwd(f)(x),
}


@pytest.mark.parametrize("mode", FORWARD_MODES)
@pytest.mark.parametrize("module", [upsweep, upsweep.torch], ids=["plain", "operators"])
def test_a_scan_never_drops_a_tangent(inputs, mode, module):
    for ours, _ in OPERATORS.values():
        with pytest.raises(TypeError, match="no forward-mode derivatives"):
            FORWARD_MODES[mode](lambda x, ours=ours: ours(module, x), inputs[1])


def test_no_other_call_drops_a_tangent(inputs):
    calls = [OTHERS[name][0] for name in ("out", "cdf", "select", "unique_consecutive", "sort", "top_k")]
    for call in [*calls, lambda x: upsweep.cumsum(constant(x), out=x)]:
        for mode in ("dual", "dual into compiled code", "jvp"):
            with pytest.raises(TypeError, match=r"no forward-mode derivatives|does not work under"):
                FORWARD_MODES[mode](call, inputs[1])


@pytest.mark.parametrize("module", [upsweep, upsweep.torch], ids=["plain", "operators"])
def test_torch_funcs_gradients_are_refused_and_autograds_pass_through_vmap(inputs, module):
    x = torch.stack(inputs).requires_grad_()
    for ours, theirs in OPERATORS.values():
        with pytest.raises(TypeError, match=r"no gradient under torch\.func"):
            torch.func.grad(lambda y, ours=ours: ours(module, y).sum())(inputs[1])
        got = torch.vmap(lambda y, ours=ours: ours(module, y))(x)
        expected = torch.stack([theirs(row) for row in x])
        torch.testing.assert_close(torch.autograd.grad(got.sum(), x), torch.autograd.grad(expected.sum(), x))


UNDER_AUTOCAST = [
    (lambda up, x: up.cumsum(x), lambda x: x.cumsum(0)),
    (lambda up, x: up.cumsum(x, dtype=x.dtype), lambda x: x.cumsum(0, dtype=x.dtype)),
    (lambda up, x: up.scan(x, reverse=True), lambda x: x.cumsum(0)),
    (lambda up, x: up.cumprod(x), lambda x: x.cumprod(0)),
    (lambda up, x: up.cummax(x), lambda x: x.cummax(0).values),
    (lambda up, x: up.logcumsumexp(x), lambda x: x.logcumsumexp(0)),
    (lambda up, x: up.reduce(x), torch.sum),
    (lambda up, x: up.reduce(x, "multiply"), torch.prod),
    (lambda up, x: up.reduce(x, "minimum"), torch.amin),
    (lambda up, x: up.reduce(x, "logaddexp"), lambda x: x.logsumexp(0)),
]


def assert_dtypes_are_pytorchs(device):
    for dtype, module in itertools.product([torch.float16, torch.bfloat16, torch.float64], [upsweep, upsweep.torch]):
        x = torch.ones(4, dtype=dtype, device=device)
        got = [ours(module, x).dtype for ours, _ in UNDER_AUTOCAST]
        assert got == [theirs(x).dtype for _, theirs in UNDER_AUTOCAST]


def test_autocast_widens_what_pytorchs_does(device):
    with torch.autocast(device):
        assert_dtypes_are_pytorchs(device)
        x = torch.full((2,), 300, dtype=torch.float16, device=device)
        product = functools.partial(upsweep.reduce, op="multiply")
        assert product(x).item() == compiled(product, x, fullgraph=True)(x).item() == 90_000
    assert_dtypes_are_pytorchs(device)


def test_autocast_widens_fake_gpu_tensors_as_pytorchs_does():
    torch.set_autocast_enabled("cuda", True)  # torch.autocast would do nothing without a GPU
    try:
        with FakeTensorMode():
            assert_dtypes_are_pytorchs("cuda")
    finally:
        torch.set_autocast_enabled("cuda", False)


def test_a_sum_of_halves_does_not_overflow_under_autocast(gpu):
    x = torch.ones(70_000, dtype=torch.float16, device=gpu)
    with torch.autocast("cuda"):
        for call in (upsweep.cumsum, upsweep.cdf, compiled(lambda y: upsweep.torch.cumsum(y), None, fullgraph=True)):
            assert call(x)[-1].item() == 70_000
        assert upsweep.reduce(x.requires_grad_()).item() == 70_000
