"""From a network and its examples to a shape, tables and a tape."""

import weakref
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from flavornet.engines.compiled.schedule import Schedule, Writer, as_integers, blank_tape, wiring_of
from flavornet.engines.compiled.scheduler import Wiring
from flavornet.engines.compiled.shape import NEUTRAL, CohortKind, ProjectionKind, Shape, stride
from flavornet.engines.compiled.tape import NONE, CohortTable, OutputTable, ProjectionTable, Spans, Tables, Tape
from flavornet.errors import FlavornetError
from flavornet.flavors.firing import ELAPSED
from flavornet.flavors.mixtures import Mixture
from flavornet.flavors.steps import LOCAL_RULES, steps
from flavornet.formulas.expressions import in_order
from flavornet.network import graph
from flavornet.network.arrays import Flags, Floats, Integers, offsets, run_starts
from flavornet.network.cohorts import divide
from flavornet.network.examples import Examples
from flavornet.network.network import HALF_LIFE, LESION_SCALE, NOISE, RESTING_BIAS, ROWS, WEIGHT, Network
from flavornet.network.rules import FREE, Constraint, Settings, plain
from flavornet.network.time import NEVER, TICKS

FORGOTTEN = 1100  # after so many half-lives, nothing is left that a float can hold
SHORT_TAPE = 48  # a tape that all examples share, up to this long, is written into the kernel
FEW_SPANS = 8  # and so are this many spans
LARGE_GROUP = 16  # the nodes of a split group this large are updated only when they have fired


class Plan(NamedTuple):
    shape: Shape
    tape: Tape
    tables: Tables
    slots: int  # of the workspace
    cohort_of: Integers  # by node
    wiring: Wiring


class Traits(NamedTuple):
    """For each node, what is so in any of the runs."""

    horizon: Integers
    homed: Flags
    noisy: Flags
    lesioned: Flags
    observed: Flags
    in_use: Integers  # a bit for each parameter of `NEUTRAL` that is not at that value
    weighted: Flags  # whether a weight of one of its outgoing links is other than 1


def _traits(network: Network, parameters: Floats, observed: Integers | None) -> Traits:
    def in_any_run(kind: int, usual: float) -> Flags:
        unusual: Flags = (parameters[:, network.span(kind)] != usual).any(axis=0) | network.learned[network.span(kind)]
        return unusual

    longest = parameters[:, network.span(HALF_LIFE)].max(axis=0)
    longest[(longest > 0) & network.learned[network.span(HALF_LIFE)]] = np.inf
    # Powers of two, so that most blocks of a sweep over random half-lives share a plan.
    power = np.frexp(np.minimum(longest, NEVER / TICKS) * FORGOTTEN * TICKS)[1]
    return Traits(
        horizon=np.where(longest > 0, np.where(power < 63, 1 << np.clip(power, 0, 62).astype(np.int64), NEVER), 0),
        homed=in_any_run(RESTING_BIAS, 0.0),
        noisy=in_any_run(NOISE, 0.0),
        lesioned=in_any_run(LESION_SCALE, 1.0),
        observed=np.isin(np.arange(len(longest)), () if observed is None else observed),
        in_use=(1 << np.arange(len(NEUTRAL))) @ np.array([in_any_run(ROWS[n], usual) for n, usual in NEUTRAL.items()]),
        weighted=np.bincount(network.sender[in_any_run(WEIGHT, 1.0)], minlength=len(longest)) > 0,
    )


def _idle(mixture: Mixture, in_use: int) -> tuple[str, ...]:
    """A zero that is left out can change the sign of another zero, so they stay wherever that could tell."""
    minds_signs = any(
        each.operation in ("atan2", "divide", "pow") for each in in_order(mixture.graph.expressions.values())
    )
    unused = (name for bit, name in enumerate(NEUTRAL) if not in_use >> bit & 1)
    return tuple(name for name in unused if NEUTRAL[name] or not minds_signs)


