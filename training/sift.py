"""Learn the vocabulary of `sift` from corel5k: `python -m training.sift`, with CBIR_TEST_DATA set.

Stored features are tied to the vocabulary, so raise the method's version with any new one.
"""

import numpy as np

from benchmarks.common import pictures_in
from cbir_core.images import read_picture
from cbir_core.methods.sift.keypoints import STORED, find_keypoints
from cbir_core.methods.sift.vocabulary import DIMENSIONS, FILE, nearest_words

WORDS = 8192
ROUNDS = 10
WHITENING = 0.25  # each component is divided by this power of its variance; 0.5 would whiten fully


def learn_projection(centred: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random rotation spreads the variance evenly, so that every sign bit is worth the same."""
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    components = axes[:, -DIMENSIONS:] / variances[-DIMENSIONS:] ** WHITENING
    components *= np.sign(components.sum(axis=0))  # the solver's choice of sign is arbitrary
    rotations = [np.linalg.qr(rng.standard_normal((DIMENSIONS, DIMENSIONS)))[0] for _ in range(2)]
    return (components @ np.hstack(rotations)).astype(np.float32)


def learn_centres(vectors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """k-means. A centre that attracts nothing stays where it is."""
    centres = vectors[rng.choice(len(vectors), WORDS, replace=False)]
    for _ in range(ROUNDS):
        words = nearest_words(vectors, centres, 1).ravel()
        counts = np.bincount(words, minlength=WORDS)
        sums = np.column_stack([np.bincount(words, column, WORDS) for column in vectors.T])
        centres[counts > 0] = sums[counts > 0] / counts[counts > 0, None]
    return centres


def learn_idf(words_by_picture: list[np.ndarray]) -> np.ndarray:
    holders = np.bincount(np.concatenate([np.unique(words) for words in words_by_picture]), minlength=WORDS)
    return np.log(len(words_by_picture) / (holders + 1))


def main() -> None:
    rng = np.random.default_rng(0)
    by_picture = [find_keypoints(read_picture(path), STORED)[1] for path in pictures_in("corel5k")]
    descriptors = np.concatenate(by_picture)
    mean = descriptors.mean(axis=0, dtype=np.float64).astype(np.float32)
    descriptors -= mean
    projection = learn_projection(descriptors, rng)
    vectors = descriptors @ projection[:, :DIMENSIONS]
    centres = learn_centres(vectors, rng)
    words = np.split(nearest_words(vectors, centres, 1).ravel(), np.cumsum([len(d) for d in by_picture[:-1]]))
    idf = learn_idf(words).astype(np.float16)
    np.savez_compressed(FILE, mean=mean, projection=projection, centres=centres.astype(np.float16), idf=idf)
    print(
        f"{WORDS} words from {len(vectors):,} keypoints of {len(by_picture):,} pictures: {FILE.stat().st_size:,} bytes"
    )


if __name__ == "__main__":
    main()
