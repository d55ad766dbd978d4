"""From one colour plane to its edge image, by gradient vector flow (section 2.3, steps 2 to 6).

Fields are (2, height, width) float32: u, then v. A plane's width is a multiple of 16.
"""

from typing import Any

import cv2
import numpy as np

from cbir_core import simd
from cbir_core.jit import inlined, kernel

SIGMA = 1.5
MU = 0.2
ITERATIONS = 100
STRONG_SIGMAS = 2.5

_SWEEPS_A_PASS = 20
# Far from any edge the field would sink to subnormal floats, which are slow. This floor is removed at the end.
_FLOOR = 1e-20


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
    """Xu and Prince: from V = ∇f, repeat u += μ∇²u − |∇f|² (u − fx), and likewise v.

    Each row is cut into 16 strips, one to a lane, so that a vector's neighbours are the vectors beside it.
    """
    strips = gradient(f).reshape(2, len(f), 16, -1).swapaxes(2, 3).copy()
    field = _flow(strips.reshape(2, *f.shape), iterations)
    return field.reshape(strips.shape).swapaxes(2, 3).reshape(field.shape)


@kernel
def _flow(start: np.ndarray, iterations: int) -> np.ndarray:
    """The step is u ← keep·u + μ·(its four neighbours) + pull, where keep and pull never change.

    Several sweeps follow each other down the picture, a row apart, so that the rows are still in the cache.
    """
    _, height, width = start.shape
    field = np.empty_like(start)
    # For each row: u before and after a sweep, keep, and pull. Each has room for one vector beyond its end.
    rows = simd.aligned_floats(height * 4 * (width + 16)).reshape(height, 4, width + 16)
    for component in range(2):
        for y in range(height):
            for x in range(0, width, 16):
                fx, fy = simd.load(start, (0, y, x), 16), simd.load(start, (1, y, x), 16)
                weight = simd.minimum(fx * fx + fy * fy, 2 - 8 * MU)  # above this the step is unstable
                u = simd.load(start, (component, y, x), 16)
                simd.store(rows, (y, 0, x), u)
                simd.store(rows, (y, 2, x), 1 - 4 * MU - weight)
                simd.store(rows, (y, 3, x), weight * u + _FLOOR)
        for done in range(0, iterations, _SWEEPS_A_PASS):
            sweeps = min(_SWEEPS_A_PASS, iterations - done)
            for front in range(0, height + sweeps, 2):
                for sweep in range(max(0, front - height + 1), min(sweeps, front + 2)):
                    _sweep_two_rows(rows, front - sweep, (done + sweep) % 2)
        for y in range(height):
            for x in range(width):
                value = rows[y, iterations % 2, x]
                field[component, y, x] = value if abs(value) > np.float32(1e-15) else np.float32(0)
    return field


@inlined
def _sweep_two_rows(rows: np.ndarray, y: int, old: int) -> None:
    """Rows y and y + 1, which share what they read. At the top and the bottom, the edge row stands for both."""
    last = len(rows) - 1
    first, second = max(y, 0), min(y + 1, last)
    above = 1 if y < 0 else max(y - 1, 0)
    below = last - 1 if y == last else min(y + 2, last)
    left, u = _row_start(rows, first, old)
    lower_left, lower = _row_start(rows, second, old)
    for x in range(0, rows.shape[2] - 16, 16):
        right, lower_right = simd.load(rows, (first, old, x + 16), 16), simd.load(rows, (second, old, x + 16), 16)
        _step(rows, first, old, x, u, (left + right) + (simd.load(rows, (above, old, x), 16) + lower))
        _step(rows, second, old, x, lower, (lower_left + lower_right) + (simd.load(rows, (below, old, x), 16) + u))
        left, u, lower_left, lower = u, right, lower, lower_right


@inlined
def _row_start(rows: np.ndarray, y: int, old: int) -> Any:
    """The vector before a row's first, and the first; the one after its last is stored. The picture's edge repeats."""
    end = rows.shape[2] - 16
    first, last = simd.load(rows, (y, old, 0), 16), simd.load(rows, (y, old, end - 16), 16)
    simd.store(rows, (y, old, end), simd.right_neighbours(first, simd.filled(rows[y, old, end - 1], 16)))
    return simd.left_neighbours(simd.filled(rows[y, old, 0], 16), last), first


@inlined
def _step(rows: np.ndarray, y: int, old: int, x: int, u: Any, neighbours: Any) -> None:
    own = simd.load(rows, (y, 2, x), 16) * u + simd.load(rows, (y, 3, x), 16)
    simd.store(rows, (y, 1 - old, x), MU * neighbours + own)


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
