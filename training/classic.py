"""Learn the vocabularies and the projection of `classic` from corel5k and flowers: `python -m training.classic`."""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.utils.extmath import randomized_svd

from benchmarks.common import pictures_in
from cbir_core.images import read_picture
from cbir_core.methods.classic.blocks import blocks_of, centred
from cbir_core.methods.classic.descriptors import columns_of, local_descriptors, working_pixels
from cbir_core.methods.classic.fisher import Vocabulary
from cbir_core.methods.classic.learned import FILE, LENGTH, Learned, Projection, save

SEED = 0
SIZES = {"joint": (36, 64), "colour": (16, 64), "gradients": (48, 32)}  # dimensions, Gaussians
WEIGHTS = {"joint": 1.0, "colour": 1.0, "gradients": 1.0, "bands": 0.15**0.5}
WINDOWS_A_PICTURE = 12


def learn_vocabularies(pictures: list[np.ndarray]) -> dict[str, Vocabulary]:
    random = np.random.default_rng(SEED)
    samples: dict[str, list[np.ndarray]] = {name: [] for name in SIZES}
    for pixels in pictures:
        for name, scales in local_descriptors(pixels).items():
            samples[name].append(random.choice(columns_of(scales).T, WINDOWS_A_PICTURE, replace=False))
    return {name: learn_vocabulary(np.concatenate(samples[name], dtype=float), *SIZES[name]) for name in SIZES}


def learn_vocabulary(descriptors: np.ndarray, dimensions: int, gaussians: int) -> Vocabulary:
    pca = PCA(dimensions, random_state=SEED).fit(descriptors)
    mixture = GaussianMixture(gaussians, covariance_type="diag", reg_covar=1e-4, tol=0.01, random_state=SEED)
    mixture.fit(pca.transform(descriptors))
    arrays = pca.components_, pca.components_ @ pca.mean_, mixture.weights_, mixture.means_, mixture.covariances_**0.5
    return Vocabulary(*(np.ascontiguousarray(array, np.float32) for array in arrays))


def learn_projections(blocks: dict[str, np.ndarray]) -> dict[str, Projection]:
    """`blocks` holds a row for each picture."""
    means = {name: rows.mean(axis=0) for name, rows in blocks.items()}
    joined = np.hstack([[WEIGHTS[name] * centred(row, means[name]) for row in rows] for name, rows in blocks.items()])
    _, singular, axes = randomized_svd(joined, LENGTH, n_iter=3, random_state=SEED)
    matrix = axes.T / singular**0.25
    pieces = np.split(matrix, np.cumsum([len(mean) for mean in means.values()])[:-1])
    return {name: in_8_bits(means[name], WEIGHTS[name] * piece) for name, piece in zip(blocks, pieces, strict=True)}


def in_8_bits(mean: np.ndarray, matrix: np.ndarray) -> Projection:
    scales = (np.abs(matrix).max(axis=0) / 127).astype(np.float32)
    return Projection(mean, np.ascontiguousarray(np.rint(matrix / scales), np.int8), scales)


def described(pictures: list[np.ndarray], vocabularies: dict[str, Vocabulary]) -> dict[str, np.ndarray]:
    rows = [{name: b.values.ravel() for name, b in blocks_of(pixels, vocabularies).items()} for pixels in pictures]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def main() -> None:
    pictures = [working_pixels(read_picture(path).pixels) for path in pictures_in("corel5k") + pictures_in("flowers")]
    vocabularies = learn_vocabularies(pictures)
    save(Learned(vocabularies, learn_projections(described(pictures, vocabularies))), FILE)
    print(f"Wrote {FILE} from {len(pictures)} pictures. Raise the version of CLASSIC if it changed.")


if __name__ == "__main__":
    main()
