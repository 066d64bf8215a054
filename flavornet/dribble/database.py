"""A DuckDB connection that downloads nothing, prints nothing and keeps to a modest amount of memory."""

import tempfile
import uuid
from pathlib import Path

import duckdb


def connect() -> duckdb.DuckDBPyConnection:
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
