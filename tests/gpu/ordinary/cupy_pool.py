"""The memory pool is emptied after every image."""

import cupy
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
image = cupy.ones((8192, 8192), cupy.float32)
for _ in timed(range(120), cupy.cuda.Device().synchronize):
    image = cupy.sqrt(image * image + 1) * 0.5
    if not FIXED:
        cupy.get_default_memory_pool().free_all_blocks()  # planted
