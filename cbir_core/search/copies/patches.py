"""A few dozen patches of a picture, each with a 64-bit code that edits hardly change.

Patches sit on blobs (peaks of the determinant of the Hessian, over place and scale), so a cropped or resized copy has
many of the same ones. A code holds the signs of the patch's lowest cosine frequencies, as a perceptual hash does.
"""

import cv2
import numpy as np

from cbir_core.jit import kernel
from cbir_core.search.copies.content import Thumbnail

# A code has the lowest frequencies in its lowest bits, and is 0 where there is no patch. A place is the centre's x and
# y, the half width and height (negative where the patch was mirrored), and 1 where its axes were swapped.
PATCH = np.dtype([("code", np.uint64), ("place", np.float32, 5)], align=True)
PATCHES = 48  # a picture; the first is the whole of its content
_SIDE = 112  # blobs are sought in a picture of this many pixels squared
_SCALES = 2 ** (np.arange(9) / 3)
_RADIUS = 5.0  # of a patch, in units of its blob's scale
_SAMPLES = 12
_COSINES = np.cos(np.outer(np.arange(8), np.arange(0.5, _SAMPLES)) * np.pi / _SAMPLES)
_LOW_FIRST = np.argsort(np.hypot(*np.indices((8, 8))).ravel(), kind="stable")


def find_patches(thumbnail: Thumbnail) -> np.ndarray:
    patches = np.zeros(PATCHES, PATCH)
    left, top, right, bottom = thumbnail.content.astype(int)
    grey = thumbnail.grey[top:bottom, left:right]
    if min(grey.shape) < 8 or np.ptp(grey) < 4:
        return patches

    zoom = _SIDE / np.sqrt(grey.size)
    width, height = round(grey.shape[1] * zoom), round(grey.shape[0] * zoom)
    small = cv2.resize(grey.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)
    levels = np.stack([cv2.GaussianBlur(small, (2 * round(3 * scale) + 1,) * 2, scale) for scale in _SCALES])
    blobs = _blobs(levels)
    blobs = blobs[np.argsort(-blobs[:, 0], kind="stable")[: PATCHES - 1]]
    # Each row: the level to sample, x, y, half width, half height.
    windows = np.vstack([[len(_SCALES) - 4, width / 2, height / 2, width / 2, height / 2], blobs[:, 1:]])

    spectra, mirrored, swapped = _standard_pose(_COSINES @ _samples(levels, windows) @ _COSINES.T)
    bits = spectra.reshape(-1, 64)[:, _LOW_FIRST] > 0
    found = patches[: len(windows)]
    found["code"] = np.ascontiguousarray(np.packbits(bits, axis=1, bitorder="little")).view("<u8")[:, 0]
    pixel = np.array([grey.shape[1] / width, grey.shape[0] / height])
    found["place"] = np.column_stack(
        [windows[:, 1:3] * pixel + (left, top), windows[:, 3:] * pixel * mirrored, swapped]
    )
    return patches


def _standard_pose(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mirror and turn each patch until it is brighter on the left and at the top, and more so on the left.

    All eight poses of a patch then share one code. Mirroring negates the odd frequencies.
    """
    across, down = spectra[:, 0, 1], spectra[:, 1, 0]
    mirrored = np.where(np.column_stack([across, down]) < 0, -1.0, 1.0)
    swapped = np.abs(down) > np.abs(across)
    signs = mirrored[:, :, None] ** np.arange(8)
    spectra = spectra * signs[:, 0, None, :] * signs[:, 1, :, None]
    return np.where(swapped[:, None, None], spectra.transpose(0, 2, 1), spectra), mirrored, swapped


@kernel
def _blobs(levels: np.ndarray) -> np.ndarray:
    """Rows of (strength, the level to sample, x, y, half width, half height)."""
    count, height, width = levels.shape
    response = np.zeros_like(levels)
    for k in range(count):
        level, weight = levels[k], np.float32(_SCALES[k] ** 4)
        for y in range(1, height - 1):
            above, here, below = level[y - 1], level[y], level[y + 1]
            for x in range(width - 2):
                xx = here[x] + here[x + 2] - here[x + 1] - here[x + 1]
                yy = above[x + 1] + below[x + 1] - here[x + 1] - here[x + 1]
                xy = (above[x] + below[x + 2] - above[x + 2] - below[x]) * np.float32(0.25)
                response[k, y, x + 1] = abs(xx * yy - xy * xy) * weight

    blobs = np.empty((response.size // 8, 6))
    found = 0
    for k in range(2, count - 1):
        edge = int(0.7 * _RADIUS * _SCALES[k])  # most of the patch must lie in the picture
        for y in range(edge, height - edge):
            for x in range(edge, width - edge):
                peak = response[k, y, x]
                if peak <= max(response[k, y, x - 1], response[k, y, x + 1], response[k, y - 1, x], 0.01):
                    continue
                if peak < response[k, y + 1, x] or peak < response[k - 1 : k + 2, y - 1 : y + 2, x - 1 : x + 2].max():
                    continue
                scale = _SCALES[k] * 2 ** (_summit(response[k - 1, y, x], peak, response[k + 1, y, x]) / 3)
                blob = blobs[found]
                blob[0] = peak * scale**2  # large blobs outlive shrinking and compression
                blob[1] = max(k - 3, 0)
                blob[2] = x + 0.5 + _summit(response[k, y, x - 1], peak, response[k, y, x + 1])
                blob[3] = y + 0.5 + _summit(response[k, y - 1, x], peak, response[k, y + 1, x])
                blob[4:] = _RADIUS * scale
                found += 1
    return blobs[:found]


@kernel
def _summit(before: float, peak: float, after: float) -> float:
    """Where the parabola through three values peaks, from -0.5 to 0.5."""
    return 0.5 * (after - before) / (2 * peak - before - after + 1e-9)


def _samples(levels: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """A grid of interpolated values in each window, read from the levels laid one under another."""
    height, width = levels.shape[1:]
    level, x, y, half_width, half_height = windows.T[..., None, None]
    steps = (2 * np.arange(_SAMPLES) + 1) / _SAMPLES - 1
    columns = x - 0.5 + half_width * steps
    rows = np.clip(y - 0.5 + half_height * steps[:, None], 0, height - 1) + level * height
    xs, ys = (grid.reshape(-1, _SAMPLES).astype(np.float32) for grid in np.broadcast_arrays(columns, rows))
    samples = cv2.remap(levels.reshape(-1, width), xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return samples.reshape(-1, _SAMPLES, _SAMPLES)
