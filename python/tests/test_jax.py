"""What JAX does by default: it holds 32 bits, and has a device for each array."""

import os
import subprocess
import sys

import jax
import numpy as np
import pytest
from conftest import make_kind
from reference import assert_same_bits

import upsweep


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
    assert_same_bits(
        narrow.read(jax.jit(lambda y: y + upsweep.reduce(counts, offsets=[0, 2]))(0)), np.int32([2**31 - 1])
    )


def test_later_arguments_keep_their_64_bits(narrow):
    x = narrow([4, 5, 6], "int32")
    for mask in (np.array([2**32, 0, 1]), [2**32, 0, 1], np.array([1e-60, 0, 1])):
        assert_same_bits(narrow.read(upsweep.select(x, mask)), np.int32([4, 6]))
    with pytest.raises(ValueError, match="offsets"):
        upsweep.scan(x, offsets=np.array([0, 2**32 + 1, 3]))


def test_a_tracer_is_refused_in_any_argument(narrow):
    x = narrow([1, 2], "float32")
    for transform in (jax.jit, jax.vmap, jax.grad):
        for call in (upsweep.sort, lambda y: upsweep.select(x, y), lambda y: upsweep.linear_recurrence(y, x)):
            with pytest.raises(TypeError, match=r"outside jax\.jit"):
                transform(call)(x)


ON_TWO_DEVICES = """
import jax, numpy, pytest, upsweep

first, second = jax.devices("cpu")
x = jax.device_put(numpy.int32([2, 0, 1]), second)
results = [upsweep.cumsum(x), upsweep.cummax(x), upsweep.reduce(x), upsweep.select(x, [1, 0, 1]), *upsweep.top_k(x, 1)]
assert [result.devices() for result in results] == [{second}] * len(results)
assert results[0].tolist() == [2, 2, 3]
with jax.default_device(second):
    assert upsweep.cumsum(jax.device_put(x, first)).devices() == {first}

halves = jax.sharding.NamedSharding(jax.sharding.Mesh([first, second], "i"), jax.sharding.PartitionSpec("i"))
with pytest.raises(TypeError, match="lies on 2 devices"):
    upsweep.cumsum(jax.device_put(numpy.ones(4), halves))
"""


@pytest.mark.parametrize("x64", ["0", "1"])
def test_results_stay_on_their_arrays_device(x64):
    flags = {"XLA_FLAGS": "--xla_force_host_platform_device_count=2", "JAX_PLATFORMS": "cpu", "JAX_ENABLE_X64": x64}
    assert subprocess.run([sys.executable, "-c", ON_TWO_DEVICES], env=os.environ | flags, check=False).returncode == 0
