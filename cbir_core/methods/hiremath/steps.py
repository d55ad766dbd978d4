"""The intermediate values of one comparison, from the functions that search itself calls."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cbir_core import matching
from cbir_core.methods.base import Features, Pair, Part
from cbir_core.methods.hiremath import gvf, tiles
from cbir_core.methods.hiremath.tiles import Grid


@dataclass(frozen=True)
class EdgeSteps:
    plane: np.ndarray
    blur: np.ndarray
    edge_map: np.ndarray
    field: np.ndarray
    strong: np.ndarray
    edges: np.ndarray


@dataclass(frozen=True)
class Described:
    """One picture at the paper's size, with its features."""

    pixels: np.ndarray
    features: Features

    @cached_property
    def _counts(self) -> dict[Grid, np.ndarray]:
        return dict(zip(tiles.GRIDS, tiles.grid_counts(self.pixels), strict=True))

    def histograms(self, grid: Grid, tile: int) -> np.ndarray:
        """(channel pair, H1 or H2, axis, level)"""
        return tiles.conditional_histograms(self._counts[grid][tile])

    def statistics(self, grid: Grid, tile: int) -> np.ndarray:
        """(channel pair, statistic, H1 or H2, axis)"""
        return matching.decode(self.features["tiles"][grid.first + tile]).reshape(9, 3, 2, 4)

    def edge_steps(self, channel: int, iterations: int) -> EdgeSteps:
        plane = self.pixels[..., channel]
        blur = gvf.blurred(plane)
        edge_map = gvf.edge_map(blur)
        field = gvf.gradient_vector_flow(edge_map, iterations)
        return EdgeSteps(plane, blur, edge_map, field, gvf.strong_pixels(field), gvf.edge_image(field))


@dataclass(frozen=True)
class TileSteps:
    query: Described
    target: Described

    def matrix(self, grid: Grid) -> np.ndarray:
        query, target = self.query.features["tiles"], self.target.features["tiles"]
        return matching.distance_matrices(query[grid.rows], target[None], grid.first)[0]

    def greedy(self, grid: Grid) -> Part:
        matrix = self.matrix(grid)
        return _part(grid, matrix, matching.mshp(matrix))

    def optimal(self, grid: Grid) -> Part:
        """The cheapest matching, which MSHP only approaches."""
        from scipy.optimize import linear_sum_assignment  # slow to import, and a search never needs it

        matrix = self.matrix(grid)
        return _part(grid, matrix, np.column_stack(linear_sum_assignment(matrix)))


def _part(grid: Grid, matrix: np.ndarray, chosen: np.ndarray) -> Part:
    pairs = tuple(Pair(i, j, float(matrix[i, j])) for i, j in chosen.tolist())
    return Part(grid.name, sum(pair.distance for pair in pairs), pairs, "D2" if grid.halved else "D1")
