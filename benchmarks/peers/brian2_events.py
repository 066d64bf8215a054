"""Sparse events in Brian2: standalone C++, no equations to integrate, decay worked out at each firing."""

from collections.abc import Callable

import brian2 as b2
import numpy as np
from serving import Job, serve


def prepare(job: Job) -> Callable[[], tuple[np.ndarray, float]]:
    b2.set_device("cpp_standalone", directory="brian2", build_on_run=False)
    b2.defaultclock.dt = b2.second  # the delay of a link, and so the longest step that will do
    (count, size), layers, gap = job["inputs"].shape, len(job["weights"]) + 1, job["gap"] * b2.second
    names = {"half_life": job["half_life"] * b2.second, "given": b2.TimedArray(job["inputs"], dt=gap)}
    nodes = b2.NeuronGroup(
        layers * size,
        "net : 1\nout : 1\nfired : second\nwoken : boolean",
        threshold="woken",
        reset="out = sin(net) + out * 2 ** ((fired - t) / half_life); fired = t; net = 0; woken = False",
    )
    inputs = nodes[:size]
    inputs.run_regularly("net = given(t, i); woken = True", dt=gap, when="start")
    links = b2.Synapses(nodes, nodes, "w : 1 (constant)", on_pre="net_post += w * out_pre; woken_post = True")
    layer, sender, receiver = np.indices(job["weights"].shape).reshape(3, -1)
    links.connect(i=layer * size + sender, j=(layer + 1) * size + receiver)
    links.w = job["weights"].ravel()
    network = b2.Network(nodes, inputs, links)
    network.schedule = ["start", "groups", "thresholds", "resets", "synapses", "end"]  # heard one step later
    network.run(count * gap, namespace=names)
    b2.device.build(directory="brian2", run=False)

    def work() -> tuple[np.ndarray, float]:
        b2.device.run(with_output=False)
        return np.array(nodes.out[:])[-size:], b2.device._last_run_time  # the simulation alone, without its start

    return work


serve(prepare)
