"""How commands print: results to standard output, and all else to standard error."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from subprocess import PIPE, Popen

from flavornet.report.text import printable

PATIENCE = 1.0  # seconds before a progress bar shows


def say(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{printable(line)}\n" for line in lines)


def page(lines: Iterable[str]) -> bool:
    """Through the user's pager if they would not fit the terminal. Tells whether there were any."""
    rows, rest = shutil.get_terminal_size().lines, iter(lines)
    first, pager = list(islice(rest, rows)), shlex.split(os.environ.get("PAGER", "less -FRX"))
    if len(first) < rows or not (sys.stdout.isatty() and pager and shutil.which(pager[0])):
        say(chain(first, rest))
        return bool(first)
    # The pager may be left at any time, which closes the pipe.
    with suppress(BrokenPipeError), Popen(pager, stdin=PIPE, text=True, errors="backslashreplace") as process:
        assert process.stdin is not None
        process.stdin.writelines(f"{printable(line)}\n" for line in chain(first, rest))
    return True


def complain(text: str) -> None:
    sys.stderr.writelines(f"{printable(line)}\n" for line in text.split("\n"))


def note(text: str) -> None:
    complain(f"Note: {text}")


def say_json(data: object) -> None:
    from flavornet.dribble.encoding import to_json

    sys.stdout.flush()
    sys.stdout.buffer.write(to_json(data) + b"\n")


def say_json_list(items: Iterable[object]) -> None:
    """One document, however many the items, without holding them all."""
    from flavornet.dribble.encoding import to_lines

    rest = iter(items)
    batch, write = list(islice(rest, 1000)), sys.stdout.buffer.write
    write(b"[")
    while batch:
        write(to_lines(batch)[:-1].replace(b"\n", b",\n"))
        write(b",\n" * bool(batch := list(islice(rest, 1000))))
    write(b"]\n")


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
