"""What is kept of a picture: its visual words for the shortlist, and its keypoints for verification."""

import numpy as np

from cbir_core.errors import CbirError
from cbir_core.images import Picture
from cbir_core.methods.base import Array, Features
from cbir_core.methods.sift.keypoints import QUERY, STORED, find_keypoints
from cbir_core.methods.sift.vocabulary import DIMENSIONS, nearest_words, projected, sign_bits, vocabulary

QUERY_WORDS = 3  # a keypoint seen again often falls just over the border of its word

ARRAYS = {
    "words": Array("uint16", (-1,)),  # in rising order
    "signatures": Array("uint64", (-1,)),  # for each word, on which side of its centre the keypoints lie
    "frames": Array("float16", (-1, 4), bulky=True),
    "codes": Array("uint64", (-1, 2), bulky=True),  # each keypoint's descriptor, as 128 sign bits
}


def extract(picture: Picture) -> Features:
    """The keypoints of a word share one signature, so that a repeated pattern counts once."""
    frames, descriptors = find_keypoints(picture, STORED)
    vectors = projected(descriptors)
    words, residuals = _residuals(vectors, 1)
    words, starts = np.unique(words, return_index=True)
    signatures = sign_bits(np.add.reduceat(residuals, starts)).ravel()
    return {"words": words, "signatures": signatures, "frames": frames.astype(np.float16), "codes": sign_bits(vectors)}


def extract_query(picture: Picture) -> Features:
    """Each keypoint keeps its own signatures: summed with the clutter around the object, they would be lost."""
    frames, descriptors = find_keypoints(picture, QUERY)
    if not len(frames):
        raise CbirError("The query is too plain or too small for 'sift' to find keypoints in it: try another method.")
    vectors = projected(descriptors)
    words, residuals = _residuals(vectors, QUERY_WORDS)
    return {"words": words, "signatures": sign_bits(residuals).ravel(), "frames": frames, "codes": sign_bits(vectors)}


def _residuals(vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` nearest words of every vector, in rising order, and the vector's offset from each."""
    centres = vocabulary().centres
    vectors = np.ascontiguousarray(vectors[:, :DIMENSIONS])
    words = nearest_words(vectors, centres, count).ravel()
    order = np.argsort(words, kind="stable")
    return words[order], vectors[order // count] - centres[words[order]]
