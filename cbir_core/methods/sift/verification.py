"""Which keypoints of two pictures correspond: alike in appearance, and agreeing on one homography.

A keypoint has a size and a direction, so one match already proposes a similarity transform. Every sure match is tried,
and the best proposals are grown into homographies by least squares (after Philbin et al., 2007). Nothing is sampled at
random, so two pictures always give the same answer, and unrelated ones cost next to nothing.

`query` and `target` hold a frame (x, y, size, angle) for each keypoint, and matches are rows of (query's, target's).
"""

import math

import numpy as np

from cbir_core.jit import inlined, kernel
from cbir_core.methods.sift.homography import Frame, fit, mapped_frame
from cbir_core.simd import bit_count

MAX_HAMMING = 42  # of 128 bits
SURE_HAMMING = 36  # a sure match is as near as this, and passes the ratio test
RATIO = 0.9  # of the nearest descriptor's distance to the next one's
MAX_TURN = math.radians(30)  # how far a match's direction may be from that which the transform predicts
MAX_ZOOM = 1.6  # the same for its size, as a factor
TOLERANCE = 2.5  # the same for its place, in pixels of the query
SKEW = 0.3  # how far perspective departs from a similarity, as a share of the distance from its match
PROPOSALS = 3
MIN_MATCHES = 4  # any three fit an affine map
MIN_PERSPECTIVE_MATCHES = 8


@kernel
def verify(
    query: np.ndarray, query_codes: np.ndarray, target: np.ndarray, target_codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The inliers, and the homography that they agree on."""
    matches, sure = _match(query_codes, target_codes)
    support, votes = _support(query, target, sure)
    best, best_homography = matches[:0], np.zeros((3, 3))
    for _ in range(min(PROPOSALS, len(sure))):
        proposal = votes.argmax()
        if votes[proposal] < MIN_MATCHES:
            break
        inliers, homography = _grow(query, target, matches, _chosen(sure, support[proposal]))
        if len(inliers) > len(best):
            best, best_homography = inliers, homography
        for i in range(len(sure)):
            if support[proposal, i]:
                votes[i] = 0
    return best, best_homography


@kernel
def _match(query_codes: np.ndarray, target_codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each target keypoint with its nearest in the query, unless a nearer one wants that; and the sure ones of those.

    Looking for second-best matches where the homography expects them would find some in any two pages of text.
    """
    count = len(query_codes)
    if count == 0:
        return np.empty((0, 2), np.int64), np.empty((0, 2), np.int64)
    low, high = query_codes[:, 0].copy(), query_codes[:, 1].copy()
    matches, sure = np.empty((len(target_codes), 2), np.int64), np.zeros(len(target_codes), np.bool_)
    leasts, claims = np.empty(len(target_codes), np.int32), np.full(count, MAX_HAMMING, np.int32)
    distances = np.empty(count, np.int32)
    for t in range(len(target_codes)):
        target_low, target_high = target_codes[t, 0], target_codes[t, 1]
        # The keypoint's number rides in the low bits, so that one vectorised minimum finds both.
        ranked = np.int64(128 << 32)
        for q in range(count):
            distance = bit_count(low[q] ^ target_low) + bit_count(high[q] ^ target_high)
            distances[q], ranked = distance, min(ranked, distance << 32 | q)
        least, nearest = ranked >> 32, ranked & 0xFFFFFFFF
        matches[t, 0], matches[t, 1], leasts[t] = nearest, t, least
        claims[nearest] = min(claims[nearest], least)
        if least <= SURE_HAMMING:
            limit, rivals = np.int32(least / RATIO), np.int32(0)
            for q in range(count):
                rivals = np.int32(rivals + (distances[q] <= limit))
            sure[t] = rivals == 1
    kept = np.empty_like(sure)
    for t in range(len(target_codes)):
        kept[t] = leasts[t] == claims[matches[t, 0]]
        sure[t] &= kept[t]
    return _chosen(matches, kept), _chosen(matches, sure)


@kernel
def _support(query: np.ndarray, target: np.ndarray, matches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[i, j]: whether match j roughly follows the similarity transform of match i. And how many do, for each i."""
    count = len(matches)
    table = np.empty((7, count))
    us, vs, xs, ys, zooms, cosines, sines = table[0], table[1], table[2], table[3], table[4], table[5], table[6]
    for i in range(count):
        q, t = query[matches[i, 0]], target[matches[i, 1]]
        us[i], vs[i], xs[i], ys[i] = q[0], q[1], t[0], t[1]
        zooms[i], cosines[i], sines[i] = q[2] / t[2], math.cos(q[3] - t[3]), math.sin(q[3] - t[3])
    support, votes = np.empty((count, count), np.bool_), np.empty(count, np.int64)
    for i in range(count):
        a, b, total = zooms[i] * cosines[i], zooms[i] * sines[i], 0
        for j in range(count):
            x, y, u, v = xs[j] - xs[i], ys[j] - ys[i], us[j] - us[i], vs[j] - vs[i]
            near = (a * x - b * y - u) ** 2 + (b * x + a * y - v) ** 2 < TOLERANCE**2 + SKEW**2 * (u * u + v * v)
            support[i, j] = near & _alike(zooms[j], zooms[i], cosines[i] * cosines[j] + sines[i] * sines[j])
            total += support[i, j]
        votes[i] = total
    return support, votes


@kernel
def _grow(
    query: np.ndarray, target: np.ndarray, matches: np.ndarray, inliers: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fit, collect the matches that agree, and fit again, with a tolerance that tightens."""
    agreeing = np.empty(len(matches), np.bool_)
    for step, slack in enumerate((4.0, 3.0, 2.0, 2.0, 1.5, 1.0, 1.0)):
        homography = fit(query, target, inliers, step > 0 and len(inliers) >= MIN_PERSPECTIVE_MATCHES)
        for i in range(len(matches)):
            expected = mapped_frame(homography, target[matches[i, 1]])
            agreeing[i] = _agrees(query[matches[i, 0]], expected, slack * TOLERANCE)
        inliers = _chosen(matches, agreeing)
        if len(inliers) < MIN_MATCHES:
            return inliers[:0], homography
    return _one_a_place(query, inliers), homography


@kernel
def _one_a_place(query: np.ndarray, matches: np.ndarray) -> np.ndarray:
    """SIFT repeats a keypoint for each of its strong directions, but the repeats are no further evidence."""
    kept = np.empty(len(matches), np.bool_)
    for i in range(len(matches)):
        x, y = query[matches[i, 0], 0], query[matches[i, 0], 1]
        kept[i] = True
        for j in range(i):
            if kept[j] and abs(query[matches[j, 0], 0] - x) + abs(query[matches[j, 0], 1] - y) < TOLERANCE:
                kept[i] = False
    return _chosen(matches, kept)


@kernel
def _chosen(matches: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """`matches[flags]`, which numba is slow to compile."""
    chosen, count = np.empty_like(matches), 0
    for i in range(len(matches)):
        chosen[count, 0], chosen[count, 1] = matches[i, 0], matches[i, 1]
        count += flags[i]
    return chosen[:count]


@inlined
def _agrees(frame: np.ndarray, expected: Frame, tolerance: float) -> bool:
    x, y, size, angle = expected
    near = (frame[0] - x) ** 2 + (frame[1] - y) ** 2 < tolerance**2
    return near and _alike(frame[2], size, math.cos(frame[3] - angle))


@inlined
def _alike(size: float, other_size: float, cosine: float) -> bool:
    return (size < MAX_ZOOM * other_size) & (other_size < MAX_ZOOM * size) & (cosine > math.cos(MAX_TURN))
