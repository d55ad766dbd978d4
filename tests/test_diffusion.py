import numpy as np
import pytest

from cbir_core.search import diffusion
from cbir_core.search.diffusion import NEIGHBOURS, diffuse, edge_weights, seeds_by_rank


def distances_among(points):
    return np.linalg.norm(points[:, None] - points, axis=2)


def neighbours_of(points):
    gaps = distances_among(points)
    np.fill_diagonal(gaps, -1)
    nearest = np.argsort(gaps, axis=1, kind="stable")[:, 1 : NEIGHBOURS + 1]
    return np.pad(nearest, ((0, 0), (0, NEIGHBOURS - nearest.shape[1])), constant_values=-1).astype(np.int32)


def listed_distances(points):
    neighbours = neighbours_of(points)
    return np.where(neighbours < 0, np.inf, np.take_along_axis(distances_among(points), neighbours, axis=1))


def as_matrix(neighbours, values):
    matrix = np.zeros((len(neighbours), len(neighbours)))
    rows, ranks = np.nonzero(neighbours >= 0)
    matrix[rows, neighbours[rows, ranks]] = np.broadcast_to(values, neighbours.shape)[rows, ranks]
    return matrix


def plain_transitions(points):
    d = listed_distances(points)
    last = d[:, [min(NEIGHBOURS, len(points) - 1) - 1]]
    a = as_matrix(neighbours_of(points), np.exp(-diffusion.FALL * (d - d[:, :1]) / last) / np.sqrt(np.arange(1, 21)))
    w = np.sqrt(a * a.T) + diffusion.ONE_WAY_WEIGHT * np.maximum(a, a.T)
    return w / np.sqrt(np.outer(w.sum(axis=1), w.sum(axis=1)))


def scattered(count):
    return np.random.default_rng(count).normal(size=(count, 5))


def test_seeds_fall_with_rank_and_stop_after_the_neighbours():
    assert seeds_by_rank(3).tolist() == [1, 1 / 2, 1 / 3]
    assert np.count_nonzero(seeds_by_rank(500)) == NEIGHBOURS


@pytest.mark.parametrize("count", [2, 5, 30, 200])
def test_edge_weights_are_those_of_the_formula(count):
    points = scattered(count)
    neighbours = neighbours_of(points)
    listed = as_matrix(neighbours, edge_weights(neighbours, listed_distances(points)))
    np.testing.assert_allclose(listed + listed.T, plain_transitions(points), atol=1e-12)


@pytest.mark.parametrize(("count", "pooled"), [(2, 2), (5, 5), (30, 30), (200, 200), (200, 60)])
def test_flow_solves_the_linear_system_within_the_pool(count, pooled):
    points = scattered(count)
    neighbours, seeds = neighbours_of(points), seeds_by_rank(pooled)
    pool = np.argsort(distances_among(points)[0])[:pooled]
    system = np.eye(pooled) - diffusion.SPREAD * plain_transitions(points)[np.ix_(pool, pool)]
    flow = diffuse(neighbours, edge_weights(neighbours, listed_distances(points)), pool, seeds)
    np.testing.assert_allclose(flow, np.linalg.solve(system, seeds), atol=2e-3)


def test_a_lone_picture_keeps_its_seed():
    points = scattered(1)
    neighbours = neighbours_of(points)
    assert diffuse(
        neighbours, edge_weights(neighbours, listed_distances(points)), np.arange(1), seeds_by_rank(1)
    ).tolist() == [1]


def test_a_collection_of_copies_has_a_finite_flow():
    points = np.zeros((50, 2))
    neighbours = neighbours_of(points)
    flow = diffuse(neighbours, edge_weights(neighbours, listed_distances(points)), np.arange(50), seeds_by_rank(50))
    assert np.isfinite(flow).all() and (flow > 0).all()


def test_likeness_follows_a_chain_past_nearer_strangers():
    chain = np.column_stack([np.arange(60.0), np.zeros(60)])
    points = np.vstack([chain, chain + np.array([0, 30])])
    neighbours, pool = neighbours_of(points), np.argsort(distances_among(points)[0])
    flow = diffuse(neighbours, edge_weights(neighbours, listed_distances(points)), pool, seeds_by_rank(len(pool)))
    assert set(pool[:60]) != set(range(60))
    assert set(pool[np.argsort(-flow)[:60]]) == set(range(60))
