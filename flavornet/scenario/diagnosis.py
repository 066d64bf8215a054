"""Likely reasons why a network will not learn, found without running it."""

from collections.abc import Iterator

import numpy as np

from flavornet.errors import listing
from flavornet.flavors.functions import false_derivative
from flavornet.flavors.registry import LIBRARY, USERS
from flavornet.flavors.steps import steps
from flavornet.formulas.expressions import ZERO
from flavornet.network import graph, randomness
from flavornet.network.arrays import Flags, Floats, Integers, run_starts
from flavornet.network.examples import Examples
from flavornet.network.network import CONNECTION_BIAS, HALF_LIFE, NOISE, ROWS, WEIGHT, Network
from flavornet.network.setup import Setup
from flavornet.network.time import TICKS
from flavornet.scenario.identity import digests
from flavornet.schema.problems import quoted

FORGOTTEN = 8  # half-lives in a usual gap, after which under half a percent is left
UNFADED = 100  # of the longest example in a half-life, so that over 99% is left


def advice(setup: Setup) -> list[str]:
    """Sentences that each name a likely cause and say what to try."""
    network, examples = setup.network, setup.examples
    start = network.initial([setup.seed])[0]
    peaks = np.full(len(network.names), -1.0)  # each node's largest stimulus; negative where it gets none
    np.maximum.at(peaks, examples.nodes, np.abs(examples.values))
    found = [*_unreached(network, peaks >= 0), *_unfed(setup), *_surrogates(network)]
    if "scaling" not in setup.fitted:  # once scaled, only a few outliers are large
        found += _wrapping(network, start, peaks)
    if examples.targeted.any():
        found += _memory(network, examples, start[network.span(HALF_LIFE)])
    if setup.settings.max_passes:
        found += [*_standstill(setup, start), *_slopeless(network), *_twins(network, start, peaks >= 0)]
        found += _contradiction(setup)
    return found


def _named(network: Network, nodes: Integers) -> str:
    return listing((network.names[node] for node in nodes), 4)


def _unreached(network: Network, stimulated: Flags) -> Iterator[str]:
    deaf = network.outputs[~graph.downstream(network, stimulated)[network.outputs]]
    if len(deaf):
        yield (
            f"No input reaches {_named(network, deaf)}, so the answer there is always the resting bias; "
            "add a link that leads there from a node that the examples stimulate."
        )


def _wrapping(network: Network, start: Floats, peaks: Floats) -> Iterator[str]:
    """Large stimuli at a sine, given to it or passed on by a linear node."""
    sine, linear = (
        np.array([group.mixture.name == name for group in network.groups])[network.group_of]
        for name in ("sine", "linear")
    )
    large = np.where(peaks > np.pi, peaks, 0.0)
    nets = large.copy()
    with np.errstate(all="ignore"):
        passed = (linear * large * start[network.span(CONNECTION_BIAS)])[network.sender]
        np.fmax.at(nets, network.receiver, np.abs(passed * start[network.span(WEIGHT)]))
    if len(wrapped := np.flatnonzero(sine & (nets > np.pi))):
        yield (
            f"Inputs as large as {peaks.max():g} make the sine of {_named(network, wrapped)} wrap around, "
            "so that very different values look alike; "
            "scale the inputs to about ±1, or set bounded: true there."
        )


def _unfed(setup: Setup) -> Iterator[str]:
    network, examples = setup.network, setup.examples
    for group in (group for group in network.groups if group.mixture.ports):
        index = network.group_of[group.first]
        fed = {*network.port[network.group_of[network.receiver] == index].tolist()}
        fed |= {*examples.ports[network.group_of[examples.nodes] == index].tolist()}
        if (
            not fed - {0} and not {*group.mixture.flavors} <= LIBRARY.keys() - USERS.keys()
        ):  # the library's are optional
            port = group.mixture.ports[0]
            yield f"Nothing feeds the port {port} of {group.name}, so it is always 0; give a link port: {port}."


def _slopeless(network: Network) -> Iterator[str]:
    for group in network.groups:
        own = (name for name in group.mixture.parameters if name not in ROWS)
        learned = tuple(name for name in own if network.learned[network.start(group, name)])
        slopes = steps(group.mixture, memory=True, noisy=False, lesioned=False).backward(learned, "") if learned else {}
        for name in (name for name in learned if slopes[name] is ZERO):
            yield (
                f"The gradient of {name} in {group.name} is always 0, as for a value that is only compared, "
                "so it cannot be learned; search for it with sweep or fit."
            )


def _surrogates(network: Network) -> Iterator[str]:
    for name in dict.fromkeys(flavor for group in network.groups for flavor in group.mixture.flavors):
        if difference := false_derivative(name):
            x, given, true = difference
            yield (
                f"The derivative that was given for the flavor {name} is not its true one: at {x:.3g} it is "
                f"{given:.4g}, and not {true:.4g}. It is used as a surrogate; leave it out to have the true one."
            )


