"""Checking, making, rewriting and deleting a collection's file."""

import contextlib
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import duckdb
import filelock

from cbir_core.errors import CbirError
from cbir_core.home import exists
from cbir_core.progress import Progress
from cbir_core.store.connection import (
    ATTACHED,
    ROW_GROUP,
    DamagedError,
    Database,
    connected,
    explained,
    identifier,
    quoted,
    turn,
)
from cbir_core.store.rows import column

FORMAT = 1

_SCHEMA = """
CREATE TABLE cbir (key VARCHAR PRIMARY KEY, value VARCHAR NOT NULL);
CREATE TABLE folders (position BIGINT NOT NULL, raw_path BLOB NOT NULL, path VARCHAR NOT NULL);
CREATE TABLE excludes (pattern BLOB NOT NULL);
CREATE TABLE methods (name VARCHAR NOT NULL, stamp VARCHAR NOT NULL, arrays VARCHAR NOT NULL);
CREATE TABLE pictures (id BIGINT NOT NULL, hash VARCHAR NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
    thumbnail BLOB NOT NULL USING COMPRESSION uncompressed);
CREATE TABLE files (id BIGINT NOT NULL, picture BIGINT NOT NULL, raw_path BLOB NOT NULL, path VARCHAR NOT NULL,
    label VARCHAR, folder BLOB NOT NULL, volume BLOB NOT NULL, bytes BIGINT NOT NULL, mtime_ns BIGINT NOT NULL,
    inode UBIGINT NOT NULL);
CREATE TABLE skipped (raw_path BLOB NOT NULL, path VARCHAR NOT NULL, reason VARCHAR, bytes BIGINT, mtime_ns BIGINT);
CREATE SCHEMA features;
CREATE SCHEMA neighbours;
"""
_VERIFIED_BYTES = 300_000_000


@contextlib.contextmanager
def reading(path: Path) -> Iterator[Database]:
    if not exists(path):
        raise CbirError(
            f"There is no collection at {path}. `cbir status` lists yours; `cbir index FOLDER -c NAME` or `cbir get` "
            "makes one."
        )
    with connected(path, "READ_ONLY") as db:
        _check_format(db, path)
        yield db


@contextlib.contextmanager
def writing(path: Path) -> Iterator[Database]:
    """One transaction. Call it only inside `sole_writer`."""
    if not exists(path):
        raise CbirError(f"The collection at {path} was deleted while it was being changed.")
    with connected(path, "READ_WRITE") as db:
        os.close(os.open(_log(path), os.O_CREAT | os.O_WRONLY, 0o600))  # DuckDB would let everyone read it
        db.begin()
        yield db
        db.commit()


@contextlib.contextmanager
def sole_writer(path: Path, progress: Progress) -> Iterator[None]:
    """Wait for any other writer to finish, and make the file if there is none. Readers go on meanwhile."""
    if exists(path):
        _verify(path)
    lock = filelock.FileLock(_beside(path, "lock"), mode=0o600)
    with explained(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.5)
            except filelock.Timeout:
                progress("Waiting for another indexer", 0, 0)
    try:
        shutil.rmtree(_beside(path, "new"), ignore_errors=True)  # what a killed run left half made
        if not exists(path):
            _create(path)
        yield
    finally:
        lock.release()


def change_mark(path: Path) -> object:
    """Equal to an earlier mark only if nothing was committed in between."""
    marks = []
    for file in (path, _log(path)):
        with contextlib.suppress(OSError):
            status = file.stat()
            tick = 2e9 if status.st_mtime_ns % 10_000_000 == 0 else 2e7  # FAT and some network drives keep coarse time
            if abs(time.time_ns() - status.st_mtime_ns) < tick:
                return object()  # another commit could still get the same time
            marks.append((status.st_ino, status.st_mtime_ns, status.st_size))
    return marks or object()


