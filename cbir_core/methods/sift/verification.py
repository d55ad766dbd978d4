"""Which keypoints of two pictures correspond: alike in appearance, and agreeing on one homography.

A keypoint has a size and a direction, so one match already proposes a similarity transform. Every match is tried, and
the best proposals are grown into homographies by least squares (after Philbin et al., 2007). Nothing is sampled at
random, so a pair always gives the same answer, and a pair of unrelated pictures costs next to nothing.

A `frames` array holds a row (x, y, size, angle in radians) for each keypoint. Homographies map target to query.
"""

import math

import numpy as np

from cbir_core.jit import inlined, kernel
from cbir_core.simd import bit_count

MAX_HAMMING = 36  # of 128 bits
RATIO = 0.9  # of the nearest descriptor's distance to the next one's
MAX_TURN = math.radians(30)  # how far a match's direction may be from that which the transform predicts
MAX_ZOOM = 1.6  # the same for its size, as a factor
TOLERANCE = 3.0  # pixels of the query
PROPOSALS = 3
ROUNDS = 6


@kernel
def verify(
    query_frames: np.ndarray, query_codes: np.ndarray, target_frames: np.ndarray, target_codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The inliers, as rows of (query keypoint, target keypoint), and the homography that they agree on."""
    matches = _match(query_codes, target_codes)
    query, target = query_frames[matches[:, 0]], target_frames[matches[:, 1]]
    support = _support(query, target)
    votes = support.sum(axis=1)
    best, best_homography = np.zeros(len(matches), np.bool_), np.eye(3)
    for _ in range(min(PROPOSALS, len(matches))):
        proposal = votes.argmax()
        if votes[proposal] < 4:
            break
        inliers, homography = _grow(query, target, support[proposal])
        if inliers.sum() > best.sum():
            best, best_homography = inliers, homography
        for i in range(len(matches)):
            if inliers[i] or support[proposal, i]:
                votes[i] = 0
    return matches[best], best_homography


@kernel
def _match(query_codes: np.ndarray, target_codes: np.ndarray) -> np.ndarray:
    """For each target keypoint its nearest in the query, if that is near, distinct and wanted by no nearer one."""
    low, high = query_codes[:, 0].copy(), query_codes[:, 1].copy()
    claims = np.full(len(low), -1)
    claim_distances = np.full(len(low), MAX_HAMMING + 1)
    distances = np.empty(len(low), np.int32)
    for t in range(len(target_codes)):
        target_low, target_high = target_codes[t, 0], target_codes[t, 1]
        least = np.int32(128)
        for q in range(len(low)):
            distances[q] = bit_count(low[q] ^ target_low) + bit_count(high[q] ^ target_high)
            least = min(least, distances[q])
        if least > MAX_HAMMING:
            continue
        limit, rivals, nearest = np.int32(least / RATIO), np.int32(0), np.int32(0)
        for q in range(len(low)):
            close = distances[q] <= limit
            rivals = np.int32(rivals + close)
            nearest = np.int32(nearest + close * q)
        if rivals == 1 and least < claim_distances[nearest]:
            claims[nearest], claim_distances[nearest] = t, least
    claimed = np.flatnonzero(claims >= 0)
    return np.column_stack((claimed, claims[claimed]))


@kernel
def _support(query: np.ndarray, target: np.ndarray) -> np.ndarray:
    """[i, j]: whether match j roughly follows the similarity transform of match i."""
    count = len(query)
    zooms, turns = query[:, 2] / target[:, 2], query[:, 3] - target[:, 3]
    cosines, sines = np.cos(turns), np.sin(turns)
    support = np.empty((count, count), np.bool_)
    for i in range(count):
        a, b = zooms[i] * cosines[i], zooms[i] * sines[i]
        for j in range(count):
            x, y = target[j, 0] - target[i, 0], target[j, 1] - target[i, 1]
            u, v = query[j, 0] - query[i, 0], query[j, 1] - query[i, 1]
            miss = (a * x - b * y - u) ** 2 + (b * x + a * y - v) ** 2
            # Perspective departs from a similarity in proportion to the distance.
            near = miss < TOLERANCE**2 + 0.3**2 * (u * u + v * v)
            support[i, j] = near & _alike(zooms[j] / zooms[i], cosines[i] * cosines[j] + sines[i] * sines[j])
    return support


@inlined
def _alike(zoom: float, cosine: float) -> bool:
    return (zoom < MAX_ZOOM) & (zoom > 1 / MAX_ZOOM) & (cosine > math.cos(MAX_TURN))


@kernel
def _grow(query: np.ndarray, target: np.ndarray, inliers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fit, collect the matches that agree, and fit again, with a tolerance that tightens."""
    homography = np.eye(3)
    for step in range(ROUNDS):
        if inliers.sum() < 4:
            return np.zeros_like(inliers), homography
        homography = _fit(query[inliers], target[inliers], step > 0 and inliers.sum() >= 8)
        inliers = _agreeing(query, target, homography, TOLERANCE * max(1.0, 3.0 - 0.5 * step))
    return _one_a_place(query, inliers), homography


@kernel
def _fit(query: np.ndarray, target: np.ndarray, perspective: bool) -> np.ndarray:
    """The least-squares homography, or affine map. It is all NaN or wild when the points do not fix one."""
    unknowns = 8 if perspective else 6
    centre_x, centre_y = target[:, 0].mean(), target[:, 1].mean()
    system = np.zeros((unknowns, 9))  # the normal equations, with their right side in the last column
    for i in range(len(query)):
        x, y, u, v = target[i, 0] - centre_x, target[i, 1] - centre_y, query[i, 0], query[i, 1]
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
def _agreeing(query: np.ndarray, target: np.ndarray, h: np.ndarray, tolerance: float) -> np.ndarray:
    """The matches whose place, size and direction are all what the homography makes of them."""
    agreeing = np.zeros(len(query), np.bool_)
    for i in range(len(query)):
        x, y = target[i, 0], target[i, 1]
        w = h[2, 0] * x + h[2, 1] * y + h[2, 2]
        u, v = (h[0, 0] * x + h[0, 1] * y + h[0, 2]) / w, (h[1, 0] * x + h[1, 1] * y + h[1, 2]) / w
        if w > 0 and (u - query[i, 0]) ** 2 + (v - query[i, 1]) ** 2 < tolerance**2:
            a, b = (h[0, 0] - u * h[2, 0]) / w, (h[0, 1] - u * h[2, 1]) / w  # the Jacobian at this point
            c, d = (h[1, 0] - v * h[2, 0]) / w, (h[1, 1] - v * h[2, 1]) / w
            cosine, sine = math.cos(target[i, 3]), math.sin(target[i, 3])
            direction = math.atan2(a * sine - b * cosine, d * cosine - c * sine)  # a gradient maps by the cofactors
            zoom = math.sqrt(max(a * d - b * c, 0.0))  # 0 for a mirror image, which no camera sees
            agreeing[i] = _alike(zoom * target[i, 2] / query[i, 2], math.cos(direction - query[i, 3]))
    return agreeing


@kernel
def _one_a_place(query: np.ndarray, inliers: np.ndarray) -> np.ndarray:
    """SIFT repeats a keypoint for each of its strong directions, but the repeats are no further evidence."""
    kept = inliers.copy()
    for i in range(len(query)):
        for j in range(i if kept[i] else 0):
            if kept[j] and abs(query[i, 0] - query[j, 0]) + abs(query[i, 1] - query[j, 1]) < 1:
                kept[i] = False
    return kept
