"""Flavors that users write, noisy trials and spikes, against their peers."""

import json
import runpy
from collections.abc import Iterator

import numpy as np
from engines import afresh, block, timed_words
from racing import HERE, peer_python, process, race

import flavornet
from flavornet.network.network import HALF_LIFE, WEIGHT
from flavornet.scenario import build_network


def own_flavor() -> Iterator[str]:
    runpy.run_path(str(HERE / "gated.py"))
    shapes = ("A user's own flavor", 50, 32, 20), ("… 90 words, 38 nodes, 15 long", 90, 38, 15)
    for what, vocabulary, hidden, length in shapes:
        examples, words, times, targets = timed_words(4096, vocabulary, length, outputs=4)
        sizes = {"nodes.word.size": vocabulary, "nodes.memory.size": hidden}
        scenario = flavornet.load(HERE / "gated.yaml").set(sizes, examples=examples)
        network = build_network(scenario)
        start, weights = network.initial([0])[0], network.span(WEIGHT)
        job = {"words": words, "gaps": np.diff(times, prepend=times[:, :1]), "targets": targets}
        job |= {"rate": scenario.train.rate, "passes": scenario.train.max_passes}
        job["half_lives"] = start[network.span(HALF_LIFE)][network.groups[1].nodes]
        for name, sender in (("heard", "word"), ("recurrent", "memory")):
            job[name] = np.hstack([block(network, start[weights], sender, "memory", port) for port in (0, 1)])
        last = block(network, np.arange(len(start))[weights], "memory", "out")
        job["read"] = start[last]
        for batch, floor in ((1, 3), (32, 2)):
            ways = [("pinned", True, 1), ("unrolled", True, length), ("on all cores", False, 1)]
            peers = {
                f"jax_gated {way}": job | {"batch": batch, "pinned": pin, "unroll": unroll} for way, pin, unroll in ways
            }
            batched = scenario.set({"train.batch": batch})

            def work(scenario: flavornet.Scenario = batched, last: np.ndarray = last) -> np.ndarray:
                return afresh(scenario).model.parameters[last]

            called = what if batch == 1 else "… in batches of 32"
            yield from race(called, floor, (len(examples) * job["passes"], "sequences"), work, peers)


def noisy_trials() -> Iterator[str]:
    two = flavornet.load(HERE / "trials.yaml")
    three = {
        "nodes.choice.size": 3,
        "nodes.choice.noise": 0.14,
        "respond.level": 1.8,
        "examples.0.input": [0.05, 0.03, 0.04],
    }
    for what, scenario in (("Noisy trials", two), ("… three choices", two.set(three))):
        node, example, count = scenario.nodes["choice"], scenario.examples[0], scenario.test.repeats
        job = {"drives": example.input, "leak": node.parameters["leak"], "noise": node.noise, "trials": count}
        job |= {"rivalry": scenario.links[0].weight * (1 - np.eye(node.size)), "level": scenario.respond.level}
        job["ticks"] = float(example.for_)
        ways = [(100, True, "threefry2x32"), (250, True, "rbg"), (5000, False, "threefry2x32")]
        peers = {
            f"jax_trials {generator} by {size}": job | {"block": size, "pinned": pinned, "generator": generator}
            for size, pinned, generator in ways
        }
        peers["psyneulink_trials"] = job

        def work(scenario: flavornet.Scenario = scenario) -> list[float]:
            winners, times = afresh(scenario).test.responses.T
            return [(winners == 0).mean(), times.mean(), times.std()]

        # Each side draws its own noise, so they may differ by five standard errors of a difference.
        winners, times = scenario.run().test.responses.T
        samples = winners == 0, times, (times - times.mean()) ** 2
        errors = np.array([each.std() / each.mean() for each in samples]) * [1, 1, 0.5] / np.sqrt(count)
        yield from race(what, 2, (count, "trials"), work, peers, tolerance=5 * np.sqrt(2) * errors)


def spikes() -> Iterator[str]:
    """A check, and no race."""
    scenario, step = flavornet.load(HERE / "spikes.yaml"), 0.01
    network, example = build_network(scenario), scenario.examples[0]
    weights = np.append(network.initial([0])[0, network.span(WEIGHT)], 0.0)  # the last stands for no link
    sources = list(map(int, example.text.split()))
    np.savez(
        "spikes.npz",
        step=step,
        until=float(example.until),
        sources=sources,
        times=np.arange(len(sources)) * float(example.gap),
        constants=scenario.nodes["cell"].parameters["time_constant"],
        driving=block(network, weights, "train", "cell"),
        recurrent=block(network, weights, "cell", "cell"),
        delays=[float(link.delay) for link in scenario.links],
    )
    theirs = json.loads(process(peer_python(), HERE / "peers/brian2_spikes.py", "spikes.npz").output)
    log = flavornet.Log(scenario.run(log=True).log)
    ours = [
        [each.t for each in log.select(kind="fire", node=f"cell.{k}") if not each.silent] for k in range(len(theirs))
    ]
    worst = max(np.abs(np.subtract(a, b)).max(initial=0) for a, b in zip(ours, theirs, strict=True))
    yield f"Spikes: {sum(map(len, ours))} of them differ from Brian2's by at most {worst:.2g}; its step is {step}"
    yield f"    {theirs}"
