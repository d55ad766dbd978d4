"""The measures of one query. `ranks` are those of the relevant pictures that were found, rising, from 1."""

import numpy as np

RECALL_LEVELS = np.arange(1, 21) / 20


def precision_at(ranks: np.ndarray, k: int | np.ndarray) -> np.ndarray:
    """The share of the first k that is relevant."""
    return np.searchsorted(ranks, k, side="right") / k


def average_precision(ranks: np.ndarray, relevant: int) -> float:
    """The mean of the precision at each relevant picture; 0 for one that was not found."""
    return float((np.arange(1, len(ranks) + 1) / ranks).sum() / relevant)


def precision_at_recall(ranks: np.ndarray, relevant: int) -> np.ndarray:
    """The precision at the first rank that reaches each of `RECALL_LEVELS`."""
    needed = np.ceil(RECALL_LEVELS * relevant - 1e-9).astype(int)
    return needed / np.append(ranks, np.inf)[np.minimum(needed - 1, len(ranks))]


def rank_limit(ng: int, largest_ng: int) -> int:
    """K, for a class of NG pictures."""
    return min(4 * ng, 2 * largest_ng)


def avr(ranks: np.ndarray, ng: int, k: int) -> float:
    """Equation 9, the average rank. A relevant picture beyond K counts as rank K + 1."""
    within = ranks[ranks <= k]
    return float(within.sum() + (ng - len(within)) * (k + 1)) / ng


def mrr(average_rank: float, ng: int) -> float:
    """Equation 10, the modified retrieval rank."""
    return average_rank - 0.5 - ng / 2


def nmrr(modified_rank: float, ng: int, k: int) -> float:
    """Equation 11: 0 at best, 1 at worst. Its mean over the queries is ANMRR, equation 12."""
    return modified_rank / (k + 0.5 - 0.5 * ng)
