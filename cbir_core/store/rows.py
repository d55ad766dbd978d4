"""Passing many rows and values to DuckDB."""

from collections.abc import Iterable, Sequence

import numpy as np

from cbir_core.store.connection import Database


def insert(db: Database, table: str, rows: Sequence[Sequence[object]]) -> None:
    """Through Arrow, which is many times faster than bound parameters."""
    import pyarrow  # only a writer needs it

    if rows:
        columns = {str(i): pyarrow.array(column) for i, column in enumerate(zip(*rows, strict=True))}
        db.register("incoming", pyarrow.table(columns))
        db.execute(f"INSERT INTO {table} SELECT * FROM incoming")
        db.unregister("incoming")


def among(ids: Iterable[int] | np.ndarray) -> str:
    """A subquery of whole numbers. Binding them as a parameter would make DuckDB import pandas, which is slow."""
    listed = ",".join(map(str, np.fromiter(ids, np.int64).tolist()))
    return f"(SELECT unnest('[{listed}]'::BIGINT[]))"


def column(db: Database, query: str) -> list:
    return [value for (value,) in db.execute(query).fetchall()]


def numbers(db: Database, query: str) -> np.ndarray:
    return np.array(column(db, query), np.int64)
