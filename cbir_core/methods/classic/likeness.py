"""Why two pictures are alike to `classic`: each block's share of the distance, and where the likeness lies."""

from dataclasses import dataclass

import cv2
import numpy as np

from cbir_core.images import Picture
from cbir_core.methods.base import Account, Part
from cbir_core.methods.classic.blocks import blocks_of, centred, shares_of
from cbir_core.methods.classic.descriptors import Windows, local_descriptors, working_pixels
from cbir_core.methods.classic.fisher import memberships
from cbir_core.methods.classic.learned import Learned, load
from cbir_core.methods.vectors import cosine_distances, quantised

_TITLES = {
    "joint": "colour with edges",
    "colour": "colour",
    "gradients": "gradients",
    "bands": "colour by height",
}


@dataclass(frozen=True, eq=False)
class Likeness:
    """Each pair is (query, target). A map covers its whole picture, and is larger where that is like the other.

    The maps only illustrate the score: what a Gaussian adds to the cosine is spread over the windows that it took.
    """

    pixels: tuple[np.ndarray, np.ndarray]
    maps: tuple[np.ndarray, np.ndarray]


def explain(query: Picture, target: Picture) -> Account:
    learned = load()
    blocks = [blocks_of(picture.pixels, learned.vocabularies) for picture in (query, target)]
    shares = [shares_of(each, learned.projections) for each in blocks]
    vectors = [quantised(each.sum(axis=0)) for each in shares]
    distance = cosine_distances({"vector": vectors[0]}, {"vector": vectors[1][None]})[0]

    # With unit vectors a = Σ aᵢ and b = Σ bᵢ, |a − b|² is Σ (aᵢ − bᵢ)·(a − b). A block that pulls the two together
    # is shown as 0, and the rest are scaled to the distance between the stored, rounded vectors.
    a, b = (each.astype(float) / np.linalg.norm(each.sum(axis=0)) for each in shares)
    gaps = np.maximum((a - b) @ (a - b).sum(axis=0), 0)
    gaps *= distance / (gaps.sum() or 1)
    parts = tuple(Part(_TITLES[name], float(gap)) for name, gap in zip(blocks[0], gaps, strict=True))
    maps = _map(query, blocks[0], b.sum(axis=0), learned), _map(target, blocks[1], a.sum(axis=0), learned)
    return Account(parts, Likeness((query.pixels, target.pixels), maps))


def _map(picture: Picture, blocks: dict[str, np.ndarray], other: np.ndarray, learned: Learned) -> np.ndarray:
    layers = []
    for name, scales in local_descriptors(working_pixels(picture.pixels)).items():
        projection = learned.projections[name]
        terms = centred(blocks[name], projection.mean) * (projection.matrix @ (projection.scales * other))
        members = [memberships(windows, learned.vocabularies[name]) for windows in scales]
        # The 1 keeps a Gaussian that is all but absent from heaping its whole gain on one window.
        gains = terms.reshape(blocks[name].shape).sum(axis=1) / (np.hstack(members).sum(axis=1) + 1)
        layers += [_over_cells(gains @ own, windows) for own, windows in zip(members, scales, strict=True)]
    height, width = layers[0].shape
    total = np.sum([cv2.resize(layer, (width, height)) * layer.size / (width * height) for layer in layers], axis=0)
    return cv2.GaussianBlur(total, (0, 0), 1)


def _over_cells(by_window: np.ndarray, windows: Windows) -> np.ndarray:
    """Each window's figure, shared evenly among its cells."""
    (rows, columns), span = windows.values.shape[1:], windows.span
    cells = np.zeros((rows + span - 1, columns + span - 1))
    for y, x in np.ndindex(span, span):
        cells[y : y + rows, x : x + columns] += by_window.reshape(rows, columns) / span**2
    return cells
