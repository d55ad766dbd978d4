"""Homographies from a target's keypoints to a query's. A frame is (x, y, size, angle in radians)."""

import math

import numpy as np

from cbir_core.jit import kernel

type Frame = tuple[float, float, float, float]


@kernel
def fit(query: np.ndarray, target: np.ndarray, matches: np.ndarray, perspective: bool) -> np.ndarray:
    """The least-squares homography, or affine map. It is NaN or wild when the matches do not fix one."""
    unknowns = 8 if perspective else 6
    centre_x = centre_y = 0.0
    for _, t in matches:
        centre_x, centre_y = centre_x + target[t, 0] / len(matches), centre_y + target[t, 1] / len(matches)
    system = np.zeros((unknowns, 9))  # the normal equations, with their right side in the last column
    for q, t in matches:
        x, y, u, v = target[t, 0] - centre_x, target[t, 1] - centre_y, query[q, 0], query[q, 1]
        for equation in ((x, y, 1.0, 0.0, 0.0, 0.0, -u * x, -u * y, u), (0.0, 0.0, 0.0, x, y, 1.0, -v * x, -v * y, v)):
            for row in range(unknowns):
                for column in range(9):
                    system[row, column] += equation[row] * equation[column]
    # Gauss-Jordan, because numba's `solve` raises on a singular system. This one is symmetric and needs no pivoting.
    for pivot in range(unknowns):
        for row in range(unknowns):
            if row != pivot:
                factor = system[row, pivot] / system[pivot, pivot]
                for column in range(9):
                    system[row, column] -= factor * system[pivot, column]
    homography = np.zeros((3, 3))
    homography[2, 2] = 1
    for i in range(unknowns):
        homography[i // 3, i % 3] = system[i, 8] / system[i, i]
    for row in range(3):
        homography[row, 2] -= homography[row, 0] * centre_x + homography[row, 1] * centre_y
    return homography


@kernel
def mapped_frame(h: np.ndarray, frame: np.ndarray) -> Frame:
    """Where a keypoint should be seen again. Its size is 0 where no camera could: mirrored, or behind the horizon."""
    x, y = frame[0], frame[1]
    w = h[2, 0] * x + h[2, 1] * y + h[2, 2]
    u, v = (h[0, 0] * x + h[0, 1] * y + h[0, 2]) / w, (h[1, 0] * x + h[1, 1] * y + h[1, 2]) / w
    a, b = (h[0, 0] - u * h[2, 0]) / w, (h[0, 1] - u * h[2, 1]) / w  # the Jacobian at this point
    c, d = (h[1, 0] - v * h[2, 0]) / w, (h[1, 1] - v * h[2, 1]) / w
    cosine, sine = math.cos(frame[3]), math.sin(frame[3])
    angle = math.atan2(a * sine - b * cosine, d * cosine - c * sine)  # a gradient maps by the cofactors
    zoom = math.sqrt(a * d - b * c) if w > 0 and a * d > b * c else 0.0
    return u, v, zoom * frame[2], angle
