"""Where a network's groups stand in a picture: in columns, from the inputs to the outputs."""

from collections import defaultdict
from collections.abc import Iterable

from flavornet.dribble.outline import Outline

OPEN_SIZE, OPEN_NODES = 16, 160  # a larger group, or any group of a larger network, is drawn folded


def columns(outline: Outline, links: Iterable[tuple[str, str]]) -> dict[str, int]:
    """A group stands after all that feed it, except by a link that closes a loop."""
    groups = outline.groups()
    feeds: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for sender, receiver in links:
        feeds[outline.node(sender).group][outline.node(receiver).group] = None
    inputs, outputs = ({outline.nodes[name].group: None for name in ends} for ends in (outline.inputs, outline.outputs))
    seen, finished = set(), []
    for root in (*inputs, *groups):  # depth first; the reverse of the finishing order puts senders first
        stack = [] if root in seen else [(root, iter(feeds[root]))]
        seen.add(root)
        while stack:
            if (group := next((g for g in stack[-1][1] if g not in seen), None)) is None:
                finished.append(stack.pop()[0])
            else:
                seen.add(group)
                stack.append((group, iter(feeds[group])))
    rank = {group: k for k, group in enumerate(reversed(finished))}
    column = {group: int(group not in inputs) for group in groups}
    for group in rank:
        for fed in feeds[group]:
            if rank[fed] > rank[group]:
                column[fed] = max(column[fed], column[group] + 1)
    if not feeds:  # the links were too many to list
        column |= {group: 2 for group in outputs if group not in inputs}
    places = {old: new for new, old in enumerate(sorted(set(column.values())))}
    return {group: places[column[group]] for group in groups}


def folded(outline: Outline) -> set[str]:
    most = OPEN_SIZE if len(outline.nodes) <= OPEN_NODES else 4
    return {group for group, nodes in outline.groups().items() if len(nodes) > most}
