"""A shortlist for large collections, from a sketch that is a twentieth of a picture's tiles.

The eight histograms of a channel pair say much the same, and so do the two resolutions. So the mean tile picks some
thousands of pictures, and MSHP on one grid, with the features of the eight averaged, orders those.
"""

import numpy as np

from cbir_core import matching
from cbir_core.jit import kernel
from cbir_core.methods.base import Features, Rows, Scored, smallest
from cbir_core.methods.hiremath.tiles import GRIDS

SKETCH_SHAPE = (24, 32)  # tiles; 27 averaged features, padded to the width that the kernels take
_MATCHED_A_BLOCK = 1500


def sketch_of(features: np.ndarray) -> np.ndarray:
    """From a picture's (60, 216) features."""
    both = (features[GRIDS[0].rows] + features[GRIDS[3].rows]).reshape(24, 27, 8).mean(axis=2) / 2
    return matching.encode(np.pad(both, ((0, 0), (0, 5))))


def with_mean_tiles(rows: Rows) -> Rows:
    return {"sketch": rows["sketch"], "mean": _mean_tiles(rows["sketch"])}


def pick(query: Features, rows: Rows, count: int) -> Scored:
    gaps = _gaps(_mean_tiles(query["sketch"][None])[0], rows["mean"])
    near, _ = smallest(gaps, max(count, _MATCHED_A_BLOCK))
    chosen, figures = smallest(matching.matched_distances(query["sketch"], rows["sketch"], near, 0), count)
    return near[chosen], figures


@kernel
def _mean_tiles(sketches: np.ndarray) -> np.ndarray:
    """The codes are logarithms, so this is the geometric mean, and a difference of two is a ratio, as in Canberra."""
    means = np.zeros((len(sketches), sketches.shape[2]), np.int32)
    for row in range(len(sketches)):
        for tile in range(sketches.shape[1]):
            for i in range(sketches.shape[2]):
                means[row, i] += max(sketches[row, tile, i], 30_000)
    return means


@kernel
def _gaps(query: np.ndarray, means: np.ndarray) -> np.ndarray:
    gaps = np.empty(len(means), np.int32)
    for row in range(len(means)):
        total = 0
        for i in range(len(query)):
            total += abs(query[i] - means[row, i])
        gaps[row] = total
    return gaps
