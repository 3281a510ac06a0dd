"""Each operator of a formula makes its own pass over the arrays."""

import cupy
from timing import FIXED, timed, wait_for_turn


def pendulum(angle, speed):
    speed = speed - 0.01 * (9.81 * cupy.sin(angle) + 0.1 * speed)  # planted
    return angle + 0.01 * speed, speed  # planted


wait_for_turn()
advance = cupy.fuse(pendulum) if FIXED else pendulum
angle = cupy.linspace(0, 3, 1 << 26, dtype=cupy.float32)
speed = cupy.zeros_like(angle)
for _ in timed(range(300), cupy.cuda.Device().synchronize):
    angle, speed = advance(angle, speed)
