"""Fisher vectors: how a picture's local descriptors depart from a mixture of Gaussians (Perronnin et al., 2010)."""

from dataclasses import dataclass

import numpy as np

from cbir_core.jit import kernel
from cbir_core.methods.classic.products import product, row_products

_FAINTEST = np.float32(-10)  # a Gaussian whose log-likelihood is this far below the best gets no share
_FLOOR = 1.0  # a Gaussian with much less than a window's evidence fades out, and does not count in full


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A PCA of local descriptors, and a mixture of diagonal Gaussians over its output. All float32."""

    axes: np.ndarray  # (dimensions, descriptor length)
    origin: np.ndarray  # (dimensions,): the mean descriptor, on those axes
    priors: np.ndarray  # (Gaussians,)
    means: np.ndarray  # (Gaussians, dimensions)
    deviations: np.ndarray  # (Gaussians, dimensions)


def encode(descriptors: np.ndarray, weights: np.ndarray, vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    """The Fisher vector of weighted columns, and how each column's weight was shared among the Gaussians.

    The vector is (Gaussians, 2 · dimensions): the gradients for the means, then for the variances, as signed roots.
    Every Gaussian that is present counts alike, so that a wide sky does not drown a small subject.
    """
    moments = _with_squares(product(vocabulary.axes, descriptors), vocabulary.origin)
    slopes, offsets = _log_likelihood_terms(vocabulary.priors, vocabulary.means, vocabulary.deviations)
    members = _softmax(product(slopes, moments), offsets, weights)
    gradients = _gradients(members.sum(axis=1), row_products(members, moments), vocabulary)
    sizes = np.abs(gradients)
    sizes /= sizes.sum(axis=1, keepdims=True) + _FLOOR
    return np.copysign(np.sqrt(sizes / max(sizes.sum(), 1e-12)), gradients), members


def _gradients(masses: np.ndarray, sums: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    mass, means, deviations = masses[:, None], vocabulary.means, vocabulary.deviations
    firsts, seconds = sums[:, : means.shape[1]], sums[:, means.shape[1] :]
    spread = (seconds - 2 * means * firsts + mass * means**2) / deviations**2
    return np.concatenate([(firsts - mass * means) / deviations, (spread - mass) * 0.5**0.5], axis=1)


@kernel
def _with_squares(projected: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """x − origin, above its square."""
    moments = np.empty((2 * len(projected), projected.shape[1]), np.float32)
    for d in range(len(projected)):
        values, firsts, seconds, centre = projected[d], moments[d], moments[len(projected) + d], origin[d]
        for n in range(len(values)):
            x = values[n] - centre
            firsts[n], seconds[n] = x, x * x
    return moments


@kernel
def _log_likelihood_terms(
    priors: np.ndarray, means: np.ndarray, deviations: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """log(prior · density) is linear in (x, x²): its slopes, and its offset up to a shared constant."""
    count, dimensions = means.shape
    slopes, offsets = np.empty((count, 2 * dimensions), np.float32), np.empty(count, np.float32)
    for k in range(count):
        height, square = np.float64(priors[k]), 0.0
        for d in range(dimensions):
            precision = 1 / deviations[k, d] ** 2
            slopes[k, d], slopes[k, dimensions + d] = means[k, d] * precision, -precision / 2
            height /= deviations[k, d]
            square += means[k, d] ** 2 * precision
        offsets[k] = np.log(height) - square / 2
    return slopes, offsets


@kernel
def _softmax(scores: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Turn each column of scores + offsets, in place, into shares that add up to its weight."""
    best, total = np.full(len(weights), -np.inf, np.float32), np.zeros(len(weights), np.float32)
    for k in range(len(scores)):
        row, offset = scores[k], offsets[k]
        for n in range(len(row)):
            best[n] = max(best[n], row[n] + offset)
    for k in range(len(scores)):
        row, offset = scores[k], offsets[k]
        for n in range(len(row)):
            # exp(t) as exp(t / 16)¹⁶ by a short series: a call to exp would stop the loop from vectorising.
            t = row[n] + offset - best[n]
            u = t * np.float32(1 / 16) if t > _FAINTEST else np.float32(0)
            e = np.float32(1) + u * (np.float32(1) + u * (np.float32(1 / 2) + u * np.float32(1 / 6)))
            for _ in range(4):
                e *= e
            row[n] = e if t > _FAINTEST else np.float32(0)
            total[n] += row[n]
    for n in range(len(total)):
        total[n] = weights[n] / total[n]
    for k in range(len(scores)):
        row = scores[k]
        for n in range(len(row)):
            row[n] *= total[n]
    return scores
