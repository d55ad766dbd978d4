"""Nallaperumal, Sheerin Banu and Callins Christiyana: the binary Haar colour descriptor (section 3)."""

import numpy as np

from cbir_core import simd
from cbir_core.images import Picture
from cbir_core.jit import inlined, kernel
from cbir_core.methods.base import Account, Array, Features, FirstStage, Method, Part, Rows, Scored
from cbir_core.methods.colour.spaces import Space, colour_histogram, merged
from cbir_core.methods.colour.steps import CodeSteps, ColourSteps

_RUN = 256


@kernel
def halves(histogram: np.ndarray) -> np.ndarray:
    """The sums of the left and the right half under each node of the binary tree: root first, level by level."""
    tree = np.concatenate((np.zeros_like(histogram), histogram))
    for node in range(len(histogram) - 1, 0, -1):
        tree[node] = tree[2 * node] + tree[2 * node + 1]
    return tree[2:].reshape(-1, 2)


def haar_bits(histogram: np.ndarray) -> np.ndarray:
    """The signs of the Haar coefficients (equation 8): 1 where the left half holds strictly more."""
    left, right = halves(histogram).T
    return left > right


def level_nodes(level: int) -> slice:
    """Levels count from 1, as in the paper."""
    return slice(2 ** (level - 1) - 1, 2**level - 1)


def packed(bits: np.ndarray) -> np.ndarray:
    """As two 64-bit words, the first bit lowest. A 63-bit code leaves the second word 0."""
    return np.frombuffer(np.packbits(bits, bitorder="little").tobytes().ljust(16, b"\0"), "<u8").copy()


@inlined
def _hamming(query: np.ndarray, low: np.uint64, high: np.uint64) -> int:
    return simd.bit_count(low ^ query[0]) + simd.bit_count(high ^ query[1])


@kernel
def hamming_distances(query: np.ndarray, codes: np.ndarray) -> np.ndarray:
    distances = np.empty(len(codes))
    for row in range(len(codes)):
        distances[row] = _hamming(query, codes[row, 0], codes[row, 1])
    return distances


@kernel
def nearest_codes(query: np.ndarray, words: np.ndarray, count: int) -> Scored:
    """Every code as near as the count-th, of `words` (2, n). Only a run whose minimum is near enough is read again."""
    minima = np.empty((words.shape[1] + _RUN - 1) // _RUN, np.int64)
    for run in range(len(minima)):
        low, high = words[0, run * _RUN : (run + 1) * _RUN], words[1, run * _RUN : (run + 1) * _RUN]
        least = 128
        for i in range(len(low)):
            least = min(least, _hamming(query, low[i], high[i]))
        minima[run] = least
    limit = int(np.searchsorted(np.bincount(minima).cumsum(), count)) if len(minima) >= count else 128
    runs = np.flatnonzero(minima <= limit)
    rows, distances, found = np.empty(len(runs) * _RUN, np.int64), np.empty(len(runs) * _RUN), 0
    for near in runs:
        for row in range(near * _RUN, min((near + 1) * _RUN, words.shape[1])):
            distance = _hamming(query, words[0, row], words[1, row])
            if distance <= limit:
                rows[found], distances[found] = row, distance
                found += 1
    return rows[:found], distances[:found]


def _distances(query: Features, rows: Rows) -> np.ndarray:
    return hamming_distances(query["code"], rows["code"])


_PRUNE = FirstStage(
    pick=lambda query, words, count: nearest_codes(query["code"], words, count),
    build=lambda rows: np.ascontiguousarray(rows["code"].T),
)


def haar_method(name: str, space: Space, bins: int, about: str) -> Method:
    def histogram(picture: Picture) -> np.ndarray:
        return merged(colour_histogram(picture, space), bins)

    def extract(picture: Picture) -> Features:
        return {"code": packed(haar_bits(histogram(picture)))}

    def explain(query: Picture, target: Picture) -> Account:
        a, b = histogram(query), histogram(target)
        steps = CodeSteps(
            ColourSteps(space, (query, target), (a, b)), (halves(a), halves(b)), (haar_bits(a), haar_bits(b))
        )
        differing = steps.bits[0] != steps.bits[1]
        levels = range(1, bins.bit_length())
        return Account(tuple(Part(f"level {n}", float(differing[level_nodes(n)].sum())) for n in levels), steps)

    return Method(name, 1, about, {"code": Array("uint64", (2,))}, extract, _distances, explain, prune=_PRUNE)
