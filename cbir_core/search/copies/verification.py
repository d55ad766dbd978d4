"""Whether two thumbnails show the same picture: line them up, then compare their pixels."""

import cv2
import numpy as np

from cbir_core.images import resized
from cbir_core.search.copies.alignment import correction, laid_over
from cbir_core.search.copies.boxes import area, intersection, moved, stretch
from cbir_core.search.copies.content import Thumbnail
from cbir_core.search.copies.likeness import are_alike

# Two copies that each lost a quarter, on opposite sides, have two thirds of themselves in common.
_LEAST_AREA = 0.6
_LEAST_DETAIL = 0.75
_RIM = 2  # pixels left out all round, where a border bleeds in
_LEAST_SIDE = 12  # pixels

type Window = tuple[slice, slice]  # rows and columns


def verified(first: Thumbnail, second: Thumbnail, guess: np.ndarray) -> np.ndarray | None:
    """The exact matrix from the first to the second, given a rough one, if they are copies."""
    zoom = abs(np.linalg.det(guess))
    if not 1e-3 < zoom < 1e3:
        return None
    if zoom >= 1:
        return _verified_on_first(first, second, guess)
    back = _verified_on_first(second, first, np.linalg.inv(guess))
    return None if back is None else np.linalg.inv(back)


def _verified_on_first(first: Thumbnail, second: Thumbnail, guess: np.ndarray) -> np.ndarray | None:
    """The first is the coarser, and lends its pixel grid: detail that only the second has must not count."""
    shared = _shared(first, second, guess)
    if shared is None:
        return None
    window, corner = shared
    pixels, shrink = _shrunk(second.pixels, guess)
    fixed = first.grey[window]
    moving = laid_over(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), shrink @ guess @ corner, fixed.shape)
    step = correction(fixed, moving)
    if step is None:
        return None
    matrix = guess @ corner @ step @ np.linalg.inv(corner)

    shared = _shared(first, second, matrix)
    if shared is None:
        return None
    window, corner = shared
    part = first.pixels[window]
    return matrix if are_alike(part, laid_over(pixels, shrink @ matrix @ corner, part.shape)) else None


def _shrunk(pixels: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The picture at the scale that `matrix` comes from, and the matrix to that. Warping alone would skip pixels."""
    height, width = pixels.shape[:2]
    zoom_x, zoom_y = (zoom if zoom > 1.3 else 1 for zoom in np.abs(matrix[:2, :2]).sum(axis=1))
    small = resized(pixels, max(1, round(width / zoom_x)), max(1, round(height / zoom_y)))
    return small, stretch(small.shape[1] / width, small.shape[0] / height)


def _shared(first: Thumbnail, second: Thumbnail, matrix: np.ndarray) -> tuple[Window, np.ndarray] | None:
    """The first's pixels that are content in both, and the shift to their corner. None if they are too few."""
    box = intersection(first.content, moved(second.content, np.linalg.inv(matrix)))
    if min(box[2:] - box[:2]) < _LEAST_SIDE or not (_is_most(first, box) and _is_most(second, moved(box, matrix))):
        return None
    rows, columns = _inside(box)
    return (rows, columns), stretch(1, 1, columns.start, rows.start)


def _is_most(thumbnail: Thumbnail, box: np.ndarray) -> bool:
    """Whether the box holds most of the content, or else nearly all its detail: sky is margin in only some copies."""
    if area(box) >= _LEAST_AREA * area(thumbnail.content):
        return True
    edges = np.abs(cv2.Laplacian(thumbnail.grey, cv2.CV_32F))
    edges[edges <= 8] = 0  # noise
    return edges[_inside(box)].sum() > _LEAST_DETAIL * edges[_inside(thumbnail.content)].sum()


def _inside(box: np.ndarray) -> Window:
    left, top, right, bottom = map(round, box)
    return slice(top + _RIM, bottom - _RIM), slice(left + _RIM, right - _RIM)
