"""The model written out once more, slowly and literally, sharing no code with the package.

It takes the nodes and links that a result reports, and an example as a scenario writes it.
"""

import math
from fractions import Fraction
from functools import cache

FLAVORS = {
    "sine": math.sin,
    "linear": lambda x: x,
    "logistic": lambda x: 1 / (1 + math.exp(-x)),
    "tanh": math.tanh,
    "step": lambda x: float(x > 0),
}


def exact(time):
    return Fraction(str(time))


def end_time(nodes, links, inputs, outputs, last):
    reach = {name: {link["to"] for link in links if link["from"] == name} for name in nodes}
    heard = dict.fromkeys(inputs, Fraction(0))
    for _ in nodes:
        reach = {name: near.union(*(reach[other] for other in near)) for name, near in reach.items()}
        for link in links:
            if link["from"] in heard:
                heard[link["to"]] = min(heard.get(link["to"], math.inf), heard[link["from"]] + exact(link["delay"]))
    loops = any(name in reach[name] for name in nodes)
    return last + max(heard.get(name, 0) for name in outputs) if loops else math.inf


def readings(nodes, links, inputs, outputs, example):
    """The outputs at each event with a target, then the answer, each with its target."""
    stimuli = {}
    for event in example["events"]:
        given = event.get("input", {})
        for name, value in given.items() if isinstance(given, dict) else zip(inputs, given, strict=True):
            stimuli[name, exact(event["at"])] = stimuli.get((name, exact(event["at"])), 0) + value
    end = end_time(nodes, links, inputs, outputs, max(exact(event["at"]) for event in example["events"]))
    incoming, outgoing, times = ({name: [] for name in nodes} for _ in range(3))
    for link in links:
        incoming[link["to"]].append((link["from"], exact(link["delay"]), link["weight"]))
        outgoing[link["from"]].append((link["to"], exact(link["delay"])))
    due = list(stimuli)
    while due:
        name, t = due.pop()
        if t <= end and t not in times[name]:
            times[name].append(t)
            due += [(receiver, t + delay) for receiver, delay in outgoing[name]]

    @cache
    def level(name, t, before=False):
        home, half_life = nodes[name]["resting_bias"], nodes[name]["half_life"]
        fired = max((f for f in times[name] if f < t or (f == t and not before)), default=None)
        if fired == t:
            return output(name, t)
        if fired is None or half_life == 0:
            return home
        return home + (output(name, fired) - home) * 2 ** (-float(t - fired) / half_life)

    @cache
    def output(name, t):
        node = nodes[name]
        net = node["offset"] + stimuli.get((name, t), 0)
        net += sum(weight * level(sender, t - delay) for sender, delay, weight in incoming[name])
        resting = node["resting_bias"] + node["carry"] * (level(name, t, True) - node["resting_bias"])
        if net < node.get("threshold", -math.inf):
            return resting
        seen = math.pi / 2 * math.tanh(2 * net / math.pi) if node["bounded"] else net
        return node["connection_bias"] * FLAVORS[node["flavor"]](seen) + resting

    timed = sorted((event for event in example["events"] if "target" in event), key=lambda event: event["at"])
    found = [([level(name, exact(event["at"])) for name in outputs], event["target"]) for event in timed]
    answer = [output(name, max(times[name])) if times[name] else nodes[name]["resting_bias"] for name in outputs]
    return [*found, (answer, example["target"])]


def loss(kind, found):
    total = 0.0
    for values, targets in found:
        pairs = [(value, target) for value, target in zip(values, targets, strict=True) if target is not None]
        if kind == "squared":
            total += sum((target - value) ** 2 for value, target in pairs) / 2
        else:
            normal = math.log(sum(math.exp(value) for value, _ in pairs))
            total -= sum(target * (value - normal) for value, target in pairs)
    return total
