"""How commands print: results to standard output, and all else to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from flavornet.report.text import printable

PATIENCE = 1.0  # seconds before a progress bar shows


def say(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{printable(line)}\n" for line in lines)


def complain(text: str) -> None:
    sys.stderr.writelines(f"{printable(line)}\n" for line in text.split("\n"))


def note(text: str) -> None:
    complain(f"Note: {text}")


def say_json(data: object) -> None:
    from flavornet.dribble.encoding import to_json

    sys.stdout.flush()
    sys.stdout.buffer.write(to_json(data) + b"\n")


@contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[float, float, str], None]]:
    """Gives a function of what is done, the total and a remark. It draws only at a terminal."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from tqdm import tqdm

    layout = "{percentage:3.0f}% |{bar}| {n:,.0f}/{total:,.0f} {unit} [{elapsed}<{remaining}{postfix}]"
    with tqdm(total=1, unit=unit, delay=PATIENCE, leave=False, miniters=0, bar_format=layout) as bar:

        def show(done: float, total: float, remark: str) -> None:
            bar.total = max(total, done, 1)
            bar.set_postfix_str(remark, refresh=False)
            bar.update(done - bar.n)

        yield show
