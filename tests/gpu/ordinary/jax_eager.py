"""A small simulation runs operation by operation, without jit."""

import jax
import jax.numpy as jnp
from timing import FIXED, timed, wait_for_turn


def advance(position, velocity):
    force = -jnp.sin(position) - 0.1 * velocity * jnp.abs(velocity)  # planted
    velocity = velocity + 0.01 * force  # planted
    return position + 0.01 * velocity, velocity  # planted


wait_for_turn()
step = jax.jit(advance) if FIXED else advance
state = [jnp.linspace(0, 3, 65536), jnp.zeros(65536)]
for _ in timed(range(600), lambda: jax.block_until_ready(state)):
    state[:] = step(*state)
