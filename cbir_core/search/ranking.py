"""The one pipeline behind search, feedback and evaluation: nearest rows, then re-ranking or feedback."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbir_core.search import diffusion, feedback
from cbir_core.search.graph import Graph
from cbir_core.search.nearest import Query, distance_matrix, in_order, nearest, uses_shortlist
from cbir_core.search.table import SMALL, Table


@dataclass(frozen=True)
class Ranking:
    """`rows` and `distances` are in order of distance; `order` lists their places as they are to be shown."""

    rows: np.ndarray
    distances: np.ndarray
    order: np.ndarray
    flow: np.ndarray | None = None  # what diffusion brought to each of the first rows


def rank(table: Table, graph: Graph | None, queries: Sequence[Query], count: int, exact: bool) -> list[Ranking]:
    """At least the first `count` for each query, re-ranked if there is a graph."""
    rankings = []
    for rows, distances in nearest(table, queries, max(count, diffusion.POOL) if graph else count, exact):
        order = np.flatnonzero(distances <= table.method.match_within)
        flow = None
        if graph:
            pool = rows[: diffusion.POOL]
            flow = diffusion.diffuse(graph.neighbours, graph.weights, pool, diffusion.seeds_by_rank(len(pool)))
            moving = slice(diffusion.KEPT, len(pool))
            order[moving] = order[moving][np.argsort(-flow[moving], kind="stable")]
        rankings.append(Ranking(rows, distances, order, flow))
    return rankings


def rank_with_marks(
    table: Table,
    graph: Graph | None,
    query: Query,
    right: Sequence[Query],
    wrong: Sequence[Query],
    count: int,
    exact: bool,
) -> Ranking:
    raise NotImplementedError
