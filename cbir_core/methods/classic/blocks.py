"""A picture as four blocks of numbers, and each block's share of the stored vector."""

import numpy as np

from cbir_core.methods.classic.descriptors import band_histograms, local_descriptors, working_pixels
from cbir_core.methods.classic.fisher import Vocabulary, fisher_vector
from cbir_core.methods.classic.learned import Projection
from cbir_core.methods.classic.products import weighted_rows


def blocks_of(pixels: np.ndarray, vocabularies: dict[str, Vocabulary]) -> dict[str, np.ndarray]:
    """Each has a row for each Gaussian or band."""
    small = working_pixels(pixels)
    blocks = {name: fisher_vector(scales, vocabularies[name]) for name, scales in local_descriptors(small).items()}
    return blocks | {"bands": band_histograms(small)}


def centred(values: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The direction in which a block departs from that of the mean picture."""
    departure = values.ravel() - mean
    return departure / np.sqrt(np.square(departure).sum())


def shares_of(blocks: dict[str, np.ndarray], projections: dict[str, Projection]) -> np.ndarray:
    """(blocks, LENGTH). Their sum is the picture's vector."""
    pairs = [(values, projections[name]) for name, values in blocks.items()]
    return np.array([weighted_rows(centred(values, p.mean), p.matrix) * p.scales for values, p in pairs])
