"""A sweep in JAX: hand gradients, a polynomial sine, seeds innermost, in blocks that fit the cache, on all cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np
from polynomial import sincos
from serving import Job, serve

jax.config.update("jax_enable_x64", True)


def prepare(job: Job) -> Callable[[], np.ndarray]:
    patterns, rate = (jnp.sin(job["inputs"]), jnp.asarray(job["targets"])), job["rate"]

    def forward(state: tuple, heard: jax.Array, target: jax.Array) -> tuple:
        first, second, b_in, b_hidden, b_out = state
        sent = b_in * heard[:, None]
        sine, cosine = sincos(sum(first[k] * sent[k] for k in range(len(sent))))
        hidden = b_hidden * sine
        out, slope = sincos(sum(second[k] * hidden[k] for k in range(len(hidden))))
        return target - b_out * out, sent, sine, cosine, hidden, out, slope

    def learn(state: tuple, pattern: tuple) -> tuple[tuple, None]:
        first, second, b_in, b_hidden, b_out = state
        error, sent, sine, cosine, hidden, out, slope = forward(state, *pattern)
        at_out = rate * error * b_out * slope
        at_hidden = at_out * second
        at_net = at_hidden * b_hidden * cosine
        at_in = sum(first[:, k] * at_net[k] for k in range(len(hidden)))
        return (
            first + sent[:, None] * at_net, second + at_out * hidden, b_in + at_in * pattern[0][:, None],
            b_hidden + at_hidden * sine, b_out + rate * error * out,
        ), None  # fmt: skip

    @jax.jit
    def train(first: jax.Array, second: jax.Array) -> jax.Array:
        state = first, second, jnp.ones_like(first[:, 0]), jnp.ones_like(second), jnp.ones_like(second[0])
        state = jax.lax.fori_loop(0, job["passes"], lambda _, s: jax.lax.scan(learn, s, patterns)[0], state)
        return abs(jax.lax.map(lambda pattern: forward(state, *pattern)[0], patterns)).max(axis=0)

    def block(start: int) -> np.ndarray:
        return np.asarray(train(*(job[layer][..., start : start + job["block"]] for layer in ("first", "second"))))

    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    return lambda: np.concatenate(list(pool.map(block, range(0, job["first"].shape[-1], job["block"]))))


serve(prepare)