def _kinds(*columns: Any) -> tuple[Integers, Integers]:
    """One row to stand for each distinct row of these columns, and which of those each row is like."""
    table = np.column_stack(np.broadcast_arrays(*columns)).astype(np.int64)
    order = np.lexsort(table.T)
    starts = run_starts(*table[order].T)
    kind = np.empty(len(table), dtype=np.int64)
    kind[order] = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(table)))
    return order[starts], kind


class _Planner:
    def __init__(
        self, network: Network, examples: Examples, settings: Settings, traits: Traits, learning: bool
    ) -> None:
        self.network, self.examples, self.settings = network, examples, settings
        self.cohorts, self.projections = cohorts, links = divide(network, examples)
        self.count, self.group = len(cohorts.first), network.group_of[cohorts.first]
        self.traits = Traits._make(np.maximum.reduceat(trait, cohorts.first) for trait in traits)
        self.in_use = np.bitwise_or.reduceat(traits.in_use, cohorts.first)
        self.learned = network.learned & learning
        self.wants_errors = graph.wanting_errors(network)[cohorts.first] & learning
        self.weights_learned = self.learned[network.first_weight + links.link]
        self.group_size = np.array([len(group.nodes) for group in network.groups])[self.group]
        # Under a sparse rule, such a cohort's parameters have gradients only in a window in which it fires.
        self.on_call = settings.sparse & cohorts.split & (self.group_size >= LARGE_GROUP)
        if settings.window:
            self.on_call &= (self.traits.horizon == 0) & (not network.delay.any())
        one_by_one = settings.step is plain and settings.batch == 1 and settings.rule != "levenberg-marquardt"
        unheeded = (self.on_call & ~self.wants_errors & ~self.traits.homed)[links.source]
        self.at_once = self.weights_learned & unheeded & one_by_one

    def _learns(self, kind: int) -> Flags:
        learns: Flags = self.learned[self.network.span(kind)][self.cohorts.first]
        return learns

    def projection_kinds(self) -> tuple[tuple[ProjectionKind, ...], Integers]:
        links, cohorts, source = self.projections, self.cohorts, self.projections.source
        passes_errors = self.wants_errors & (self.settings.rule not in LOCAL_RULES)
        strides = np.where(cohorts.size < 8, cohorts.size, -(-cohorts.size // 8) * 8)
        columns = {
            "senders": links.senders,
            "receivers": cohorts.size[links.target],
            "port": links.port,
            "learned": self.weights_learned,
            "unit": ~self.traits.weighted[source],
            "recurrent": (source == links.target) & (links.delay == 0) & (self.traits.horizon[source] > 0),
            "at_once": self.at_once,
            "error_at": (strides * passes_errors)[source],
            "memory": self.traits.horizon[source] > 0,
            "homed": self.traits.homed[source],
            "learns_home": self._learns(RESTING_BIAS)[source],
            "learns_half_life": self._learns(HALF_LIFE)[source],
        }
        typical, kind = _kinds(*columns.values())
        rows = ({name: np.asarray(column)[row].item() for name, column in columns.items()} for row in typical)
        return tuple(ProjectionKind(**row) for row in rows), kind

    def cohort_kinds(
        self, projection_kinds: tuple[ProjectionKind, ...], projection_kind: Integers
    ) -> tuple[tuple[CohortKind, ...], Integers]:
        network, traits, natures = self.network, self.traits, dict[object, int]()
        nature = np.array(
            [natures.setdefault((g.mixture, network.learned_by(g.first)), len(natures)) for g in network.groups]
        )
        flags = traits.horizon > 0, traits.noisy, traits.lesioned, self.wants_errors
        learns = self.learned[: WEIGHT * len(network.names)].reshape(WEIGHT, -1)[:, self.cohorts.first]
        typical, kind = _kinds(self.cohorts.size, nature[self.group], self.in_use, *flags, *learns)
        kinds = []
        for number, cohort in enumerate(typical.tolist()):
            node, (memory, noisy, lesioned, wanting) = int(self.cohorts.first[cohort]), (bool(f[cohort]) for f in flags)
            hears = tuple(np.unique(projection_kind[kind[self.projections.target] == number]).tolist())
            kinds.append(
                CohortKind(
                    size=int(self.cohorts.size[cohort]),
                    steps=steps(network.group(node).mixture, memory=memory, noisy=noisy, lesioned=lesioned),
                    rule=self.settings.rule if self.settings.rule in LOCAL_RULES else "",
                    wants_errors=wanting,
                    learns=network.learned_by(node) if wanting else (),
                    idle=_idle(network.group(node).mixture, int(self.in_use[cohort])),
                    hears=hears,
                    homed=tuple(heard for heard in hears if projection_kinds[heard].homed),
                )
            )
        return tuple(kinds), kind

    def spans(self) -> tuple[Spans, Integers, tuple[Constraint, ...]]:
        """With the cohort that must fire for each to have a gradient, and the constraints that they are numbered by."""
        network, cohorts, links, always = self.network, self.cohorts, self.projections, self.count
        of_weights = Constraint(decays=self.settings.weight_decay > 0)
        constraints = tuple(dict.fromkeys((FREE, of_weights, *(each for _, each in network.constraints))))
        constraint, needs_no_call = (
            np.zeros(network.first_weight, dtype=np.int64),
            np.zeros(network.first_weight, dtype=bool),
        )
        for span, each in network.constraints:
            constraint[span] = constraints.index(each)
        for span in (network.span(RESTING_BIAS), *network.shared):
            needs_no_call[span] = True

        owner = [np.tile(np.arange(always), WEIGHT)]
        starts = [(np.arange(WEIGHT)[:, None] * len(network.names) + cohorts.first).ravel()]
        for group in network.groups:
            for name in group.own_parameters:
                owner.append(np.arange(cohorts.of_node[group.first], cohorts.of_node[group.nodes.max()] + 1))
                starts.append(network.start(group, name) + cohorts.first[owner[-1]] - group.first)
        cohort, start = np.concatenate(owner), np.concatenate(starts)
        called = self.on_call[cohort] & ~needs_no_call[start]
        called_weights = (self.on_call & ~self.traits.homed)[links.source]
        columns = [
            np.concatenate(pair)[np.concatenate((self.learned[start], self.weights_learned & ~self.at_once))]
            for pair in (
                (start, network.first_weight + links.link),
                (cohorts.size[cohort], links.senders * cohorts.size[links.target]),
                (constraint[start], np.full(len(links.link), constraints.index(of_weights))),
                (np.where(called, cohort, always), np.where(called_weights, links.source, always)),
            )
        ]
        order = np.lexsort((columns[0], columns[3]))
        start, length, kind, caller = (column[order] for column in columns)
        first = run_starts(start - (np.cumsum(length) - length), kind, caller)  # neighbours are joined
        return Spans(start[first], np.add.reduceat(length, first), kind[first]), caller[first], constraints

    def plan(self, epochs: int, paged: bool) -> Plan:
        network, cohorts, links, traits = self.network, self.cohorts, self.projections, self.traits
        projection_kinds, projection_kind = self.projection_kinds()
        cohort_kinds, cohort_kind = self.cohort_kinds(projection_kinds, projection_kind)
        spans, callers, constraints = self.spans()
        homed = np.flatnonzero(traits.homed[links.source])
        homed = homed[np.argsort(links.target[homed], kind="stable")]
        stateful = np.array([bool(g.mixture.state) or ELAPSED in g.mixture.inputs for g in network.groups])[self.group]
        own_start = np.array([group.own_start - group.first for group in network.groups])[self.group]
        kept = traits.observed.copy()
        kept[links.target[self.weights_learned & (self.settings.rule == "hebb")]] = True
        output_cohorts = cohorts.of_node[network.outputs]
        read_cohorts, read = np.unique(output_cohorts, return_inverse=True)
        tables = Tables(
            cohorts=CohortTable(
                kind=np.append(cohort_kind, len(cohort_kinds)),
                first=np.append(cohorts.first, 0),
                size=np.append(cohorts.size, 0),
                room=np.append(np.array([kind.room for kind in cohort_kinds])[cohort_kind], 0),
                every=cohorts.every,
                horizon=traits.horizon,
                recall=np.where(stateful, NEVER, traits.horizon),
                kept=np.append(kept, True),
                own=own_start + cohorts.first,
                group_size=self.group_size,
                first_homed=offsets(links.target[homed], self.count),
                first_span=offsets(callers, self.count + 1),
            ),
            projections=ProjectionTable(
                kind=projection_kind,
                source=links.source,
                target=links.target,
                sender=links.sender,
                within=links.sender - cohorts.first[links.source],
                link=links.link,
                delay=links.delay,
                port=links.port,
                passive=links.passive,
            ),
            homed=homed,
            outputs=OutputTable(
                node=network.outputs,
                place=network.outputs - cohorts.first[output_cohorts],
                read=read,
                error_at=np.array(
                    [stride(int(cohorts.size[c])) if self.wants_errors[c] else NONE for c in output_cohorts]
                ),
            ),
            spans=spans,
        )
        tables = as_integers(tables)
        wiring = wiring_of(network, cohorts, links, tables, self.settings)
        writer = Writer(network, cohorts.of_node, wiring, self.examples.titles)
        tape, slots, timings = (
            Schedule(blank_tape(wiring), 0, 0) if paged else writer.schedule(self.examples, self.settings.window)
        )

        uncalled = np.flatnonzero(callers == self.count)
        few = uncalled if len(uncalled) <= FEW_SPANS else uncalled[:0]
        length = len(tape.rows.tick) + len(tape.heard.row) + len(homed) + len(tape.reads.row) * len(network.outputs)
        short = length <= SHORT_TAPE and self.count + len(links.link) + len(spans.start) <= 2 * SHORT_TAPE
        settings = self.settings
        shape = Shape(
            nodes=len(network.names),
            parameters=len(network.centre),
            first_weight=network.first_weight,
            cohorts=cohort_kinds,
            projections=projection_kinds,
            outputs=len(network.outputs),
            reads=len(read_cohorts),
            settings=_essentials(settings),
            epochs=epochs,
            constraints=constraints,
            shared=tuple((span.start, span.stop - span.start) for span in network.shared),
            spans=tuple(zip(*(column[few].tolist() for column in spans), strict=True)),
            span_constraints=tuple(np.unique(np.delete(spans.constraint, few)).tolist()),
            called_spans=len(uncalled) < len(callers),
            literal=short and timings == 1 and not (settings.window or settings.respond),
        )
        return Plan(shape, tape, tables, slots, cohorts.of_node, wiring)


def _essentials(settings: Settings) -> Settings:
    """The numbers that a sweep may vary are passed to a kernel, and only whether they are 0 is written into it."""
    return Settings(
        rule=settings.rule,
        momentum=float(settings.momentum > 0),
        dropout=float(settings.dropout > 0),
        weight_decay=float(settings.weight_decay > 0),
        batch=min(settings.batch, 2),
        respond=settings.respond and evolve(settings.respond, size=0.0),
    )


_LATEST: weakref.WeakKeyDictionary[Examples, tuple[object, Plan]] = weakref.WeakKeyDictionary()


def refuse_what_needs_simpy(network: Network) -> None:
    for group in network.groups:
        if reason := group.mixture.needs_simpy:
            raise FlavornetError(
                f'the compiled engine cannot run "{group.name}", of the flavor {group.mixture.flavor}: {reason}; '
                "use the simpy engine"
            )


def plan(
    network: Network,
    examples: Examples,
    settings: Settings,
    parameters: Floats,
    *,
    learning: bool,
    epochs: int = 0,
    observed: Integers | None = None,
    paged: bool = False,
) -> Plan:
    """`parameters` has a row for each run, or each run and epoch. A `paged` stream's tape is left for later."""
    refuse_what_needs_simpy(network)
    traits = _traits(network, parameters, observed)
    key = (
        network,
        _essentials(settings),
        settings.max_firings,
        settings.window,
        learning,
        epochs,
        paged,
        *map(bytes, traits),
    )
    known = _LATEST.get(examples)
    if known is None or known[0] != key:
        known = _LATEST[examples] = key, _Planner(network, examples, settings, traits, learning).plan(epochs, paged)
    return known[1]
