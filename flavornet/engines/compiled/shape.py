"""A network's shape: what is written into its kernel. Networks of one shape share their machine code."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from attrs import frozen

from flavornet.flavors.steps import ERROR, LESION, Steps
from flavornet.formulas.expressions import Expression, substitute
from flavornet.formulas.gradient import split
from flavornet.network.rules import Constraint, Settings

OUTPUT, OUTPUT_ERROR, KEPT = "the output", ERROR + "level", "share kept"  # planes, beside the state and the residuals
# Values that leave no work to do. Only the negative zero can be left out of a sum with no change in any bit.
NEUTRAL = {"connection_bias": 1.0, "resting_bias": 0.0, "offset": -0.0, "carry": 1.0}
BACKLOG = 32  # firings


@frozen(slots=False)
class CohortKind:
    size: int
    steps: Steps
    rule: str  # as the backward step needs to know it
    wants_errors: bool
    learns: tuple[str, ...]
    idle: tuple[str, ...]  # the parameters that stay at their `NEUTRAL` values, and so are never loaded
    hears: tuple[int, ...]  # the kinds of its incoming projections
    homed: tuple[int, ...]  # and of those that are part of its baselines

    def _simplified(self, step: Mapping[str, Expression]) -> dict[str, Expression]:
        return substitute(step, {name: NEUTRAL[name] for name in self.idle})

    @cached_property
    def forward(self) -> dict[str, Expression]:
        return self._simplified(self.steps.forward)

    @cached_property
    def gradient(self) -> tuple[dict[str, Expression], dict[str, Expression]]:
        """What the forward step keeps for the backward step, and the backward step in terms of that."""
        if not self.wants_errors:
            return {}, {}
        parameters = (*self.steps.mixture.parameters, LESION)
        return split(self._simplified(self.steps.backward(self.learns, self.rule)), self.steps.errors, parameters)

    @cached_property
    def planes(self) -> dict[str, int]:
        """Where each kind of value lies in a row's stretch of the workspace. A plane has one for each node."""
        errors = self.steps.errors if self.wants_errors else []
        names = (OUTPUT, *errors, *[KEPT] * self.steps.memory, *self.steps.mixture.state, *self.gradient[0])
        return {name: number * stride(self.size) for number, name in enumerate(names)}

    @property
    def room(self) -> int:
        return len(self.planes) * stride(self.size)


def stride(size: int) -> int:
    """From one plane to the next, so that whole vectors start on cache lines. Outputs come first, then their errors."""
    return size if size < 8 else -(-size // 8) * 8


class ProjectionKind(NamedTuple):
    senders: int
    receivers: int
    port: int
    learned: bool
    unit: bool  # whether every weight stays at 1
    recurrent: bool  # whether it leads from a cohort to itself without delay, and so is passive
    at_once: bool  # whether the backward step changes the weights itself, and keeps no gradient
    error_at: int  # this and the rest are about the senders: how far their errors lie from their outputs, or 0
    memory: bool
    homed: bool
    learns_home: bool
    learns_half_life: bool

    @property
    def backlog_room(self) -> int:
        """For one firing. It is an odd number of cache lines, so that firings do not compete for one set of them."""
        return (stride(self.senders) + stride(self.receivers)) | 8


@frozen(kw_only=True)
class Shape:
    nodes: int
    parameters: int
    first_weight: int
    cohorts: tuple[CohortKind, ...]
    projections: tuple[ProjectionKind, ...]
    outputs: int
    reads: int  # in each reading
    settings: Settings  # with only what makes a difference to the code
    epochs: int
    constraints: tuple[Constraint, ...]
    shared: tuple[tuple[int, int], ...]  # the start and length of each stretch of parameters with one value
    spans: tuple[tuple[int, int, int], ...]  # those that every update takes, if they are few
    span_constraints: tuple[int, ...]  # of the others
    called_spans: bool  # whether some are updated only when a cohort has fired
    literal: bool  # whether the tape and the tables are short and written into the code too

    @property
    def widest(self) -> int:
        return -(-max(kind.size for kind in self.cohorts) // 8) * 8

    @property
    def sums(self) -> int:
        """The most summed inputs of a node."""
        return 1 + max(len(kind.steps.mixture.ports) for kind in self.cohorts)

    @property
    def backlogged(self) -> list[ProjectionKind]:
        """Those whose weights' gradients are added several firings at a time. Nothing else adds to them."""
        matrices = (kind for kind in self.projections if min(kind.senders, kind.receivers) >= 8)
        return [kind for kind in matrices if kind.learned and not (kind.homed or kind.at_once)]

    @property
    def scratch(self) -> int:
        """For each lane: a stretch for each port's sum, a spare one, and the outputs at a response."""
        return (self.sums + 1) * self.widest + 2 * self.outputs

    @property
    def learns(self) -> bool:
        return any(kind.wants_errors for kind in self.cohorts)
