"""Scenario files and their Python twins in; checked objects or located errors out."""

from flavornet.scenario.diagnosis import advice
from flavornet.scenario.loading import bundled, copy, description, from_document, json_schema, load, locate, to_document
from flavornet.scenario.names import find_node
from flavornet.scenario.overrides import override
from flavornet.scenario.problems import Origin
from flavornet.scenario.questions import ask, ask_files
from flavornet.scenario.resolving import build_network, resolve
from flavornet.scenario.spec import Chart, Event, Example, Lesion, Link, Node, Scenario, Sparse, Study, Test, Train
from flavornet.scenario.values import Spread

__all__ = [
    "Chart",
    "Event",
    "Example",
    "Lesion",
    "Link",
    "Node",
    "Origin",
    "Scenario",
    "Sparse",
    "Spread",
    "Study",
    "Test",
    "Train",
    "advice",
    "ask",
    "ask_files",
    "build_network",
    "bundled",
    "copy",
    "description",
    "find_node",
    "from_document",
    "json_schema",
    "load",
    "locate",
    "override",
    "resolve",
    "to_document",
]
