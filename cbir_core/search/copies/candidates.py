"""Pairs of pictures worth comparing: those with several like patches that agree on how one lies on the other.

Like codes are found by sorting, not by comparing all with all (Charikar's method for Hamming neighbours), so the time
grows as n log n, however many pictures look alike.
"""

import numpy as np

from cbir_core.jit import kernel
from cbir_core.progress import Progress
from cbir_core.search.copies.patches import PATCHES
from cbir_core.threads import thread_map

# The matrix carries a point of the first picture's thumbnail to the same point of the second's.
PAIR = np.dtype([("votes", np.int32), ("first", np.int32), ("second", np.int32), ("matrix", np.float32, (3, 3))])

_NEIGHBOURS = 4  # kept for each patch
_SORTS = 16
_REACH = 12  # codes compared on each side, in each sorted order
_STEADY_BITS = 40  # sorting uses only the lower frequencies; the first three bits are the same in every code
_KEY_BITS = 28
_FAR = 16  # codes that differ in this many bits are unlike
_LEAST_VOTES = 20  # a match has one vote for each bit by which it is nearer than _FAR
_CANDIDATES = 6  # kept for each picture


def candidate_pairs(patches: np.ndarray, numbers: np.ndarray, progress: Progress) -> np.ndarray:
    """The likely pairs among the pictures `numbers`, each of them both ways round."""
    slots = (numbers[:, None] * PATCHES + np.arange(PATCHES)).ravel()
    neighbours, distances = _neighbours(patches["code"].ravel(), slots, progress)
    places = patches["place"].reshape(-1, 5)
    pairs = np.fromiter((pair for number in numbers for pair in _vote(number, neighbours, distances, places)), PAIR)
    back = pairs.copy()
    back["first"], back["second"], back["matrix"] = pairs["second"], pairs["first"], np.linalg.inv(pairs["matrix"])
    return np.concatenate([pairs, back])


