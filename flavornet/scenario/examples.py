"""Examples that are written out, as the columns that the engines read."""

import string
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

import numpy as np
from attrs import evolve

from flavornet import limits
from flavornet.errors import LimitError, TimingError, counted, suggestion
from flavornet.network.arrays import Integers
from flavornet.network.assembling import Readings, Stimuli, assemble
from flavornet.network.examples import Examples
from flavornet.network.lazy_matrix import LazyMatrix, refuse_too_many
from flavornet.network.network import Network
from flavornet.network.time import NEVER, ticks
from flavornet.scenario.names import directory
from flavornet.scenario.spec.examples import Event, Example, Input, Target
from flavornet.schema.arithmetic import evaluate
from flavornet.schema.problems import Invalid, Problems, quoted
from flavornet.schema.sections import plain
from flavornet.schema.validators import span_ticks
from flavornet.schema.yamltree import Place

TITLE = 60  # characters of a rendered input


class Collector:
    """Gathers rows. With `notices`, an unknown word is left out and noted there; without, it is a mistake."""

    def __init__(self, network: Network, problems: Problems, notices: list[str] | None = None) -> None:
        self.network, self.problems, self.notices = network, problems, notices
        self.inputs = directory(network, network.inputs.tobytes())
        self.outputs = directory(network, network.outputs.tobytes())
        self.columns = {node: column for column, node in enumerate(self.outputs.preferred)}
        self.counts: list[int] = []  # of each example's stimuli
        self.times: list[int] = []
        self.nodes: list[int] = []
        self.values: list[float] = []
        self.ports: dict[int, int] = {}  # this and the next by stimulus, for the few that have one
        self.durations: dict[int, int] = {}
        self.origins: list[Decimal] = []
        self.readings: list[tuple[int, int, int | tuple[float | None, ...] | None]] = []  # example, time, target
        self.legal: dict[int, list[int]] = {}
        self.until: list[int] = []
        self.ticks = lru_cache(maxsize=4096)(ticks)  # generated sequences share their times

    def collect(self, examples: Sequence[Example], gap: Decimal, place: Place) -> Examples | None:
        """None if the scenario has a mistake, here or elsewhere."""
        for index, example in enumerate(examples):
            before = len(self.times)
            if example is not None:
                with self.problems.at(*place, index):
                    self._example(example, gap if example.gap is None else example.gap, (*place, index))
            self.counts.append(len(self.times) - before)
        if self.problems:
            return None
        with self.problems.at(*place):
            owners = np.repeat(np.arange(len(examples)), self.counts)
            columns = np.array(self.times), np.array(self.nodes), np.array(self.values)
            stimuli = Stimuli(
                owners, *columns, ports=self._column_of(self.ports), durations=self._column_of(self.durations)
            )
            names = dict.fromkeys(tag for example in examples for tag in example.tags or ())
            tags = {tag: [(example.tags or {}).get(tag) for example in examples] for tag in names}
            titles = [title(example) for example in examples]
            try:
                made = assemble(self.network, stimuli, self._readings(examples), titles, tags, np.array(self.until))
            except TimingError as error:
                self.problems.add(place if error.example is None else (*place, error.example), str(error))
                return None
            return evolve(made, origins=self.origins) if any(self.origins) else made

    def _column_of(self, known: dict[int, int]) -> Integers | None:
        column = np.zeros(len(self.times), dtype=np.int64)
        column[list(known)] = list(known.values())
        return column if known else None

    def _hold(self, first: int, duration: Decimal | None) -> None:
        """Hold the stimuli from one on."""
        if duration:
            self.durations.update(dict.fromkeys(range(first, len(self.times)), span_ticks(duration, "for")))

    def _readings(self, examples: Sequence[Example]) -> Readings:
        owners, times, given = zip(*self.readings, strict=True)
        refuse_too_many(len(given), len(self.columns))
        targets = np.full((len(given), len(self.columns)), np.nan)
        named = np.array([isinstance(target, int) for target in given])
        targets[named] = 0.0
        targets[named, [target for target in given if isinstance(target, int)]] = 1.0
        if listed := [row for row, target in enumerate(given) if isinstance(target, tuple)]:
            targets[listed] = np.array([given[row] for row in listed], dtype=np.float64)
        legal = np.zeros(targets.shape, dtype=bool) if self.legal else None
        if legal is not None:
            for row, columns in self.legal.items():
                legal[row, columns] = True
        weights = None
        if any(example.weight is not None for example in examples):
            weights = np.array([1.0 if example.weight is None else example.weight for example in examples])[[*owners]]
        return Readings(np.array(owners), np.array(times), LazyMatrix.holding(targets), named, legal, weights)

    def _example(self, example: Example, gap: Decimal, place: Place) -> None:
        before, sound = len(self.times), len(self.problems)
        start, last = Decimal(0), 0
        if example.text is not None:
            last = self._text(example.text, gap, (*place, "text"))
        elif example.events is not None:
            start, last = self._events(example.events, (*place, "events"))
        elif example.input is not None:
            with self.problems.at(*place, "input"):
                self._stimulate(example.input, 0)
        self._hold(before, example.for_)
        self.origins.append(start)
        if example.target == "next" and "next" not in self.outputs.near:
            if not self.problems.under(*place):
                self._predict_next(example, before)
            self._read(None, NEVER)
        else:
            with self.problems.at(*place, "target"):
                self._read(example.target, NEVER)
        self.until.append(NEVER if example.until is None else ticks(example.until - start))
        if self.until[-1] < last:
            self.problems.add((*place, "until"), f"until is {example.until:g}, before the example's last event")
        if len(self.times) == before and not sound and not self.problems:
            raise Invalid(f"the example {quoted(title(example))} stimulates no node that the network has")

    def _text(self, text: str, gap: Decimal, place: Place) -> int:
        words, step = text.split(), span_ticks(gap, "gap")
        if len(words) > limits.EVENTS:
            raise LimitError(f"{len(words):,} words pass the limit of {limits.EVENTS:,} events in an example")
        ticks(gap * (len(words) - 1))
        known = {word: self._word(word, place) for word in dict.fromkeys(words)}
        nodes = [node for word in words if (node := known[word]) is not None]
        self.times += [position * step for position, word in enumerate(words) if known[word] is not None]
        self.nodes += nodes
        self.values += [1.0] * len(nodes)
        return step * (len(words) - 1)

    def _word(self, word: str, place: Place) -> int | None:
        if word not in self.inputs.near and not ("." in word and word in self.network.index):
            bare = word.strip(string.punctuation)
            word = next((form for form in (bare, word.lower(), bare.lower()) if form in self.inputs.near), word)
            # In a text to predict, a word that happens to name an output or a hidden node is just unknown.
            if self.notices is not None and word not in self.inputs.near:
                self.notices.append(word)
                return None
        try:
            return self.inputs.node(word)
        except Invalid as error:
            self.problems.add(place, str(error))
            return None

    def _events(self, events: Sequence[Event], place: Place) -> tuple[Decimal, int]:
        """Gives the first event's time as written, and the last one's in ticks."""
        usable = [(index, event) for index, event in enumerate(events) if event and event.at is not None]
        times = [event.at for _, event in usable] or [Decimal(0)]
        start = min(times)
        for index, event in usable:
            time = self.ticks(event.at - start)
            try:
                if event.input is not None:
                    before = len(self.times)
                    self._stimulate(event.input, time)
                    self._hold(before, event.for_)
                if event.target is not None:
                    self._read(event.target, time)
            except Invalid as error:
                self.problems.add((*place, index), str(error))
        return start, ticks(max(times) - start)

    def _stimulate(self, given: Input, time: int) -> None:
        inputs = self.inputs.preferred
        if len(inputs) == 1:
            given = _lone_number(given) or given
        if isinstance(given, tuple):
            if len(given) != len(inputs):
                raise Invalid(f"input has {counted(len(given), 'value')} for {counted(len(inputs), 'input node')}")
            self.nodes += inputs
            self.values += given
            self.times += [time] * len(given)
            return
        for name, value in ((given, 1.0),) if isinstance(given, str) else given.items():
            node, port = self.inputs.input(name)
            if port:
                self.ports[len(self.nodes)] = port
            self.nodes.append(node)
            self.values.append(value)
            self.times.append(time)

    def _read(self, given: Target | None, time: int) -> None:
        count = len(self.columns)
        if count == 1:
            given = _lone_number(given) or given
        if isinstance(given, tuple) and len(given) != count:
            raise Invalid(f"target has {counted(len(given), 'value')} for {counted(count, 'output node')}")
        self.readings.append((len(self.counts), time, self._column(given) if isinstance(given, str) else given))

    def _column(self, name: str) -> int:
        if not any(node in self.columns for node in self.outputs.matches(name)):
            if name.isdecimal() and len(name) == len(self.columns) > 1:
                raise Invalid(self.outputs.unknown(name))
            raise Invalid(f"{quoted(name)} is not an output; {suggestion(name, self.network.labels)}")
        return self.columns[self.outputs.node(name)]

    def _predict_next(self, example: Example, first: int) -> None:
        """A reading at each stimulus but the last, whose target is the output named like the next one."""
        heard = sorted(zip(self.times[first:], self.nodes[first:], strict=True))
        if len(heard) < 2 or len({time for time, _ in heard}) < len(heard):
            raise Invalid("target: next needs two or more events, each of one node and at a time of its own")
        if example.legal and len(example.legal) != len(heard) - 1:
            raise Invalid(
                f"legal has {counted(len(example.legal), 'item')}; it needs {len(heard) - 1:,}, "
                "one for each event but the last"
            )
        for position, ((time, _), (_, node)) in enumerate(pairwise(heard)):
            if example.legal:
                self.legal[len(self.readings)] = [self._column(name) for name in example.legal[position]]
            self.readings.append((len(self.counts), time, self._column(self.network.short_name(node))))


def _lone_number(given: object) -> tuple[float] | None:
    """Where there is only one node to give it to, a number needs no brackets."""
    if not isinstance(given, str) or given[0].isalpha():
        return None
    try:
        number = evaluate(given, float)
    except Invalid:
        return None
    return (number,) if np.isfinite(number) else None


def title(example: Example) -> str:
    if example.name or example.text:
        return " ".join((example.name or example.text or "").split())
    if example.events:
        first = sorted(example.events, key=lambda event: event.at)[: TITLE // 3]
        shown = " ".join(f"{_shown(event.input)}@{plain(event.at)}" for event in first if event.input is not None)
    else:
        shown = _shown(example.input or ()).strip("[]")
    return shown if len(shown) <= TITLE else shown[:TITLE].rpartition(" ")[0] + " …"


def _shown(given: Input) -> str:
    if isinstance(given, str):
        return given
    if isinstance(given, tuple):
        return f"[{' '.join(f'{value:g}' for value in given[: TITLE // 2 + 1])}]"
    return f"[{' '.join(f'{name}={value:g}' for name, value in given.items())}]"
