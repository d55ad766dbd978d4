"""The visual words, learned once by `python -m training.sift`, so that features depend on no collection."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from cbir_core.jit import kernel
from cbir_core.simd import least, load, store

FILE = Path(__file__).with_name("vocabulary.npz")
DIMENSIONS = 64  # of a word, and so the bits of a signature
_LANES = 64  # words that are compared with a vector at once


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
    """For each vector its `count` nearest centres, nearest first. The centres must be a multiple of 64."""
    words = np.zeros((len(vectors), count), np.uint16)
    gaps = np.full((len(vectors), count), np.inf, np.float32)
    lanes = np.empty(_LANES, np.float32)
    for first in range(0, len(centres), _LANES):
        group = np.ascontiguousarray(centres[first : first + _LANES].T)
        halves = (group * group).sum(axis=0) * np.float32(0.5)
        for i in range(len(vectors)):
            gap = load(halves, (0,), _LANES)  # |c|² / 2 − v·c puts centres in the same order as |v − c|
            for k in range(DIMENSIONS):
                gap = gap - load(group, (k, 0), _LANES) * vectors[i, k]
            if least(gap) >= gaps[i, -1]:
                continue
            store(lanes, (0,), gap)
            for lane in range(_LANES):
                place = count
                while place > 0 and lanes[lane] < gaps[i, place - 1]:
                    place -= 1
                    if place + 1 < count:
                        gaps[i, place + 1], words[i, place + 1] = gaps[i, place], words[i, place]
                if place < count:
                    gaps[i, place], words[i, place] = lanes[lane], first + lane
    return words
