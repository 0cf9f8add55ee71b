"""JAX's transforms, its 32 bits, and its devices."""

import functools
import os
import pathlib
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import verbs
from conftest import make_kind
from reference import assert_same_bits

import upsweep


def pair(name):
    return [functools.partial(function, jnp) for function in verbs.ALL[name]]


@pytest.fixture
def inputs(device):
    return make_kind(f"jax-{device}")([verbs.example(seed) for seed in range(3)])


def assert_close(got, expected, tolerance=1e-9):
    for ours, theirs in zip(jax.tree.leaves(got), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance, strict=True)


@pytest.mark.parametrize("name", verbs.ALL)
def test_a_verb_runs_eagerly_and_inside_jit_and_vmap(inputs, name):
    ours, theirs = pair(name)
    expected = jax.jit(jax.vmap(theirs))(inputs)
    assert_close(ours(inputs[0]), expected[0])
    assert_close(jax.jit(ours)(inputs[1]), expected[1])
    assert_close(jax.jit(jax.vmap(ours, 2))(jnp.moveaxis(inputs, 0, 2)), expected)


def derivatives(function, x):
    gradient = jax.grad(lambda y: jnp.sin(function(y)).sum())
    return (
        jax.jvp(function, [x[0]], [x[1]]),
        jax.vmap(gradient)(x),
        jax.jvp(gradient, [x[0]], [x[1]]),
        jax.vjp(gradient, x[0])[1](x[1]),
    )


@pytest.mark.parametrize("name", verbs.WITH_DERIVATIVES)
def test_a_verb_has_the_derivatives_of_a_plain_loop(inputs, name):
    assert_close(*(jax.jit(functools.partial(derivatives, function))(inputs) for function in pair(name)))


@pytest.mark.parametrize("name", ["segmented scan maximum", "reduce_by_id multiply", "segmented recurrence", "unique"])
def test_gradients_need_neither_jit_nor_64_bits(narrow, name):
    x = narrow(verbs.example(0), "float32")
    ours, theirs = (jax.grad(lambda y, f=function: jnp.sin(f(y)).sum()) for function in pair(name))
    assert_close([ours(x), jax.jit(ours)(x)], [jax.jit(theirs)(x)] * 2, 1e-4)


def test_a_verb_runs_inside_loops_and_checkpoints(inputs):
    def loss(cumsum, x):
        return jax.lax.scan(lambda y, row: (jax.checkpoint(cumsum)(y * row), None), x[0, 0], x[1])[0].sum()

    assert_close(*(jax.jit(jax.grad(functools.partial(loss, xp.cumsum)))(inputs) for xp in (upsweep, jnp)))


def test_a_recurrence_and_its_gradient_are_two_calls_on_xlas_memory(inputs):
    step = jax.jit(lambda a, b: jax.vjp(upsweep.linear_recurrence, a, b)[1](b))
    assert step.lower(inputs, inputs).as_text().count("custom_call @upsweep") == 2


def test_tracing_refuses_bad_shapes_and_unknown_sizes(inputs):
    for call in (upsweep.nonzero, upsweep.unique, lambda x: upsweep.select(x, x), lambda x: upsweep.bincount(x > 1)):
        for transform, x in ((jax.jit, inputs[0, 0]), (jax.vmap, inputs[0])):
            with pytest.raises(TypeError, match="pass size="):
                transform(call)(x)
    with pytest.raises(ValueError, match="k is 3"):
        jax.jit(lambda x: upsweep.top_k(x, 3))(inputs)


def test_wrong_offsets_inside_jit_are_reported(inputs):
    call = jax.jit(lambda x, offsets: upsweep.scan(x, offsets=offsets))
    with pytest.raises((ValueError, RuntimeError), match=r"offsets\[1\] is wrong"):  # noqa: PT012
        call(inputs, np.array([0, 3, 2])).block_until_ready()
        upsweep.synchronize()


def test_the_handler_agrees_with_xlas_header():
    source, native = pathlib.Path(__file__).with_name("xla_abi_check.cpp"), pathlib.Path(__file__).parents[1] / "native"
    subprocess.run(["c++", "-fsyntax-only", "-I", jax.ffi.include_dir(), "-I", native, source], check=True)


@pytest.fixture
def narrow(device):
    with jax.enable_x64(False):
        yield make_kind(f"jax-{device}")


