"""Likely reasons why a network will not learn, found without running it."""

import numpy as np

from flavornet.errors import listing
from flavornet.model import graph
from flavornet.model.setup import Setup


def advice(setup: Setup) -> list[str]:
    """Sentences that each name a likely cause and say what to try."""
    network = setup.network
    stimulated = np.zeros(len(network.names), dtype=bool)
    stimulated[setup.examples.nodes] = True
    deaf = network.outputs[~graph.downstream(network, stimulated)[network.outputs]]
    names = listing(network.names[node] for node in deaf)
    return [f"No input reaches {names}; add a link that leads there."] if len(deaf) else []
