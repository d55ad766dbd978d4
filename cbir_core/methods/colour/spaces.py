"""The second paper's two colour spaces (section 2), each cut into 128 bins: 8 steps × 4 × 4."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from cbir_core.images import Picture
from cbir_core.jit import kernel

BINS = 128

# Equation 7, in thousandths. The paper's 0.006 is a misprint of 0.066.
_XYZ = np.array([[607, 174, 200], [299, 587, 114], [0, 66, 1116]])
_DIVISOR = np.array([1, 15, 3]) @ _XYZ
# Equation 6: u′ − u′n and v′ − v′n are these weights on R, G and B, over X + 15Y + 3Z. Each row adds up to 0.
_CHROMA = np.array([k * (row - row.sum() / _DIVISOR.sum() * _DIVISOR) for k, row in ((4, _XYZ[0]), (9, _XYZ[1]))])


@dataclass(frozen=True)
class Space:
    name: str
    bins: Callable[[np.ndarray], np.ndarray]  # flat R, G, B, R, ... -> the bin of each pixel


@kernel
def hsv_bins(rgb: np.ndarray) -> np.ndarray:
    """Equations 1 to 3, by whole-number comparisons: H is the angle of (2R − G − B, √3 (G − B))."""
    bins = np.empty(len(rgb) // 3, np.uint8)
    for i in range(len(bins)):
        r, g, b = np.float32(rgb[3 * i]), np.float32(rgb[3 * i + 1]), np.float32(rgb[3 * i + 2])
        x, y, total = r + r - g - b, g - b, r + g + b
        zero, three = np.float32(0), np.float32(3)
        past_180 = (y < zero) | (y == zero) & (x < zero)
        past_90 = (y != zero) & (x * y <= zero)  # within its half of the circle
        past_45 = (three * y * y > x * x) != past_90  # within its quarter
        least = np.float32(12) * min(r, g, b)
        saturation = ((least <= three * total) + (least <= total + total) + (least <= total)) * (total > zero)
        value = (total > np.float32(191)) + (total > np.float32(382)) + (total > np.float32(573))
        bins[i] = past_180 * 64 + past_90 * 32 + past_45 * 16 + saturation * 4 + value
    return bins


@cache
def _lightness() -> np.ndarray:
    """Equation 4, for every value that 299 R + 587 G + 114 B can take."""
    y = np.linspace(0, 1, 255_001)
    return np.where(y > 0.008856, 116 * np.cbrt(y) - 16, 903.3 * y).astype(np.float32)


def luv_bins(rgb: np.ndarray) -> np.ndarray:
    """Equations 4 to 7, where the paper's "131" is 13·L. u and v are clipped to ±40, so they step at −20, 0 and 20."""
    return _luv_bins(rgb, _lightness())


@kernel
def _luv_bins(rgb: np.ndarray, lightness_of: np.ndarray) -> np.ndarray:
    lightness = np.empty(len(rgb) // 3, np.float32)
    for i in range(len(lightness)):
        y = _XYZ[1, 0] * rgb[3 * i] + _XYZ[1, 1] * rgb[3 * i + 1] + _XYZ[1, 2] * rgb[3 * i + 2]
        lightness[i] = lightness_of[np.uint32(y)]
    bins = np.empty(len(lightness), np.uint8)
    for i in range(len(bins)):
        r, g, b = np.float32(rgb[3 * i]), np.float32(rgb[3 * i + 1]), np.float32(rgb[3 * i + 2])
        divisor = np.float32(_DIVISOR[0]) * r + np.float32(_DIVISOR[1]) * g + np.float32(_DIVISOR[2]) * b
        scale = np.float32(13) * lightness[i] / max(divisor, np.float32(1))
        code = min(np.int32(lightness[i] * np.float32(0.08)), np.int32(7))
        for axis in range(2):
            # In terms of R − G and B − G, so that a grey gives exactly 0.
            chroma = scale * (np.float32(_CHROMA[axis, 0]) * (r - g) + np.float32(_CHROMA[axis, 2]) * (b - g))
            code = code * 4 + (chroma >= np.float32(-20)) + (chroma >= np.float32(0)) + (chroma >= np.float32(20))
        bins[i] = code
    return bins


HSV = Space("HSV", hsv_bins)
LUV = Space("L*u*v*", luv_bins)


@kernel
def _count(bins: np.ndarray) -> np.ndarray:
    counts = np.zeros((8, BINS), np.int32)  # eight tallies, so that a run of one colour does not queue for one counter
    for i in range(len(bins)):
        counts[i & 7, bins[i]] += 1
    return counts.sum(axis=0)


@lru_cache(maxsize=8)  # several methods ask for the same picture's
def colour_histogram(picture: Picture, space: Space) -> np.ndarray:
    return _count(space.bins(picture.pixels.reshape(-1)))


def merged(histogram: np.ndarray, bins: int) -> np.ndarray:
    """The "existing method" has 64 bins: 4 steps on the first axis, not 8."""
    return histogram.reshape(bins // 16, -1, 16).sum(axis=1).reshape(bins)
