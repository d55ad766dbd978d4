"""Laying one thumbnail exactly over another, from a rough first guess (Lucas and Kanade's method)."""

import cv2
import numpy as np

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
    pyramid: list[tuple[np.ndarray, np.ndarray]] = [(fixed.astype(np.float32), moving.astype(np.float32))]
    while min(pyramid[-1][0].shape) >= 2 * _COARSEST:
        pyramid.append((cv2.pyrDown(pyramid[-1][0]), cv2.pyrDown(pyramid[-1][1])))
    matrix = np.eye(3)
    for step, (fixed, moving) in enumerate(reversed(pyramid)):
        matrix[:2, 2] *= 2
        if step == 0 or fixed.size <= _FINE_ENOUGH:
            correlation = _refine(fixed, moving, matrix)
            if not correlation > _LEAST_CORRELATION:  # it is NaN for a flat picture
                return None
    return matrix


def _refine(fixed: np.ndarray, moving: np.ndarray, matrix: np.ndarray) -> float:
    """Improve `matrix` in place, and return the correlation that it reaches.

    Each step fits `moving` ≈ gain × (`fixed` − its slopes × a small move) + offset, and then undoes that move.
    """
    # Slopes understate fine stripes such as lines of text, and the steps would overshoot.
    fixed, moving = (cv2.GaussianBlur(grey, (3, 3), 0) for grey in (fixed, moving))
    height, width = fixed.shape
    y, x = (np.arange(0.5, length, dtype=np.float32) / length for length in fixed.shape)
    across, down = (cv2.Sobel(fixed, -1, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    terms = np.array([across * x, down * y[:, None], across, down, fixed, np.ones_like(fixed)]).reshape(6, -1)
    inverse = np.linalg.inv(terms @ terms.T + 1e-3 * np.eye(6))
    for _ in range(10):
        laid = laid_over(moving, matrix, fixed.shape)
        solution = inverse @ (terms @ laid.ravel())
        move = -solution[:4] / max(solution[4], 0.02)
        matrix @= stretch(1 + move[0] / width, 1 + move[1] / height, move[2], move[3])
        if np.abs(matrix.diagonal() - 1).max() > 0.25:
            return 0.0
        if np.abs(move).max() < 0.2:
            break
    return cv2.computeECC(fixed, laid)
