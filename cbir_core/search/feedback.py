"""Relevance feedback: a score learned from the pictures marked right and wrong, by their distances alone."""

import numpy as np

from cbir_core.search.diffusion import seeds_by_rank

WIDTH = 0.6  # of the kernel, in typical distances
RIDGE = 0.1
DIRECT_SHARE = 0.5  # the weight of the learned score beside that of diffusion


def learned_scores(to_rows: np.ndarray, between: np.ndarray, right_count: int) -> np.ndarray:
    """Kernel ridge regression toward 1 at a right example and 0 at a wrong one.

    Both matrices of distances have a row for each example, the right ones first.
    """
    sample = to_rows[:, :: 1 + to_rows.shape[1] // 5000]
    scale = WIDTH * max(float(np.median(sample[np.isfinite(sample)])), 1e-9)
    marks = np.arange(len(between)) < right_count
    kernel = np.exp(-(between + between.T) / 2 / scale)
    weights = np.linalg.solve(kernel + RIDGE * np.eye(len(kernel)), marks)
    return np.einsum("i,ij->j", weights, np.exp(to_rows / -scale))


def seeds(is_right: np.ndarray, is_wrong: np.ndarray) -> np.ndarray:
    """For diffusion, over pictures in the order of their score: the right ones, and the best of the unmarked."""
    values = is_right.astype(float)
    unmarked = ~is_right & ~is_wrong
    values[unmarked] = np.sqrt(seeds_by_rank(int(unmarked.sum())))
    return values


def blended(flow: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return flow * scores.std() + DIRECT_SHARE * scores * flow.std()
