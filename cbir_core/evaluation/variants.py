"""`hiremath` with one part changed at a time, from its stored features and its own kernels."""

import numpy as np

from cbir_core import matching
from cbir_core.methods.base import Features, Rows
from cbir_core.methods.hiremath.distance import grid_distances, shape_distances
from cbir_core.methods.hiremath.tiles import FEATURES, GRIDS

_WITHOUT_COMPLEMENT = FEATURES // 3  # the pairs RG, GB and BR come first


def with_plain_tiles(rows: Rows) -> Rows:
    return {**rows, "plain": np.ascontiguousarray(rows["tiles"][..., :_WITHOUT_COMPLEMENT])}


def variant_distances(query: Features, rows: Rows) -> dict[str, np.ndarray]:
    """From the query to each row, by variant. Both come from `with_plain_tiles`."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and a search never needs it

    everyone = np.arange(len(rows["tiles"]))
    grids = grid_distances(query["tiles"], rows["tiles"], everyone)
    shape = shape_distances(query["shape"], rows["shape"])
    matrices = [matching.distance_matrices(query["tiles"][grid.rows], rows["tiles"], grid.first) for grid in GRIDS]
    optimal = [[matrix[linear_sum_assignment(matrix)].sum(dtype=float) for matrix in grid] for grid in matrices]
    return {
        "whole": sum(grids) + shape,
        "no complement": sum(grid_distances(query["plain"], rows["plain"], everyone)) + shape,
        "one grid": grids[0] + shape,
        "by position": sum(np.trace(grid, axis1=1, axis2=2, dtype=float) for grid in matrices) + shape,
        "optimal": np.sum(optimal, axis=0) + shape,
        "no shape": np.sum(grids, axis=0),
    }
