"""How well, and how fast, `sift` finds a picture from a made phone photo of it: `python -m benchmarks.sift`.

The objects are pictures of Wang, on which no setting was chosen and nothing was learned.
"""

import dataclasses
import itertools
import multiprocessing
import resource
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from PIL import Image

from benchmarks.common import pictures_in, print_table, seconds
from benchmarks.scenes import HARD, ORDINARY, photograph
from cbir_core import CbirError, Collection
from cbir_core.images import read_picture
from cbir_core.methods import METHODS
from cbir_core.methods.sift import SIFT

OBJECTS = 200
OTHERS = 2000
LARGE = 100_000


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


def searched_afresh(path, queries, answers):
    """In a process of its own, so that its memory is that of searching alone."""
    cv2.setNumThreads(1)
    collection = Collection(path)
    loading = seconds(lambda: collection.search(queries[0], method="sift"))
    found = outcomes(collection, queries, answers)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return [*found, f"{loading:.1f}", f"{peak / 1e6:.0f}"]


def scale(work, fresh_process, objects, photos, rng):
    """The other pictures are stand-ins: real words and frames, with bits that are scrambled anew for each."""
    real = [SIFT.extract(read_picture(path)) for path in objects]
    sizes = [sum(values.nbytes for values in features.values()) for features in real]
    print(f"\nFeatures take {statistics.mean(sizes):,.0f} bytes a picture, and at most {max(sizes):,}.")
    rows = SIFT.stack(real)
    file = SIFT.shortlist.stage.build(rows)
    held = [*rows["words"], *rows["signatures"], file.rows, file.signatures, file.norms]
    resident = sum(values.nbytes + sys.getsizeof(values[:0]) for values in held) * LARGE / len(real)
    print(f"The words, signatures and inverted files of {LARGE:,} pictures come to {resident / 1e6:.0f} MB.")
    models = itertools.cycle(real)

    def extract(picture):
        if picture.width > 1:
            return SIFT.extract(picture)
        model, mask = next(models), rng.integers(2**64, dtype=np.uint64)
        return {**model, "signatures": model["signatures"] ^ mask, "codes": model["codes"] ^ mask}

    folder = work / "many"
    folder.mkdir()
    for path in objects:
        shutil.copy(path, folder)
    for number in range(LARGE - len(objects)):
        Image.new("RGB", (1, 1), number).save(folder / f"{number}.bmp")
    with mock.patch.dict(METHODS, sift=dataclasses.replace(SIFT, extract=extract)):
        Collection(work / "large.duckdb").index(folder, methods=["sift"], workers=1)
    sought = objects[:30]
    print_table(
        f"Among {LARGE:,} pictures, nearly all stand-ins",
        ["Queries", "Right first", "Wrong first", "No match", "Median ms", "First search, s", "Peak MB of the process"],
        [fresh_process.apply(searched_afresh, (work / "large.duckdb", list(photos(sought, ORDINARY)), sought))],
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

    # Started first, because a child inherits its parent's record of peak memory.
    with multiprocessing.get_context("spawn").Pool(1) as fresh_process, tempfile.TemporaryDirectory() as work:
        accuracy(Path(work), paths, objects, photos, rng)
        scale(Path(work), fresh_process, objects, photos, rng)


if __name__ == "__main__":
    main()
