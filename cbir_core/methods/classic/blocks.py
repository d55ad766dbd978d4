"""A picture as four blocks of numbers, and each block's share of the stored vector."""

from dataclasses import dataclass

import numpy as np

from cbir_core.methods.classic.descriptors import (
    Windows,
    band_histograms,
    centre_weights,
    columns_of,
    local_descriptors,
    working_pixels,
)
from cbir_core.methods.classic.fisher import Vocabulary, encode
from cbir_core.methods.classic.learned import Projection
from cbir_core.methods.classic.products import weighted_rows


@dataclass(frozen=True, eq=False)
class Block:
    """`values` has a row for each Gaussian or band. A Fisher vector also keeps where it came from."""

    values: np.ndarray
    scales: list[Windows] | None = None
    members: np.ndarray | None = None  # (Gaussians, windows)


def blocks_of(pixels: np.ndarray, vocabularies: dict[str, Vocabulary]) -> dict[str, Block]:
    small = working_pixels(pixels)
    blocks = {}
    for name, scales in local_descriptors(small).items():
        values, members = encode(columns_of(scales), centre_weights(scales), vocabularies[name])
        blocks[name] = Block(values, scales, members)
    return blocks | {"bands": Block(band_histograms(small))}


def centred(values: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The direction in which a block departs from that of the mean picture."""
    departure = values.ravel() - mean
    return departure / np.sqrt(np.square(departure).sum())


def shares_of(blocks: dict[str, Block], projections: dict[str, Projection]) -> np.ndarray:
    """(blocks, LENGTH). Their sum is the picture's vector."""
    pairs = [(block.values, projections[name]) for name, block in blocks.items()]
    return np.array([weighted_rows(centred(values, p.mean), p.matrix) * p.scales for values, p in pairs])