@pytest.mark.parametrize(
    "call",
    [
        upsweep.offsets,
        upsweep.cumsum,
        upsweep.cumprod,
        upsweep.reduce,
        lambda x: upsweep.reduce(-x),
        lambda x: upsweep.cumsum(x.astype("uint32") * 2),
        lambda x: upsweep.linear_recurrence(1, x),
        lambda x: upsweep.linear_recurrence(1e30, x),
    ],
)
def test_a_result_that_32_bits_cannot_hold_is_refused(narrow, call):
    with pytest.raises(TypeError, match="set jax_enable_x64"):
        call(narrow([2**30, 2**30, 5], "int32"))


def test_a_result_that_fits_is_narrowed(narrow):
    counts = narrow([2**30, 2**30 - 1], "int32")
    assert_same_bits(narrow.read(upsweep.offsets(counts)), np.int32([0, 2**30, 2**31 - 1]))
    assert_same_bits(narrow.read(upsweep.cdf(counts)), np.float32([2**30, 2**31]))
    assert_same_bits(narrow.read(upsweep.nonzero(counts[:0])), np.int32([]))
    assert_same_bits(narrow.read(upsweep.cumsum(counts + 1, dtype="int32")), np.int32([2**30 + 1, 1 - 2**31]))
    # JAX chooses the device by the arguments, and not by the arrays that a function closes over.
    plus_total = jax.jit(lambda y: y + upsweep.reduce(counts, offsets=[0, 2]))
    assert_same_bits(narrow.read(plus_total(narrow(0, "int32"))), np.int32([2**31 - 1]))


def test_later_arguments_keep_their_64_bits(narrow):
    x = narrow([4, 5, 6], "int32")
    for mask in (np.array([2**32, 0, 1]), [2**32, 0, 1], np.array([1e-60, 0, 1])):
        assert_same_bits(narrow.read(upsweep.select(x, mask)), np.int32([4, 6]))
    with pytest.raises(ValueError, match="offsets"):
        upsweep.scan(x, offsets=np.array([0, 2**32 + 1, 3]))


def test_a_number_widens_nothing_inside_jit(device):
    x = make_kind(f"jax-{device}")([4, 4], "float16")
    assert_same_bits(np.asarray(jax.jit(upsweep.linear_recurrence)(0.5, x)), np.float16([4, 6]))


def test_an_eager_call_of_a_new_shape_compiles_only_itself(device, caplog):
    x = make_kind(f"jax-{device}")(np.ones((13, 977)), "float32")
    with jax.log_compiles():
        upsweep.top_k(x, 11)
    assert sum(message.startswith("Compiling ") for message in caplog.messages) == 1


ON_TWO_DEVICES = """
import jax, numpy, upsweep

first, second = jax.devices("cpu")
x = jax.device_put(numpy.int32([2, 0, 1]), second)
results = [upsweep.cumsum(x), upsweep.cummax(x), upsweep.reduce(x), upsweep.select(x, [1, 0, 1]), *upsweep.top_k(x, 1)]
assert [result.devices() for result in results] == [{second}] * len(results)
assert results[0].tolist() == [2, 2, 3]
with jax.default_device(second):
    assert upsweep.cumsum(jax.device_put(x, first)).devices() == {first}

mesh, split = jax.sharding.Mesh([first, second], "i"), jax.sharding.PartitionSpec("i")
x = jax.device_put(numpy.ones(4, "float32"), jax.sharding.NamedSharding(mesh, split))
assert upsweep.cumsum(x).tolist() == jax.jit(upsweep.cumsum)(x).tolist() == [1, 2, 3, 4]
each = jax.shard_map(upsweep.linear_recurrence, mesh=mesh, in_specs=(jax.P(), split), out_specs=split)
assert each(numpy.float32([3]), x).tolist() == [1, 4, 1, 4]
assert jax.grad(lambda a: each(a, x).sum())(numpy.float32([3])).tolist() == [2]
"""


@pytest.mark.parametrize("x64", ["0", "1"])
def test_results_stay_on_their_arrays_device(x64):
    flags = {"XLA_FLAGS": "--xla_force_host_platform_device_count=2", "JAX_PLATFORMS": "cpu", "JAX_ENABLE_X64": x64}
    assert subprocess.run([sys.executable, "-c", ON_TWO_DEVICES], env=os.environ | flags, check=False).returncode == 0
