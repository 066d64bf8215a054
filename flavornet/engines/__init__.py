"""The two ways to walk a network. Both run the formulas and the pass loop of `flavornet.network`."""

from typing import Protocol

from attrs import frozen

from flavornet.network.arrays import Flags, Floats, Integers
from flavornet.network.job import Job
from flavornet.network.paging import Pager


@frozen(eq=False, kw_only=True)
class Firings:
    """Those of one node, in order."""

    examples: Integers
    ticks: Integers
    outputs: Floats
    sent: Flags  # whether each set the level
    state: Floats  # [firing, variable]


class Engine(Protocol):
    """An engine is bound to one network, one set of examples and the state that it changes."""

    job: Job
    pager: Pager | None  # of a long stream

    def advance(self, budget: int) -> None:
        """Present up to so many examples."""

    def differentiate(self, jacobian: Floats, learned: Integers) -> None:
        """Make one pass, and fill in the derivative of each targeted reading by each learned parameter."""

    def assign(self, indices: Integers, values: Floats, gradients: Floats) -> None:
        """Change parameters from outside the pass loop. The gradients are for the log."""

    def observe(self, nodes: Integers) -> list[Firings]:
        """Make one pass of one run that learns nothing, and give the firings of some nodes."""
