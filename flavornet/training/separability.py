"""Why a perceptron cannot succeed: inequalities that contradict each other, found by a linear program."""

from collections.abc import Iterator

import numpy as np
from attrs import evolve

from flavornet import scenario as scenarios
from flavornet.engines.driving import Machinery
from flavornet.errors import counted
from flavornet.flavors.mixtures import mix
from flavornet.network.arrays import Flags, Floats
from flavornet.network.network import (
    CONNECTION_BIAS,
    HALF_LIFE,
    NOISE,
    OFFSET,
    RESTING_BIAS,
    THRESHOLD,
    WEIGHT,
    Network,
)
from flavornet.network.setup import Setup
from flavornet.network.state import TRAIN, TrainingState
from flavornet.report.text import shortened, table

MOST_VALUES = 2_000_000  # of the linear program
MOST_LINES, MOST_OUTPUTS = 12, 3


def advice(setup: Setup) -> list[str]:
    """Likely reasons why a network will not learn, and for a perceptron certain ones."""
    if setup.stages:
        return list(dict.fromkeys(line for part in setup.parts for line in advice(part)))
    return [*scenarios.advice(setup), *(_proofs(setup) if setup.settings.rule == "perceptron" else ())]


def _proofs(setup: Setup) -> Iterator[str]:
    network, examples = setup.network, setup.examples
    start, learned = network.initial([setup.seed])[0], np.flatnonzero(network.learned)
    plain = (start[network.span(HALF_LIFE)] == 0) & (start[network.span(THRESHOLD)] == -np.inf)
    if (
        examples.target_rows.size * len(learned) > MOST_VALUES
        or start[network.span(NOISE)].any()
        or not all(group.mixture.output_function_only for group in network.groups)
        or np.isin(network.sender, network.outputs).any()
        or not plain[network.outputs].all()
    ):
        return  # only otherwise is an output's net input a fixed, linear function of what is learned
    nets, jacobian = _net_inputs(setup, start)
    titles = np.repeat(np.array(examples.titles, dtype=object), np.diff(examples.reading_offsets))
    owners, proofs = np.array([network.owner(index) for index in learned.tolist()]), 0
    for output, node in enumerate(network.outputs.tolist()):
        rows, own = ~np.isnan(examples.targets[:, output]), owners == node
        if network.group(node).mixture.flavors != ("step",) or proofs == MOST_OUTPUTS:
            continue
        home, rise = (start[network.span(kind)][node] for kind in (RESTING_BIAS, CONNECTION_BIAS))
        on = np.abs(examples.targets[rows, output] - home - rise) < np.abs(examples.targets[rows, output] - home)
        slopes = jacobian[rows, output][:, own]
        terms = np.column_stack((slopes, np.round(nets[rows, output] - slopes @ start[learned[own]], 12)))
        if (factors := contradiction(terms, on)) is not None:
            names = [_name(network, index) for index in learned[own]]
            proofs += 1
            yield from _told(network.names[node], names, terms, on, factors, titles[rows].tolist())


def _net_inputs(setup: Setup, start: Floats) -> tuple[Floats, Floats]:
    """Each reading's net input and its derivatives: with linear outputs, those of the reading itself."""
    network, shape = setup.network, setup.examples.targets.shape
    groups = (
        evolve(group, mixture=mix(["linear"])) if np.isin(group.nodes, network.outputs).any() else group
        for group in network.groups
    )
    state = TrainingState.holding(start[None], [setup.seed], TRAIN)
    state.parameters[0, network.span(CONNECTION_BIAS)][network.outputs] = 1.0
    state.parameters[0, network.span(RESTING_BIAS)][network.outputs] = 0.0
    settings, learned = evolve(setup.settings, dropout=0.0), np.flatnonzero(network.learned)
    engine = Machinery().engine(evolve(network, groups=tuple(groups)), setup.examples, settings, state)
    engine.differentiate(jacobian := np.zeros((shape[0] * shape[1], len(learned))), learned)
    return np.array(engine.job.answers).reshape(shape), jacobian.reshape(*shape, len(learned))


def contradiction(terms: Floats, on: Flags) -> Floats | None:
    """A factor for each row, such that the rows add up to something false. None if they can all hold.

    A row says that `terms @ [unknowns, 1]` is above 0 where it is `on`, and otherwise at most 0. By Farkas's lemma
    the factors exist exactly if there is no solution, and the simplex method leaves all that it can at 0.
    """
    from scipy.optimize import linprog

    rows = np.vstack((np.where(on[:, None], terms, -terms), np.eye(terms.shape[1])[-1]))
    equations = np.vstack((rows.T, np.append(on, True)))
    found = linprog(np.ones(len(rows)), A_eq=equations, b_eq=np.eye(len(equations))[-1], method="highs-ds")
    return found.x[:-1] if found.status == 0 else None


def _name(network: Network, index: int) -> str:
    if network.span(OFFSET).start <= index < network.span(OFFSET).stop:
        return "offset"
    return f"w({network.names[network.sender[index - network.span(WEIGHT).start]]})"


def _sum(names: list[str], terms: Floats) -> str:
    parts = [
        f"{'−' if term < 0 else '+'} {'' if name and abs(term) == 1 else f'{abs(term):.6g} '}{name}".strip()
        for name, term in zip([*names, ""], terms.tolist(), strict=True)
        if term
    ]
    return " ".join(parts).removeprefix("+ ").replace("− ", "−", parts[0][0] == "−") if parts else "0"


def _told(node: str, names: list[str], terms: Floats, on: Flags, factors: Floats, titles: list[str]) -> Iterator[str]:
    used = np.flatnonzero(factors > 1e-9)
    used, factors = used[np.argsort(~on[used], kind="stable")], factors / factors[used].min()
    fixed = "offset" not in names and contradiction(np.column_stack((np.ones(len(on)), terms)), on) is None
    cause = "With its threshold fixed, no weights will do" if fixed else "The patterns are not linearly separable"
    yield f'{cause} for "{node}". These inequalities cannot all hold:'
    rows = [
        (
            shortened(titles[row], 30),
            "be on" if on[row] else "be off",
            f"{shortened(_sum(names, terms[row]), 200)} {'>' if on[row] else '≤'} 0",
            "" if abs(factors[row] - 1) < 1e-6 else f"× {factors[row]:.4g}",
        )
        for row in used[:MOST_LINES]
    ]
    yield from (f"  {line}" for line in table(("on", "it must", "which needs", "factor"), rows))
    yield from [f"  … and {counted(len(used) - MOST_LINES, 'more line')}"] * (len(used) > MOST_LINES)
    high, low = (np.round(factors[side] @ terms[side], 9) for side in (used[on[used]], used[~on[used]]))
    if on[used].any() and not on[used].all():
        sums = [shortened(_sum(names, side), 200) for side in (high, low)]
        yield f"Added up, they ask for {sums[0]} > 0 and {sums[1]} ≤ 0."
    yield "Add offset to train.learn." if fixed else "It takes a hidden layer, or a sine output as in `xor`."
