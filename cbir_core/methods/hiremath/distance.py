"""D = D1 + D2 + D3 between pictures: for every row, for the nearest only, and roughly for a large collection."""

import numpy as np

from cbir_core import matching
from cbir_core.jit import kernel
from cbir_core.methods.base import Features, Rows, Scored
from cbir_core.methods.hiremath import pruning
from cbir_core.methods.hiremath.tiles import GRIDS

_GRID_SPANS = np.array([(grid.first, grid.count) for grid in GRIDS])


def grid_distances(query: np.ndarray, pictures: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """D_qt on each grid. D1 is the sum of the first two, D2 of the last two."""
    return [matching.matched_distances(query[grid.rows], pictures, rows, grid.first) for grid in GRIDS]


@kernel
def shape_distances(query: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """D3"""
    return np.array([matching.canberra(query, shape) for shape in shapes])


def distances(query: Features, rows: Rows) -> np.ndarray:
    grids = grid_distances(query["tiles"], rows["tiles"], np.arange(len(rows["tiles"])))
    return sum(grids, np.zeros(1)) + shape_distances(query["shape"], rows["shape"])


def with_group_summaries(rows: Rows) -> Rows:
    return {**rows, "groups": pruning.group_summaries(rows["tiles"])}


def nearest(query: Features, rows: Rows, count: int) -> Scored:
    bounds = pruning.lower_bounds(query["tiles"], rows["groups"], _GRID_SPANS)[:, : len(rows["tiles"])]
    parts = np.vstack([bounds, shape_distances(query["shape"], rows["shape"])])
    finished = pruning.refine(query["tiles"], rows["tiles"], _GRID_SPANS, parts, parts.sum(axis=0).argsort(), count)
    return finished, parts.sum(axis=0)[finished]
