"""Which of a scenario's own examples are learned from, which are to stop by, and which are the test."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from flavornet.data.files import Loaded
from flavornet.errors import counted, suggestion
from flavornet.network.arrays import Flags, Words
from flavornet.network.examples import Examples
from flavornet.network.lazy_matrix import LazyMatrix
from flavornet.scenario import identity
from flavornet.scenario.spec.scenario import Scenario
from flavornet.scenario.spec.testing import Test
from flavornet.scenario.splitting import ByContent, ByPosition
from flavornet.schema.problems import Invalid, Problems, quoted

BY_POSITION = "by position"  # how format 1 divided the rows of a data file
USUAL_SPLIT = 0.2  # of a test that says only which examples stay together


class Parts(NamedTuple):
    training: Flags
    validation: Flags
    test: Flags


class Divider:
    """`contents` are those of a data file's examples. A saved model has `fitted` what it has seen."""

    def __init__(
        self, scenario: Scenario, loaded: Loaded | None, contents: Words | None, fitted: Mapping[str, Any]
    ) -> None:
        self.seed, self.test, self.loaded, self.contents = scenario.seed, scenario.test or Test(), loaded, contents
        self.listed = scenario.examples if isinstance(scenario.examples, tuple) else ()
        self.by_position = fitted.get("split") == BY_POSITION
        self.seen = identity.from_text(fitted.get("seen", ""))
        self.stretch: list[int] | None = fitted.get("stretch")
        self.notices: list[str] = []

    @property
    def split(self) -> float | None:
        implied = self.test.by and not self.test.has_source and not self.by_position
        return USUAL_SPLIT if implied else self.test.split

    @cached_property
    def groups(self) -> Sequence[object] | None:
        if not (by := self.test.by):
            return (self.loaded and self.loaded.found.groups) or None
        if self.loaded:
            self.loaded.found.table.cells(by)  # refuses empty cells
            return self.loaded.found.column(by)[0]
        if not all(by in (example.tags or ()) for example in self.listed):
            tags = list({tag: None for example in self.listed for tag in example.tags or ()})
            raise Invalid(f"not every example has the tag {quoted(by)}; {suggestion(by, tags)}")
        return [(example.tags or {})[by] for example in self.listed]

    @cached_property
    def _splitter(self) -> ByPosition:
        if self.contents is None or self.by_position:
            return ByPosition(self.seed, self._labels(), self.groups)
        labels = self._labels() if self.test.folds else [""] * len(self.contents)
        return ByContent(self.seed, labels, self.groups, self.contents)

    def _labels(self) -> Sequence[object]:
        if not self.loaded:
            return [example.target if isinstance(example.target, str) else "" for example in self.listed]
        found, data = self.loaded.found, self.loaded.data
        labelled = isinstance(data.target, str) and not data.along_the_way
        return found.column(data.target_columns[0])[0] if labelled else [""] * len(found)

    def stretches(self, loaded: Loaded, validation: float | None) -> tuple[Loaded, Parts] | None:
        """One sequence that is answered along the way is divided by time, and becomes an example for each part."""
        found = loaded.found
        if len(found) > 1 or not found.events or not (self.split or validation) or self.test.folds:
            return None
        divided, validating, tested = found.divided(self.split or 0.0, validation or 0.0)
        assert divided.events
        untested, (learned, mark) = int((~tested)[divided.events.owners].sum()), self.stretch or (0, 0)
        if untested < learned <= len(found.events.times) and mark == identity.of_stretch(found, learned):
            if self.split:
                raise Invalid(
                    f"the model has learned from the first {learned:,} events, and this split would test it on some; "
                    "keep the split that it was trained with"
                )
        else:
            self.stretch = [untested, identity.of_stretch(found, untested)]
        return loaded._replace(found=divided), Parts(~tested & ~validating, validating, tested)

    @property
    def one_listed_sequence(self) -> bool:
        return len(self.listed) == 1 and self.listed[0].input is None and not self.test.folds

    def own_stretch(self, sequence: Examples, role: str, validation: float | None) -> Examples:
        """One listed sequence with the targets of one part only. Each part hears all that came before it."""
        targeted = np.flatnonzero(sequence.targeted)
        untested = len(targeted) - math.ceil((self.split or 0) * len(targeted))
        learned = untested - math.ceil((validation or 0) * untested)
        if learned < 1:
            raise Invalid(f"one sequence with {counted(len(targeted), 'target')} is too short to hold a part of it out")
        stretches = {"training": targeted[:learned], "validation": targeted[learned:untested]}
        own = np.zeros(len(sequence.named), dtype=bool)
        own[stretches.get(role, targeted[untested:] if self.split else targeted[:learned])] = True
        return evolve(
            sequence,
            target_rows=LazyMatrix.holding(np.where(own[:, None], sequence.targets, np.nan)),
            named=sequence.named & own,
            legal=None if sequence.legal is None else sequence.legal & own[:, None],
        )

    def parts(self, validation: float | None, fold: int | None, problems: Problems) -> Parts:
        """Without a `fold`, a test over folds holds nothing out."""
        everything = np.ones(len(self.loaded.found if self.loaded else self.listed), dtype=bool)
        tested = validating = ~everything
        if self.one_listed_sequence:  # see own_stretch
            return Parts(everything, everything & bool(validation), everything & bool(self.split))
        if (self.split or self.test.folds or validation) and not problems:
            with problems.at("test" if self.split or self.test.folds else "train"):
                if self.split:
                    tested = self._not_learned(self._splitter.share(everything, self.split, "test"))
                elif self.test.folds:
                    tested = self._splitter.folds(self.test.folds) == (-1 if fold is None else fold)
                if validation:
                    validating = self._splitter.share(~tested, validation, "validation")
            problems.report()
        return Parts(~tested & ~validating, validating, tested)

    def _not_learned(self, tested: Flags) -> Flags:
        """Without the units that a saved model has learned from."""
        if (contents := self.contents) is None:
            return tested
        # Copies that the training part accounts for are the data's own repeats, and are reported as such.
        learned = tested & (identity.copies(contents, self.seen) > identity.copies(contents, contents[~tested]))
        units = self._splitter.units
        fresh: Flags = tested & ~np.isin(units, units[learned])
        if not fresh.any():
            raise Invalid(
                "the model has learned from examples that this split would test it on, and none is left; "
                "keep the split that it was trained with, or give it a test with --set test.file=PATH"
            )
        if learned.any():
            self.notices.append(
                f"the model has learned from some that this split holds out, so the test is of "
                f"{counted(int(fresh.sum()), 'example')} and not of {tested.sum():,}"
            )
        return fresh

    def in_another_fold(self) -> Flags:
        assert self.contents is not None and self.test.folds
        folded = self.contents + self._splitter.folds(self.test.folds).astype(np.uint64)
        return identity.copies(self.contents, self.contents) > identity.copies(folded, folded)
