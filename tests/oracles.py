"""Plain NumPy versions of the tuned kernels. Tests check against them, and benchmarks race against them."""

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

AXES = ((0, 1), (-1, 1), (-1, 0), (-1, -1))
GRID_ROWS = (slice(0, 24), slice(24, 30), slice(30, 36), slice(36, 60))


def neighbour(padded, dy, dx):
    return padded[1 + dy : padded.shape[0] - 1 + dy, 1 + dx : padded.shape[1] - 1 + dx]


def conditional_histograms(pixels, side):
    """(tile row, tile column, channel pair, H1 or H2, axis, level)"""
    height, width = pixels.shape[:2]
    plain = [np.pad(pixels[..., c], 1, mode="edge") for c in range(3)]
    complement = [255 - plane for plane in plain]
    pairs = [(planes[c], planes[(c + 1) % 3]) for planes in (plain, complement) for c in range(3)]
    pairs += zip(plain, complement, strict=True)
    rows, columns = height // side, width // side
    tile = np.arange(height)[:, None] // side * columns + np.arange(width) // side
    histograms = np.empty((rows * columns, 9, 2, 4, 256))
    for p, (first, second) in enumerate(pairs):
        r, g = neighbour(first, 0, 0), neighbour(second, 0, 0)
        bins = (tile * 256 + r).ravel()
        total = 2 * np.bincount(bins, minlength=rows * columns * 256).reshape(-1, 256)
        for a, (dy, dx) in enumerate(AXES):
            in_h1 = np.zeros(r.shape, np.uint8)
            for way in (1, -1):
                r1, g1 = neighbour(first, way * dy, way * dx), neighbour(second, way * dy, way * dx)
                in_h1 += np.minimum(r, g1) >= np.minimum(g, r1)
            histograms[:, p, 0, a] = np.bincount(bins, in_h1.ravel(), rows * columns * 256).reshape(-1, 256)
            histograms[:, p, 1, a] = total - histograms[:, p, 0, a]
    return histograms.reshape(rows, columns, 9, 2, 4, 256)


def statistics(histograms):
    cumulative = histograms.reshape(-1, 9, 2, 4, 256).cumsum(axis=-1)
    cumulative /= np.maximum(cumulative[..., -1:], 1)
    levels = np.arange(256) - 127.5
    mean = cumulative.mean(axis=-1)
    centred = cumulative - mean[..., None]
    return np.stack([centred @ levels / (levels @ levels), mean, np.abs(centred).mean(axis=-1)], 2).reshape(-1, 216)


def tile_features(pixels):
    wide = pixels.astype(np.uint16)
    halved = ((wide[::2, ::2] + wide[1::2, ::2] + wide[::2, 1::2] + wide[1::2, 1::2] + 2) // 4).astype(np.uint8)
    full, half = conditional_histograms(pixels, 64), conditional_histograms(halved, 32)
    large = [h[::2, ::2] + h[1::2, ::2] + h[::2, 1::2] + h[1::2, 1::2] for h in (full, half)]
    return np.concatenate([statistics(h) for h in (full, *large, half)])


def edge_map(plane):
    slope = np.hypot(*np.gradient(ndimage.gaussian_filter(plane.astype(np.float32), 1.5, mode="nearest")))
    return slope / slope.max() if slope.max() > 1e-3 else slope * 0


def gradient_vector_flow(f, iterations=100):
    fy, fx = np.gradient(f)
    weight = np.minimum(fx**2 + fy**2, 0.4)
    field = []
    for start in (fx, fy):
        u = start.copy()
        for _ in range(iterations):
            p = np.pad(u, 1, mode="edge")
            u += 0.2 * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * u) - weight * (u - start)
        field.append(u)
    return np.array(field)


