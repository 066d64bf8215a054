"""How often each node will fire, worked out before a run: to refuse a runaway example and to size a log."""

import heapq

import numpy as np

from flavornet import limits
from flavornet.errors import LimitError, listing
from flavornet.network import graph, paging
from flavornet.network.arrays import Floats, Integers, distinct, run_starts
from flavornet.network.cohorts import divide
from flavornet.network.examples import Examples
from flavornet.network.network import Network
from flavornet.network.rules import Settings
from flavornet.network.time import NEVER

EFFORT = 50_000_000  # times handled in counting one example; past that, the engines count as they go
SUSPECTS = 3


def too_many_firings(network: Network, title: str, firings: Floats | Integers, limit: int) -> LimitError:
    busiest = [node for node in np.argsort(-firings, kind="stable")[:3] if firings[node]]
    return LimitError(
        f'the example "{title}" would pass max_firings ({limit:,}); the busiest nodes are '
        f"{listing(network.names[node] for node in busiest)}. Each distinct arrival time is a firing: "
        "put the delays on a common grid, lengthen the delay of a loop, or raise max_firings"
    )


def too_many_in_flight(title: str) -> LimitError:
    return LimitError(
        f'the example "{title}" passes the limit of {limits.IN_FLIGHT:,} outputs on their way at once. Each distinct '
        "arrival time is a firing: put the delays on a common grid, or make a loop's links passive"
    )


class FiringCounter:
    def __init__(self, network: Network, examples: Examples, limit: int) -> None:
        self.network, self.examples, self.limit = network, examples, limit
        self.cohorts, self.projections = cohorts, links = divide(network, examples)
        self.sure = links.wakes & network.always_sends[links.sender]  # the projections that are sure to wake
        depth = graph.depths(len(cohorts.first), links.source[self.sure], links.target[self.sure])
        self.rank = np.where(depth < 0, len(depth), depth).tolist()

    def firings(self, example: int) -> Integers:
        """Each node's firings: exact without loops and spikes, and otherwise perhaps only a lower bound."""
        cohorts, links, end = self.cohorts, self.projections, int(self.examples.ends[example])
        ticks = np.where(cohorts.every > 0, end // np.maximum(cohorts.every, 1) + 1, 0)
        self._refuse(example, ticks[cohorts.of_node])
        arriving = self._stimuli(example)
        for cohort in np.flatnonzero(ticks).tolist():
            arriving[cohort] = [np.arange(ticks[cohort]) * cohorts.every[cohort]]
        queue = sorted((self.rank[cohort], 0, cohort) for cohort in arriving)
        fired: dict[int, Integers] = {}
        counts = np.zeros(len(cohorts.first), dtype=np.int64)
        total = effort = 0

        def take_arrivals(cohort: int) -> Integers:
            known = fired.get(cohort, counts[:0])
            fresh = fired[cohort] = distinct(np.concatenate(arriving.pop(cohort)))
            if len(known):
                fresh = np.setdiff1d(fresh, known, assume_unique=True)
                fired[cohort] = np.concatenate((known, fresh))
            counts[cohort] += len(fresh)
            return fresh

        while queue and effort < EFFORT and total <= self.limit:
            _, turn, cohort = heapq.heappop(queue)
            fresh = take_arrivals(cohort)
            effort += 2000 + len(fired[cohort])
            total += len(fresh) * int(cohorts.size[cohort])
            for projection in links.leaving(cohort):
                target, delay = int(links.target[projection]), int(links.delay[projection])
                if self.sure[projection] and effort < EFFORT and len(later := fresh[fresh <= end - delay] + delay):
                    effort += len(later)
                    if target not in arriving:
                        heapq.heappush(queue, (self.rank[target], turn + 1, target))
                    arriving.setdefault(target, []).append(later)
        for _, _, cohort in queue:  # what is on its way is sure to arrive
            if total <= self.limit:
                total += len(take_arrivals(cohort)) * int(cohorts.size[cohort])
        firings = counts[cohorts.of_node]
        if effort >= EFFORT and total <= self.limit and end < NEVER and self.network.always_sends.all():
            firings = np.maximum(firings, self._circling(fired, counts, end))
        self._refuse(example, firings)
        return firings

    def _refuse(self, example: int, firings: Integers) -> None:
        if firings.sum(dtype=np.float64) > self.limit:
            raise too_many_firings(self.network, self.examples.titles[example], firings, self.limit)

    def _stimuli(self, example: int) -> dict[int, list[Integers]]:
        """The times at which each cohort's stimuli begin and end."""
        examples = self.examples
        rows = slice(examples.offsets[example], examples.offsets[example + 1])
        stimulated = self.cohorts.of_node[examples.nodes[rows]]
        order = np.argsort(stimulated, kind="stable")
        starts = run_starts(stimulated[order])
        found = {}
        for cohort, own in zip(stimulated[order[starts]].tolist(), np.split(order, starts[1:]), strict=False):
            begins, durations = examples.times[rows][own], examples.durations[rows][own]
            ends = (begins + durations)[durations > 0]
            found[cohort] = [begins, ends[ends <= examples.ends[example]]]
        return found

    def _circling(self, fired: dict[int, Integers], counts: Integers, end: int) -> Integers:
        """The busiest node fires once a lap of its quickest loop, and so does all that hears it."""
        network, busiest = self.network, int(counts.argmax())
        firings = np.zeros(len(network.names), dtype=np.int64)
        for cohort in [busiest, *np.argsort(-counts)[:SUSPECTS].tolist()]:
            node = int(self.cohorts.first[cohort])
            heard, links = graph.arrivals(network, {node: 0}), network.incoming(node)
            links = links[network.wakes[links]]
            back = zip(network.sender[links].tolist(), network.delay[links].tolist(), strict=True)
            lap = min((heard[sender] + delay for sender, delay in back if sender in heard), default=0)
            if lap and cohort in fired:
                for other, after in heard.items():
                    firings[other] = max(firings[other], (end - int(fired[cohort].min()) - after) // lap)
        return firings


def allowed(examples: Examples, settings: Settings) -> int:
    """In the longest example. `max_firings` is for each window, and a stream may be cut between any two stimuli."""
    windows = np.diff(examples.windows(settings.window)[0]).max()
    cuts = np.diff(examples.offsets).max() if paging.suits(examples, settings) else 0
    return settings.max_firings * int(max(windows, cuts))


def refuse_runaways(network: Network, examples: Examples, settings: Settings) -> None:
    """Count the longest examples first, so that most runaways are refused before any work is done."""
    stimuli = np.diff(examples.offsets)
    if network.delay.any() or network.every.any() or stimuli.max() * len(network.names) > settings.max_firings:
        counter = FiringCounter(network, examples, allowed(examples, settings))
        for example in {int(stimuli.argmax()), int(np.where(examples.ends < NEVER, examples.ends, 0).argmax())}:
            counter.firings(example)
