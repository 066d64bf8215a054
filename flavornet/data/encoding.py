"""Named stimuli matched to a network's inputs. Whatever is left out is counted in a notice."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from flavornet.data.events import EVENT
from flavornet.data.layout import DataFile
from flavornet.data.places import UNKNOWN, places
from flavornet.data.sequences import Sequences
from flavornet.data.targets import Targets
from flavornet.errors import counted, listing, suggestion
from flavornet.network.arrays import Flags, Integers
from flavornet.network.assembling import Stimuli, assemble
from flavornet.network.examples import Examples
from flavornet.network.network import Network
from flavornet.schema.problems import quoted


def scaling(network: Network, fitted: Mapping[str, Any]) -> Callable[[Any, Any], Any]:
    """From nodes and the values given for them to their stimuli."""
    centre, spread = np.zeros(len(network.names)), np.ones(len(network.names))
    if pairs := fitted.get("scaling"):
        found = _input_nodes(list(pairs), network, fitted["layout"].get("inputs", ()))
        for node, pair in zip(found.tolist(), pairs.values(), strict=True):
            if node != UNKNOWN:
                centre[node], spread[node] = pair
    return lambda nodes, values: (values - centre[nodes]) / spread[nodes]


def scaled(examples: Examples, network: Network, fitted: Mapping[str, Any]) -> Examples:
    if "scaling" not in fitted:
        return examples
    return evolve(examples, values=scaling(network, fitted)(examples.nodes, examples.values))


def _input_nodes(names: list[str], network: Network, columns: Sequence[object], words: bool = False) -> Integers:
    """By name; failing that, columns of numbers go to the inputs in order, and unnamed events to the only input."""
    inputs = places(network)[0]
    found = list(map(inputs.word if words else inputs, names))
    in_order = list(map(str, columns)) or [EVENT]
    if UNKNOWN in found and len(in_order) == len(network.inputs) and set(names) == set(in_order):
        found = [in_order.index(name) for name in names]
    nodes: Integers = np.append(network.inputs, UNKNOWN)[found]
    return nodes


class Encoder:
    """`role` is "training", "validation", "test" or "new": only in training is an unknown label a mistake."""

    def __init__(
        self, found: Sequences, data: DataFile, network: Network, fitted: Mapping[str, Any], role: str
    ) -> None:
        self.found, self.data, self.network, self.fitted, self.role = found, data, network, fitted, role
        self.notices: list[str] = []

    def examples(self, chosen: Flags) -> Examples:
        found, data = self.found, self.data
        picked, (rows, owners) = np.flatnonzero(chosen), found.heard(chosen)
        nodes = _input_nodes(found.names, self.network, data.inputs or (), bool(data.text))[found.codes[rows]]
        if not (known := nodes != UNKNOWN).all():
            rows = np.arange(len(found.times))[rows]
            self._note_unknown(
                rows[~known], picked[owners[~known][0]], len(rows), len(picked) - len(np.unique(owners[known]))
            )
            rows, owners, nodes = rows[known], owners[known], nodes[known]
        targets = Targets(found, data, self.network, self.fitted, self.role)
        readings = targets.readings(chosen)
        self.notices += targets.notices
        values = found.values[rows]
        if found.gaps:
            gaps, values = np.array([name in found.gaps for name in found.names])[found.codes[rows]], values.copy()
            values[gaps] = np.log(values[gaps] + self._gap_floor)
        stimuli = Stimuli(owners, found.times[rows], nodes, values)
        tagged = {tag: found.column(tag)[0] for tag in data.tags or () if tag in found.table.columns}
        tags = {tag: [column[example] or None for example in picked] for tag, column in tagged.items()}
        examples = assemble(self.network, stimuli, readings, [found.titles[example] for example in picked], tags)
        return scaled(examples, self.network, self.fitted)

    @property
    def _gap_floor(self) -> float:
        if "gaps" not in self.fitted:
            self.found.table.refuse([(0, "the network was not trained with hear_gaps, so it cannot hear them here")])
        return float(self.fitted["gaps"][0])

    def _note_unknown(self, rows: Integers, example: int, total: int, deaf: int) -> None:
        """The first of these stimuli is of that `example`."""
        found, inputs = self.found, places(self.network)[0].short
        codes, counts = np.unique(found.codes[rows], return_counts=True)
        names = [found.names[code] for code in codes[np.argsort(-counts, kind="stable")]]
        first, name = int(np.argmax(found.example_of == example)), found.names[found.codes[rows[0]]]
        if lost := [column for column in names if column in map(self.data.input_of, self.data.numeric_inputs)]:
            name = lost[0]
        if len(rows) == total or lost:
            repair = "; or write names: from-data for the inputs" * (self.role == "training")
            found.table.refuse([(first, f"no input node is called {quoted(name)}; {suggestion(name, inputs)}{repair}")])
        share = f" ({len(rows) / total:.1%} of the stimuli)" if total > 100 else ""
        why = "rare" if self.role == "training" and self.data.min_count else "unknown"
        where = "" if self.role == "new" else f" in the {self.role} data"
        meant = suggestion(names[0], inputs) if self.role == "new" and not self.data.text else ""
        self.notices.append(
            f"{found.table.place(first)}: {counted(len(names), f'{why} input')}"
            f"{where} left out{share}: {listing(map(quoted, names), 5)}"
            + (f"; {counted(deaf, 'example')} had no other" if deaf else "")
            + (f"; {meant}" if meant.endswith("?") else "")
        )