def edge_image(field):
    strength = np.hypot(*field)
    near_strong = ndimage.maximum_filter(strength > 2.5 * strength.std(), 5)
    u, v, strength = (np.pad(a, 1) for a in (*field, strength))
    balanced = np.zeros(near_strong.shape, bool)
    for dy, dx in AXES:
        along = (u * dx + v * dy) / np.float32(np.hypot(dx, dy))
        balanced |= neighbour(along > strength / 2, -dy, -dx) & neighbour(-along > strength / 2, dy, dx)
    return balanced & near_strong


def shape_features(pixels):
    features = []
    for plane in pixels.transpose(2, 0, 1):
        points = np.argwhere(edge_image(gradient_vector_flow(edge_map(plane))))
        z = np.linalg.norm(points - points.mean(axis=0), axis=1)
        features += [z.std() / z.mean(), *((((z - z.mean()) / z.std()) ** r).mean() for r in (3, 4, 5))]
        mass = plane.sum(dtype=float)
        spread = sum(np.cov(np.arange(len(m)), aweights=m, ddof=0) for m in (plane.sum(axis=0), plane.sum(axis=1)))
        features.append(spread / mass)
    return np.array(features)


def mshp(matrix):
    matrix, pairs = matrix.astype(float), []
    for _ in matrix:
        i, j = np.unravel_index(matrix.argmin(), matrix.shape)
        pairs.append([i, j])
        matrix[i, :] = matrix[:, j] = np.inf
    return pairs


def scipy_scan(query, pictures):
    """Each picture's optimal matching, as one would write it with SciPy: one `cdist` a grid."""
    total = np.zeros(len(pictures[0]))
    for rows, targets in zip(GRID_ROWS, pictures, strict=True):
        matrices = cdist(targets.reshape(-1, 216), query[rows], "canberra").reshape(*targets.shape[:2], -1)
        total += [matrix[linear_sum_assignment(matrix)].sum() for matrix in matrices]
    return total


def hsi_bins(pixels):
    r, g, b = pixels.reshape(-1, 3).T.astype(float)
    with np.errstate(invalid="ignore", divide="ignore"):
        theta = np.degrees(np.arccos(np.clip((2 * r - g - b) / 2 / np.sqrt((r - g) ** 2 + (r - b) * (g - b)), -1, 1)))
        hue = np.nan_to_num(np.where(b > g, 360 - theta, theta))
        saturation = np.nan_to_num(1 - 3 * np.minimum(np.minimum(r, g), b) / (r + g + b))
    return quantised(hue / 360, 8) * 16 + quantised(saturation, 4) * 4 + quantised((r + g + b) / 765, 4)


def luv_bins(pixels):
    matrix = np.array([[0.607, 0.174, 0.200], [0.299, 0.587, 0.114], [0.0, 0.066, 1.116]])
    x, y, z = matrix @ (pixels.reshape(-1, 3).T / 255)
    white = matrix.sum(axis=1)
    lightness = np.where(y > 0.008856, 116 * np.cbrt(y) - 16, 903.3 * y)
    divisor, white_divisor = np.maximum(x + 15 * y + 3 * z, 1e-12), white @ (1, 15, 3)
    u = 13 * lightness * (4 * x / divisor - 4 * white[0] / white_divisor)
    v = 13 * lightness * (9 * y / divisor - 9 * white[1] / white_divisor)
    return quantised(lightness / 100, 8) * 16 + quantised((u + 40) / 80, 4) * 4 + quantised((v + 40) / 80, 4)


def quantised(share, steps):
    """A value on a border, as every grey is in u and v, belongs to the bin above."""
    return np.clip(share * steps + 1e-9, 0, steps - 1).astype(int)


def haar_bits(counts):
    """The signs of the Haar transform, by inner products with the wavelets."""
    wavelets = [
        np.kron(np.eye(nodes), np.repeat([1, -1], len(counts) // nodes // 2))
        for nodes in 2 ** np.arange(int(np.log2(len(counts))))
    ]
    return np.vstack(wavelets) @ counts > 0
