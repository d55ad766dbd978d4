"""The iterations of gradient vector flow, in half as many sweeps of the picture.

An iteration is linear: u ← A·u + |∇f|²·fx, where A·u = keep·u + μ·(the four neighbours) and keep = 1 − 4μ − |∇f|². The
first changes u by r = μ∇²fx, the second by A·r, and so on. So after n of them

    u = fx + (1 + A + A² + … + Aⁿ⁻¹)·r.

A's eigenvalues lie in −1..1, where that polynomial equals a much shorter Chebyshev series, to float32's rounding: 51
terms for n = 100. Clenshaw's recurrence sums it with one sweep a term: b ← 2A·b − (the b before) + weight·r.
"""

import functools
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from cbir_core import simd
from cbir_core.jit import inlined, kernel

MU = 0.2

_NEGLIGIBLE_TERM = 1e-6
_SWEEPS_A_PASS = 20
# Far from any edge the field would sink to subnormal floats, which are slow. This floor is removed at the end.
_FLOOR = 1e-20
# A row of the kernel's memory holds the last two b, in places 0 and 1, and then these.
_TWICE_KEEP, _R = 2, 3


def iterated(start: np.ndarray, iterations: int) -> np.ndarray:
    """The field after so many iterations from `start`, which is ∇f.

    Each row is cut into 16 strips, one to a lane, so that a vector's neighbours are the vectors beside it.
    """
    strips = start.reshape(2, start.shape[1], 16, -1).swapaxes(2, 3).copy()
    field = _swept(strips.reshape(start.shape), _sweep_weights(iterations))
    return field.reshape(strips.shape).swapaxes(2, 3).reshape(start.shape)


@functools.cache
def _sweep_weights(iterations: int) -> np.ndarray:
    """The series in Chebyshev polynomials of the second kind, last term first. In those, the last b is the sum."""
    first_kind = chebyshev.chebtrim(chebyshev.poly2cheb([1] * iterations + [0]), _NEGLIGIBLE_TERM)
    first_kind[0] *= 2
    return ((first_kind - np.pad(first_kind, (0, 2))[2:]) / 2)[::-1].astype(np.float32)


@kernel
def _swept(start: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Several sweeps follow each other down the picture, a row apart, so that the rows are still in the cache."""
    _, height, width = start.shape
    field = np.empty_like(start)
    # Each row has room for one vector beyond its end.
    rows = simd.aligned_floats(height * 4 * (width + 16)).reshape(height, 4, width + 16)
    for component in range(2):
        for y in range(height):
            _prepare_row(rows, start, component, y)
        for done in range(0, len(weights), _SWEEPS_A_PASS):
            sweeps = min(_SWEEPS_A_PASS, len(weights) - done)
            for front in range(0, height + sweeps, 2):
                for sweep in range(max(0, front - height + 1), min(sweeps, front + 2)):
                    _sweep_two_rows(rows, front - sweep, (done + sweep) % 2, weights[done + sweep])
        for y in range(height):
            for x in range(width):
                value = start[component, y, x] + rows[y, len(weights) % 2, x]
                field[component, y, x] = value if abs(value) > np.float32(1e-15) else np.float32(0)
    return field


@inlined
def _prepare_row(rows: np.ndarray, start: np.ndarray, component: int, y: int) -> None:
    _, height, width = start.shape
    for x in range(0, width, 16):
        simd.store(rows, (y, 0, x), simd.load(start, (component, y, x), 16))
    left, u = _row_start(rows, y, 0)
    for x in range(0, width, 16):
        fx, fy = simd.load(start, (0, y, x), 16), simd.load(start, (1, y, x), 16)
        pull = simd.minimum(fx * fx + fy * fy, 2 - 8 * MU)  # above this an iteration is unstable
        above = simd.load(start, (component, max(y - 1, 0), x), 16)
        below = simd.load(start, (component, min(y + 1, height - 1), x), 16)
        right = simd.load(rows, (y, 0, x + 16), 16)
        for b in range(2):
            simd.store(rows, (y, b, x), simd.filled(np.float32(0), 16))
        simd.store(rows, (y, _TWICE_KEEP, x), 2 * (1 - 4 * MU - pull))
        simd.store(rows, (y, _R, x), MU * ((left + right) + (above + below) - 4 * u) + _FLOOR)
        left, u = u, right


@inlined
def _sweep_two_rows(rows: np.ndarray, y: int, old: int, weight: float) -> None:
    """Rows y and y + 1, which share what they read. At the top and the bottom, the edge row stands for both."""
    last = len(rows) - 1
    first, second = max(y, 0), min(y + 1, last)
    above = 1 if y < 0 else max(y - 1, 0)
    below = last - 1 if y == last else min(y + 2, last)
    left, upper = _row_start(rows, first, old)
    lower_left, lower = _row_start(rows, second, old)
    for x in range(0, rows.shape[2] - 16, 16):
        right, lower_right = simd.load(rows, (first, old, x + 16), 16), simd.load(rows, (second, old, x + 16), 16)
        neighbours = (left + right) + (simd.load(rows, (above, old, x), 16) + lower)
        next_upper = _next(rows, first, old, x, weight, upper, neighbours)
        neighbours = (lower_left + lower_right) + (simd.load(rows, (below, old, x), 16) + upper)
        next_lower = _next(rows, second, old, x, weight, lower, neighbours)
        simd.store(rows, (first, 1 - old, x), next_upper)
        simd.store(rows, (second, 1 - old, x), next_lower)
        left, upper, lower_left, lower = upper, right, lower, lower_right


@inlined
def _row_start(rows: np.ndarray, y: int, old: int) -> Any:
    """The vector before a row's first, and the first; the one after its last is stored. The picture's edge repeats."""
    end = rows.shape[2] - 16
    first, last = simd.load(rows, (y, old, 0), 16), simd.load(rows, (y, old, end - 16), 16)
    simd.store(rows, (y, old, end), simd.right_neighbours(first, simd.filled(rows[y, old, end - 1], 16)))
    return simd.left_neighbours(simd.filled(rows[y, old, 0], 16), last), first


@inlined
def _next(rows: np.ndarray, y: int, old: int, x: int, weight: float, b: Any, neighbours: Any) -> Any:
    own = simd.load(rows, (y, _TWICE_KEEP, x), 16) * b - simd.load(rows, (y, 1 - old, x), 16)
    return 2 * MU * neighbours + (weight * simd.load(rows, (y, _R, x), 16) + own)
