"""What a collection remembers besides its pictures: its folders, exclusions and methods."""

import os
from dataclasses import dataclass

from cbir_core.store.connection import Database
from cbir_core.store.rows import column, insert
from cbir_core.text import printable


@dataclass(frozen=True)
class Settings:
    identity: str  # a collection made again under the same name has another
    default_method: str | None
    folders: tuple[str, ...]
    excludes: tuple[str, ...]
    stamps: dict[str, str]  # by method


def read_settings(db: Database) -> Settings:
    values = dict(db.execute("SELECT key, value FROM cbir").fetchall())
    return Settings(
        values["identity"],
        values.get("default_method"),
        tuple(map(os.fsdecode, column(db, "SELECT raw_path FROM folders ORDER BY position"))),
        tuple(map(os.fsdecode, column(db, "SELECT pattern FROM excludes ORDER BY pattern"))),
        dict(db.execute("SELECT name, stamp FROM methods").fetchall()),
    )


def write_settings(db: Database, settings: Settings) -> None:
    db.execute("DELETE FROM folders; DELETE FROM excludes")
    insert(db, "folders", [(i, os.fsencode(path), printable(path)) for i, path in enumerate(settings.folders)])
    insert(db, "excludes", [(os.fsencode(pattern),) for pattern in settings.excludes])
    if settings.default_method:
        db.execute("INSERT OR REPLACE INTO cbir VALUES ('default_method', ?)", [settings.default_method])


def read_counter(db: Database, key: str) -> int:
    return sum(column(db, f"SELECT value::BIGINT FROM cbir WHERE key = '{key}'"))


def add_to_counter(db: Database, key: str, amount: int) -> int:
    """Returns what the counter stood at."""
    before = read_counter(db, key)
    db.execute(f"INSERT OR REPLACE INTO cbir VALUES ('{key}', {before + amount})")
    return before
