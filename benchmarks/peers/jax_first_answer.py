"""Exclusive or to 1e-15 as a short JAX script, timed as a whole process."""

import json
import math

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)
REST = math.pi / 4
PATTERNS = jnp.array([[1.0, 0, 1], [1, 1, 0], [0, 1, 1], [0, 0, 0]])


def learn(state: tuple[jax.Array, jax.Array], pattern: jax.Array) -> tuple[tuple[jax.Array, jax.Array], jax.Array]:
    biases, previous = state
    heard = jnp.sin(pattern[:2])
    net = (biases[:2] * heard).sum() + 2 * REST
    error = pattern[2] - biases[2] * jnp.sin(net) - REST
    gradient = error * jnp.append(biases[2] * jnp.cos(net) * heard, jnp.sin(net))
    skip = abs(error) < 1e-15
    return (jnp.where(skip, biases, biases + gradient + 0.2 * previous), jnp.where(skip, previous, gradient)), skip


one_pass = jax.jit(lambda state: jax.lax.scan(learn, state, PATTERNS))
state = jnp.ones(3), jnp.zeros(3)
for _ in range(1000):
    state, right = one_pass(state)
    if all(right.tolist()):
        break
print(json.dumps(state[0].tolist()))
