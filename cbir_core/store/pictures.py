"""Files and pictures. A picture is one content, known by its hash; any number of files may hold it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cbir_core.store.connection import Database, identifier
from cbir_core.store.rows import among, column, insert
from cbir_core.store.settings import add_to_counter
from cbir_core.text import printable


@dataclass(frozen=True, slots=True)
class FileState:
    """A file as a scan sees it."""

    path: str
    label: str | None
    folder: str  # the indexed folder that it was found under
    volume: str  # that folder, or a mount point below it
    size: int
    mtime_ns: int
    inode: int


@dataclass(frozen=True, slots=True)
class StoredFile:
    id: int  # never used again: a file that changes gets a new one
    picture: int
    state: FileState


@dataclass(frozen=True, slots=True)
class Skipped:
    path: str
    reason: str | None  # None for a file that never claimed to be a picture
    size: int | None = None  # with the time, set where the fault is the file's own, so that it is not read again
    mtime_ns: int | None = None


def label_of(parts: Sequence[str]) -> str | None:
    """From a file's path below the indexed folder: its first folder, if it has one."""
    return printable(parts[0]) if len(parts) > 1 else None


def read_files(db: Database, ids: Iterable[int] | None = None) -> list[StoredFile]:
    where = "" if ids is None else f"WHERE id IN {among(ids)}"
    query = f"SELECT id, picture, raw_path, label, folder, volume, bytes, mtime_ns, inode FROM files {where}"
    return [
        StoredFile(id, picture, FileState(os.fsdecode(path), label, os.fsdecode(folder), os.fsdecode(volume), *rest))
        for id, picture, path, label, folder, volume, *rest in db.execute(query).fetchall()
    ]


def read_listing(db: Database, after: int) -> list[tuple[int, int, int, bytes, str | None]]:
    """What search needs of each file newer than `after`: id, picture, the hash's first 64 bits, path and label."""
    return db.execute(
        "SELECT files.id, picture, ('0x' || hash[:16])::UBIGINT, raw_path, label "
        f"FROM files JOIN pictures ON pictures.id = picture WHERE files.id > {after}"
    ).fetchall()


def file_ids(db: Database) -> np.ndarray:
    return db.execute("SELECT id FROM files").fetchnumpy()["id"]


def add_files(db: Database, files: Sequence[tuple[FileState, int]]) -> None:
    first = add_to_counter(db, "next_id", len(files))
    rows = [
        (
            *(id, picture, os.fsencode(file.path), printable(file.path), file.label),
            *(os.fsencode(file.folder), os.fsencode(file.volume), file.size, file.mtime_ns, file.inode),
        )
        for id, (file, picture) in enumerate(files, first)
    ]
    insert(db, "files", rows)


def remove_files(db: Database, ids: Iterable[int]) -> None:
    db.execute(f"DELETE FROM files WHERE id IN {among(ids)}")


def read_hashes(db: Database) -> dict[str, int]:
    return dict(db.execute("SELECT hash, id FROM pictures").fetchall())


def add_pictures(db: Database, pictures: Sequence[tuple[str, int, int, bytes]]) -> range:
    """Each is a hash, a width, a height and a thumbnail. Returns their ids."""
    first = add_to_counter(db, "next_id", len(pictures))
    insert(db, "pictures", [(id, *picture) for id, picture in enumerate(pictures, first)])
    return range(first, first + len(pictures))


def unused_pictures(db: Database) -> list[int]:
    return column(db, "SELECT id FROM pictures WHERE id NOT IN (SELECT picture FROM files)")


def remove_pictures(db: Database, ids: Sequence[int]) -> None:
    for name in column(db, "SELECT name FROM methods"):
        for schema in ("features", "neighbours"):
            db.execute(f"DELETE FROM {schema}.{identifier(name)} WHERE picture IN {among(ids)}")
    db.execute(f"DELETE FROM pictures WHERE id IN {among(ids)}")


def read_thumbnails(db: Database, ids: Iterable[int]) -> dict[int, bytes]:
    return dict(db.execute(f"SELECT id, thumbnail FROM pictures WHERE id IN {among(ids)}").fetchall())


def read_sizes(db: Database, ids: Iterable[int]) -> dict[int, tuple[int, int]]:
    found = db.execute(f"SELECT id, width, height FROM pictures WHERE id IN {among(ids)}").fetchall()
    return {id: (width, height) for id, width, height in found}


def read_skipped(db: Database) -> list[Skipped]:
    found = db.execute("SELECT raw_path, reason, bytes, mtime_ns FROM skipped").fetchall()
    return sorted((Skipped(os.fsdecode(path), *rest) for path, *rest in found), key=lambda entry: entry.path)


def write_skipped(db: Database, entries: Iterable[Skipped]) -> None:
    db.execute("DELETE FROM skipped")
    insert(db, "skipped", [(os.fsencode(e.path), printable(e.path), e.reason, e.size, e.mtime_ns) for e in entries])
