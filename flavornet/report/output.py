"""Writing a picture or a page, which may replace an earlier one of its kind and nothing else."""

import re
from pathlib import Path

from flavornet.errors import FlavornetError

PAGE_MARK = b'<meta name="generator" content="flavornet">'
SIGNATURES = {
    ".png": rb"\x89PNG",
    ".svg": rb"\s*(<[?!][^>]*>\s*)*<svg",
    ".pdf": rb"%PDF",
    ".html": rb"<!doctype html>\s*<html.*" + PAGE_MARK,
}
PICTURES = (".png", ".svg", ".pdf")


def check(path: Path, suffixes: tuple[str, ...] = PICTURES) -> None:
    """Refuse a path before the work of drawing is done."""
    suffix = path.suffix.lower()
    if suffix not in suffixes:
        raise FlavornetError(f"{path}: the name of the output must end in {' or '.join(suffixes)}")
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(1024)
        if not head or re.match(SIGNATURES[suffix], head, re.DOTALL):
            return
    kind = "a page that flavornet wrote" if suffix == ".html" else f"a {suffix[1:].upper()} picture"
    raise FlavornetError(f"{path} exists and is not {kind}, so it is left alone; give another path")


def write(path: Path, content: bytes, suffixes: tuple[str, ...] = PICTURES) -> None:
    check(path, suffixes)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise FlavornetError(f"cannot write {path}: {error.strerror}") from error
