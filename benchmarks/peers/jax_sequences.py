"""Sequences in JAX: one scan on one core, an example's words taken at once, hand gradients, sparse updates."""

import os
from collections.abc import Callable

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import jax  # noqa: E402 (it sizes its thread pool on import)
import jax.numpy as jnp  # noqa: E402
from polynomial import sincos  # noqa: E402
from serving import Job, serve  # noqa: E402

jax.config.update("jax_enable_x64", True)


def prepare(job: Job) -> Callable[[], jax.Array]:
    fading, rate = jnp.asarray(jnp.log(2.0) / job["half_lives"]), job["rate"]
    examples = tuple(map(jnp.asarray, (job["words"], job["times"][:, -1:] - job["times"], job["targets"])))

    def learn(state: tuple, example: tuple) -> tuple[tuple, None]:
        (first, second), (words, ages, target) = state, example
        (sine, cosine), kept = sincos(first[words]), jnp.exp(-ages[:, None] * fading)
        hidden = (sine * kept).sum(axis=0)
        error = rate * (target - (second * hidden).sum(axis=1))
        back = (second * error[:, None]).sum(axis=0) * kept * cosine
        return (first.at[words].add(back, mode="promise_in_bounds"), second + error[:, None] * hidden), None

    @jax.jit
    def train(state: tuple, examples: tuple) -> jax.Array:
        return jax.lax.fori_loop(0, job["passes"], lambda _, s: jax.lax.scan(learn, s, examples)[0], state)[1].T

    return lambda: train((jnp.asarray(job["first"]), jnp.asarray(job["second"].T)), examples)


serve(prepare)
