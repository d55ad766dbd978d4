"""Relevance feedback: a score learned from the pictures marked right and wrong, by their distances alone."""

import numpy as np

WIDTH = 1.0
RIDGE = 0.1
WRONG = -1.0


def example_weights(between: np.ndarray, scale: float, right_count: int) -> np.ndarray:
    """Kernel ridge regression of the marks. `between` holds the distances among the examples, the right ones first."""
    marks = np.where(np.arange(len(between)) < right_count, 1.0, WRONG)
    kernel = likeness((between + between.T) / 2, scale)
    return np.linalg.solve(kernel + RIDGE * np.eye(len(kernel)), marks)


def likeness(distances: np.ndarray, scale: float) -> np.ndarray:
    return np.exp(-distances / (WIDTH * scale))
