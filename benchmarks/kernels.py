"""The tuned kernels against their baselines and peers, on one thread. With `--avx2`, without AVX-512."""

import os
import sys
import tempfile

if "--avx2" in sys.argv:  # before the libraries choose their instructions
    os.environ |= {
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+popcnt,+f16c",
        "FAISS_OPT_LEVEL": "avx2",
        "FAISS_SIMD_LEVEL": "AVX2",
        "OPENBLAS_CORETYPE": "Haswell",
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
        "OPENCV_CPU_DISABLE": "AVX512-SKX",
    }

import faiss
import numpy as np
from PIL import Image

from benchmarks.common import collection_of, data_folder, pictures_in, print_table, processor, side_by_side
from benchmarks.library import variant
from cbir_core import matching
from cbir_core.images import read_picture
from cbir_core.methods import METHODS
from cbir_core.methods.base import smallest
from cbir_core.methods.colour.spaces import colour_histogram
from cbir_core.methods.hiremath import HIREMATH, tiles
from cbir_core.methods.vectors import SCALE, quantised
from cbir_core.search.nearest import Query, nearest
from tests import oracles


def race(work, against, target, ours, theirs, items, rounds=7):
    a, b = side_by_side(lambda: list(map(ours, items)), lambda: list(map(theirs, items)), rounds=rounds)
    return work, against, f"{a / len(items) * 1e3:.2f}", f"{b / len(items) * 1e3:.2f}", f"{b / a:.1f}×", target


def features():
    pictures = [read_picture(path) for path in pictures_in("wang")[::200]]

    def plain(picture):
        pixels = tiles.standard_size(picture)
        return oracles.tile_features(pixels), oracles.shape_features(pixels)

    yield race("All `hiremath` features", "NumPy oracle", "15×", HIREMATH.extract, plain, pictures, rounds=3)
    for name, bins in (("haar-hsv", oracles.hsi_bins), ("haar-luv", oracles.luv_bins)):
        yield race(
            f"A `{name}` code",
            "NumPy oracle",
            "5×",
            lambda picture, name=name: (colour_histogram.cache_clear(), METHODS[name].extract(picture)),
            lambda picture, bins=bins: oracles.haar_bits(np.bincount(bins(picture.pixels), minlength=128)),
            pictures,
        )


def matchings(scratch):
    collection = collection_of("wang-flat", data_folder() / "wang", ["hiremath"])
    table = collection._memory.view(HIREMATH).table
    stored = matching.decode(np.concatenate([block.rows["tiles"] for block in table.blocks])).astype(float)
    grids = [np.ascontiguousarray(stored[:, rows]) for rows in oracles.GRID_ROWS]
    paths = [f"{scratch}/{number}.jpg" for number in range(10)]
    for number, (path, source) in enumerate(zip(paths, pictures_in("wang")[::100], strict=True)):
        Image.fromarray(variant(read_picture(source).pixels, number)).resize((384, 256)).save(path)
    queries = {path: HIREMATH.extract(read_picture(path)) for path in paths}

    def scipy(path):
        return np.argsort(oracles.scipy_scan(matching.decode(queries[path]["tiles"]).astype(float), grids))[:20]

    def top(path):
        return nearest(table, [Query(queries[path])], 20, exact=True)

    def whole(path):
        return collection.search(path, "hiremath", exact=True)

    against = "SciPy `cdist` and `linear_sum_assignment`"
    yield race("The exact top 20 of 1,000 by MSHP", against, "40×", top, scipy, paths, rounds=3)
    yield race("A whole `search(path, exact=True)` of 1,000", "that scan alone", "15×", whole, scipy, paths, rounds=3)


def scans():
    random = np.random.default_rng(0)
    codes = random.integers(0, 2**63, (1_000_000, 2), np.uint64)
    binary, prune = faiss.IndexBinaryFlat(128), METHODS["haar-hsv"].prune
    binary.add(codes.view(np.uint8))
    words = prune.build({"code": codes})
    yield race(
        "The top 20 of a million Haar codes",
        "faiss `IndexBinaryFlat`",
        "2×",
        lambda code: np.sort(prune.pick({"code": code}, words, 20)[1])[:20],
        lambda code: binary.search(code.view(np.uint8)[None], 20),
        codes[:50],
    )
    for name in ("classic", "deep"):
        method = METHODS[name]
        vectors = np.array([quantised(row) for row in random.normal(size=(100_000, *method.arrays["vector"].shape))])
        flat = faiss.IndexFlatIP(vectors.shape[1])
        flat.add(vectors / np.float32(SCALE))

        def ours(vector, method=method, vectors=vectors):
            return smallest(method.distances({"vector": vector}, {"vector": vectors}), 20)[0]

        def theirs(vector, flat=flat):
            return flat.search(vector[None] / np.float32(SCALE), 20)[1][0]

        same = np.mean([len(set(ours(vector)) & set(theirs(vector))) / 20 for vector in vectors[:50]])
        work = f"The top 20 of 100,000 `{name}` vectors ({same:.1%} the same)"
        yield race(work, "faiss `IndexFlatIP`", "1×, aim 2×", ours, theirs, vectors[:20])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        title = f"Kernels: {processor()}, one thread" + (", AVX2 alone" if "--avx2" in sys.argv else "")
        header = ("Work", "Against", "Ours, ms", "Theirs, ms", "Ratio", "Target")
        print_table(title, header, [*features(), *matchings(scratch), *scans()])
