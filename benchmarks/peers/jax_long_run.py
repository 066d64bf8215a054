"""One long run in JAX: hand gradients on scalars, the patterns unrolled inside one compiled loop, one core."""

import math
import os
from collections.abc import Callable

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import jax  # noqa: E402 (it sizes its thread pool on import)
import jax.numpy as jnp  # noqa: E402
from serving import Job, serve  # noqa: E402

jax.config.update("jax_enable_x64", True)


def prepare(job: Job) -> Callable[[], jax.Array]:
    def learn(state: tuple, pattern: jax.Array) -> tuple[tuple, None]:
        (*inner, outer), previous = state
        heard = [pattern[k] for k in range(len(inner))]  # their sines were taken beforehand
        net = sum(bias * x for bias, x in zip(inner, heard, strict=True)) + math.pi / 2
        error = pattern[-1] - outer * jnp.sin(net) - job["rest"]
        back = error * outer * jnp.cos(net)
        gradient = (*(back * x for x in heard), error * jnp.sin(net))
        moved = tuple(b + job["rate"] * g + 0.2 * p for b, g, p in zip(state[0], gradient, previous, strict=True))
        return (moved, gradient), None

    patterns = jnp.column_stack((jnp.sin(job["inputs"]), job["targets"]))

    @jax.jit
    def train(start: tuple) -> jax.Array:
        def one_pass(_: int, state: tuple) -> tuple:
            return jax.lax.scan(learn, state, patterns, unroll=job["unroll"])[0]

        return jnp.stack(jax.lax.fori_loop(0, job["passes"], one_pass, (start, tuple(0.0 * b for b in start)))[0])

    return lambda: train(tuple(jnp.asarray(job["start"])))


serve(prepare)
