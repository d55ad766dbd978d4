"""Fisher vectors: how a picture's local descriptors depart from a mixture of Gaussians (Perronnin et al., 2010)."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cbir_core.jit import kernel
from cbir_core.methods.classic.descriptors import Windows
from cbir_core.methods.classic.products import product, row_products

_FAINTEST = np.float32(-10)  # a Gaussian whose log-likelihood is this far below the best gets no share
_FLOOR = 1.0  # a Gaussian with much less than a window's evidence fades out, and does not count in full
_BATCH = 256  # windows at a time, so that all that is made from them stays in the processor's cache


class _Terms(NamedTuple):
    """A vocabulary as kernels take it. Up to a constant, log(prior · density) is slopes · (x, x²) + offsets."""

    axes: np.ndarray
    origin: np.ndarray
    slopes: np.ndarray
    offsets: np.ndarray


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A PCA of local descriptors, and a mixture of diagonal Gaussians over its output. All float32."""

    axes: np.ndarray  # (dimensions, descriptor length)
    origin: np.ndarray  # (dimensions,): the mean descriptor, on those axes
    priors: np.ndarray  # (Gaussians,)
    means: np.ndarray  # (Gaussians, dimensions)
    deviations: np.ndarray  # (Gaussians, dimensions)

    @cached_property
    def terms(self) -> _Terms:
        precisions = self.deviations**-2
        slopes = np.hstack([self.means * precisions, -precisions / 2])
        offsets = np.log(self.priors) - (np.log(self.deviations) + self.means**2 * precisions / 2).sum(axis=1)
        return _Terms(self.axes, self.origin, slopes, offsets)


def fisher_vector(scales: list[Windows], vocabulary: Vocabulary) -> np.ndarray:
    """(Gaussians, 2 · dimensions): the gradients for the means, then for the variances, as signed roots.

    Every Gaussian that is present counts alike, so that a wide sky does not drown a small subject.
    """
    masses, sums = np.zeros_like(vocabulary.priors), np.zeros_like(vocabulary.terms.slopes)
    for windows in scales:
        _accumulate(windows.columns, windows.weights, vocabulary.terms, masses, sums)
    gradients = _gradients(masses, sums, vocabulary)
    sizes = np.abs(gradients)
    sizes /= sizes.sum(axis=1, keepdims=True) + _FLOOR
    return np.copysign(np.sqrt(sizes / max(sizes.sum(), 1e-12)), gradients)


def memberships(windows: Windows, vocabulary: Vocabulary) -> np.ndarray:
    """(Gaussians, windows): each window's weight, shared among the Gaussians by posterior probability."""
    return _assigned(windows.columns, windows.weights, vocabulary.terms)[1]


def _gradients(masses: np.ndarray, sums: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    mass, means, deviations = masses[:, None], vocabulary.means, vocabulary.deviations
    firsts, seconds = sums[:, : means.shape[1]], sums[:, means.shape[1] :]
    spread = (seconds - 2 * means * firsts + mass * means**2) / deviations**2
    return np.concatenate([(firsts - mass * means) / deviations, (spread - mass) * 0.5**0.5], axis=1)


@kernel
def _accumulate(columns: np.ndarray, weights: np.ndarray, terms: _Terms, masses: np.ndarray, sums: np.ndarray) -> None:
    """Add to each Gaussian's mass, and to its sums of x and x²."""
    for start in range(0, len(weights), _BATCH):
        count = min(_BATCH, len(weights) - start)
        batch = np.empty((len(columns), count), np.float32)
        for i in range(len(columns)):
            source, target = columns[i, start:], batch[i]
            for n in range(count):
                target[n] = source[n]
        moments, members = _assigned(batch, weights[start : start + count], terms)
        sums += row_products(members, moments)
        for k in range(len(members)):
            mass = np.float32(0)
            for n in range(count):
                mass += members[k, n]
            masses[k] += mass


@kernel
def _assigned(columns: np.ndarray, weights: np.ndarray, terms: _Terms) -> tuple[np.ndarray, np.ndarray]:
    moments = _with_squares(product(terms.axes, columns), terms.origin)
    return moments, _softmax(product(terms.slopes, moments), terms.offsets, weights)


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
