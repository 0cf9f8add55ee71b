"""A small framework for the simulator: NumPy's memory, which DLPack says is on a GPU."""

import ctypes
import sys

import numpy as np

CPU, CUDA = 1, 2

pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Relabelled:
    def __init__(self, array, device_type):
        self.array = array
        self.device = device_type

    shape = property(lambda self: self.array.shape)
    ndim = property(lambda self: self.array.ndim)

    def __int__(self):
        return int(self.array)

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, **_):
        capsule = self.array.__dlpack__()
        # A DLTensor begins with its data pointer, and then its device's type.
        ctypes.c_int32.from_address(pointer_in(capsule, b"dltensor") + 8).value = self.device
        return capsule

    def __array_namespace__(self):
        return sys.modules[__name__]

    def __getitem__(self, index):
        return asarray(np.asarray(self.array[index]))

    @property
    def T(self):
        return asarray(self.array.T)


def asarray(array, device=CUDA, copy=False):
    return Relabelled(array.array.copy(), device) if copy else Relabelled(array, device)


def from_dlpack(made):
    return asarray(np.from_dlpack(Relabelled(made, CPU)).copy())
