"""From one colour plane to its edge image, by gradient vector flow (section 2.3, steps 2 to 6).

Fields are (2, height, width) float32: u, then v. A plane's width is a multiple of 16.
"""

from typing import Any

import cv2
import numpy as np

from cbir_core.jit import inlined, kernel
from cbir_core.methods.hiremath import flow

SIGMA = 1.5
ITERATIONS = 100
STRONG_SIGMAS = 2.5


def blurred(plane: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(plane.astype(np.float32), (13, 13), SIGMA, borderType=cv2.BORDER_REPLICATE)


def edge_map(blur: np.ndarray) -> np.ndarray:
    """f: the magnitude of the gradient, scaled to 0..1."""
    slope = magnitude(gradient(blur))
    peak = slope.max()
    return slope / peak if peak > 1e-3 else np.zeros_like(slope)  # less is rounding in a flat plane


def magnitude(field: np.ndarray) -> np.ndarray:
    return cv2.magnitude(field[0], field[1])


@kernel
def gradient(f: np.ndarray) -> np.ndarray:
    """∇f by central differences; one-sided at the border."""
    height, width = f.shape
    result = np.empty((2, height, width), np.float32)
    for y in range(height):
        above, below = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width):
            result[1, y, x] = (f[below, x] - f[above, x]) * np.float32(1 / (below - above))
        for x in range(width - 2):
            result[0, y, x + 1] = (f[y, x + 2] - f[y, x]) * np.float32(0.5)
        result[0, y, 0], result[0, y, -1] = f[y, 1] - f[y, 0], f[y, -1] - f[y, -2]
    return result


def gradient_vector_flow(f: np.ndarray, iterations: int) -> np.ndarray:
    """Xu and Prince: from V = ∇f, repeat u += μ∇²u − |∇f|² (u − fx), and likewise v."""
    return flow.iterated(gradient(f), iterations)


def strong_pixels(field: np.ndarray) -> np.ndarray:
    """Where |V| > kσ, σ being the standard deviation of |V|."""
    strength = magnitude(field)
    return strength > STRONG_SIGMAS * float(cv2.meanStdDev(strength)[1][0, 0])


def edge_image(field: np.ndarray) -> np.ndarray:
    """Pixels that meet the force balance condition near a strong pixel. On an edge itself the field is weak."""
    near_strong = cv2.dilate(strong_pixels(field).view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    return near_strong & force_balance(field)


@kernel
def force_balance(field: np.ndarray) -> np.ndarray:
    """Where, on one of the four axes, the vectors of both neighbours point at the pixel, within 60°."""
    u, v = field[0], field[1]
    balanced = np.zeros(u.shape, np.bool_)
    for y in range(u.shape[0] - 2):
        for x in range(u.shape[1] - 2):
            balanced[y + 1, x + 1] = (
                _points(u[y + 1, x], v[y + 1, x], 1, 0) & _points(u[y + 1, x + 2], v[y + 1, x + 2], -1, 0)
                | _points(u[y, x + 1], v[y, x + 1], 0, 1) & _points(u[y + 2, x + 1], v[y + 2, x + 1], 0, -1)
                | _points(u[y, x], v[y, x], 1, 1) & _points(u[y + 2, x + 2], v[y + 2, x + 2], -1, -1)
                | _points(u[y, x + 2], v[y, x + 2], -1, 1) & _points(u[y + 2, x], v[y + 2, x], 1, -1)
            )
    for y in (0, len(u) - 1):  # a pixel on the border has both its neighbours on one axis only
        for x in range(u.shape[1] - 2):
            balanced[y, x + 1] = _points(u[y, x], v[y, x], 1, 0) & _points(u[y, x + 2], v[y, x + 2], -1, 0)
    for x in (0, u.shape[1] - 1):
        for y in range(len(u) - 2):
            balanced[y + 1, x] = _points(u[y, x], v[y, x], 0, 1) & _points(u[y + 2, x], v[y + 2, x], 0, -1)
    return balanced


@inlined
def _points(u: Any, v: Any, dx: int, dy: int) -> bool:
    """Whether cos of the angle between (u, v) and (dx, dy) is above ½."""
    along = u * np.float32(dx) + v * np.float32(dy)
    return along * abs(along) > np.float32((dx * dx + dy * dy) / 4) * (u * u + v * v)
