"""Colour and texture: conditional co-occurrence histograms of tiles, and their 216 features (sections 2.1 and 3)."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from cbir_core import simd
from cbir_core.images import Picture, resized
from cbir_core.jit import inlined, kernel

CHANNEL_PAIRS = ("R, G", "G, B", "B, R", "R̄, Ḡ", "Ḡ, B̄", "B̄, R̄", "R, R̄", "G, Ḡ", "B, B̄")
AXES = ("0°", "45°", "90°", "135°")
STATISTICS = ("slope", "mean", "mean deviation")
FEATURES = len(CHANNEL_PAIRS) * 2 * len(AXES) * len(STATISTICS)

# A channel leads three pairs: with the next channel, the same on the complement, and with its own complement. Its
# counts stand in 16 lanes: H1 for each of those pairs and each axis, then four copies of H1 + H2.
_FIELD_SHIFTS = np.arange(0, 32, 2, dtype=np.uint32)
_ON_COMPLEMENT = (np.arange(16) // 4 == 1).astype(np.int32)
_TOTAL = 12


@dataclass(frozen=True)
class Grid:
    name: str
    tile_side: int  # in pixels of its own resolution
    halved: bool
    first: int  # its first row among a picture's 60 tiles
    count: int

    @property
    def rows(self) -> slice:
        return slice(self.first, self.first + self.count)


GRIDS = (
    Grid("full-24", 64, False, 0, 24),
    Grid("full-6", 128, False, 24, 6),
    Grid("half-6", 64, True, 30, 6),
    Grid("half-24", 32, True, 36, 24),
)
TILES = sum(grid.count for grid in GRIDS)


def standard_size(picture: Picture) -> np.ndarray:
    """The Corel size of the paper, 384×256 or 256×384, without cropping."""
    height, width = picture.pixels.shape[:2]
    return resized(picture.pixels, *((384, 256) if width >= height else (256, 384)))


def at_resolution(pixels: np.ndarray, grid: Grid) -> np.ndarray:
    return resized(pixels, pixels.shape[1] // 2, pixels.shape[0] // 2) if grid.halved else pixels


def complement(pixels: np.ndarray) -> np.ndarray:
    """Ī = (255 − R, 255 − G, 255 − B)"""
    return 255 - pixels


def grid_counts(pixels: np.ndarray) -> list[np.ndarray]:
    """For each of `GRIDS`, the counts (tile, channel, level, lane) of its tiles, row by row."""
    full, half = (
        _count_levels(_padded_planes(at_resolution(pixels, grid)), grid.tile_side) for grid in (GRIDS[0], GRIDS[3])
    )
    return [counts.reshape(-1, 3, 256, 16) for counts in (full, _joined_by_four(full), _joined_by_four(half), half)]


def tile_features(pixels: np.ndarray) -> np.ndarray:
    """(60, 216): each tile's features, ordered by channel pair, statistic, H1 or H2, and axis."""
    return np.concatenate([_statistics(counts) for counts in grid_counts(pixels)]).reshape(TILES, FEATURES)


def conditional_histograms(counts: np.ndarray) -> np.ndarray:
    """One tile's counts, unpacked to (channel pair, H1 or H2, axis, level)."""
    lanes = counts.astype(int).reshape(3, 256, 4, 4).transpose(2, 0, 3, 1)
    histograms = np.stack([lanes[:3], lanes[3] - lanes[:3]], axis=2)
    histograms[1] = histograms[1, ..., ::-1]  # the complement's level is 255 − r
    return histograms.reshape(9, 2, 4, 256)


def _padded_planes(pixels: np.ndarray) -> np.ndarray:
    return np.array([cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_REPLICATE) for plane in cv2.split(pixels)])


def _joined_by_four(counts: np.ndarray) -> np.ndarray:
    """Neighbours are read across tile borders, so a large tile is just the sum of its four small ones."""
    columns = counts[0::2] + counts[1::2]
    return columns[:, 0::2] + columns[:, 1::2]


@inlined
def _in_h1(r: Any, g: Any, r1: Any, g1: Any) -> Any:
    """The max-min composition rule: α = max(min(r, g1), min(g, r1)), and r ∈ H1 when α = min(r, g1)."""
    return simd.minimum(r, g1) >= simd.minimum(g, r1)


