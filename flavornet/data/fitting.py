"""What is taken from the training examples alone: the names of nodes, each word's senses, scaling and baselines.

It is JSON data, which a saved model keeps.
"""

from collections import Counter
from itertools import compress
from typing import Any

import numpy as np

from flavornet.data import baselines, cells
from flavornet.data.layout import END, NEXT, TIME, DataFile
from flavornet.data.questions import Questions, questions
from flavornet.data.sequences import Sequences
from flavornet.errors import ScenarioError
from flavornet.network.arrays import Flags, Floats
from flavornet.schema.problems import quoted
from flavornet.schema.sections import plain

NOT_INHERITED = ("file", "source")
SHORT_GAPS = 0.05  # differences among this share of the shortest gaps count for little
MOST_NUMBERED_CLASSES = 20


def fit(found: Sequences, data: DataFile, groups: dict[str, str], training: Flags, untested: Flags) -> dict[str, Any]:
    """Inputs come from the examples that are learned from, and labels from all that are not tested."""
    heard, _ = found.heard(training)
    codes, values = found.codes[heard], found.values[heard]
    counts = np.bincount(codes, minlength=len(found.names))
    vocabulary = sorted(found.names[code] for code in np.flatnonzero(counts >= (data.min_count or 1)))
    if not vocabulary:
        raise ScenarioError(f"{found.table.files[0]}: no input occurs {data.min_count or 1:,} times; lower min_count")
    layout = {key: value for key, value in plain(data).items() if key not in NOT_INHERITED}
    fitted: dict[str, Any] = {"layout": layout, "names": {}}
    asked = questions(found, data)
    if "inputs" in groups:
        fitted["names"][groups["inputs"]] = list(dict.fromkeys([*map(data.input_of, data.numeric_inputs), *vocabulary]))
    if "outputs" in groups:
        fitted["names"][groups["outputs"]] = _outputs(found, data, asked, training, untested)
    elif isinstance(data.target, str) and data.target != NEXT and _all_numbers(set(asked.labels) - {""}):
        asked.numbers = questions(found, data, measured=True).numbers  # for the case of a single output
    fitted["baseline"] = baselines.fit(asked, untested)

    by_name = {}
    if found.gaps or data.scale not in (None, "none"):
        parts = np.split(values[np.lexsort((values, codes))], np.cumsum(counts)[:-1])
        by_name = {
            name: own for name, own in sorted(zip(found.names, parts, strict=True), key=lambda p: p[0]) if len(own)
        }
    if data.scale not in (None, "none"):
        fitted["scaling"] = {name: _scaling(own, data) for name, own in by_name.items() if name in found.measured}
    if data.hear_gaps or data.with_time:
        own_gaps = {name: own for name, own in by_name.items() if name in found.gaps}
        gaps = asked.numbers[training[asked.owners], 0] if data.with_time else np.concatenate([[], *own_gaps.values()])
        floor, _, spread = fitted["gaps"] = _gap_scale(gaps[~np.isnan(gaps)])
        logarithms = {name: np.log(own + floor) for name, own in own_gaps.items()}
        # The spread of all gaps counts as one more observation, so that a rare event's does not come out near 0.
        fitted["scaling"] = fitted.get("scaling", {}) | {
            name: [float(own.mean()), float(np.sqrt((own.var() * len(own) + spread**2) / (len(own) + 1)))]
            for name, own in logarithms.items()
        }
    if found.words:
        senses: dict[str, set[str]] = {}
        for example in np.flatnonzero(untested).tolist():
            senses.setdefault(found.words[example], set()).add(asked.labels[example])
        fitted["senses"] = {word: sorted(senses[word] - {""}) for word in sorted(senses)}
    return fitted


def _scaling(values: Floats, data: DataFile) -> list[float]:
    """The centre and the spread of some sorted values."""
    if data.scale == "standard":
        return [float(values.mean()), float(values.std()) or 1.0]
    return [float(values[0] + values[-1]) / 2, float(values[-1] - values[0]) / 2 or 1.0]


def _gap_scale(gaps: Floats) -> list[float]:
    """The numbers of a GapScale."""
    if not (gaps > 0).any():
        return [1.0, 0.0, 1.0]
    floor = float(np.quantile(gaps[gaps > 0], SHORT_GAPS))
    logarithms = np.log(np.sort(gaps) + floor)
    return [floor, float(logarithms.mean()), float(logarithms.std()) if np.ptp(logarithms) > 1e-6 else 1.0]


def _all_numbers(labels: set[str]) -> bool:
    return all(cells.SPELLINGS["point"].fullmatch(label) for label in labels)


def _outputs(found: Sequences, data: DataFile, asked: Questions, training: Flags, untested: Flags) -> list[str]:
    if data.target == NEXT:
        counts = Counter(compress(asked.events, training[asked.owners]))
        events = sorted(name for name, count in counts.items() if name and count >= (data.min_count or 1))
        return events + [END] * bool(data.with_end) + [TIME] * bool(data.with_time)
    if not isinstance(data.target, str):
        return list(data.target or ())
    labels = set(compress(asked.labels, untested[asked.owners])) - {""}
    if not labels:
        found.table.refuse([(0, f"no row that is learned from has a label in {quoted(data.target)}")])
    if len(labels) > MOST_NUMBERED_CLASSES and not data.verbatim and cells.are_measurements(labels):
        cause = "holds measurements and not labels; to predict them, write"
        found.table.refuse([(0, f"{quoted(data.target)} {cause} target: [{data.target}]")])
    return sorted(labels)
