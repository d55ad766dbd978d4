"""RootSIFT keypoints (Lowe, 2004; Arandjelović and Zisserman, 2012)."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from cbir_core.images import Picture, within

CONTRAST = 0.01  # far below OpenCV's default, so that a pale or dim picture has keypoints too
GRID = 4
CROWDING = 0.7  # the n-th best keypoint of a cell of the grid has its worth divided by this power of n


@dataclass(frozen=True)
class Detail:
    side: int  # the picture is shrunk to this longer side
    candidates: int  # so many keypoints of the highest contrast are described
    kept: int


STORED = Detail(side=400, candidates=1500, kept=290)
QUERY = Detail(side=448, candidates=3000, kept=3000)  # nearly all, for the clutter may outshine the object


def seen(picture: Picture, detail: Detail) -> np.ndarray:
    """The pixels in which keypoints are found and placed."""
    return within(picture.pixels, detail.side)


def find_keypoints(picture: Picture, detail: Detail) -> tuple[np.ndarray, np.ndarray]:
    """A frame (x, y, size, angle in radians) and a descriptor of unit length for each keypoint."""
    detector = cv2.SIFT.create(detail.candidates, contrastThreshold=CONTRAST, enable_precise_upscale=True)
    keypoints, histograms = detector.detectAndCompute(cv2.cvtColor(seen(picture, detail), cv2.COLOR_RGB2GRAY), None)
    if not keypoints:
        return np.empty((0, 4), np.float32), np.empty((0, 128), np.float32)
    frames = np.array([(*k.pt, k.size, math.radians(k.angle)) for k in keypoints], np.float32)
    best = _best_first(frames, np.array([k.response for k in keypoints]))[: detail.kept]
    histograms = histograms[best]
    descriptors = np.sqrt(histograms / np.maximum(histograms.sum(axis=1, keepdims=True), 1))
    return frames[best], descriptors


def _best_first(frames: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    """Large keypoints survive distance and blur, and spread ones survive cropping and cover."""
    x, y, size, angle = frames.T
    worth = contrasts * size
    cells = GRID * (GRID * y // (y.max() + 1)) + GRID * x // (x.max() + 1)
    order = np.lexsort((angle, x, y, -worth, cells))  # ties go by place, as OpenCV promises no order
    places = 1 + np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    return order[np.argsort(-worth[order] / places**CROWDING, kind="stable")]
