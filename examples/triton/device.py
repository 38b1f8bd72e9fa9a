"""What Triton takes from PyTorch, for a machine without it: arrays on the GPU, the current device, and a timer.

Importing this module makes Triton's own HIP driver the active one. Nothing here is particular to gfxsim.
"""
import ctypes
import importlib.util
import sys
import types

import numpy as np
import triton
from triton.backends.amd import driver as amd

if importlib.util.find_spec("torch") is None:
    # Triton's AMD backend imports it before it looks at an argument, but then uses none of it.
    sys.modules["torch"] = types.ModuleType("torch")
    sys.modules["torch"].Tensor = type("Tensor", (), {})

_library = ctypes.CDLL("libamdhip64.so")
_library.hipGetErrorString.restype = ctypes.c_char_p


def hip(function, *args):
    """Calls a function of the HIP runtime, and raises its error."""
    status = getattr(_library, function)(*args)
    if status != 0:
        raise RuntimeError(f"{function}: {_library.hipGetErrorString(status).decode()}")


class Array:
    """A copy of a NumPy array in device memory, which a Triton kernel takes as a pointer."""

    def __init__(self, host):
        host = np.ascontiguousarray(host)
        self.shape, self.dtype, self.nbytes = host.shape, host.dtype, host.nbytes
        self._address = ctypes.c_void_p()
        hip("hipMalloc", ctypes.byref(self._address), ctypes.c_size_t(self.nbytes))
        hip("hipMemcpyHtoD", self._address, ctypes.c_void_p(host.ctypes.data), ctypes.c_size_t(self.nbytes))

    def __del__(self, free=_library.hipFree):
        free(self._address)

    def data_ptr(self):
        return self._address.value

    def ptr_range(self):
        """Lets Triton use buffer loads, as it does for PyTorch's tensors."""
        return self.nbytes

    def numpy(self):
        host = np.empty(self.shape, self.dtype)
        hip("hipMemcpyDtoH", ctypes.c_void_p(host.ctypes.data), self._address, ctypes.c_size_t(self.nbytes))
        return host


def benchmark(launch, quantiles=None):
    """Returns the milliseconds that a launch takes with warm caches.

    Triton's own benchmark repeats it for 125 ms to average out noise. Simulated time has none, so once is enough.
    """
    start, end, milliseconds = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_float()
    hip("hipEventCreate", ctypes.byref(start))
    hip("hipEventCreate", ctypes.byref(end))
    launch()
    hip("hipEventRecord", start, None)
    launch()
    hip("hipEventRecord", end, None)
    hip("hipEventSynchronize", end)
    hip("hipEventElapsedTime", ctypes.byref(milliseconds), start, end)
    hip("hipEventDestroy", start)
    hip("hipEventDestroy", end)
    return [milliseconds.value] * len(quantiles) if quantiles else milliseconds.value


class Driver(amd.HIPDriver):
    """Triton's driver, on device 0 and the null stream."""

    def __init__(self):  # the base class's would ask PyTorch for these
        self.utils = amd.HIPUtils()
        self.launcher_cls = amd.HIPLauncher
        self.get_current_device = lambda: 0
        self.get_current_stream = lambda device: 0

    def get_benchmarker(self):
        return benchmark


triton.runtime.driver.set_active(Driver())
