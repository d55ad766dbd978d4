"""One method's features for a whole collection. They stand in blocks, so that a change rebuilds only its own block."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cbir_core.methods.base import Features, FirstStage, Method, Rows
from cbir_core.search.catalogue import Catalogue
from cbir_core.store import features as stored
from cbir_core.store.connection import Database
from cbir_core.store.file import reading

SMALL = 5000  # up to this many pictures, bulky arrays stay in memory too
BLOCK_BYTES = 32_000_000


@dataclass(frozen=True, eq=False)
class Block:
    pictures: np.ndarray
    rows: Rows
    _built: dict[FirstStage, Any] = field(default_factory=dict)

    def built(self, stage: FirstStage) -> Any:
        if stage not in self._built:
            self._built[stage] = stage.build(self.rows)
        return self._built[stage]


@dataclass(frozen=True, eq=False)
class Table:
    """Never changes, so any number of threads can search it. Its rows are those of its blocks, end to end."""

    path: Path
    method: Method
    resident: tuple[str, ...]  # the arrays that its blocks hold
    blocks: tuple[Block, ...]
    pictures: np.ndarray
    keys: np.ndarray
    example_distances: dict[int, np.ndarray] = field(default_factory=dict)  # feedback's cache, by row

    def __len__(self) -> int:
        return len(self.pictures)

    @property
    def is_whole(self) -> bool:
        return len(self.resident) == len(self.method.arrays)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum([0, *(len(block.pictures) for block in self.blocks)])

    @cached_property
    def _rows_by_picture(self) -> np.ndarray:
        rows = np.full(self.pictures.max(initial=0) + 2, -1)
        rows[self.pictures] = np.arange(len(self))
        return rows

    def rows_of(self, pictures: np.ndarray) -> np.ndarray:
        """-1 for a picture that is not here."""
        return self._rows_by_picture[np.minimum(pictures, len(self._rows_by_picture) - 1)]

    def pieces(self, rows: np.ndarray | None = None) -> Iterator[tuple[np.ndarray, Block]]:
        """All the arrays of `rows`, or of every row, a bounded piece at a time, each with its row numbers.

        A picture that has left the file since this table was loaded is passed over.
        """
        if not self.is_whole:
            pictures = np.sort(self.pictures if rows is None else self.pictures[rows])
            bulky = tuple(name for name in self.method.arrays if name not in self.resident)
            size = _rows_a_block(self.method, bulky)
            for start in range(0, len(pictures), size):
                with reading(self.path) as db:
                    found, read = stored.read_features(db, self.method, bulky, pictures[start : start + size])
                if len(found):
                    yield self.rows_of(found), Block(found, {**self._held(self.rows_of(found)), **read})
            return
        yield from self._in_memory(rows)

    def _in_memory(self, rows: np.ndarray | None) -> Iterator[tuple[np.ndarray, Block]]:
        for block, start, end in zip(self.blocks, self.starts, self.starts[1:], strict=False):
            if rows is None:
                yield np.arange(start, end), block
            elif len(inside := rows[(start <= rows) & (rows < end)]):
                yield inside, _subset(block, inside - start)

    def _held(self, rows: np.ndarray) -> Rows:
        """The resident arrays of `rows`, in that order."""
        numbers, blocks = zip(*self._in_memory(np.sort(rows)), strict=True)
        places = np.searchsorted(np.concatenate(numbers), rows)
        return {name: np.concatenate([block.rows[name] for block in blocks])[places] for name in self.resident}

    def features(self, rows: np.ndarray) -> dict[int, Features]:
        return {
            row: {name: values[i] for name, values in block.rows.items()}
            for numbers, block in self.pieces(rows)
            for i, row in enumerate(numbers.tolist())
        }


def refreshed(old: Table | None, db: Database, path: Path, method: Method, catalogue: Catalogue) -> Table:
    """Reads only the pictures that are new."""
    wanted = np.intersect1d(stored.described(db, method.name), catalogue.files["picture"])
    resident = tuple(name for name, array in method.arrays.items() if len(wanted) <= SMALL or not array.bulky)
    if old is not None and np.array_equal(np.sort(old.pictures), wanted):
        return old

    blocks = []
    for block in old.blocks if old is not None and old.resident == resident else ():
        staying = np.isin(block.pictures, wanted)
        if staying.any():
            blocks.append(block if staying.all() else _subset(block, staying))
    new = np.setdiff1d(wanted, _pictures(blocks), assume_unique=True)
    size = _rows_a_block(method, resident)
    for start in range(0, len(new), size):
        blocks.append(Block(*stored.read_features(db, method, resident, new[start : start + size])))
        # Like sizes merge, so blocks stay few, and ten new pictures never copy a large one.
        while len(blocks) > 1 and len(blocks[-2].pictures) <= min(size - (last := len(blocks[-1].pictures)), 2 * last):
            blocks[-2:] = [_joined(*blocks[-2:])]

    pictures = _pictures(blocks)
    keys = catalogue.files["key"][np.searchsorted(catalogue.files["picture"], pictures)]
    return Table(path, method, resident, tuple(blocks), pictures, keys)


def _rows_a_block(method: Method, names: tuple[str, ...]) -> int:
    # An array whose length varies is reckoned at a few hundred entries.
    arrays = [method.arrays[name] for name in names]
    return max(1, BLOCK_BYTES // max(1, sum(array.nbytes * (300 if array.varies else 1) for array in arrays)))


def _pictures(blocks: list[Block]) -> np.ndarray:
    return np.concatenate([np.empty(0, np.int64), *(block.pictures for block in blocks)])


def _subset(block: Block, chosen: np.ndarray) -> Block:
    return Block(block.pictures[chosen], {name: values[chosen] for name, values in block.rows.items()})


def _joined(a: Block, b: Block) -> Block:
    return Block(_pictures([a, b]), {name: np.concatenate([a.rows[name], b.rows[name]]) for name in a.rows})