def _memory(network: Network, examples: Examples, half_lives: Floats) -> Iterator[str]:
    gaps = np.diff(examples.times)[np.diff(examples.owners) == 0]
    # A delay, or state, can carry the past without any half-life.
    if not gaps.any() or network.delay.any() or any(group.mixture.state for group in network.groups):
        return
    gap, longest = np.median(gaps[gaps > 0]) / TICKS, examples.times.max() / TICKS
    kept = half_lives[half_lives > 0]
    repair = f"a half_life of about {2 * gap:.3g}"
    if not len(kept):
        yield (
            "The examples are sequences, but no node has memory, so earlier events cannot colour later ones; "
            f"give the input or hidden nodes {repair}."
        )
    elif kept.max() * FORGOTTEN < gap:
        yield (
            f"The longest half-life, {kept.max():.3g}, is far below the usual gap between events, {gap:.3g}, "
            f"so each event is forgotten before the next; try {repair}."
        )
    elif kept.min() > UNFADED * longest and kept.max() < np.inf:
        yield (
            f"The shortest half-life, {kept.min():.3g}, is far above the longest example, {longest:.3g}, "
            f"so nothing fades and the timing of events hardly shows; try {repair}."
        )


def _standstill(setup: Setup, start: Floats) -> Iterator[str]:
    network, half_life = setup.network, setup.network.span(HALF_LIFE)
    learned = start[half_life][network.learned[half_life]]
    if not network.learned.any():
        yield "Nothing is learned; list what should change under train.learn."
    elif not setup.settings.rate and setup.settings.rule != "levenberg-marquardt":
        yield "At a rate of 0 nothing changes; try train.rate=0.1."
    elif len(learned) and np.isin(learned, (0, np.inf)).all():
        yield "half_life is learned, but 0 and inf never change; start it near the gap between events."
    if setup.settings.loss == "softmax" and len(network.outputs) == 1:
        yield "A softmax over one output always answers 1; give each class an output, or use loss: squared."


def _twins(network: Network, start: Floats, stimulated: Flags) -> Iterator[str]:
    """Hidden nodes that are alike in every way get the same gradients for ever."""
    hidden = ~stimulated & (start[network.span(NOISE)] == 0)
    hidden[network.inputs] = hidden[network.outputs] = False
    if hidden.sum() < 2 or not network.learned.any():
        return
    count, sender, receiver = len(hidden), network.sender, network.receiver
    kinds = np.array([hash((group.mixture, group.every)) for group in network.groups])[network.group_of]
    own = slice(0, WEIGHT * count)
    marks = digests(
        np.arange(count), count, kinds, *start[own].reshape(WEIGHT, -1), *network.learned[own].reshape(WEIGHT, -1) * 1
    )
    own_indices = np.arange(own.stop, network.first_weight)
    owners = np.array([network.owner(index) for index in own_indices.tolist()], dtype=np.int64)
    marks = randomness.mix(marks, digests(owners, count, start[own_indices]))
    links = (
        network.delay,
        network.port.astype(np.int64),
        start[network.span(WEIGHT)],
        network.learned[network.span(WEIGHT)] * 1,
    )
    for near, far in ((sender, receiver), (receiver, sender)):
        marks = randomness.mix(marks, digests(near, count, np.where(near == far, -1, far), *links))
    nodes = np.flatnonzero(hidden & graph.wanting_errors(network))
    values, counts = np.unique(marks[nodes], return_counts=True)
    if counts.max(initial=0) > 1:
        twins = _named(network, nodes[marks[nodes] == values[counts.argmax()]])
        yield (
            f"The hidden nodes {twins} start identical, so they will learn identically and act as one; "
            "start their links with weight: {uniform: [-1, 1]}."
        )


def _contradiction(setup: Setup) -> Iterator[str]:
    examples, tolerance = setup.examples, setup.settings.tolerance
    if tolerance is None:
        return
    marks = digests(examples.owners, len(examples), examples.times, examples.nodes, examples.values)
    marks = randomness.mix(marks, examples.ends.astype(np.uint64))
    order = np.argsort(marks, kind="stable")
    starts, targets = run_starts(marks[order]), examples.target_rows[examples.answer_rows[order]]
    apart = np.fmax.reduceat(targets, starts) / 2 - np.fmin.reduceat(targets, starts) / 2 >= tolerance
    if apart.any():
        title = examples.titles[int(order[starts[apart.any(axis=1)]].min())]
        yield (
            f"The example {quoted(title)} is given again with another target, "
            "so the tolerance cannot be met; correct one of them, or leave the tolerance out."
        )
