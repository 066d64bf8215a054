"""SimPy as its tutorial would have it: a Store for each inbox, a process for each delivery, structlog's JSON."""

import math
import tempfile
from collections.abc import Callable, Iterator

import simpy
import structlog
from serving import Job, serve

TICKS = 10**9


def simulate(job: Job, log: structlog.BoundLogger) -> list[float]:
    env, layers, size = simpy.Environment(), len(job["weights"]) + 1, job["inputs"].shape[1]
    weights, delays, half_life = job["weights"].tolist(), job["delays"].tolist(), job["half_life"] * TICKS
    inboxes = [[simpy.Store(env) for _ in range(size)] for _ in range(layers)]
    outputs = [0.0] * size

    def deliver(delay: int, layer: int, sender: int | None, receiver: int, value: float) -> Iterator[simpy.Event]:
        yield env.timeout(delay)
        log.info("message", t=env.now / TICKS, layer=layer, sender=sender, receiver=receiver, value=value)
        yield inboxes[layer][receiver].put((sender, value))

    def node(layer: int, index: int) -> Iterator[simpy.Event]:
        inbox, heard, output, fired = inboxes[layer][index], {}, 0.0, 0
        while True:
            mail = [(yield inbox.get())]
            while inbox.items:
                mail.append((yield inbox.get()))
            if not half_life:
                heard, output = {}, 0.0
            heard.update((sender, (value, env.now)) for sender, value in mail if sender is not None)
            net = sum(value for sender, value in mail if sender is None)
            for sender, (value, at) in heard.items():
                net += weights[layer - 1][sender][index] * value * 2 ** ((at - env.now) / (half_life or 1))
            output, fired = math.sin(net) + output * 2 ** ((fired - env.now) / (half_life or 1)), env.now
            if layer == layers - 1:
                outputs[index] = output
                continue
            for receiver in range(size):
                env.process(deliver(round(delays[layer][index][receiver] * TICKS), layer + 1, index, receiver, output))

    def source() -> Iterator[simpy.Event]:
        for vector in job["inputs"].tolist():
            for index, value in enumerate(vector):
                env.process(deliver(0, 0, None, index, value))
            yield env.timeout(job["gap"] * TICKS)

    for layer in range(layers):
        for index in range(size):
            env.process(node(layer, index))
    env.process(source())
    env.run()
    return outputs


def prepare(job: Job) -> Callable[[], list[float]]:
    def work() -> list[float]:
        with tempfile.NamedTemporaryFile("w", dir=".") as file:
            processors = [structlog.processors.JSONRenderer()]
            return simulate(job, structlog.wrap_logger(structlog.WriteLogger(file), processors=processors).bind())

    return work


serve(prepare)
