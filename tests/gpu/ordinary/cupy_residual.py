"""Power iteration reads two numbers back in every iteration."""

import cupy
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
matrix = cupy.ones((12288, 12288), cupy.float32)
vector = cupy.ones(12288, cupy.float32)
number = (lambda value: value) if FIXED else float
for _ in timed(range(600), cupy.cuda.Device().synchronize):
    product = matrix @ vector
    eigenvalue = number(product @ vector)  # planted
    vector = product / number(cupy.abs(product).max())  # planted
