"""Uses the stand-in for PyTorch's allocator: tensors.py LIBRARY CASE. Lines to be named say so."""

import collections
import contextlib
import ctypes
import os
import sys
import threading
import time

if "with_pytorch" in sys.argv:
    import torch  # noqa: F401 - its libc10 then takes the stand-in's place
if "late" in sys.argv:
    import standin_cuda  # noqa: F401 - CUDA starts before the allocator is loaded
allocator = ctypes.CDLL(sys.argv[1])
allocator.standin_allocate.restype = ctypes.c_void_p

from standin_cuda import driver, launcher, synchronize  # noqa: E402

MIB = 1 << 20
forward, backward = launcher("forward", 500_000), launcher("backward", 500_000)
# As if it were installed, so that the lines below are the user's innermost.
TENSOR = """
class Tensor:
    def __new__(cls, size):
        self = super().__new__(cls)
        self.size, self.free = ctypes.c_int64(size), allocator.standin_free
        self.address = ctypes.c_void_p(allocator.standin_allocate(self.size))
        if not self.address:
            raise MemoryError
        return self

    def __del__(self):
        if self.address:
            self.free(self.address, self.size)
"""
package = {"ctypes": ctypes, "allocator": allocator}
exec(compile(TENSOR, "/site-packages/tensor.py", "exec"), package)
Tensor = package["Tensor"]


def step():
    activations = Tensor(100 * MIB)  # activations
    forward()
    backward()
    synchronize()
    return activations.size


def steady():
    for _ in range(30):
        step()


def leak(size=16 * MIB, steps=40, room=None):
    kept = collections.deque(maxlen=room)
    for _ in range(steps):
        step()
        kept.append(Tensor(size))  # leak
    return kept


def leak_to_the_end():
    leak(256 * MIB, 1000)


def full_cache():
    leak(room=15)


def too_large():
    steady()
    Tensor(8000 * MIB)  # too large


def recovered():
    with contextlib.suppress(MemoryError):
        Tensor(9000 * MIB)
    steady()
    sys.exit(3)


def library_aborts():
    steady()
    driver.cuMemAlloc_v2(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(9000 * MIB))  # library
    sys.exit(1)


def emptied():
    steady()
    allocator.standin_empty_cache()


def slowly():
    early = Tensor(64 * MIB)  # early
    for _ in range(300):
        step()
        time.sleep(0.005)
    return early


def threads_and_a_fork():
    def churn(size):
        for _ in range(2000):
            Tensor(size)

    if os.fork() == 0:
        churn(MIB)
        os._exit(0)
    threads = [threading.Thread(target=churn, args=[n * MIB]) for n in range(1, 5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    os.wait()
    steady()


with_pytorch = late = steady
if sys.argv[2] == "late":
    time.sleep(0.5)
weights = Tensor(300 * MIB)  # weights
result = globals()[sys.argv[2]]()
if sys.argv[2] == "steady":
    print(allocator.standin_reports())
