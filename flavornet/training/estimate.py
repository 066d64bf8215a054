"""How many records a run will make, counted before it begins."""

from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from flavornet.dribble.records import PHASE_ORDER, Numbering
from flavornet.network import graph
from flavornet.network.arrays import Flags, Integers, distinct
from flavornet.network.examples import Examples
from flavornet.network.firing_counts import FiringCounter, allowed
from flavornet.network.setup import Setup
from flavornet.network.state import PASSES, PHASE, POSITION, TRAIN, TrainingState
from flavornet.network.time import NEVER

RECORD_BYTES, PASS_END_BYTES = 250, 110  # typical
COMPRESSION = 8
SAMPLE = 5
SPARE_IDS = 4  # times those that the longest example was counted to need


class Workload:
    """The records are messages, firings and updates, whether or not they are logged."""

    def __init__(self, setup: Setup, state: TrainingState) -> None:
        self.setup, row = setup, state.rows[0]
        self.passes = max(setup.settings.max_passes - int(row[PASSES]), 0)  # still allowed
        # A run that goes on from a model may first have to validate or check the pass that the model ended with.
        self._first_pass = int(row[PASSES]) or int(row[PHASE] == TRAIN)
        self.start = int(row[PASSES]), int(row[POSITION]) if row[PHASE] == TRAIN else 0
        self.examples = {phase: count for phase in PHASE_ORDER if (count := most_examples(setup, phase))}
        self._counters: dict[Examples, Callable[[int], Integers]] = {}
        self._stages = [Workload(stage.setup, state) for stage in setup.stages]
        self._typical: dict[str, float] = {}

    @property
    def may_stop_early(self) -> bool:
        return any(part.settings.tolerance or part.validation for part in self.setup.parts)

    def of_example(self, phase: str) -> float:
        """The records of a typical one."""
        if self._stages and phase != "test":
            return max(stage.of_example(phase) for stage in self._stages)
        if phase not in self._typical:
            self._typical[phase] = 0.0
            if examples := examples_of(self.setup, phase):
                sample = distinct(np.linspace(0, len(examples) - 1, SAMPLE).astype(int))
                lengths = np.diff(examples.offsets) + 1
                records = np.mean(self._records(examples, sample.tolist(), phase == "train", self.setup.settings.batch))
                self._typical[phase] = float(records * lengths.mean() / lengths[sample].mean())
        return self._typical[phase]

    def of_phases(self, *phases: str) -> float:
        return sum(self.of_example(phase) * self.examples.get(phase, 0) for phase in phases)

    def of_passes(self, passes: int, scored: bool = True) -> float:
        """Of so many passes of training, and perhaps the final check and the test."""
        training = passes and passes * self.of_phases("train", "validation")
        return training + (scored and self.of_phases("check", "test"))

    @cached_property
    def _most_records(self) -> float:
        """Of any one example."""
        most = max((stage._most_records for stage in self._stages), default=0.0)
        for phase in PHASE_ORDER:
            if examples := examples_of(self.setup, phase):
                ends = np.where(examples.ends < NEVER, examples.ends, 0)
                measures = np.diff(examples.offsets), np.diff(examples.reading_offsets), ends
                longest = {int(measure.argmax()) for measure in measures}
                most = max(most, *self._records(examples, [*longest], phase == "train", batch=1))
                most = max(most, self._uncounted(examples))
        return most

    @cached_property
    def numbering(self) -> Numbering:
        # Every learned parameter may be updated and announced, and may have to be set before the example too.
        needed = SPARE_IDS * (self._most_records + np.count_nonzero(self.setup.network.learned))
        return Numbering(self._first_pass, self.examples, 10 ** len(str(int(needed))))

    def _uncounted(self, examples: Examples) -> float:
        """Spikes and a flavor's own messages depend on values, so only `max_firings` bounds what they lead to."""
        network, settings = self.setup.network, self.setup.settings
        if not network.needs_simpy:
            return 0.0
        fan_out = np.bincount(network.sender, minlength=1).max()
        per_firing = 2 + 2 * fan_out + self._state_variables.max()
        return float(settings.max_firings * self._windows(examples).max() * per_firing / SPARE_IDS)

    def _windows(self, examples: Examples) -> Integers:
        return np.diff(examples.windows(self.setup.settings.window)[0])

    def _records(self, examples: Examples, chosen: list[int], learning: bool, batch: int) -> list[float]:
        network, settings, found = self.setup.network, self.setup.settings, []
        windows = self._windows(examples)
        if examples not in self._counters:
            counter = FiringCounter(network, examples, allowed(examples, settings))
            self._counters[examples] = cache(counter.firings)
        firings_in = self._counters[examples]
        for example in chosen:
            firings = firings_in(example)
            sent = firings[network.sender]
            durations = examples.durations[examples.offsets[example] : examples.offsets[example + 1]]
            stimuli = len(durations) + np.count_nonzero(durations)  # one that is held is also released
            readings = examples.target_rows.take(slice(*examples.reading_offsets[example : example + 2]))
            targets = sum(np.count_nonzero(~np.isnan(block)) for _, block in readings.in_blocks())
            ticks = firings[network.every > 0].sum()
            records = float(stimuli + ticks + firings.sum() + sent.sum() + targets + 1)
            if learning:
                errors = sent[self._wanting[network.sender]].sum() + (firings * self._state_variables).sum()
                records += targets + errors * (targets if settings.rule == "levenberg-marquardt" else 1)
                used = np.concatenate((np.resize(firings, network.first_weight), sent))
                updates = np.minimum(used, windows[example]) if settings.sparse else windows[example]
                records += (network.learned * updates).sum() / batch
            found.append(records)
        return found

    @cached_property
    def _state_variables(self) -> Integers:
        """Each has an error of its own at each firing of its node."""
        network = self.setup.network
        return np.array([len(group.mixture.state) for group in network.groups])[network.group_of]

    @cached_property
    def _wanting(self) -> Flags:
        return graph.wanting_errors(self.setup.network)


def examples_of(setup: Setup, phase: str) -> Examples | None:
    """Those that the run itself presents. The test of folds is made by other runs."""
    return {"validation": setup.validation, "test": None if setup.folds else setup.test}.get(phase, setup.examples)


def most_examples(setup: Setup, phase: str) -> int:
    """In any one pass."""
    parts = [setup] if phase == "test" else setup.parts
    return max(len(examples_of(part, phase) or ()) for part in parts)


def warning(size: float, free: float, sure: bool, compressed: bool) -> str:
    stop = f", and the run will stop at the {in_words(max(free, 0))} that are free" * (free < size)
    return (
        f"this run's log {'will be about' if sure else 'may reach'} {in_words(size)}{stop}. "
        "Without --log-passes it stays small, and any pass can still be shown"
        + "; a --log path ending in .zst compresses it"
        * (not compressed)
    )


def in_words(size: float) -> str:
    scale, unit = (1e12, "TB") if size >= 1e12 else (1e9, "GB") if size >= 1e9 else (1e6, "MB")
    return f"{size / scale:,.1f} {unit}"
