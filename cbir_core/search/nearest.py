"""The rows nearest to a query, by the method's own distance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbir_core.methods.base import Features, Scored, smallest
from cbir_core.search.table import Block, Table


@dataclass(frozen=True)
class Query:
    features: Features
    row: int = -1  # its own row, when it is one of the collection


def uses_shortlist(table: Table, count: int, exact: bool) -> bool:
    shortlist = table.method.shortlist
    return shortlist is not None and not exact and len(table) > max(shortlist.above, count)


def nearest(table: Table, queries: Sequence[Query], count: int, exact: bool) -> list[Scored]:
    """For each query, its `count` nearest rows and all that tie with the last, in order.

    Queries come together so that features that are not in memory are read once for all of them.
    """
    if uses_shortlist(table, count, exact):
        return [_scan(table, [query], _shortlisted(table, query, count), count)[0] for query in queries]
    return _scan(table, queries, None, count)


def distance_matrix(table: Table, queries: Sequence[Query], rows: np.ndarray | None = None) -> np.ndarray:
    """From each query to each of `rows`, which are sorted, or to every row."""
    matrix = np.full((len(queries), len(table if rows is None else rows)), np.inf)
    for numbers, block in table.pieces(rows):
        columns = numbers if rows is None else np.searchsorted(rows, numbers)
        for i, query in enumerate(queries):
            matrix[i, columns] = table.method.distances(query.features, block.rows)
    return matrix


def in_order(table: Table, own_row: int, rows: np.ndarray, distances: np.ndarray) -> Scored:
    """Equal distances put the query first, then go by content hash. File order would leak labels."""
    order = np.lexsort((table.keys[rows], rows != own_row, distances))
    return rows[order], distances[order]


def best_of(pieces: list[Scored], count: int) -> Scored:
    rows = np.concatenate([np.empty(0, np.int64), *(rows for rows, _ in pieces)])
    chosen, figures = smallest(np.concatenate([np.empty(0), *(figures for _, figures in pieces)]), count)
    return rows[chosen], figures


def _scan(table: Table, queries: Sequence[Query], rows: np.ndarray | None, count: int) -> list[Scored]:
    found: list[list[Scored]] = [[] for _ in queries]
    # What a first stage builds pays off only on a block that stays in memory.
    may_prune = rows is None and table.is_whole
    for numbers, block in table.pieces(rows):
        for query, pieces in zip(queries, found, strict=True):
            chosen, distances = _nearest_in(table, block, query, count, may_prune)
            pieces.append((numbers[chosen], distances))
    return [in_order(table, query.row, *best_of(pieces, count)) for query, pieces in zip(queries, found, strict=True)]


def _nearest_in(table: Table, block: Block, query: Query, count: int, may_prune: bool) -> Scored:
    prune = table.method.prune
    if prune and may_prune and 2 * count < len(block.pictures):
        return prune.pick(query.features, block.built(prune), count)
    return smallest(table.method.distances(query.features, block.rows), count)


def _shortlisted(table: Table, query: Query, count: int) -> np.ndarray:
    shortlist = table.method.shortlist
    assert shortlist is not None
    size = max(shortlist.size, count)
    pieces = []
    for block, start in zip(table.blocks, table.starts, strict=False):
        rows, figures = shortlist.stage.pick(query.features, block.built(shortlist.stage), size)
        pieces.append((rows + start, figures))
    rows = in_order(table, query.row, *best_of(pieces, size))[0][:size]
    return np.union1d(rows, [query.row]) if query.row >= 0 else rows
