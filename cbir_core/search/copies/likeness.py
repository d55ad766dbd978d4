"""Whether two pictures that lie exactly over each other are the same, but for brightness and compression."""

import cv2
import numpy as np

from cbir_core.jit import kernel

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
    darker, brighter = sorted((first, second), key=lambda pixels: sum(cv2.mean(pixels)))
    darker = _toned_like(darker, brighter)
    rows, columns = (max(2, round(length / _CELL)) for length in first.shape[:2])
    moments = _slope_moments(_blurred(darker), _blurred(brighter), rows, columns)
    if moments[:, 2].max() < _BANDING_ENERGY:  # blank pictures agree without being copies
        return False
    # Each direction is judged alone: any two pages of text agree downwards, where the lines are.
    return (
        all(_edges_agree(*direction) for direction in moments) and _tint(darker, brighter, rows, columns) < _WORST_TINT
    )


def _toned_like(pixels: np.ndarray, model: np.ndarray) -> np.ndarray:
    """Under the one rising curve, shared by the three channels, that gives `pixels` the histogram of `model`."""
    ours, theirs = (cv2.calcHist([p.reshape(len(p), -1)], [0], None, [256], [0, 256]).ravel() for p in (pixels, model))
    curve = np.searchsorted(np.cumsum(theirs), np.cumsum(ours) - ours / 2)
    return cv2.LUT(pixels, np.minimum(curve, 255).astype(np.uint8))


def _blurred(pixels: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY).astype(np.float32), (7, 7), _BLUR)


def _edges_agree(first: np.ndarray, second: np.ndarray, joint: np.ndarray) -> bool:
    """Over the whole, and in every spot: one changed object or paragraph makes another picture."""
    if joint.sum() <= _LEAST_CORRELATION * np.sqrt(abs(first.sum() * second.sum())):
        return False
    energy = _spots(first + second)
    unexplained = energy - 2 * _spots(joint)
    return bool((unexplained < _WORST_SPOT * (energy + 0.3 * energy.mean() + _NOISE_ENERGY)).all())


def _tint(first: np.ndarray, second: np.ndarray, rows: int, columns: int) -> float:
    """The largest difference of colour, brightness apart, in any spot."""
    size = (4 * columns, 4 * rows)  # shrinking by a whole factor is many times faster
    ours, theirs = (
        cv2.resize(cv2.resize(pixels, size), (columns, rows), interpolation=cv2.INTER_AREA)
        for pixels in (first, second)
    )
    difference = _spots(ours.astype(np.float32) - theirs)
    return float(np.abs(difference - difference.mean(axis=2, keepdims=True)).max())


def _spots(cells: np.ndarray) -> np.ndarray:
    """The mean of every two by two cells."""
    return (cells[:-1, :-1] + cells[:-1, 1:] + cells[1:, :-1] + cells[1:, 1:]) / 4


@kernel
def _slope_moments(first: np.ndarray, second: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """(2, 3, rows, columns): across and down, the variance of each picture's slopes in a cell, and their covariance."""
    height, width = first.shape[0] - 2, first.shape[1] - 2
    moments = np.empty((2, 3, rows, columns))
    for down, row, column in np.ndindex(2, rows, columns):
        across = 1 - down
        count = sum_a = sum_b = sum_aa = sum_bb = sum_ab = 0.0
        for y in range(1 + row * height // rows, 1 + (row + 1) * height // rows):
            for x in range(1 + column * width // columns, 1 + (column + 1) * width // columns):
                a = first[y + down, x + across] - first[y - down, x - across]
                b = second[y + down, x + across] - second[y - down, x - across]
                count, sum_a, sum_b = count + 1, sum_a + a, sum_b + b
                sum_aa, sum_bb, sum_ab = sum_aa + a * a, sum_bb + b * b, sum_ab + a * b
        moments[down, 0, row, column] = (sum_aa - sum_a * sum_a / count) / count
        moments[down, 1, row, column] = (sum_bb - sum_b * sum_b / count) / count
        moments[down, 2, row, column] = (sum_ab - sum_a * sum_b / count) / count
    return moments
