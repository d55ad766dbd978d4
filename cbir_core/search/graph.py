"""The neighbour graph: each picture's nearest others, kept right as pictures come and go."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cbir_core.methods.base import smallest
from cbir_core.progress import Progress
from cbir_core.search.diffusion import NEIGHBOURS, edge_weights
from cbir_core.search.nearest import Query, distance_matrix, in_order, nearest
from cbir_core.search.table import Table
from cbir_core.threads import thread_map

_BATCH = 32


@dataclass(frozen=True, eq=False)
class Lists:
    """As stored: by picture id, nearest first, padded with -1 at an infinite distance."""

    pictures: np.ndarray
    nearest: np.ndarray
    distances: np.ndarray


@dataclass(frozen=True, eq=False)
class Graph:
    """By row of a table."""

    table: Table
    neighbours: np.ndarray
    distances: np.ndarray
    changed: np.ndarray  # the rows that differ from the lists that it was made from

    @cached_property
    def weights(self) -> np.ndarray:
        return edge_weights(self.neighbours, self.distances)

    def lists(self, rows: np.ndarray | slice = slice(None)) -> Lists:
        neighbours = self.neighbours[rows]
        nearest = np.where(neighbours < 0, -1, self.table.pictures[neighbours])
        return Lists(self.table.pictures[rows], nearest, self.distances[rows])


def linked(table: Table, known: Lists, progress: Progress) -> Graph:
    """What a full rebuild would give. It searches only for new pictures, and for those that lost a neighbour."""
    neighbours = np.full((len(table), NEIGHBOURS), -1, np.int32)
    distances = np.full(neighbours.shape, np.inf)
    rows = table.rows_of(known.pictures)
    here = rows >= 0
    neighbours[rows[here]], distances[rows[here]] = table.rows_of(known.nearest[here]), known.distances[here]

    is_new = np.ones(len(table), bool)
    is_new[rows[here]] = False
    changed = is_new | ((neighbours < 0) & np.isfinite(distances)).any(axis=1)
    intact = ~changed
    to_search = np.flatnonzero(changed)

    def search(batch: np.ndarray) -> list[tuple[int, np.ndarray, np.ndarray, np.ndarray | None]]:
        queries = [Query(features, row) for row, features in table.features(batch).items()]
        if not intact.any():  # no list is to be offered a new picture, so most distances are not needed
            found = nearest(table, queries, NEIGHBOURS + 1, exact=True)
            return [(query.row, *own, None) for query, own in zip(queries, found, strict=True)]
        return [
            (query.row, *in_order(table, query.row, *smallest(to_all, NEIGHBOURS + 1)), to_all)
            for query, to_all in zip(queries, distance_matrix(table, queries), strict=True)
        ]

    batches = [to_search[start : start + _BATCH] for start in range(0, len(to_search), _BATCH)]
    for done, results in enumerate(thread_map(search, batches)):
        progress(f"Linking neighbours ({table.method.name})", done * _BATCH, len(to_search))
        for row, found, gaps, to_all in results:
            others = np.flatnonzero(found != row)[:NEIGHBOURS]
            neighbours[row], distances[row] = -1, np.inf
            neighbours[row, : len(others)], distances[row, : len(others)] = found[others], gaps[others]
            if to_all is not None and is_new[row]:
                takers = np.flatnonzero(intact & (to_all <= distances[:, -1]))
                _offer(table, neighbours, distances, takers, row, to_all[takers])
                changed[takers] = True
    return Graph(table, neighbours, distances, np.flatnonzero(changed))


def _offer(
    table: Table, neighbours: np.ndarray, distances: np.ndarray, takers: np.ndarray, row: int, gaps: np.ndarray
) -> None:
    """Put `row` in its place in the lists of `takers`."""
    longer = np.column_stack([neighbours[takers], np.full(len(takers), row)])
    longer_gaps = np.column_stack([distances[takers], gaps])
    order = np.lexsort((table.keys[longer], longer_gaps))[:, :NEIGHBOURS]
    neighbours[takers], distances[takers] = (np.take_along_axis(a, order, axis=1) for a in (longer, longer_gaps))
