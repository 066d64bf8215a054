"""DuckDB: a connection that downloads nothing and keeps to a modest amount of memory, and quoting for its SQL."""

import glob
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from flavornet.errors import FlavornetError

if TYPE_CHECKING:
    import duckdb


def connect() -> "duckdb.DuckDBPyConnection":
    import duckdb

    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": "500MB",
            "temp_directory": str(Path(tempfile.gettempdir(), f"flavornet-{uuid.uuid4().hex}")),  # made only if needed
        }
    )
    database.execute("SET enable_progress_bar = false")
    return database


@contextmanager
def failing_as(what: str) -> Iterator[None]:
    import duckdb

    try:
        yield
    except (duckdb.Error, RuntimeError) as error:
        if "interrupted" in str(error).lower()[:40]:  # how DuckDB reports Ctrl-C
            raise KeyboardInterrupt from None
        raise FlavornetError(f"{what}: {str(error).partition('Possible')[0].strip()}") from None


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def file_literal(path: Path) -> str:
    """For reading, where DuckDB takes a path for a pattern."""
    return literal(glob.escape(str(path.absolute())))


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
