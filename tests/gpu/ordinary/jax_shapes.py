"""Each new batch size compiles the step again."""

import jax
import jax.numpy as jnp
from jax_common import make_layers, train_step
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
state = {"layers": make_layers(2048, 4)}
batches = [jnp.ones((8192 - 256 * size, 2048), jnp.bfloat16) for size in range(3)]
for step in timed(range(240), lambda: jax.block_until_ready(state)):
    batch = batches[0 if FIXED else step // 80]
    state["layers"], _ = train_step(state["layers"], batch)  # planted
