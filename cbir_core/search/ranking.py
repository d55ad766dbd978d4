"""The one pipeline behind search, feedback and evaluation: nearest rows, then re-ranking or feedback."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbir_core.search import diffusion, feedback
from cbir_core.search.graph import Graph
from cbir_core.search.nearest import Query, distance_matrix, in_order, nearest, uses_shortlist
from cbir_core.search.table import SMALL, Table

_CANDIDATES = 400  # of a large collection, feedback scores about this many: the nearest to the right examples
_EXAMPLES_KEPT = 1024


@dataclass(frozen=True)
class Ranking:
    """`rows` and `distances` are in order of distance; `order` lists their places as they are to be shown."""

    rows: np.ndarray
    distances: np.ndarray
    order: np.ndarray
    shortlisted: bool
    flow: np.ndarray | None = None  # what diffusion brought to each of the first rows


def rank(table: Table, graph: Graph | None, queries: Sequence[Query], count: int, exact: bool) -> list[Ranking]:
    """At least the first `count` for each query, re-ranked if there is a graph."""
    count = max(count, diffusion.POOL) if graph else count
    rankings = []
    for rows, distances in nearest(table, queries, count, exact):
        order, flow = np.flatnonzero(distances <= table.method.match_within), None
        if graph:
            pool = rows[: min(diffusion.POOL, len(order))]
            flow = diffusion.diffuse(graph.neighbours, graph.weights, pool, diffusion.seeds_by_rank(len(pool)))
            _sort_part(order, slice(diffusion.KEPT, len(pool)), flow)
        rankings.append(Ranking(rows, distances, order, uses_shortlist(table, count, exact), flow))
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
    """The query and the pictures marked right come first; those marked wrong are left out."""
    right = [query, *right]
    examples = [*right, *wrong]
    rows = np.arange(len(table))
    if not exact and (len(table) > SMALL or uses_shortlist(table, count, exact)):
        each = max(count + len(examples), _CANDIDATES // len(right))
        rows = np.unique(np.concatenate([found for found, _ in nearest(table, right, each, exact)]))
    if len(rows) == len(table) <= SMALL:
        matrix = np.array([_distances_to_all(table, example) for example in examples])
    else:
        matrix = distance_matrix(table, examples, rows)
    features = table.method.stack([example.features for example in examples])
    between = np.array([table.method.distances(example.features, features) for example in examples])
    scores = feedback.learned_scores(matrix, between, len(right))

    ranked, distances = in_order(table, query.row, rows, matrix[0])
    columns = np.searchsorted(rows, ranked)
    is_right, is_wrong = (np.isin(ranked, [example.row for example in marked]) for marked in (right, wrong))
    order = np.lexsort((np.where(is_right, 0, -scores[columns]), ~is_right))
    if graph:
        pool = order[: diffusion.POOL]
        seeds = feedback.seeds(is_right[pool], is_wrong[pool])
        flow = diffusion.diffuse(graph.neighbours, graph.weights, ranked[pool], seeds)
        _sort_part(order, slice(is_right.sum(), len(pool)), feedback.blended(flow, scores[columns[pool]]))
    is_match = matrix[: len(right), columns].min(axis=0) <= table.method.match_within
    offered = is_match & ~is_wrong & np.isfinite(distances)
    return Ranking(ranked, distances, order[offered[order]], len(rows) < len(table))


def _distances_to_all(table: Table, example: Query) -> np.ndarray:
    """Marks come one at a time, so the distances from the earlier ones are kept."""
    distances = table.example_distances.get(example.row)
    if distances is None:
        distances = distance_matrix(table, [example])[0]
        if example.row >= 0 and not table.method.extract_query:
            if len(table.example_distances) >= _EXAMPLES_KEPT:
                table.example_distances.clear()
            table.example_distances[example.row] = distances
    return distances


def _sort_part(order: np.ndarray, part: slice, merit: np.ndarray) -> None:
    order[part] = order[part][np.argsort(-merit[part], kind="stable")]
