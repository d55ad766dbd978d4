"""The visual words, learned once by `python -m training.sift`, so that features depend on no collection."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from cbir_core.jit import inlined, kernel
from cbir_core.simd import aligned_floats, least, load, store

FILE = Path(__file__).with_name("vocabulary.npz")
DIMENSIONS = 64  # of a word, and so the bits of a signature
_LANES = 32  # words that are compared with a vector at once


@dataclass(frozen=True, eq=False)
class Vocabulary:
    mean: np.ndarray  # (128,)
    projection: np.ndarray  # (128, 2 × DIMENSIONS): the principal components, under two random rotations
    centres: np.ndarray  # (words, DIMENSIONS), under the first rotation
    idf: np.ndarray  # (words,)


@cache
def vocabulary() -> Vocabulary:
    with np.load(FILE) as arrays:
        return Vocabulary(**{name: arrays[name].astype(np.float32) for name in arrays})


def projected(descriptors: np.ndarray) -> np.ndarray:
    # Not `@`, which would start BLAS threads under each of the indexer's own.
    return np.einsum("ij,jk->ik", descriptors - vocabulary().mean, vocabulary().projection)


def sign_bits(vectors: np.ndarray) -> np.ndarray:
    """(n, 64·m) floats as (n, m) uint64."""
    return np.packbits(vectors > 0, axis=1, bitorder="little").view(np.uint64)


@kernel
def nearest_words(vectors: np.ndarray, centres: np.ndarray, count: int) -> np.ndarray:
    """For each vector its `count` nearest centres, nearest first. The centres must be a multiple of 32."""
    words = np.zeros((len(vectors), count), np.uint16)
    gaps = np.full((len(vectors), count), np.inf, np.float32)
    group = aligned_floats(DIMENSIONS * _LANES).reshape(DIMENSIONS, _LANES)
    halves, lanes = np.empty(_LANES, np.float32), np.empty(_LANES, np.float32)
    last = len(vectors) - 1
    for first in range(0, len(centres), _LANES):
        for lane in range(_LANES):
            halves[lane] = 0
            for k in range(DIMENSIONS):
                group[k, lane] = centres[first + lane, k]
                halves[lane] += group[k, lane] ** 2 / 2
        # |c|² / 2 − v·c puts centres in the same order as |v − c|. Four vectors share each value that is read.
        for i in range(0, len(vectors), 4):
            rows = i, min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a = b = c = d = load(halves, (0,), _LANES)
            for k in range(DIMENSIONS):
                values = load(group, (k, 0), _LANES)
                a, b = a - values * vectors[rows[0], k], b - values * vectors[rows[1], k]
                c, d = c - values * vectors[rows[2], k], d - values * vectors[rows[3], k]
            for row, gap in enumerate((a, b, c, d), i):
                if row <= last and least(gap) < gaps[row, count - 1]:
                    store(lanes, (0,), gap)
                    _keep_nearest(words[row], gaps[row], first, lanes)
    return words


@inlined
def _keep_nearest(words: np.ndarray, gaps: np.ndarray, first: int, new_gaps: np.ndarray) -> None:
    """Insert the words from `first` on into a short sorted list."""
    for lane in range(len(new_gaps)):
        word, gap = first + lane, new_gaps[lane]
        if gap < gaps[-1]:
            place = len(gaps) - 1
            while place > 0 and gap < gaps[place - 1]:
                words[place], gaps[place] = words[place - 1], gaps[place - 1]
                place -= 1
            words[place], gaps[place] = word, gap
