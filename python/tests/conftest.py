"""A test that takes `kind` runs once for each kind of array that this machine has."""

import dataclasses
import fcntl
import importlib
import os
import sys
from collections.abc import Callable

import numpy as np
import pytest

os.environ.setdefault("JAX_ENABLE_X64", "1")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

ON_SIMULATOR = "_native" in sys.builtin_module_names
if ON_SIMULATOR:
    sys.modules["upsweep._native"] = importlib.import_module("_native")


@dataclasses.dataclass
class Kind:
    name: str
    make: Callable
    to_numpy: Callable
    is_mutable: bool = True

    def __call__(self, items, dtype=None):
        return self.make(np.array(items, dtype))

    def promoted(self, numpys, x):
        """From NumPy's sums or products of `x`. Those of unsigned tensors are int64, as in PyTorch."""
        is_signed = self.name.startswith("torch") and numpys.dtype == "uint64" and x.dtype != "uint64"
        return numpys.astype("int64") if is_signed else numpys

    def read(self, result):
        """Also checks that the result is of this kind, and on its device."""
        sample = self([1])
        assert isinstance(result, np.ndarray | np.generic if self.name == "numpy" else type(sample))
        assert getattr(result, "device", None) == getattr(sample, "device", None) or self.name == "numpy"
        return np.asarray(self.to_numpy(result))


def require_gpu():
    import torch

    import upsweep

    if not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    assert upsweep.has_cuda, "there is a GPU, but upsweep was built without CUDA"


def make_kind(name):
    framework, _, device = name.partition("-")
    if device == "cuda":
        require_gpu()
    if framework == "numpy":
        return Kind(name, lambda x: x, lambda x: x)
    if framework == "torch":
        import torch

        return Kind(name, lambda x: torch.from_numpy(x).to(device), lambda x: x.cpu().numpy())
    if framework == "cupy":
        import cupy

        return Kind(name, cupy.asarray, cupy.asnumpy)
    if framework == "jax":
        import jax

        return Kind(name, lambda x: jax.device_put(x, jax.devices(device)[0]), np.asarray, is_mutable=False)
    import simulated_arrays

    return Kind(name, simulated_arrays.asarray, lambda x: x.array, is_mutable=False)


KINDS = ["simulator"] if ON_SIMULATOR else ["numpy", "torch-cpu", "jax-cpu", "torch-cuda", "cupy-cuda", "jax-cuda"]


@pytest.fixture(params=KINDS)
def kind(request):
    return make_kind(request.param)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        require_gpu()
    return request.param


@pytest.fixture
def gpu():
    require_gpu()
    return "cuda"


@pytest.fixture(autouse=True)
def turn(request):
    """Tests run in several processes, which share the GPU's memory."""
    with open(__file__, "rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if request.node.get_closest_marker("alone") else fcntl.LOCK_SH)
        yield
