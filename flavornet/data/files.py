"""Finding a scenario's data files, and reading each once."""

import glob
from collections.abc import Container, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from flavornet.data import shapes
from flavornet.data.layout import DataFile
from flavornet.data.sequences import Sequences
from flavornet.data.table import read_table
from flavornet.schema.problems import Invalid, Origin, quoted
from flavornet.schema.yamltree import Place

REMEMBERED = 4  # a sweep, or a run over folds, resolves one scenario many times


class Loaded(NamedTuple):
    data: DataFile  # with its columns settled
    found: Sequences
    hashes: dict[str, str]


_LOADED: dict[str, Loaded] = {}


def find(data: DataFile, origin: Origin, place: Place) -> list[Path]:
    """A path is relative to the scenario. One that was typed in a command is looked for from there first."""
    typed = any(place[: len(changed)] == changed or changed == (*place, "file") for changed in origin.changed)
    folders = [Path.cwd()] * typed + [origin.folder.absolute()] + [Path.cwd()] * origin.bundled
    paths: list[Path] = []
    for name in data.file or ():
        found = next(filter(None, (_matching(Path(name).expanduser(), folder) for folder in folders)), None)
        if not found:
            where = "" if Path(name).is_absolute() else f" in {folders[-1] if origin.bundled else folders[0]}"
            setting = f"--set {'.'.join(map(str, place))}.file=PATH"
            repair = f". {data.source.strip()} Then put it there, or use {setting}" if data.source else ""
            if any((folder / name).is_dir() for folder in folders):
                repair = f", only a folder; write {quoted(f'{name}/*.csv')} for the files in it"
            raise Invalid(f'there is no data file "{name}"{where}{repair}')
        paths += found
    return list(dict.fromkeys(paths))


def _matching(name: Path, folder: Path) -> list[Path]:
    if (folder / name).is_file():
        return [(folder / name).resolve()]
    found = (folder / match for match in glob.glob(str(name), root_dir=folder, recursive=True))
    return sorted(path.resolve() for path in found if path.is_file())


def load(
    paths: Sequence[Path],
    data: DataFile,
    gap: Decimal,
    names: Container[str],
    *,
    words: Container[str] = (),
    settled: bool = False,
    needed: Sequence[str] = (),
    labelled: bool = True,
) -> Loaded:
    """Unless it is `labelled`, a file needs only the columns that stimuli are made from."""
    stamps = [(path, status.st_mtime_ns, status.st_size) for path in paths for status in [path.stat()]]
    key = repr((stamps, data, gap, names, words, settled, needed, labelled, Path.cwd()))
    if (loaded := _LOADED.get(key)) is None:
        stimuli, about = shapes.columns(data)
        wanted = [*stimuli, *needed, *about * labelled]
        whole = read_table(paths, data, wanted, [] if labelled else about)
        table = whole.excluding(data) if labelled else whole
        data = data if settled else shapes.settle(data, table, wanted)
        found = shapes.sequences(table, data, gap, names, words)
        loaded = _LOADED[key] = Loaded(data, found, dict(whole.digests))
        for old in list(_LOADED)[:-REMEMBERED]:
            _LOADED.pop(old, None)
    return loaded
