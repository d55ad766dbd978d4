"""Connecting to a DuckDB file for one piece of work.

A DuckDB writer locks out every other process, and a reader locks out writers. So no file is kept open: each piece of
work attaches it, runs one transaction and lets it go.
"""

import contextlib
import random
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import duckdb

from cbir_core.errors import CbirError

Database = duckdb.DuckDBPyConnection

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "memory_limit": "512MB",
    "threads": 1,
    "temp_directory": "",  # thumbnails never spill into files that others could read
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "storage_compatibility_version": "v1.4.0",
}
# A checkpoint holds a row group in memory, and the default group of 122,880 rows of features would not fit.
ROW_GROUP = 2048
ATTACHED = f"TYPE duckdb, ROW_GROUP_SIZE {ROW_GROUP}"
_WAIT_SECONDS = 60
_idle_engines: list[Database] = []
_turns: dict[Path, threading.Lock] = {}


class DamagedError(CbirError):
    """A DuckDB file that fails its own checks."""


@contextlib.contextmanager
def connected(path: Path, access: str) -> Iterator[Database]:
    deadline = time.monotonic() + _WAIT_SECONDS
    with turn(path), explained(path), _engine() as db:
        while True:
            try:
                db.execute(f"ATTACH {quoted(path)} AS collection ({ATTACHED}, {access})")
                break
            except duckdb.IOException as error:
                # DuckDB has one type for every I/O error. These are its words on POSIX and on Windows.
                if not any(words in str(error) for words in ("Could not set lock", "used by another process")):
                    raise
                if time.monotonic() > deadline:
                    raise _kept_open(path) from None
                time.sleep(random.uniform(0.005, 0.05))
        db.execute("USE collection; SET enable_progress_bar = false")
        yield db
        db.execute("USE memory; DETACH collection")


@contextlib.contextmanager
def _engine() -> Iterator[Database]:
    """Starting DuckDB costs five times as much as attaching a file. So an engine is used again, unless it failed."""
    try:
        db = _idle_engines.pop()
    except IndexError:
        db = duckdb.connect(config=_SETTINGS)
    try:
        yield db
    except BaseException:
        db.close()
        raise
    _idle_engines.append(db)


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if "Query interrupted" in str(error):  # how DuckDB passes on Ctrl-C
            raise KeyboardInterrupt from None
        raise
    except duckdb.ProgrammingError:
        raise
    except (OSError, duckdb.Error) as error:  # a failed checksum has no narrower type
        detail = str(error).replace(str(path.parent), "…").replace(path.name, "it").splitlines()[0]
        if "file handle conflict" in detail:
            raise _kept_open(path) from error
        if "not a valid DuckDB" in detail:
            raise CbirError(f"{path} is not a picture collection. Choose another name.") from error
        if "version number" in detail or "newer version" in str(error):
            raise CbirError(f"{path} was written by a newer DuckDB. Upgrade the program.") from error
        if isinstance(error, duckdb.InternalException) or any(
            words in detail for words in ("Corrupt", "checksum", "Could not read", "Serialization")
        ):
            raise DamagedError(f"{path} is damaged. Restore it from a backup, or delete it and index again.") from error
        raise CbirError(
            f"Cannot use {path} ({detail}). Check the free space and permissions, and try again."
        ) from error


def _kept_open(path: Path) -> CbirError:
    return CbirError(f"Another connection keeps {path} open. Close it, and try again.")


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def turn(path: Path) -> threading.Lock:
    """The file lock belongs to the whole process, so its threads take turns here."""
    return _turns.setdefault(path, threading.Lock())