@kernel
def _count_levels(planes: np.ndarray, side: int) -> np.ndarray:
    """Compares 32 pixels at a time. A pixel's sixteen counts, each 0 to 2, travel in 2-bit fields of one number."""
    height, width = planes.shape[1] - 2, planes.shape[2] - 2
    counts = np.zeros((height // side, width // side, 3, 256, 16), np.uint16)
    fields = np.empty(32, np.uint32)
    shifts = simd.load(_FIELD_SHIFTS, (0,), 16)
    for channel in range(3):
        other = (channel + 1) % 3
        for x in range(1, width + 1, 32):
            for y in range(1, height + 1):
                r, g = simd.load(planes, (channel, y, x), 32), simd.load(planes, (other, y, x), 32)
                plain = on_complement = with_own = simd.filled(np.uint8(0), 32)
                for axis, (dy, dx) in enumerate(((0, 1), (-1, 1), (-1, 0), (-1, -1))):
                    for way in (1, -1):
                        r1 = simd.load(planes, (channel, y + way * dy, x + way * dx), 32)
                        g1 = simd.load(planes, (other, y + way * dy, x + way * dx), 32)
                        plain += _in_h1(r, g, r1, g1) << 2 * axis
                        on_complement += _in_h1(255 - r, 255 - g, 255 - r1, 255 - g1) << 2 * axis
                        with_own += _in_h1(r, 255 - r, r1, 255 - r1) << 2 * axis
                packed = simd.converted(plain, np.uint32) | simd.converted(on_complement, np.uint32) << 8
                simd.store(fields, (0,), packed | simd.converted(with_own, np.uint32) << 16 | 0b10101010 << 24)

                row, column = (y - 1) // side, (x - 1) // side
                for i in range(32):
                    place = (row, column, channel, planes[channel, y, np.uint64(x + i)], 0)
                    added = simd.converted(simd.filled(fields[i], 16) >> shifts & 3, np.uint16)
                    simd.store(counts, place, simd.load(counts, place, 16) + added)
    return counts


@kernel
def _statistics(counts: np.ndarray) -> np.ndarray:
    """The slope, the mean and the mean deviation of each normalised cumulative histogram C.

    Σ C, Σ (2·level − 255)·C and Σ |256·C − Σ C| all fit 32 bits, so the sums are exact.
    """
    features = np.zeros((len(counts), 9, 3, 2, 4))
    below = np.empty((257, 16), np.int32)
    sums = np.empty((4, 16), np.int32)
    on_complement = simd.load(_ON_COMPLEMENT, (0,), 16)
    zero = simd.filled(np.int32(0), 16)
    for tile in range(len(counts)):
        for channel in range(3):
            for which in range(2):
                total = zero
                for level in range(256):
                    simd.store(below, (level, 0), total)
                    h1 = simd.load(counts, (tile, channel, level, 0), 16)
                    total += simd.converted(counts[tile, channel, level, _TOTAL] - h1 if which else h1, np.int32)
                simd.store(below, (256, 0), total)

                area = moment = deviation = zero
                for level in range(256):
                    # The complement's levels run the other way, which only turns the sign of the slope.
                    from_above = (total - simd.load(below, (level, 0), 16)) & -1 * on_complement
                    cumulative = from_above | simd.load(below, (level + 1, 0), 16) & on_complement - 1
                    simd.store(below, (level, 0), cumulative)
                    area += cumulative
                    moment += area
                moment = 257 * area - 2 * moment
                for level in range(256):
                    difference = (simd.load(below, (level, 0), 16) << 8) - area
                    deviation += simd.maximum(difference, 0 - difference)

                for i, vector in enumerate((moment, area, deviation, total)):
                    simd.store(sums, (i, 0), vector)
                for lane in range(_TOTAL):
                    if sums[3, lane]:
                        pair, axis, share = lane // 4 * 3 + channel, lane % 4, 1 / sums[3, lane]
                        features[tile, pair, 0, which, axis] = abs(sums[0, lane]) * share * 6 / (256**3 - 256)
                        features[tile, pair, 1, which, axis] = sums[1, lane] * share / 256
                        features[tile, pair, 2, which, axis] = sums[2, lane] * share / 256**2
    return features
