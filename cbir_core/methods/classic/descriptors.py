"""Local descriptors: what a small window, sliding over the picture, sees of colour and of gradients."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from cbir_core.images import resized
from cbir_core.jit import kernel

AREA = 192 * 128
BANDS = 4
_LONGEST_ASPECT = 6
_DIRECTIONS = 16  # around the full circle, so that they fold into 8 with a sign or 8 without
_CENTRE_WIDTH = 0.3  # the σ of the weight that favours the middle, as a share of each side


@dataclass(frozen=True, eq=False)
class Windows:
    """Windows of `span` × `span` cells, one cell apart. `values` is (descriptor length, rows, columns), float32."""

    values: np.ndarray
    span: int

    @property
    def columns(self) -> np.ndarray:
        """(descriptor length, windows)"""
        return self.values.reshape(len(self.values), -1)

    @property
    def weights(self) -> np.ndarray:
        """One for each window, as the subject is more often in the middle."""
        down, across = (np.exp(-0.5 * (_positions(count) / _CENTRE_WIDTH) ** 2) for count in self.values.shape[1:])
        return np.outer(down, across).ravel()


def working_pixels(pixels: np.ndarray) -> np.ndarray:
    """Resized to about `AREA`, in whole cells. A long strip is squeezed, so that every window still fits."""
    aspect = min(max(pixels.shape[1] / pixels.shape[0], 1 / _LONGEST_ASPECT), _LONGEST_ASPECT)
    return resized(pixels, 8 * round(math.sqrt(AREA * aspect) / 8), 8 * round(math.sqrt(AREA / aspect) / 8))


def local_descriptors(small: np.ndarray) -> dict[str, list[Windows]]:
    """For each block its windows, at each size of cell."""
    lab = cv2.cvtColor(small, cv2.COLOR_RGB2Lab)
    lightness = cv2.extractChannel(lab, 0)
    slopes = cv2.Sobel(lightness, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(lightness, cv2.CV_32F, 0, 1, ksize=1)
    strength, angle = cv2.cartToPolar(*slopes)
    colours = {size: colour_cells(lab, size) for size in (4, 8)}
    return {
        "joint": [_joint(cells, gradient_cells(strength, angle, size)) for size, cells in colours.items()],
        "colour": [Windows(_slid(cells, 2), 2) for cells in colours.values()],
        "gradients": [_sift(gradient_cells(strength, angle, size)) for size in (3, 6)],
    }


def band_histograms(small: np.ndarray) -> np.ndarray:
    """(BANDS, 256): the roots of the 16 × 4 × 4 HSV histograms of horizontal bands, as one unit vector."""
    bands = np.split(cv2.cvtColor(small, cv2.COLOR_RGB2HSV), BANDS)
    counts = np.array([cv2.calcHist([band], [0, 1, 2], None, [16, 4, 4], [0, 180, 0, 256, 0, 256]) for band in bands])
    return np.sqrt(counts / counts.sum()).reshape(BANDS, -1)


@kernel
def colour_cells(lab: np.ndarray, size: int) -> np.ndarray:
    """(6, rows, columns): the mean of each channel, then the root of its deviation. Chroma counts double."""
    cells = np.empty((6, lab.shape[0] // size, lab.shape[1] // size), np.float32)
    for channel, gain in enumerate((1.0, 2.0, 2.0)):
        for row in range(cells.shape[1]):
            for column in range(cells.shape[2]):
                total = squares = np.int64(0)
                for y in range(row * size, (row + 1) * size):
                    for x in range(column * size, (column + 1) * size):
                        value = np.int64(lab[np.uint32(y), np.uint32(x), channel])
                        total += value
                        squares += value * value
                deviation = np.sqrt(squares * size**2 - total * total) / size**2
                cells[channel, row, column] = gain * (total / size**2 - 128) / 100
                cells[3 + channel, row, column] = np.sqrt(gain * deviation) / 10
    return cells


@kernel
def gradient_cells(strength: np.ndarray, angle: np.ndarray, size: int) -> np.ndarray:
    """(16, rows, columns): the mean strength in each direction. A pixel is shared between the two nearest."""
    cells = np.zeros((_DIRECTIONS, angle.shape[0] // size, angle.shape[1] // size), np.float32)
    for y in range(cells.shape[1] * size):
        row = y // size
        for column in range(cells.shape[2]):
            for x in range(column * size, (column + 1) * size):
                turn = angle[y, np.uint32(x)] * np.float32(_DIRECTIONS / (2 * np.pi))
                below, vote = np.uint32(turn), strength[y, np.uint32(x)]
                share = (turn - np.float32(below)) * vote
                cells[below % _DIRECTIONS, row, column] += vote - share
                cells[(below + 1) % _DIRECTIONS, row, column] += share
    return cells / np.float32(size**2)


def _joint(colours: np.ndarray, gradients: np.ndarray) -> Windows:
    """Colour, edges without their sign, and the place. Left and right are one, as a mirrored scene is the same."""
    edges = 0.5 * _rooted(_slid(gradients[:8] + gradients[8:], 2), 16)
    place = np.empty((2, *edges.shape[1:]), np.float32)
    place[0], place[1] = np.abs(_positions(edges.shape[2])), _positions(edges.shape[1])[:, None]
    return Windows(np.concatenate([_slid(colours, 2), edges, 1.5 * place]), 2)


def _sift(gradients: np.ndarray) -> Windows:
    """Like a small RootSIFT: 3 × 3 cells of 8 directions."""
    between = gradients[1::2] / 2
    return Windows(_rooted(_slid(gradients[::2] + between + np.roll(between, 1, axis=0), 3), 64), 3)


@kernel
def _slid(cells: np.ndarray, span: int) -> np.ndarray:
    """For each window its cells, row by row, laid end to end."""
    depth, rows, columns = len(cells), cells.shape[1] - span + 1, cells.shape[2] - span + 1
    windows = np.empty((span * span * depth, rows, columns), np.float32)
    for i in range(len(windows)):
        down, across = divmod(i // depth, span)
        for y in range(rows):
            source, target = cells[i % depth, y + down, across:], windows[i, y]
            for x in range(columns):
                target[x] = source[x]
    return windows


def _rooted(histograms: np.ndarray, floor: float) -> np.ndarray:
    """√(h / (Σh + floor)), in place. The floor keeps the noise of a smooth patch from passing for texture."""
    histograms *= 1 / (histograms.sum(axis=0) + floor)
    return np.sqrt(histograms, out=histograms)


def _positions(count: int) -> np.ndarray:
    return (np.arange(count, dtype=np.float32) + 0.5) / count - 0.5
