"""Under PyTorch's tracers, transforms and autocast, a call is right or refused."""

import functools
import itertools
import re
import subprocess
import sys

import pytest
import torch
import verbs
from torch._subclasses import FakeTensorMode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils.flop_counter import FlopCounterMode

import upsweep
import upsweep.torch

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:There is a performance drop")


WITHOUT_SIZE = {
    "out": (lambda x: upsweep.cumsum(x, 0, out=torch.empty_like(x)), lambda x: x.cumsum(0)),
    "select": (lambda x: upsweep.select(x, x > 1), lambda x: x[x > 1]),
    "nonzero": (lambda x: upsweep.nonzero(x > 1), lambda x: (x > 1).flatten().nonzero()[:, 0]),
    "unique": (upsweep.unique, torch.unique),
    "unique_consecutive": (upsweep.unique_consecutive, torch.unique_consecutive),
    "bincount": (lambda x: upsweep.bincount(verbs.whole(x)), lambda x: verbs.whole(x).bincount()),
}


def pair(name):
    return [of_one_tensor(function, torch) for function in verbs.ALL[name]]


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
    return [torch.tensor(verbs.example(seed), device=device) for seed in range(3)]


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("name", verbs.ALL)
def test_a_traced_verb_is_right_on_new_data(inputs, name):
    (example, x, _), (ours, theirs) = inputs, pair(name)
    for tracer, trace in TRACERS.items():
        torch.testing.assert_close(trace(ours, example)(x), theirs(x), msg=lambda text, t=tracer: f"{t}: {text}")


@pytest.mark.parametrize("name", verbs.ALL)
def test_a_verb_compiles_to_one_graph_with_its_gradient(inputs, name):
    ours, theirs = pair(name)
    function = compiled(ours, None, fullgraph=True)
    for x in inputs[:2]:
        got, expected = function(x.requires_grad_()), theirs(x)
        torch.testing.assert_close(got, expected)
        if name in verbs.WITH_DERIVATIVES:
            torch.testing.assert_close(*(torch.autograd.grad(y.sin().sum(), x) for y in (got, expected)))


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("tracer", TRACERS)
def test_a_call_of_no_static_shape_is_right_or_refused(inputs, tracer):
    example, x, _ = inputs
    for ours, theirs in WITHOUT_SIZE.values():
        try:
            got = TRACERS[tracer](of_one_tensor(ours), example)(x)
        except TypeError as refusal:
            assert re.search("pass size=|with out", str(refusal))  # noqa: PT017 - it need not be refused
        else:
            torch.testing.assert_close(got, theirs(x))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", WITHOUT_SIZE)
def test_a_call_of_no_static_shape_runs_between_compiled_graphs(inputs, name):
    ours, theirs = WITHOUT_SIZE[name]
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
            for ours, theirs in [*WITHOUT_SIZE.values(), *map(pair, verbs.ALL)]:
                torch.testing.assert_close(torch.as_tensor(ours(x), device=x.device), theirs(x))


def with_dual(function, x):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(function(forward_ad.make_dual(x, x.cos()))).tangent


def loss(function):
    return lambda x: function(x).sin().sum()


DERIVATIVES = {
    "dual": with_dual,
    "dual that requires a gradient": lambda f, x: with_dual(f, x.clone().requires_grad_()),
    "dual into a trace": lambda f, x: with_dual(make_fx(f)(x), x),
    "jacfwd": lambda f, x: torch.func.jacfwd(f)(x),
    "jacrev": lambda f, x: torch.func.jacrev(f)(x),
    "jvp of vmap": lambda f, x: torch.func.jvp(torch.vmap(f), (x[None],), (x[None].cos(),)),
    "vmap of grad": lambda f, x: torch.vmap(torch.func.grad(loss(f)))(torch.stack([x, x * 1.01])),
    "forward over reverse": lambda f, x: torch.func.hessian(loss(f))(x),
    "forward over forward": lambda f, x: torch.func.jacfwd(torch.func.jacfwd(loss(f)))(x),
    "reverse over reverse": lambda f, x: torch.autograd.functional.hvp(loss(f), x, x.cos()),
    "autograd through vmap": lambda f, x: torch.autograd.functional.vjp(loss(torch.vmap(f)), torch.stack([x, x])),
}


@pytest.mark.parametrize("name", verbs.WITH_DERIVATIVES)
def test_a_verb_has_the_derivatives_of_a_plain_loop(inputs, name):
    ours, theirs = pair(name)
    for mode, derive in DERIVATIVES.items():
        got, expected = derive(ours, inputs[1]), derive(theirs, inputs[1])
        torch.testing.assert_close(got, expected, msg=lambda text, mode=mode: f"{mode}: {text}")


@pytest.mark.parametrize("name", ["select", "unique", "unique_consecutive"])
def test_a_call_of_no_static_shape_has_derivatives(inputs, name):
    assert torch.autograd.gradcheck(WITHOUT_SIZE[name][0], inputs[1].requires_grad_(), check_forward_ad=True)


def test_out_never_drops_a_tangent(inputs):
    x = inputs[1]
    for call in (WITHOUT_SIZE["out"][0], lambda y: upsweep.cumsum(x, 0, out=y)):
        for mode in ("dual", "jacfwd", "jacrev"):
            with pytest.raises(TypeError, match="a call with out"):
                DERIVATIVES[mode](call, x)


def test_an_empty_batch_gives_empty_results(inputs):
    for name in ("scan add", "segmented recurrence", "reduce_by_id add", "top_k", "select", "unique", "nonzero"):
        ours, theirs = pair(name)
        assert torch.vmap(ours)(inputs[0][None][:0]).shape == (0, *theirs(inputs[0]).shape), name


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
