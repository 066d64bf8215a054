"""An explanation as a tree of lines, with the real numbers in each formula."""

from collections.abc import Iterator

from flavornet.dribble.outline import Outline
from flavornet.dribble.records import Fire, Message, Update
from flavornet.dribble.shares import AT_REST
from flavornet.dribble.why import Explanation, Part, size
from flavornet.errors import counted
from flavornet.report import transcript
from flavornet.report.text import number, signed, table

MOST_PARTS, MOST_SHARES, DEEPEST = 6, 12, 60


def lines(found: Explanation, outline: Outline, every_part: bool = False) -> Iterator[str]:
    if end := found.answer:
        yield f'"{end.title}" ({transcript.place(end)}): {transcript.answers(end, outline.labels)}'
        if found.softmax:
            yield "These are probabilities: the softmax of what the outputs put out."
        yield ""
        if not found.steps:
            yield f"{found.output} never fired, so its answer comes from its resting bias."
    elif found.steps:
        yield f"In {transcript.place(next(iter(found.steps.values())).record)}:"
    if found.steps:
        yield from _tree(found, outline, every_part)
    if found.shares and found.rest is not None:
        by_size = sorted(found.shares, key=lambda share: -abs(share.value))
        shown = by_size if every_part else by_size[:MOST_SHARES]
        rows = [(s.node, transcript.time(s.t), signed(s.value)) for s in sorted(shown, key=lambda share: share.t)]
        if others := by_size[len(shown) :]:
            rows.append((f"{len(others):,} more", "", signed(sum(s.value for s in others))))
        rows += [(AT_REST, "", signed(found.rest))] * bool(found.rest)
        yield from ("", *table(("stimulus", "t", f"share in the output of {found.output}"), rows))


def _tree(found: Explanation, outline: Outline, every_part: bool) -> Iterator[str]:
    told: set[int] = set()
    stack: list[tuple[str, str, Part | None]] = [("", "", None)]  # a chain of causes can be deeper than Python's stack
    while stack:
        branch, indent, part = stack.pop()
        cause = part.cause if part else next(iter(found.steps))
        if part:
            beyond = cause is not None and cause not in found.steps
            yield branch + _part(part) + (f" (#{cause}, above)" if cause in told else f" (#{cause} …)" * beyond)
        if cause is None or cause in told or cause not in found.steps:
            continue
        told.add(cause)
        step = found.steps[cause]
        if part is None or isinstance(step.record, Fire):
            yield from (indent + line for line in _heading(step.record, outline))
        parts = step.parts if every_part else _largest(step.parts)
        if isinstance(step.record, Fire) and not step.record.connection_bias and not every_part:
            parts = [part for part in parts if part.what == "carried"]
        indent = indent if len(indent) < DEEPEST else "… "
        for k, each in enumerate(reversed(parts)):
            stack.append((indent + ("├─ " if k else "└─ "), indent + ("│  " if k else "   "), each))


def _largest(parts: list[Part]) -> list[Part]:
    """The smallest are shown as one, so that what is shown still adds up."""
    many = sorted((part for part in parts if part.what in ("heard", "error")), key=size, reverse=True)
    if len(many) <= MOST_PARTS + 1:
        return parts
    rest, left_out = many[MOST_PARTS:], set(map(id, many[MOST_PARTS:]))
    noun = counted(len(rest), "more sender" if rest[0].what == "heard" else "more error")
    return [*(p for p in parts if id(p) not in left_out), Part("others", sum(p.value for p in rest), sender=noun)]


def _heading(record: Fire | Update | Message, outline: Outline) -> Iterator[str]:
    if isinstance(record, Fire):
        node, net = outline.node(record.node), f"net {number(record.net)}"
        resting = f" + resting {number(record.resting)}" * bool(record.resting)
        formula = f"{number(record.connection_bias)} × {'bounded ' * node.bounded}{node.flavor}({net}){resting}"
        if not record.connection_bias:
            formula = f"resting {number(record.resting)}, as its connection bias is 0, as after a lesion"
        elif record.net < node.threshold:
            formula = f"resting {number(record.resting)}, as {net} is below the threshold {number(node.threshold)}"
        yield f"{record.node} put out {number(record.output)} at t={transcript.time(record.t)} (#{record.id})"
        yield f"= {formula}"
    elif isinstance(record, Update):
        change = f"from {number(record.old)} to {number(record.new)}"
        yield f"the {record.parameter} of {transcript.owner(record)} went {change} (#{record.id})"
        behind = f"from the errors that {record.node or record.receiver} received"
        yield f"on a gradient of {number(record.gradient)}, " + (
            behind if record.cause else "with no new error: by the rule's momentum, or back to the best pass"
        )
    else:
        yield f"#{record.id} {transcript.sentence(record, outline.labels)}"


def _part(part: Part) -> str:
    value = signed(part.value)
    if part.what in ("heard", "carried"):
        sent = number(part.sent or 0.0)
        sent = f"({sent} sent − home {number(part.home)})" if part.home else f"{sent} sent"
        left = f" × {100 * (part.kept or 0):.4g}% left after {transcript.time(part.elapsed)}" if part.elapsed else ""
        if part.what == "heard":
            return f"net {value} from {part.sender} = weight {number(part.weight or 0.0)} × {sent}{left}"
        carry = f"carry {number(part.weight or 0.0)} × " * (number(part.weight or 0.0) != "1")
        return f"resting {value} from its own last firing = {carry}{sent}{left}"
    if part.what == "error":
        firing = f"the firing #{part.about} (net {number(part.net or 0.0)}, f(net) {number(part.activation or 0.0)})"
        about = firing if part.about else "the resting bias"
        faded = f", used {transcript.time(part.elapsed)} later" if part.elapsed else ""
        return f"error {value} from {part.sender}, about {about}{faded}"
    return {
        "baseline": f"net {value} baseline: its offset, and its senders at rest",
        "stimulus": f"net {value} from a stimulus",
        "noise": f"net {value} noise",
        "target": f"the target was {number(part.value)}",
        "others": f"{value} from {part.sender}",
    }[part.what]
