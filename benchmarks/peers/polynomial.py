"""A sine and cosine that XLA can vectorise, which its own float64 ones are not. Good to about 1e-15."""

import math

import jax
import jax.numpy as jnp

SINE = [(-1) ** k / math.factorial(2 * k + 1) for k in range(10)]
COSINE = [(-1) ** k / math.factorial(2 * k) for k in range(11)]


def _series(terms: list[float], square: jax.Array) -> jax.Array:
    total = terms[-1]
    for term in terms[-2::-1]:
        total = total * square + term
    return total


def sincos(x: jax.Array) -> tuple[jax.Array, jax.Array]:
    turns = jnp.floor(x * (1 / math.pi) + 0.5)
    rest, sign = x - turns * math.pi, 1 - 2 * (turns - 2 * jnp.floor(turns * 0.5))
    return sign * rest * _series(SINE, rest * rest), sign * _series(COSINE, rest * rest)
