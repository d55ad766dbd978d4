"""From pixels to DINOv2's tokens, and from those to one vector."""

import math

import cv2
import numpy as np

from cbir_core.images import resized
from cbir_core.methods.deep.model import open_model

WIDTH = 384  # of a token
PATCH = 14  # pixels a side
PATCHES = 96  # about this many a picture: 168 × 112 pixels at 3:2
_LEARNED_SIDE = 37  # the model knows the positions of a grid of this many patches a side
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def patch_grid(pixels: np.ndarray, patches: int = PATCHES) -> tuple[int, int]:
    """The rows and columns of patches that keep the aspect best. A strip longer than 6:1 is squeezed to that."""
    aspect = min(max(pixels.shape[1] / pixels.shape[0], 1 / 6), 6)
    return round(math.sqrt(patches / aspect)), round(math.sqrt(patches * aspect))


def model_input(pixels: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """The whole picture, uncropped, in the model's units: (14·rows, 14·columns, 3) float32."""
    small = resized(pixels, grid[1] * PATCH, grid[0] * PATCH)
    return (small / np.float32(255) - _IMAGENET_MEAN) / _IMAGENET_DEVIATION


def tokens_of(pixels: np.ndarray) -> np.ndarray:
    """(1 + patches, WIDTH): the class token, then the patches of `patch_grid` by row."""
    return run_model(model_input(pixels, patch_grid(pixels)))


def run_model(image: np.ndarray) -> np.ndarray:
    """The tokens of a `model_input` of any size."""
    rows, columns = image.shape[0] // PATCH, image.shape[1] // PATCH
    patches = image.reshape(rows, PATCH, columns, PATCH, 3).transpose(0, 2, 4, 1, 3).reshape(rows * columns, -1)
    return open_model().run(None, {"patches": patches, "down": _bicubic(rows), "across": _bicubic(columns)})[0]


def pooled(tokens: np.ndarray) -> np.ndarray:
    """The class token joined with the mean patch token."""
    return np.concatenate([tokens[0], tokens[1:].mean(axis=0)])


def _bicubic(count: int) -> np.ndarray:
    """The matrix that resamples the learned positions to `count`. OpenCV's cubic is the same as PyTorch's."""
    identity = np.eye(_LEARNED_SIDE, dtype=np.float32)
    return cv2.resize(identity, (_LEARNED_SIDE, count), interpolation=cv2.INTER_CUBIC)
