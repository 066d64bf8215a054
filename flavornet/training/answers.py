"""What some runs answered to one set of examples."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from attrs import evolve, frozen

from flavornet.engines.driving import Machinery, Trainer, scorer
from flavornet.network import scores
from flavornet.network.arrays import Flags, Floats, Integers
from flavornet.network.examples import Examples
from flavornet.network.responses import NO_RESPONSE
from flavornet.network.scores import Scores
from flavornet.network.setup import Setup
from flavornet.network.state import FAULT, PHASE, TrainingState


@frozen(eq=False)
class Answers:
    readings: Floats  # [run, reading, output]
    responses: Floats | None  # under `respond`: [run, example, 2], the output that responded or −1, and the time

    @classmethod
    def of(cls, run: Trainer) -> "Answers":
        return cls(run.all_readings, run.all_responses).without(run.state.rows[:, FAULT] >= 0)

    @classmethod
    def scored(cls, own: Scores) -> "Answers":
        return cls(own.readings[None], None if own.responses is None else own.responses[None])

    @classmethod
    def missing(cls, setup: Setup, examples: Examples) -> "Answers":
        """Of one run that gave none."""
        responses = np.full((1, len(examples), 2), NO_RESPONSE) if setup.settings.respond else None
        return cls(np.full((1, *examples.targets.shape), np.nan), responses)

    @classmethod
    def joined(cls, parts: Sequence["Answers"]) -> "Answers":
        responses = [part.responses for part in parts if part.responses is not None]
        return cls(np.concatenate([part.readings for part in parts]), np.concatenate(responses) if responses else None)

    def without(self, failed: Flags) -> "Answers":
        """With no answers from some of the runs."""
        if not failed.any():
            return self
        lost = failed[:, None, None]
        responses = None if self.responses is None else np.where(lost, NO_RESPONSE, self.responses)
        return Answers(np.where(lost, np.nan, self.readings), responses)

    def of_runs(self, runs: Integers) -> "Answers":
        return Answers(self.readings[runs], None if self.responses is None else self.responses[runs])

    def to(self, examples: Examples, chosen: Flags) -> tuple[Examples, "Answers"]:
        """Some of the examples, and the answers to those."""
        readings = self.readings[:, np.repeat(chosen, np.diff(examples.reading_offsets))]
        responses = None if self.responses is None else self.responses[:, chosen]
        return examples.subset(np.flatnonzero(chosen)), Answers(readings, responses)

    def figures(self, examples: Examples) -> dict[str, Floats]:
        return scores.figures(self.readings, examples, self.responses)

    def scores(self, examples: Examples, labels: tuple[str, ...]) -> Scores:
        """Those of the first run."""
        return Scores(examples, self.readings[0], labels, None if self.responses is None else self.responses[0])


def scores_of(run: Trainer, setup: Setup, examples: Examples, engine: str) -> Scores:
    """Of a single run that has ended. Readings that were let go are made again if anyone asks for them."""
    if not run.condensed:
        return Answers.of(run).scores(examples, setup.network.labels)
    if run.row[FAULT] >= 0:
        run.condensed.lose()
    scoring = evolve(run.state.scoring(int(run.row[PHASE])), epochs=run.state.epochs)
    again = partial(_readings, engine, setup, examples, scoring)
    return Scores(examples, again, setup.network.labels, condensed=run.condensed)


def _readings(engine: str, setup: Setup, examples: Examples, scoring: TrainingState) -> Floats:
    settings = evolve(setup.settings, max_passes=0, tolerance=None)  # or a check that fails would lead to training
    run = scorer(Machinery(engine), setup.network, examples, settings, scoring.copy())
    run.finish()
    return run.readings
