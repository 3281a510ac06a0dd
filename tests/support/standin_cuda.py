"""The stand-in driver for programs in Python, from 3.9 on. Its calls let go of the GIL."""

import ctypes
import functools

driver = ctypes.CDLL("libcuda.so.1")
driver.cuInit(0)


def launcher(name, nanoseconds=1000):
    """A function of no arguments, with no Python frame of its own, that launches the kernel."""
    function = ctypes.c_void_p()
    driver.cuModuleGetFunction(ctypes.byref(function), None, name.encode())
    arguments = ctypes.pointer(ctypes.pointer(ctypes.c_int64(nanoseconds)))
    return functools.partial(
        driver.cuLaunchKernel, function, 1, 1, 1, 32, 1, 1, 0, None, arguments, None
    )


synchronize = driver.cuCtxSynchronize
