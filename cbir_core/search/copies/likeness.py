"""Whether two pictures that lie exactly over each other are the same, but for brightness and compression."""

import cv2
import numpy as np

_BLUR = 1.2  # pixels; hides JPEG blocks and what is left of a misalignment
_CELL = 12  # pixels
# Energies are variances of the difference between grey levels two pixels apart.
_BANDING_ENERGY = 1.5  # the steps in a smooth shading stay below this
_NOISE_ENERGY = 30.0  # hard compression alone can change a cell by this much

# Set on edited copies of corel5k and flowers.
_LEAST_CORRELATION = 0.7
_WORST_SPOT = 0.3
_WORST_TINT = 18  # levels of 255


def are_alike(first: np.ndarray, second: np.ndarray) -> bool:
    """Both are (height, width, 3) uint8."""
    size = [_CELL * max(2, round(length / _CELL)) for length in first.shape[1::-1]]  # whole cells average faster
    darker, brighter = sorted((cv2.resize(first, size), cv2.resize(second, size)), key=lambda p: sum(cv2.mean(p)))
    pictures = _toned_like(darker, brighter), brighter
    tints = _spots(_cells(cv2.subtract(*pictures, dtype=cv2.CV_32F)))
    if np.abs(tints - tints.mean(axis=2, keepdims=True)).max() > _WORST_TINT:
        return False
    greys = [cv2.GaussianBlur(cv2.cvtColor(p, cv2.COLOR_BGR2GRAY).astype(np.float32), (7, 7), _BLUR) for p in pictures]
    # Each direction is judged alone: any two pages of text agree downwards, where the lines are.
    directions = [_covariances(*(cv2.Sobel(grey, -1, dx, 1 - dx, ksize=1) for grey in greys)) for dx in (0, 1)]
    is_blank = all(_is_empty(joint) for _, _, joint in directions)  # blanks agree without being copies
    return not is_blank and all(_edges_agree(*direction) for direction in directions)


def _is_empty(energies: np.ndarray) -> bool:
    """The outer cells do not count: different blank photos share a date stamp or a watermark there."""
    top, left = (length // 5 for length in energies.shape)
    return energies[top : -top or None, left : -left or None].max() < _BANDING_ENERGY


def _toned_like(pixels: np.ndarray, model: np.ndarray) -> np.ndarray:
    """Under the one rising curve, shared by the three channels, that gives `pixels` the histogram of `model`."""
    ours, theirs = (cv2.calcHist([p.reshape(len(p), -1)], [0], None, [256], [0, 256]).ravel() for p in (pixels, model))
    curve = np.searchsorted(np.cumsum(theirs), np.cumsum(ours) - ours / 2)
    return cv2.LUT(pixels, np.minimum(curve, 255).astype(np.uint8))


def _edges_agree(first: np.ndarray, second: np.ndarray, joint: np.ndarray) -> bool:
    """Over the whole, and in every spot: one changed object or paragraph makes another picture."""
    if joint.sum() <= _LEAST_CORRELATION * np.sqrt(abs(first.sum() * second.sum())):
        return False
    energy = _spots(first + second)
    unexplained = energy - 2 * _spots(joint)
    return bool((unexplained < _WORST_SPOT * (energy + 0.3 * energy.mean() + _NOISE_ENERGY)).all())


def _covariances(first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
    """In each cell: the variance of the first, that of the second, and their covariance."""
    a, b, aa, bb, ab = map(_cells, (first, second, first * first, second * second, first * second))
    return [aa - a * a, bb - b * b, ab - a * b]


def _cells(values: np.ndarray) -> np.ndarray:
    """The mean of each cell."""
    return cv2.resize(values, None, fx=1 / _CELL, fy=1 / _CELL, interpolation=cv2.INTER_AREA)


def _spots(cells: np.ndarray) -> np.ndarray:
    """The mean of every two by two cells."""
    return (cells[:-1, :-1] + cells[:-1, 1:] + cells[1:, :-1] + cells[1:, 1:]) / 4
