"""What upsweep uses of CuPy, over NumPy's memory. It exports strides as CuPy 14.2 does.

On the simulator, DLPack says that the memory is on a GPU.
"""

import contextlib
import ctypes
import types

import numpy as np
from conftest import ON_SIMULATOR
from simulated_arrays import CPU, CUDA, Relabelled, pointer_in

cuda = types.SimpleNamespace(get_current_stream=lambda _: types.SimpleNamespace(ptr=0))


class Device(contextlib.nullcontext):
    id = 0


class ndarray:
    device = Device()

    def __init__(self, array):
        self.array, self.strides, self.itemsize = array, array.strides, array.itemsize
        self.shape, self.ndim, self.dtype = array.shape, array.ndim, array.dtype

    def __getitem__(self, index):
        return ndarray(self.array[index])

    @property
    def T(self):
        return ndarray(self.array.T)

    def __dlpack__(self, stream):
        # NumPy may give no strides for a packed array, so these start as those of one that is not.
        unpacked = np.lib.stride_tricks.as_strided(self.array, strides=[0] * self.array.ndim)
        capsule = Relabelled(unpacked, CUDA if ON_SIMULATOR else CPU).__dlpack__()
        # In a DLTensor, the pointer to the strides follows the data, device, rank, dtype and shape.
        strides = ctypes.POINTER(ctypes.c_uint64).from_address(pointer_in(capsule, b"dltensor") + 32)
        for axis, stride in enumerate(self.strides):
            strides[axis] = stride % 2**64 // self.itemsize
        return capsule


def empty(shape, dtype):
    return ndarray(np.empty(shape, dtype))
