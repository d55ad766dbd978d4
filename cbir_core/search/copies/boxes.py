"""Upright boxes, and the 3×3 matrices that carry them from one picture to another.

A box is (left, top, right, bottom) in pixels of a thumbnail, whose first pixel reaches from 0 to 1. The matrices only
stretch, shift, mirror and turn by quarters, so a box stays a box. Several boxes may be stacked in rows.
"""

import numpy as np


def area(box: np.ndarray) -> np.ndarray:
    return np.prod(np.maximum(box[..., 2:] - box[..., :2], 0), axis=-1)


def intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.concatenate([np.maximum(first, second)[..., :2], np.minimum(first, second)[..., 2:]], axis=-1)


def moved(box: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    corners = box.reshape(-1, 2, 2) @ matrix[:2, :2].T + matrix[:2, 2]
    return np.sort(corners, axis=1).reshape(box.shape)


def stretch(scale_x: float, scale_y: float, shift_x: float = 0, shift_y: float = 0) -> np.ndarray:
    return np.array([[scale_x, 0, shift_x], [0, scale_y, shift_y], [0, 0, 1.0]])
