"""The exact k nearest pictures, without matching most of them.

For any group of features, Σ |x − y| / (x + y) ≥ |Σx − Σy| / (max x + max y), and little is lost where they are nearly
equal. The 216 fall into 12 such groups, which bound a tile distance from below. Any matching of a matrix costs at least
the prices of `_least_cost`. Pictures are matched in the order of that bound, until it passes the k-th distance.
"""

from typing import Any

import numpy as np

from cbir_core import matching, simd
from cbir_core.jit import inlined, kernel
from cbir_core.methods.hiremath.tiles import FEATURES, TILES

# The group of each (channel pair, statistic), whose eight features lie together. A histogram counts the levels of its
# pair's first channel: R, G or B. The complement mirrors it, which changes its mean and not the other two statistics.
_GROUP_OF = np.array(
    [
        [(0, 1, 2), (3, 4, 5), (6, 7, 8)],
        [(0, 9, 2), (3, 10, 5), (6, 11, 8)],
        [(0, 1, 2), (3, 4, 5), (6, 7, 8)],
    ]
).ravel()
_GROUPS = 12
_TURNS = 6
_SLACK = 0.9999  # for float32 rounding in the bound


@kernel
def group_summaries(pictures: np.ndarray) -> np.ndarray:
    """(pictures / 16, tile, group, sum or maximum, 16): a lane for each picture."""
    batches = (len(pictures) + 15) // 16
    summaries = simd.aligned_floats(batches * TILES * _GROUPS * 32).reshape(batches, TILES, _GROUPS, 2, 16)
    summaries[:] = 0
    values = np.empty(TILES * FEATURES, np.float32)
    eights = values.reshape(TILES, FEATURES // 8, 8)
    for row in range(len(pictures)):
        matching.decode_into(pictures[row], values)
        batch, lane = divmod(row, 16)
        for tile in range(TILES):
            for eight, group in enumerate(_GROUP_OF):
                total, largest = summaries[batch, tile, group, 0, lane], summaries[batch, tile, group, 1, lane]
                for i in range(8):
                    total += eights[tile, eight, i]
                    largest = max(largest, eights[tile, eight, i])
                summaries[batch, tile, group, 0, lane], summaries[batch, tile, group, 1, lane] = total, largest
    return summaries


@inlined
def _term(query: np.ndarray, i: int, summaries: np.ndarray, batch: int, j: int, group: int) -> Any:
    total, largest = (
        simd.load(summaries, (batch, j, group, 0, 0), 16),
        simd.load(summaries, (batch, j, group, 1, 0), 16),
    )
    return simd.magnitude(total - query[i, group, 0]), largest + query[i, group, 1]


@kernel
def lower_bounds(tiles: np.ndarray, summaries: np.ndarray, grids: np.ndarray) -> np.ndarray:
    """(grid, picture): no more than D_qt on that grid. `grids` holds each one's first tile and count."""
    query = group_summaries(tiles.reshape(1, TILES, FEATURES))[0, :, :, :, 0].copy()
    bounds = np.empty((len(grids), len(summaries) * 16), np.float32)
    size = matching.MAX_TILES
    matrix = simd.aligned_floats(size * size * 16).reshape(size * size, 16)
    prices = simd.aligned_floats(2 * size * 16).reshape(2, size, 16)
    for batch in range(len(summaries)):
        for grid, (first, count) in enumerate(grids):
            for j in range(first, first + count):
                for i in range(first, first + count):
                    distance = simd.filled(np.float32(0), 16)
                    for group in range(0, _GROUPS, 2):
                        distance += matching.two_fractions(
                            _term(query, i, summaries, batch, j, group), _term(query, i, summaries, batch, j, group + 1)
                        )
                    simd.store(matrix, ((j - first) * count + i - first, 0), distance)
            bound = _least_cost(matrix, count, prices)
            simd.store(bounds, (grid, batch * 16), simd.maximum(bound * _SLACK - 0.01, 0))
    return bounds


@inlined
def _least_cost(matrix: np.ndarray, count: int, prices: np.ndarray) -> Any:
    """The sum of prices for rows and columns, such that no entry is below its row's plus its column's.

    The two sides take turns. As in an auction, a line's price is the second smallest of what is left in it. The last
    two turns take the smallest, which makes the prices valid.
    """
    prices[:] = 0
    for turn in range(_TURNS):
        side = turn % 2
        line_step, entry_step = (1, count) if side else (count, 1)
        for line in range(count):
            least = second = simd.filled(np.float32(np.inf), 16)
            for i in range(count):
                entry = simd.load(matrix, (line * line_step + i * entry_step, 0), 16)
                left = entry - simd.load(prices, (1 - side, i, 0), 16)
                least, second = simd.minimum(least, left), simd.minimum(second, simd.maximum(least, left))
            simd.store(prices, (side, line, 0), second if turn < _TURNS - 2 else least)
    total = simd.filled(np.float32(0), 16)
    for line in range(count):
        total += simd.load(prices, (0, line, 0), 16) + simd.load(prices, (1, line, 0), 16)
    return total


@kernel
def refine(
    tiles: np.ndarray, pictures: np.ndarray, grids: np.ndarray, parts: np.ndarray, order: np.ndarray, count: int
) -> np.ndarray:
    """Replace bounds in `parts` (a row a grid, then D3) by true distances. Returns the pictures that were finished."""
    lanes = [matching.in_lanes(tiles[first : first + size]) for first, size in grids]
    target, matrix, pairs = matching.workspace(FEATURES)
    nearest = np.full(count, np.inf)
    limit = np.inf
    finished = np.zeros(len(pictures), np.bool_)
    for row in order:
        for grid in (1, 2, 0, 3):  # the small grids cost a twelfth as much
            if parts[:, row].sum() > limit:
                break
            first, size = grids[grid]
            matching.fill_matrix(lanes[grid], pictures[row, first : first + size], target, matrix)
            parts[grid, row] = matching.match(matrix, size, pairs)
        else:
            finished[row] = True
            farthest = nearest.argmax()
            nearest[farthest] = min(nearest[farthest], parts[:, row].sum())
            limit = nearest.max() + 1e-6
    return np.flatnonzero(finished)
