"""The baseline: the share of pixels in each of the 128 HSV bins, compared by L1 distance."""

import numpy as np

from cbir_core.images import Picture
from cbir_core.jit import kernel
from cbir_core.methods.base import Account, Array, Features, Method, Part
from cbir_core.methods.colour.spaces import BINS, HSV, colour_histogram
from cbir_core.methods.colour.steps import ColourSteps


def extract(picture: Picture) -> Features:
    counts = colour_histogram(picture, HSV)
    return {"shares": (counts / counts.sum()).astype(np.float32)}


@kernel
def l1_distances(query: np.ndarray, shares: np.ndarray) -> np.ndarray:
    distances = np.zeros(len(shares))
    for row in range(len(shares)):
        total = 0.0
        for i in range(len(query)):
            total += abs(query[i] - shares[row, i])
        distances[row] = total
    return distances


def explain(query: Picture, target: Picture) -> Account:
    a, b = extract(query)["shares"], extract(target)["shares"]
    parts = tuple(Part(f"bin {i}", float(gap)) for i, gap in enumerate(np.abs(a - b)) if a[i] or b[i])
    return Account(parts, ColourSteps(HSV, (query, target), (a, b)))


HISTOGRAM = Method(
    name="histogram",
    version=1,
    about="The baseline: how much of each colour a picture holds. Finds pictures with the same palette.",
    arrays={"shares": Array("float32", (BINS,))},
    extract=extract,
    distances=lambda query, rows: l1_distances(query["shares"], rows["shares"]),
    explain=explain,
)