def _neighbours(codes: np.ndarray, slots: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """For each patch, the nearest patches of other pictures, and by how many bits they differ."""
    slots = slots[codes[slots] != 0]

    def in_order(seed: int) -> np.ndarray:
        bits = 3 + np.random.RandomState(seed).permutation(_STEADY_BITS - 3)[:_KEY_BITS]
        keys = _sort_keys(codes, slots, bits)
        keys.sort()
        return keys.astype(np.int32)

    neighbours = np.full((len(codes), _NEIGHBOURS), -1, np.int32)
    distances = np.full((len(codes), _NEIGHBOURS), _FAR, np.uint8)
    for done, order in enumerate(thread_map(in_order, range(_SORTS))):
        progress("Looking for like pictures", done, _SORTS)
        _scan(order, codes[order], neighbours, distances)
    return neighbours, distances


@kernel
def _sort_keys(codes: np.ndarray, slots: np.ndarray, bits: np.ndarray) -> np.ndarray:
    """The chosen bits of each code, followed by its slot in the low 32 bits."""
    keys = np.empty(len(slots), np.int64)
    for n, slot in enumerate(slots):
        code, key = np.int64(codes[slot]), 0
        for bit in bits:
            key = key << 1 | code >> bit & 1
        keys[n] = key << 32 | slot
    return keys


@kernel
def _bit_count(word: np.uint64) -> int:
    count = 0
    while word:  # the compiler knows this loop, and uses one instruction
        word &= word - np.uint64(1)
        count += 1
    return count


@kernel
def _scan(order: np.ndarray, codes: np.ndarray, neighbours: np.ndarray, distances: np.ndarray) -> None:
    """Let each patch swap its worst neighbours for better ones that were sorted near it."""
    head, worst = 0, _NEIGHBOURS - 1
    for i, slot in enumerate(order):
        # Equal codes all look around the first of them, so that a crowd forms a star and not a long chain.
        if codes[i] != codes[head]:
            head = i
        for j in range(max(head - _REACH, 0), min(head + _REACH + 1, len(order))):
            distance = _bit_count(codes[i] ^ codes[j])
            if distance >= distances[slot, worst] or order[j] // PATCHES == slot // PATCHES:
                continue
            if order[j] in neighbours[slot]:
                continue
            k = worst
            while k > 0 and distances[slot, k - 1] > distance:
                neighbours[slot, k], distances[slot, k] = neighbours[slot, k - 1], distances[slot, k - 1]
                k -= 1
            neighbours[slot, k], distances[slot, k] = order[j], distance


@kernel
def _vote(
    number: int, neighbours: np.ndarray, distances: np.ndarray, places: np.ndarray
) -> list[tuple[int, int, int, np.ndarray]]:
    """A `PAIR` for each of the pictures that most of this one's matches agree on."""
    start = number * PATCHES
    theirs = neighbours[start : start + PATCHES].ravel()
    ours = start + np.arange(len(theirs)) // _NEIGHBOURS
    votes = _FAR - distances[start : start + PATCHES].ravel().astype(np.int64)
    # A plain or a stretched picture has few patches in common with its copy, so the whole counts for more.
    votes[:_NEIGHBOURS] *= 3
    others = theirs // PATCHES
    totals, found = [], []
    for other in np.unique(others):
        matches = np.flatnonzero(others == other)
        if other < 0 or votes[matches].sum() < _LEAST_VOTES:
            continue
        here, there = places[ours[matches]], places[theirs[matches]]
        agreeing = _largest_agreement(here, there, votes[matches])
        total = votes[matches][agreeing].sum()
        if total >= _LEAST_VOTES:
            totals.append(total)
            found.append((total, number, other, _fit(here[agreeing], there[agreeing])))
    return [found[n] for n in np.argsort(-np.array(totals), kind="mergesort")[:_CANDIDATES]]


@kernel
def _largest_agreement(here: np.ndarray, there: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """Each match proposes a matrix. Which matches fit the proposal with the most votes?"""
    best, most = np.zeros(len(here), np.bool_), 0
    for proposer in np.argsort(-votes, kind="mergesort")[:8]:
        matrix = _fit(here[proposer : proposer + 1], there[proposer : proposer + 1])
        agreeing = np.zeros(len(here), np.bool_)
        for n in range(len(here)):
            x, y, half_width, half_height, swapped = here[n]
            miss = np.hypot(
                matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] - there[n, 0],
                matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] - there[n, 1],
            )
            # The proposal's scale is rough, so it errs more with distance.
            allowed = 3 + 0.12 * np.hypot(there[n, 0] - there[proposer, 0], there[n, 1] - there[proposer, 1])
            width_ratio = (matrix[0, 0] * half_width + matrix[0, 1] * half_height) / there[n, 2]
            height_ratio = (matrix[1, 0] * half_width + matrix[1, 1] * half_height) / there[n, 3]
            same_pose = (swapped != there[n, 4]) == (matrix[0, 0] == 0)
            agreeing[n] = same_pose and miss < allowed and 0.8 < width_ratio < 1.25 and 0.8 < height_ratio < 1.25
        if votes[agreeing].sum() > most:
            best, most = agreeing, votes[agreeing].sum()
    return best


@kernel
def _fit(here: np.ndarray, there: np.ndarray) -> np.ndarray:
    """The matrix that best lays these patches on those, by least squares along each axis."""
    matrix = np.zeros((3, 3))
    matrix[2, 2] = 1
    for axis in range(2):
        source = axis if here[0, 4] == there[0, 4] else 1 - axis
        mean_here, mean_there = here[:, source].mean(), there[:, axis].mean()
        product = square = 0.0
        for n in range(len(here)):
            offset, half = here[n, source] - mean_here, here[n, 2 + source]
            # Sizes are less exact than centres, and decide only where the centres are in a line.
            product += offset * (there[n, axis] - mean_there) + 0.1 * half * there[n, 2 + axis]
            square += offset**2 + 0.1 * half**2
        matrix[axis, source] = product / square
        matrix[axis, 2] = mean_there - product / square * mean_here
    return matrix
