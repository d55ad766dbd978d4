"""How well, and how fast, `sift` finds a picture from a made phone photo of it: `python -m benchmarks.sift`.

The objects are pictures of Wang, on which no setting was chosen and nothing was learned.
"""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import pictures_in, print_table, seconds
from benchmarks.scenes import HARD, ORDINARY, photograph
from cbir_core import CbirError, Collection
from cbir_core.images import read_picture
from cbir_core.methods.sift import SIFT

OBJECTS = 200
OTHERS = 2000


def crop(pixels, rng):
    """A third of each side."""
    height, width = pixels.shape[0] // 3, pixels.shape[1] // 3
    y, x = rng.integers(2 * height), rng.integers(2 * width)
    return pixels[y : y + height, x : x + width]


def outcomes(collection, queries, answers):
    """How often the first hit is right, is wrong or is absent, and the median time. Decoding is included."""
    firsts, times = [], []
    for query in queries:
        start = time.perf_counter()
        try:
            hits = collection.search(query, method="sift")
        except CbirError:  # no keypoints
            hits = []
        times.append(time.perf_counter() - start)
        firsts.append(Path(hits[0].path).name if hits else None)
    right = sum(first == answer.name for first, answer in zip(firsts, answers, strict=True))
    none = firsts.count(None)
    shares = [f"{count / len(firsts):.1%}" for count in (right, len(firsts) - right - none, none)]
    return [len(firsts), *shares, f"{1000 * statistics.median(times):.0f}"]


def accuracy(work, paths, objects, photos, rng):
    (work / "pictures").mkdir()
    for path in paths:
        shutil.copy(path, work / "pictures")
    collection = Collection(work / "small.duckdb")
    indexing = seconds(lambda: collection.index(work / "pictures", methods=["sift"], workers=1))
    strangers = pictures_in("flowers")[1::5]
    sets = {
        "Phone photos": (photos(objects, ORDINARY), objects),
        "Hard phone photos": (photos(objects, HARD), objects),
        "Crops of a ninth of the area": ((crop(read_picture(path).pixels, rng) for path in objects), objects),
        "Photos of pictures that it does not hold": (photos(strangers, ORDINARY), strangers),
    }
    print_table(
        f"Among {len(paths):,} pictures, indexed at {1000 * indexing / len(paths):.0f} ms each",
        ["Queries", "Number", "Right first", "Wrong first", "No match", "Median ms"],
        [[name, *outcomes(collection, *queries)] for name, queries in sets.items()],
    )


def main():
    cv2.setNumThreads(1)
    rng = np.random.default_rng(2)
    wang, corel = pictures_in("wang"), pictures_in("corel5k")
    objects = list(rng.choice(wang, OBJECTS, replace=False))
    paths = [*wang, *rng.choice(corel, OBJECTS + OTHERS - len(wang), replace=False)]
    clutter = [read_picture(path).pixels for path in pictures_in("flowers")[::10] + pictures_in("large")]

    def photos(paths, conditions):
        return (photograph(read_picture(path).pixels, clutter, conditions, i).jpeg for i, path in enumerate(paths))

    with tempfile.TemporaryDirectory() as work:
        accuracy(Path(work), paths, objects, photos, rng)
    sizes = [sum(values.nbytes for values in SIFT.extract(read_picture(path)).values()) for path in objects]
    print(f"\nFeatures take {statistics.mean(sizes):,.0f} bytes a picture, and at most {max(sizes):,}.")


if __name__ == "__main__":
    main()
