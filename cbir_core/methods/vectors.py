"""Unit vectors compared by cosine, as `classic` and `deep` are.

They are kept as 16-bit integers. That halves the memory that a scan reads, and makes every distance exact: the same
on each processor, and 0 from a picture to itself.
"""

import numpy as np

from cbir_core.jit import kernel
from cbir_core.methods.base import Features, Rows

# The largest scale at which a difference still fits 16 bits, and a sum of squared differences 32.
SCALE = 16_000


def quantised(vector: np.ndarray) -> np.ndarray:
    """The direction of `vector`, as int16."""
    return np.rint(vector * (SCALE / max(float(np.linalg.norm(vector)), 1e-12))).astype(np.int16)


def cosine_distances(query: Features, rows: Rows) -> np.ndarray:
    """1 − cos, which for unit vectors is |a − b|² / 2, between the arrays named `vector`."""
    return _half_squared_distances(query["vector"], rows["vector"])


@kernel
def _half_squared_distances(query: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    distances = np.empty(len(vectors))
    for row in range(len(vectors)):
        total = np.int32(0)
        for i in range(len(query)):
            difference = np.int32(np.int16(vectors[row, i] - query[i]))
            total = np.int32(total + difference * difference)
        distances[row] = total * (0.5 / SCALE**2)
    return distances
