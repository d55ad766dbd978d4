"""Re-ranking by diffusion: likeness spreads from the query's nearest pictures along the neighbour graph."""

import numpy as np

from cbir_core.jit import kernel

NEIGHBOURS = 20
POOL = 2000  # only the query's nearest this many are re-ranked, so the cost does not grow with the collection
KEPT = 5  # the directly nearest stay first, so precision at 1 cannot fall
SPREAD = 0.95
ONE_WAY_WEIGHT = 0.1
FALL = 5.0  # so that a small group of like pictures is not drowned by the strangers that fill up its lists
STEPS = 15


def seeds_by_rank(count: int) -> np.ndarray:
    """y = 1 / rank on the first `NEIGHBOURS` of `count` pictures that are in order of distance."""
    ranks = np.arange(1, count + 1)
    return np.where(ranks <= NEIGHBOURS, 1 / ranks, 0)


@kernel
def edge_weights(neighbours: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """S = D^-½ W D^-½, where W = √(A∘Aᵀ) + 0.1 max(A, Aᵀ) and A = exp(−FALL (d − d_first) / d_last) / √rank.

    `neighbours` is (n, NEIGHBOURS): row numbers, nearest first, -1 for none. The result has the same shape. An edge
    that both ends list gets half of its weight from each, as `diffuse` sends every listed weight both ways.
    """
    weights = np.zeros(neighbours.shape)
    degree = np.zeros(len(neighbours))
    closeness = np.zeros(neighbours.shape)
    for i in range(len(neighbours)):
        listed = distances[i, : (neighbours[i] >= 0).sum()]
        for rank, distance in enumerate(listed):
            closeness[i, rank] = np.exp(-FALL * (distance - listed[0]) / max(listed[-1], 1e-12)) / np.sqrt(rank + 1)
    for i in range(len(neighbours)):
        for rank, j in enumerate(neighbours[i]):
            if j < 0:
                continue
            weight = ONE_WAY_WEIGHT * closeness[i, rank]
            for back in range(neighbours.shape[1]):
                if neighbours[j, back] == i:
                    there, here = closeness[j, back], closeness[i, rank]
                    weight = (np.sqrt(there * here) + ONE_WAY_WEIGHT * max(there, here)) / 2
            weights[i, rank] = weight
            degree[i] += weight
            degree[j] += weight
    for i in range(len(neighbours)):
        for rank, j in enumerate(neighbours[i]):
            if j >= 0:
                weights[i, rank] /= np.sqrt(degree[i] * degree[j])
    return weights


@kernel
def diffuse(neighbours: np.ndarray, weights: np.ndarray, pool: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """Solve (I − SPREAD · S) f = y among the rows in `pool`, by conjugate gradients. `seeds` and f follow `pool`."""
    place = np.full(len(neighbours), -1, np.int32)
    place[pool] = np.arange(len(pool))
    ends = np.empty((len(pool) * neighbours.shape[1], 2), np.uint32)
    strength = np.empty(len(ends))
    edges = 0
    for i, row in enumerate(pool):
        for rank, neighbour in enumerate(neighbours[row]):
            if neighbour >= 0 and place[neighbour] >= 0:
                ends[edges, 0], ends[edges, 1], strength[edges] = i, place[neighbour], SPREAD * weights[row, rank]
                edges += 1

    solution, residual, direction = np.zeros(len(pool)), seeds.copy(), seeds.copy()
    error = (residual * residual).sum()
    for _ in range(STEPS):
        if error < 1e-20:
            break
        product = direction.copy()
        for edge in range(edges):
            a, b = ends[edge, 0], ends[edge, 1]
            product[a] -= strength[edge] * direction[b]
            product[b] -= strength[edge] * direction[a]
        step = error / (direction * product).sum()
        solution += step * direction
        residual -= step * product
        previous, error = error, (residual * residual).sum()
        direction = residual + error / previous * direction
    return solution