def compact(path: Path, progress: Progress) -> None:
    """Write the collection afresh. Only that takes deleted rows, and their thumbnails, out of the file.

    It copies a slice at a time, which bounds the memory, and lets readers in between.
    """
    with _replacement(path) as new:
        with connected(path, "READ_WRITE") as db:
            db.execute("CHECKPOINT collection")  # no log may be left to be played into the new file
            ends = {table: column(db, f"SELECT coalesce(max(rowid) + 1, 0) FROM {table}")[0] for table in _tables(db)}
            db.execute(f"ATTACH {quoted(new)} AS fresh ({ATTACHED})")
            db.execute("COPY FROM DATABASE collection TO fresh (SCHEMA); DETACH fresh")
        slices = [(table, start) for table, end in ends.items() for start in range(0, end, ROW_GROUP)]
        for done, (table, start) in enumerate(slices):
            progress("Rewriting the file, part by part", done, len(slices))
            with connected(path, "READ_ONLY") as db:
                db.execute(f"ATTACH {quoted(new)} AS fresh ({ATTACHED})")
                db.execute(
                    f"INSERT INTO fresh.{table} FROM {table} WHERE rowid >= {start} AND rowid < {start + ROW_GROUP}"
                )
                db.execute("DETACH fresh")


def delete(path: Path) -> None:
    """A file of another program's is refused. A damaged one goes too, as nothing else can be done with it."""
    with contextlib.suppress(DamagedError), reading(path):
        pass
    try:
        with filelock.FileLock(_beside(path, "lock"), timeout=0, mode=0o600), turn(path):
            shutil.rmtree(_beside(path, "new"), ignore_errors=True)
            _log(path).unlink(missing_ok=True)
            path.unlink()
    except filelock.Timeout:
        raise CbirError(f"{path.stem} is being indexed. Stop that first, then delete it.") from None
    except OSError as error:
        raise CbirError(f"Cannot delete {path} ({error.strerror}). Check its permissions.") from error
    _beside(path, "lock").unlink(missing_ok=True)


def _create(path: Path) -> None:
    with explained(path):
        _log(path).unlink(missing_ok=True)  # the log of a deleted file must not be played into a new one
    with _replacement(path) as new, connected(new, "READ_WRITE") as db:
        db.execute(_SCHEMA)
        db.execute(f"INSERT INTO cbir VALUES ('format', {FORMAT}), ('identity', '{uuid.uuid4()}'), ('next_id', 0)")


@contextlib.contextmanager
def _replacement(path: Path) -> Iterator[Path]:
    """A file made in private, which takes the place of `path` only when it is whole."""
    folder = _beside(path, "new")
    try:
        with explained(path):
            folder.mkdir(mode=0o700)
            yield folder / path.name
            if exists(_log(folder / path.name)):
                raise OSError("the disk is full")  # closing hides a failed checkpoint, and leaves the log
            (folder / path.name).chmod(0o600)
            with turn(path):
                (folder / path.name).replace(path)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _verify(path: Path) -> None:
    """DuckDB notices a damaged block only when it reads it. So read them all before writing, where that is quick."""
    with reading(path) as db:
        if path.stat().st_size <= _VERIFIED_BYTES:
            for table in _tables(db):
                db.execute(f"SELECT max(hash(COLUMNS(*))) FROM {table}").fetchall()


def _tables(db: Database) -> list[str]:
    found = db.execute("SELECT schema_name, table_name FROM duckdb_tables()").fetchall()
    return [f"{identifier(schema)}.{identifier(table)}" for schema, table in found]


def _check_format(db: Database, path: Path) -> None:
    try:
        [(version,)] = db.execute("SELECT value::INTEGER FROM cbir WHERE key = 'format'").fetchall()
    except duckdb.CatalogException, duckdb.BinderException, duckdb.ConversionException, ValueError:
        raise CbirError(f"{path} is a database, but not a picture collection. Choose another name.") from None
    if version > FORMAT:
        raise CbirError(f"{path} has format {version}, newer than this program's {FORMAT}. Upgrade the program.")


def _log(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name}.{suffix}")
