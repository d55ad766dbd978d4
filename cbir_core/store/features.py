"""Each method's features and neighbour lists: a table a method, a row a picture, a column an array."""

import json
from collections.abc import Iterable, Mapping

import numpy as np

from cbir_core.errors import CbirError
from cbir_core.methods.base import Array, Features, Method, Rows, stack_arrays
from cbir_core.store.connection import Database, identifier
from cbir_core.store.rows import among, column, insert, numbers


def start_method(db: Database, method: Method) -> None:
    """Make its tables, dropping any features of another version."""
    table = identifier(method.name)
    columns = "".join(f", {identifier(name)} BLOB USING COMPRESSION uncompressed" for name in method.arrays)
    db.execute(f"CREATE OR REPLACE TABLE features.{table} (picture BIGINT NOT NULL{columns})")
    db.execute(f"CREATE OR REPLACE TABLE neighbours.{table} (picture BIGINT NOT NULL, pictures BLOB, distances BLOB)")
    layout = {name: {"dtype": array.dtype, "shape": array.shape} for name, array in method.arrays.items()}
    db.execute("DELETE FROM methods WHERE name = ?", [method.name])
    insert(db, "methods", [(method.name, method.stamp, json.dumps(layout))])


def described(db: Database, name: str) -> np.ndarray:
    """The ids of the pictures that have this method's features."""
    return numbers(db, f"SELECT picture FROM features.{identifier(name)}")


def file_count(db: Database, name: str) -> int:
    return column(db, f"SELECT count(*) FROM files SEMI JOIN features.{identifier(name)} USING (picture)")[0]


def mean_bytes(db: Database, name: str) -> float:
    """Of one picture's features."""
    sample = f"FROM features.{identifier(name)} LIMIT 500"
    return sum(db.execute(f"SELECT avg(octet_length(COLUMNS(* EXCLUDE picture))) FROM ({sample})").fetchall()[0])


def write_features(db: Database, method: Method, features: Mapping[int, Features]) -> None:
    rows = [
        (picture, *(_to_bytes(method, name, arrays[name]) for name in method.arrays))
        for picture, arrays in features.items()
    ]
    insert(db, f"features.{identifier(method.name)}", rows)


def read_features(db: Database, method: Method, names: Iterable[str], pictures: np.ndarray) -> tuple[np.ndarray, Rows]:
    """The named arrays of those of `pictures` that are still there, in the order of their ids."""
    names = list(names)
    columns = ", ".join(map(identifier, ["picture", *names]))
    query = f"SELECT {columns} FROM features.{identifier(method.name)} WHERE picture IN {among(pictures)}"
    found = sorted(db.execute(query).fetchall())
    rows = {name: _from_bytes([row[i] for row in found], method.arrays[name]) for i, name in enumerate(names, 1)}
    return np.array([row[0] for row in found], np.int64), rows


def read_neighbours(db: Database, method: Method, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pictures; each one's `count` nearest, padded with -1; and their distances."""
    found = db.execute(f"FROM neighbours.{identifier(method.name)}").fetchall()
    return (
        np.array([row[0] for row in found], np.int64),
        _from_bytes([row[1] for row in found], Array("int64", (count,))),
        _from_bytes([row[2] for row in found], Array("float64", (count,))),
    )


def write_neighbours(
    db: Database, method: Method, dropped: np.ndarray, pictures: np.ndarray, nearest: np.ndarray, distances: np.ndarray
) -> None:
    table = f"neighbours.{identifier(method.name)}"
    db.execute(f"DELETE FROM {table} WHERE picture IN {among(np.concatenate([dropped, pictures]))}")
    lists = zip(pictures.tolist(), nearest, distances, strict=True)
    insert(db, table, [(picture, ids.tobytes(), gaps.tobytes()) for picture, ids, gaps in lists])


def _to_bytes(method: Method, name: str, values: np.ndarray) -> bytes:
    array = method.arrays[name]
    try:
        return np.asarray(values, array.dtype).reshape(array.shape).tobytes()
    except ValueError as error:
        raise CbirError(
            f"{method.name} gave '{name}' the shape {np.shape(values)}, but declares {array.shape}."
        ) from error


def _from_bytes(blobs: list[bytes], array: Array) -> np.ndarray:
    if array.varies:
        return stack_arrays([np.frombuffer(bytearray(blob), array.dtype).reshape(array.shape) for blob in blobs], array)
    return np.frombuffer(bytearray().join(blobs), array.dtype).reshape(-1, *array.shape)
