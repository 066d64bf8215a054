"""Predictions as a table: a row for each example, or where answers come along the way for each prefix."""

import csv
import io
from typing import Any

import numpy as np

from flavornet import files
from flavornet.dribble.spreadsheet import inert
from flavornet.network.arrays import Floats
from flavornet.network.examples import wanted
from flavornet.network.scores import Scores, candidates

Columns = dict[str, list[Any]]
OUTPUT = "output."
TABLE = files.Kind(
    "table",
    rb"(?:example|sequence,step(?:,at)?,event),(?:prediction,confidence,target,|response,response_time,|output\.)",
)


def confidences(among: Floats) -> Floats:
    """The highest candidate's part of those above zero, which under softmax is its probability."""
    odds = np.maximum(among, 0.0)
    even = 1 / (among != -np.inf).sum(axis=-1)
    shares: Floats = np.divide(odds.max(axis=-1), odds.sum(axis=-1), out=even, where=odds.any(axis=-1))
    return shares


def columns(scores: Scores, classifies: bool) -> Columns:
    examples, labels = scores.examples, scores.examples.label_outputs
    if tags := examples.reading_tags:
        rows = np.flatnonzero(np.not_equal(tags["order"], np.array(None)))
        rows = rows[np.argsort(tags["order"][rows])]
        table = {tag: column[rows].tolist() for tag, column in tags.items() if tag != "order"}
    else:
        rows = examples.answer_rows
        names = (*scores.outputs, "(unseen)", "")
        given = np.where(examples.named[rows], wanted(examples.label_targets[rows]), -1)
        table = {"example": list(examples.titles), "target": [names[label] for label in given.tolist()]}
    answers, targets = scores.in_units(scores.readings[rows]), scores.in_units(examples.targets[rows])
    target = table.pop("target")
    if scores.responses is not None and not tags:
        table |= {"response": scores.labels, "response_time": scores.response_times}
        table |= {"target": [label or None for label in target]} if classifies else {}
    elif classifies:
        among = candidates(answers[:, :labels], targets[:, :labels])
        table["prediction"] = [scores.outputs[output] for output in among.argmax(axis=1).tolist()]
        table |= {"confidence": confidences(among).tolist(), "target": [label or None for label in target]}
    for output in range(labels if classifies else 0, len(scores.outputs)):
        name = "time_to_next" if output >= labels else f"{OUTPUT}{scores.outputs[output]}"
        known = [None if np.isnan(value) else float(f"{value:.12g}") for value in targets[:, output].tolist()]
        table |= {name: answers[:, output].tolist(), f"target.{name.removeprefix(OUTPUT)}": known}
    if classifies:
        table |= {f"{OUTPUT}{label}": answers[:, k].tolist() for k, label in enumerate(scores.outputs[:labels])}
    return table


def as_csv(table: Columns) -> bytes:
    text = io.StringIO()
    rows = (list(table), *zip(*table.values(), strict=True))
    csv.writer(text, lineterminator="\n").writerows(
        [inert(c) if isinstance(c, str) else c for c in row] for row in rows
    )
    return text.getvalue().encode()
