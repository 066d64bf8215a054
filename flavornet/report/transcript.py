"""A dribble's records as readable lines."""

from flavornet.dribble.records import ExampleEnd, Fire, Message, PassEnd, Record, Update
from flavornet.report.text import number, printable


def line(record: Record) -> str | None:
    match record:
        case Message():
            text = f"{record.kind:<10} {record.sender} → {record.receiver}: {number(record.value)}"
        case Fire():
            text = f"{'fire':<10} {record.node}: net {number(record.net)}, output {number(record.output)}"
        case Update():
            owner = record.node or f"{record.sender} → {record.receiver}"
            text = f"{'update':<10} {owner}: {record.parameter} {number(record.old)} to {number(record.new)}"
        case ExampleEnd():
            text = f"{'answer':<10} {record.title}: {' '.join(map(number, record.answers))}"
        case PassEnd():
            return f"{record.phase} pass {record.pass_} ends with largest error {number(record.max_error)}"
        case _:
            return None
    return printable(f"pass {record.pass_} example {record.example} t={record.t:<6g} {text}")
