"""The loss is turned into a Python number in every step."""

import jax
import jax.numpy as jnp
from jax_common import make_layers, train_step
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
state = {"layers": make_layers(2048, 4)}
inputs = jnp.ones((2048, 2048), jnp.bfloat16)
losses = []
for _ in timed(range(400), lambda: jax.block_until_ready(state)):
    state["layers"], loss = train_step(state["layers"], inputs)
    losses.append(loss if FIXED else float(loss))  # planted
