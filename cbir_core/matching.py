"""Tile distance matrices, and the matching of tiles by "most similar, highest priority" (MSHP)."""

from typing import Any

import numpy as np

from cbir_core import simd
from cbir_core.jit import inlined, kernel

MAX_TILES = 32
_BLOCKED = 0x7F800000  # the bits of float32 infinity
_LANE_NUMBERS = np.arange(MAX_TILES, dtype=np.int32)


def encode(features: np.ndarray) -> np.ndarray:
    """Features in 0..1 as 16-bit codes: five bits of exponent and eleven of mantissa, so true to 1 part in 4,000.

    float16 would flush the small slopes that Canberra's ratios depend on. Zero becomes 2⁻³¹, which makes a 0/0 term 0.
    """
    bits = np.maximum(features, 2.0**-31).astype(np.float32).view(np.uint32)
    return (((bits + 2048) >> 12) - (96 << 11)).astype(np.uint16)


def decode(codes: np.ndarray) -> np.ndarray:
    return ((codes.astype(np.uint32) + (96 << 11)) << 12).view(np.float32)


@inlined
def decode_into(codes: np.ndarray, values: np.ndarray) -> None:
    """`decode`, into memory that a kernel reuses."""
    flat = codes.reshape(-1)
    for i in range(0, len(flat), 8):
        bits = simd.converted(simd.load(flat, (i,), 8), np.uint32)
        simd.store(values, (i,), simd.viewed((bits + (96 << 11)) << 12, np.float32))


@kernel
def canberra(x: np.ndarray, y: np.ndarray) -> float:
    """CanbDist(x, y) = Σ |x − y| / (|x| + |y|), where 0/0 is 0."""
    total = 0.0
    for i in range(len(x)):
        if x[i] != y[i]:
            total += abs(x[i] - y[i]) / (abs(x[i]) + abs(y[i]))
    return total


@inlined
def two_fractions(a: Any, b: Any) -> Any:
    """The sum of two (numerator, denominator) pairs, with one division where two would be slow."""
    return (a[0] * b[1] + b[0] * a[1]) / (a[1] * b[1])


@kernel
def in_lanes(codes: np.ndarray) -> np.ndarray:
    """A query's tiles, laid out for `fill_matrix`: each vector holds two features of eight tiles."""
    tiles, features = codes.shape
    values = np.empty(codes.size, np.float32)
    decode_into(codes, values)
    blocks = (tiles + 7) // 8
    lanes = simd.aligned_floats(blocks * features * 8).reshape(blocks, features // 2, 16)
    for tile in range(blocks * 8):
        for feature in range(features):
            value = values[min(tile, tiles - 1) * features + feature]
            lanes[tile // 8, feature // 2, tile % 8 * 2 + feature % 2] = value
    return lanes


@inlined
def _term(query: np.ndarray, block: int, pair: int, target: np.ndarray, start: int) -> Any:
    x = simd.load(query, (block, pair, 0), 16)
    y = simd.repeated(simd.load(target, (start + 2 * pair,), 2), 16)
    return simd.minimum(x, y), x + y


@kernel
def workspace(features: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Memory that a scan reuses: a target's decoded tiles, the distance matrix, and the pairs taken."""
    matrix = simd.aligned_floats(MAX_TILES * MAX_TILES).reshape(MAX_TILES, MAX_TILES)
    return simd.aligned_floats(MAX_TILES * features), matrix, np.empty((MAX_TILES, 2), np.int64)


@kernel
def fill_matrix(query: np.ndarray, codes: np.ndarray, target: np.ndarray, matrix: np.ndarray) -> None:
    """matrix[j, i] = the Canberra distance from the query's tile i to the tile j of `codes`.

    Each term is taken as |x − y| / (x + y) = 1 − 2·min(x, y) / (x + y), which needs an instruction less.
    """
    tiles, features = codes.shape
    decode_into(codes, target)
    for block in range(len(query)):
        for tile in range(tiles):
            start = tile * features
            total = simd.filled(np.float32(0), 16)
            for pair in range(0, features // 2, 2):
                total += two_fractions(
                    _term(query, block, pair, target, start), _term(query, block, pair + 1, target, start)
                )
            distances = features - 2 * (simd.every_other(total, 0) + simd.every_other(total, 1))
            simd.store(matrix, (tile, 8 * block), simd.maximum(distances, 0))


@kernel
def match(matrix: np.ndarray, tiles: int, pairs: np.ndarray) -> float:
    """MSHP: take the smallest entry, block its row and its column, repeat. Returns D_qt, the sum of those taken.

    Floats that are not negative sort as their bits do. With the row's number written into an entry's last five bits,
    one minimum finds both the entry and its row. The matrix is spoilt; `pairs` receives each (column, row) in turn.
    """
    lane_numbers = simd.load(_LANE_NUMBERS, (0,), MAX_TILES)
    keys = matrix.view(np.int32)
    for row in range(tiles):
        simd.store(keys, (row, 0), (simd.load(keys, (row, 0), MAX_TILES) & 0x7FFFFFE0) | row)
    blocked_columns = (lane_numbers >= tiles) * _BLOCKED
    total = 0.0
    for step in range(tiles):
        column_minima = simd.load(keys, (0, 0), MAX_TILES)
        for row in range(1, tiles):
            column_minima = simd.minimum(column_minima, simd.load(keys, (row, 0), MAX_TILES))
        column_minima = simd.maximum(column_minima, blocked_columns)
        key = simd.least(column_minima)
        row, column = key & 31, simd.first_set(column_minima == key)
        total += float(np.int32(key & ~31).view(np.float32))
        pairs[step, 0], pairs[step, 1] = column, row
        simd.store(keys, (row, 0), simd.filled(np.int32(_BLOCKED), MAX_TILES))
        blocked_columns = blocked_columns | (lane_numbers == column) * _BLOCKED
    return total


@kernel
def matched_distances(query: np.ndarray, pictures: np.ndarray, rows: np.ndarray, first: int) -> np.ndarray:
    """D_qt from the query's tiles to as many tiles, from number `first` on, of each of `pictures[rows]`."""
    tiles, features = query.shape
    lanes = in_lanes(query)
    target, matrix, pairs = workspace(features)
    distances = np.empty(len(rows))
    for i, row in enumerate(rows):
        fill_matrix(lanes, pictures[row, first : first + tiles], target, matrix)
        distances[i] = match(matrix, tiles, pairs)
    return distances


@kernel
def distance_matrices(query: np.ndarray, pictures: np.ndarray, first: int) -> np.ndarray:
    """For each picture, d_ij from the query's tile i to its tile `first` + j."""
    tiles, features = query.shape
    lanes = in_lanes(query)
    target, matrix, _ = workspace(features)
    keys = matrix.view(np.int32)
    matrices = np.empty((len(pictures), tiles, tiles), np.int32)
    for row in range(len(pictures)):
        fill_matrix(lanes, pictures[row, first : first + tiles], target, matrix)
        for i in range(tiles):
            for j in range(tiles):
                # Without the five bits that `match` writes over, so that the entries shown add up to its sum.
                matrices[row, i, j] = keys[j, i] & ~31
    return matrices.view(np.float32)


def mshp(matrix: np.ndarray) -> np.ndarray:
    """The (query tile, target tile) pairs of a square distance matrix, in the order that MSHP takes them."""
    _, padded, pairs = workspace(0)
    padded[: len(matrix), : len(matrix)] = matrix.T
    match(padded, len(matrix), pairs)
    return pairs[: len(matrix)]
