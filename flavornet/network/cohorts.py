"""Nodes that always fire together, and the projections between them.

A group is one cohort if every stimulus and every link reaches all of its nodes alike. Otherwise each of
its nodes is a cohort alone. Who fires when can then be worked out for cohorts and not for nodes.
"""

from typing import NamedTuple

import numpy as np

from flavornet.network.arrays import Flags, Integers, blocks, offsets, run_starts
from flavornet.network.examples import Examples
from flavornet.network.network import WEIGHT, Network


class Cohorts(NamedTuple):
    of_node: Integers
    first: Integers  # the first of its consecutive nodes
    size: Integers
    split: Flags  # whether it is one node of a larger group
    every: Integers  # the period of its clock; 0 for none


class Projections(NamedTuple):
    """Like links from consecutive nodes of one cohort to all of another; a matrix of weights.

    They are in the order of their links, so that one receiver's are in the order of its sum.
    """

    source: Integers
    target: Integers
    sender: Integers  # the first
    senders: Integers  # how many
    link: Integers  # the first
    delay: Integers
    port: Integers
    passive: Flags
    wakes: Flags
    by_source: Integers
    source_offsets: Integers

    def leaving(self, cohort: int) -> list[int]:
        leaving: list[int] = self.by_source[self.source_offsets[cohort] : self.source_offsets[cohort + 1]].tolist()
        return leaving


def divide(network: Network, examples: Examples) -> tuple[Cohorts, Projections]:
    sizes = np.array([len(group.nodes) for group in network.groups])
    whole = np.ones(len(sizes), dtype=bool)
    learned = network.learned[network.span(WEIGHT)]
    group_of, manner = network.group_of.astype(np.int32), (network.delay, network.port, network.passive)
    for reached, *occasion in (
        (group_of[examples.nodes], examples.owners, examples.times, examples.ports, examples.durations),
        (group_of[network.receiver], network.sender, *manner, learned),
    ):
        bounds = run_starts(reached, *occasion)
        for block in blocks(len(bounds)):
            groups, counts = reached[bounds[block]], np.diff(bounds[block.start : block.stop + 1], append=len(reached))
            whole[groups[counts[: len(groups)] != sizes[groups]]] = False

    alone = ~whole[network.group_of]
    first = run_starts(network.group_of, np.where(alone, np.arange(len(alone)), -1))
    size = np.diff(first, append=len(alone))
    cohorts = Cohorts(
        of_node=np.repeat(np.arange(len(first)), size),
        first=first,
        size=size,
        split=alone[first],
        every=network.every[first],
    )

    rows = run_starts(cohorts.of_node[network.receiver], network.sender, *manner)  # of the matrices
    sender = network.sender[rows]
    source, target = cohorts.of_node[sender], cohorts.of_node[network.receiver[rows]]
    alike = (column[rows] for column in (*manner, learned))
    starts = run_starts(source, target, sender - np.arange(len(rows)), *alike)
    link = rows[starts]
    return cohorts, Projections(
        source=source[starts],
        target=target[starts],
        sender=sender[starts],
        senders=np.diff(starts, append=len(rows)),
        link=link,
        delay=network.delay[link],
        port=network.port[link].astype(np.int64),
        passive=network.passive[link],
        wakes=network.wakes[link],
        by_source=np.argsort(source[starts], kind="stable"),
        source_offsets=offsets(source[starts], len(first)),
    )
