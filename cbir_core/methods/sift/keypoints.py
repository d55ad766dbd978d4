"""RootSIFT keypoints (Lowe, 2004; Arandjelović and Zisserman, 2012)."""

from dataclasses import dataclass

import cv2
import numpy as np

from cbir_core.images import Picture, within

CONTRAST = 0.01  # far below OpenCV's default, so that a pale or dim picture has keypoints too
SIGMA = 1.6
SIZE_POWER = 0.5


@dataclass(frozen=True)
class Detail:
    side: int  # the picture is shrunk to this longer side
    candidates: int  # so many keypoints of the highest contrast are described
    kept: int


STORED = Detail(side=400, candidates=900, kept=290)
QUERY = Detail(side=640, candidates=1500, kept=1500)


def seen(picture: Picture, detail: Detail) -> np.ndarray:
    """The pixels in which keypoints are found and placed."""
    return within(picture.pixels, detail.side)


def find_keypoints(picture: Picture, detail: Detail) -> tuple[np.ndarray, np.ndarray]:
    """A frame (x, y, size, angle in radians) and a descriptor of unit length for each keypoint."""
    detector = cv2.SIFT.create(detail.candidates, contrastThreshold=CONTRAST, sigma=SIGMA, enable_precise_upscale=True)
    keypoints, histograms = detector.detectAndCompute(cv2.cvtColor(seen(picture, detail), cv2.COLOR_RGB2GRAY), None)
    if not keypoints:
        return np.empty((0, 4), np.float32), np.empty((0, 128), np.float32)
    x, y, size, angle, contrast = np.array([(*k.pt, k.size, k.angle, k.response) for k in keypoints], np.float32).T
    # Large keypoints are the ones that survive distance and blur. Ties go by place, as OpenCV's order is not fixed.
    best = np.lexsort((angle, x, y, -contrast * size**SIZE_POWER))[: detail.kept]
    histograms = histograms[best]
    descriptors = np.sqrt(histograms / np.maximum(histograms.sum(axis=1, keepdims=True), 1))
    return np.column_stack((x, y, size, np.radians(angle)))[best], descriptors
