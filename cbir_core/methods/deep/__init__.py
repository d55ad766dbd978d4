"""DINOv2-small, a vision transformer: its class token joined with its mean patch token."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cbir_core.images import Picture
from cbir_core.methods.base import Account, Array, Features, Method, Part
from cbir_core.methods.deep.model import require_model
from cbir_core.methods.deep.tokens import WIDTH, patch_grid, pooled, tokens_of
from cbir_core.methods.vectors import SCALE, cosine_distances, quantised

LEARNED_FILE = Path(__file__).with_name("learned.npz")  # written by `python -m training.deep`


@dataclass(frozen=True, eq=False)
class PatchAnswers:
    """Each pair is (query, target). It only illustrates the score, which never compares single patches."""

    pixels: tuple[np.ndarray, np.ndarray]
    grids: tuple[tuple[int, int], tuple[int, int]]  # rows and columns of patches, over the whole picture
    similarity: np.ndarray  # (query patches, target patches) cosines; patches are numbered by row


def extract(picture: Picture) -> Features:
    return {"vector": _vector(tokens_of(picture.pixels))}


def explain(query: Picture, target: Picture) -> Account:
    tokens = tokens_of(query.pixels), tokens_of(target.pixels)
    gaps = np.square((_vector(tokens[0]).astype(float) - _vector(tokens[1])) / SCALE) / 2
    parts = Part("class token", float(gaps[:WIDTH].sum())), Part("mean patch", float(gaps[WIDTH:].sum()))
    a, b = (each[1:] / np.linalg.norm(each[1:], axis=1, keepdims=True) for each in tokens)
    grids = patch_grid(query.pixels), patch_grid(target.pixels)
    return Account(parts, PatchAnswers((query.pixels, target.pixels), grids, a @ b.T))


def _vector(tokens: np.ndarray) -> np.ndarray:
    return quantised(pooled(tokens) - _mean())


@functools.cache
def _mean() -> np.ndarray:
    with np.load(LEARNED_FILE) as arrays:
        return arrays["mean"]


DEEP = Method(
    name="deep",
    version=1,
    about="A neural network (DINOv2) that knows what things are. Finds the same subject in any colour or setting.",
    arrays={"vector": Array("int16", (2 * WIDTH,))},
    extract=extract,
    distances=cosine_distances,
    explain=explain,
    rerank=True,
    check_ready=require_model,
)
