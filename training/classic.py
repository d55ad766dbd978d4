"""Learn the vocabularies and the projection of `classic` from corel5k and flowers: `python -m training.classic`.

It sees no label. With `--hold-out` nothing is written: it learns from two thirds of corel5k's folders, and reports on
the other third and on flowers.
"""

import argparse
from pathlib import Path

import numpy as np
import scipy.linalg
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.utils.extmath import randomized_svd

from benchmarks.common import data_folder, print_table
from cbir_core.evaluation.measures import average_precision
from cbir_core.images import Picture, read_picture
from cbir_core.methods import CLASSIC, HISTOGRAM
from cbir_core.methods.base import Features, Method
from cbir_core.methods.classic import described
from cbir_core.methods.classic.blocks import blocks_of, centred
from cbir_core.methods.classic.descriptors import local_descriptors, working_pixels
from cbir_core.methods.classic.fisher import Vocabulary
from cbir_core.methods.classic.learned import FILE, LENGTH, Learned, Projection, save

Blocks = dict[str, np.ndarray]

SEED = 0
SIZES = {"joint": (36, 64), "colour": (16, 64), "gradients": (36, 64)}  # dimensions, Gaussians
WEIGHTS = {"joint": 1.0, "colour": 1.0, "gradients": 1.0, "bands": 0.3}
WINDOWS_A_PICTURE = 16
PRINCIPAL_AXES = 1024
SHRINKAGE = 0.3  # without it, the projection would fit these pictures and no others


def training_paths() -> list[Path]:
    """A picture's class is its folder. Wang is never among them."""
    return [path for name in ("corel5k", "flowers") for path in sorted((data_folder() / name).glob("*/*.jp*g"))]


def learn(pictures: list[Picture]) -> Learned:
    vocabularies, random = learn_vocabularies(pictures), np.random.default_rng(SEED)
    originals = [blocks_of(picture.pixels, vocabularies) for picture in pictures]
    views = [blocks_of(another_view(picture.pixels, random), vocabularies) for picture in pictures]
    return Learned(vocabularies, learn_projections(originals, views))


def another_view(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Cropped, mirrored and relit."""
    height, width = (np.array(pixels.shape[:2]) * random.uniform(0.6, 0.9)).astype(int)
    top, left = random.integers(len(pixels) - height + 1), random.integers(pixels.shape[1] - width + 1)
    light = random.uniform(0.8, 1.2) * random.uniform(0.95, 1.05, 3)
    return (pixels[top : top + height, left : left + width][:, ::-1] * light).clip(0, 255).astype(np.uint8, order="C")


def learn_vocabularies(pictures: list[Picture]) -> dict[str, Vocabulary]:
    random = np.random.default_rng(SEED)
    samples: dict[str, list[np.ndarray]] = {name: [] for name in SIZES}
    for picture in pictures:
        for name, scales in local_descriptors(working_pixels(picture.pixels)).items():
            columns = np.hstack([windows.columns for windows in scales])
            samples[name].append(random.choice(columns.T, WINDOWS_A_PICTURE, replace=False))
    return {name: learn_vocabulary(np.concatenate(samples[name], dtype=float), *SIZES[name]) for name in SIZES}


def learn_vocabulary(descriptors: np.ndarray, dimensions: int, gaussians: int) -> Vocabulary:
    pca = PCA(dimensions, random_state=SEED).fit(descriptors)
    mixture = GaussianMixture(gaussians, covariance_type="diag", reg_covar=1e-4, tol=0.01, random_state=SEED)
    mixture.fit(pca.transform(descriptors))
    arrays = pca.components_, pca.components_ @ pca.mean_, mixture.weights_, mixture.means_, mixture.covariances_**0.5
    return Vocabulary(*(np.ascontiguousarray(array, np.float32) for array in arrays))


def learn_projections(originals: list[Blocks], views: list[Blocks]) -> dict[str, Projection]:
    means = {name: np.mean([blocks[name] for blocks in originals], axis=0).ravel() for name in WEIGHTS}

    def joined(pictures: list[Blocks]) -> np.ndarray:
        return np.array(
            [np.hstack([WEIGHTS[n] * centred(blocks[n], means[n]) for n in WEIGHTS]) for blocks in pictures]
        )

    rows = joined(originals)
    axes = randomized_svd(rows, PRINCIPAL_AXES, n_iter=2, random_state=SEED)[2].T
    matrix = axes @ steady_directions((rows @ axes).astype(float), (joined(views) @ axes).astype(float))[:, :LENGTH]
    pieces = np.split(matrix, np.cumsum([len(mean) for mean in means.values()])[:-1])
    return {name: in_8_bits(means[name], WEIGHTS[name] * piece) for name, piece in zip(WEIGHTS, pieces, strict=True)}


def steady_directions(rows: np.ndarray, views: np.ndarray) -> np.ndarray:
    """As columns, best first: the directions in which pictures differ much, and two views of one picture little."""
    within = (rows - views).T @ (rows - views)
    within += SHRINKAGE * within.diagonal().mean() * np.eye(len(within))
    return scipy.linalg.eigh(rows.T @ rows, within)[1][:, ::-1]


def in_8_bits(mean: np.ndarray, matrix: np.ndarray) -> Projection:
    scales = (np.abs(matrix).max(axis=0) / 127).astype(np.float32)
    return Projection(mean, np.ascontiguousarray(np.rint(matrix / scales), np.int8), scales)


def mean_average_precision(method: Method, features: list[Features], classes: np.ndarray) -> float:
    rows, scores = method.stack(features), []
    for number, query in enumerate(features):
        order = np.argsort(method.distances(query, rows), kind="stable")
        ranks = np.flatnonzero(classes[order[order != number]] == classes[number]) + 1
        scores.append(average_precision(ranks, len(ranks)))
    return float(np.mean(scores))


def report_held_out(pictures: list[Picture], classes: np.ndarray, is_flower: np.ndarray) -> None:
    is_unseen = ~is_flower & (classes % 3 == 0)
    seen = np.flatnonzero(~is_flower & ~is_unseen)
    learned = learn([pictures[i] for i in seen])
    rows = []
    for name, chosen in (("a third of corel5k's classes", is_unseen), ("flowers", is_flower)):
        own = [pictures[i] for i in np.flatnonzero(chosen)]
        ours = mean_average_precision(CLASSIC, [described(picture, learned) for picture in own], classes[chosen])
        plain = mean_average_precision(HISTOGRAM, [HISTOGRAM.extract(picture) for picture in own], classes[chosen])
        rows.append((name, f"{ours:.3f}", f"{plain:.3f}"))
    print_table("mAP on classes that were not learned from, not re-ranked", ["Set", "classic", "histogram"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hold-out", action="store_true")
    hold_out = parser.parse_args().hold_out
    paths = training_paths()
    pictures = [read_picture(path) for path in paths]
    classes = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    if hold_out:
        report_held_out(pictures, classes, np.array([path.parents[1].name == "flowers" for path in paths]))
    else:
        save(learn(pictures), FILE)
        print(f"Wrote {FILE} from {len(pictures)} pictures. Raise the version of CLASSIC if it changed.")


if __name__ == "__main__":
    main()
