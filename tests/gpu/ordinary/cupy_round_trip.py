"""A field goes to the host in every step to have its edges set, and comes back."""

import cupy
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
field = cupy.ones((2048, 2048), cupy.float32)
for _ in timed(range(150), cupy.cuda.Device().synchronize):
    field = cupy.fft.irfft2(cupy.fft.rfft2(field) * 0.99)
    if FIXED:
        field[0] = 1
    else:
        on_host = field.get()  # planted
        on_host[0] = 1
        field = cupy.asarray(on_host)  # planted
