"""Relevance feedback: a score learned from the pictures marked right and wrong, by their distances alone."""

import numpy as np

from cbir_core.search import diffusion

WIDTH = 1.0
RIDGE = 0.1
WRONG = -1.0


def scores(to_rows: np.ndarray, between: np.ndarray, right_count: int) -> np.ndarray:
    """Kernel ridge regression of the marks. Both matrices have a row for each example, the right ones first."""
    finite = to_rows[np.isfinite(to_rows)]
    scale = WIDTH * max(float(np.median(finite)) if len(finite) else 0, 1e-9)
    marks = np.where(np.arange(len(between)) < right_count, 1.0, WRONG)
    kernel = np.exp(-(between + between.T) / 2 / scale)
    return np.linalg.solve(kernel + RIDGE * np.eye(len(kernel)), marks) @ np.exp(-to_rows / scale)


def seeds(is_right: np.ndarray, is_wrong: np.ndarray) -> np.ndarray:
    return np.where(is_right, 1, np.where(is_wrong, -0.3, diffusion.seeds_by_rank(len(is_right))))
