"""Laying one thumbnail exactly over another, from a rough first guess (Lucas and Kanade's method)."""

import cv2
import numpy as np

from cbir_core.jit import kernel
from cbir_core.search.copies.boxes import stretch

_LEAST_CORRELATION = 0.8
_COARSEST = 24  # pixels on the shorter side
_FINE_ENOUGH = 20_000  # pixels in all


def laid_over(pixels: np.ndarray, matrix: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The picture of `shape` whose point p shows the point `matrix` @ p of `pixels`."""
    on_centres = stretch(1, 1, -0.5, -0.5) @ matrix @ stretch(1, 1, 0.5, 0.5)  # OpenCV counts from pixel centres
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, on_centres[:2], (shape[1], shape[0]), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def correction(fixed: np.ndarray, moving: np.ndarray) -> np.ndarray | None:
    """The small stretch and shift from the points of one grey picture to those of another of the same size.

    None if they correlate too little even in outline, which spares most of the work on unlike pictures.
    """
    pyramid = [(fixed.astype(np.float32), moving.astype(np.float32))]
    while min(pyramid[-1][0].shape) >= 2 * _COARSEST:
        pyramid.append((cv2.pyrDown(pyramid[-1][0]), cv2.pyrDown(pyramid[-1][1])))
    warp = np.array([1.0, 1.0, 0.0, 0.0])
    for level in reversed(range(len(pyramid))):
        warp[2:] *= 2
        if level == len(pyramid) - 1 or pyramid[level][0].size <= _FINE_ENOUGH:
            correlation = _descend(*pyramid[level], warp)
            if correlation < _LEAST_CORRELATION:
                return None
    return stretch(1, 1, 0.5, 0.5) @ stretch(*warp) @ stretch(1, 1, -0.5, -0.5)


def _descend(fixed: np.ndarray, moving: np.ndarray, warp: np.ndarray) -> float:
    """Improve `warp` (two scales, two shifts) in place, and return the correlation that it reaches."""
    height, width = fixed.shape
    for _ in range(10):
        terms = _terms(fixed, moving, warp)
        products = terms @ terms.T
        moments = products[:6, :6] - np.outer(products[6, :6], products[6, :6]) / max(products[6, 6], 1)
        # moving ≈ gain × (fixed − its slopes × the step), so brightness needs no correcting first.
        solution = np.linalg.solve(moments[:5, :5] + 1e-3 * np.eye(5), moments[:5, 5])
        if solution[4] < 0.02:
            return 0.0
        step = -solution[:4] / solution[4]
        warp += (step[0] / width, step[1] / height, step[2] - step[0] / 2, step[3] - step[1] / 2)
        if np.abs(warp[:2] - 1).max() > 0.25:
            return 0.0
        if np.abs(step).max() < 0.1:
            break
    return float(moments[4, 5] / np.sqrt(abs(moments[4, 4] * moments[5, 5]) + 1e-9))


@kernel
def _terms(fixed: np.ndarray, moving: np.ndarray, warp: np.ndarray) -> np.ndarray:
    """A column for each shared pixel: how `fixed` changes with the four parameters, `fixed`, warped `moving`, and 1."""
    height, width = fixed.shape
    terms = np.zeros((7, fixed.size))
    for row in range(1, height - 1):
        y = warp[1] * row + warp[3]
        for column in range(1, width - 1):
            x = warp[0] * column + warp[2]
            if not (0 <= y < height - 1 and 0 <= x < width - 1):
                continue
            i, j, n = int(y), int(x), row * width + column
            upper = moving[i, j] + (x - j) * (moving[i, j + 1] - moving[i, j])
            lower = moving[i + 1, j] + (x - j) * (moving[i + 1, j + 1] - moving[i + 1, j])
            slope_x = (fixed[row, column + 1] - fixed[row, column - 1]) / 2
            slope_y = (fixed[row + 1, column] - fixed[row - 1, column]) / 2
            terms[0, n], terms[1, n] = slope_x * (column / width - 0.5), slope_y * (row / height - 0.5)
            terms[2, n], terms[3, n] = slope_x, slope_y
            terms[4, n], terms[5, n], terms[6, n] = fixed[row, column], upper + (y - i) * (lower - upper), 1
    return terms
