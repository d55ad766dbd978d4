"""What a search returns."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cbir_core.search.graph import Graph
from cbir_core.search.memory import View
from cbir_core.search.ranking import Ranking


@dataclass(frozen=True)
class Entry:
    """A file of the collection."""

    path: str
    label: str | None
    picture: int  # the id of its content


@dataclass(frozen=True)
class Hit(Entry):
    rank: int
    distance: float  # of this pair alone; only `rank` gives the order
    method: str
    nearer_than: float  # the share of the other pictures that are farther from the query
    direct_rank: int  # its rank by distance, before re-ranking and feedback
    carried_by: tuple[Entry, ...]  # the neighbours that passed it the most, where re-ranking moved it


class Results(list[Hit]):
    """A list of hits, which also says how they were found."""

    def __init__(self, hits: Iterable[Hit], method: str, reranked: bool, shortlisted: bool, query: Entry | None):
        super().__init__(hits)
        self.method, self.reranked, self.shortlisted = method, reranked, shortlisted
        self.query = query  # the query's own file, when it is one of the collection


def entry(file: np.void) -> Entry:
    return Entry(file["path"], file["label"], int(file["picture"]))


def ranked_files(view: View, rows: np.ndarray, own_file: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The files that hold the table's `rows`, in turn, the query's own before its twins; and which row each holds."""
    files, which = view.catalogue.files_of(view.table.pictures[rows])
    if len(files) > len(rows):
        files = files[np.lexsort((files != own_file, which))]
    return files, which


def hits(view: View, graph: Graph | None, ranking: Ranking, own_file: int | None, count: int) -> list[Hit]:
    order = ranking.order[:count]
    files, which = ranked_files(view, ranking.rows[order], own_file)
    by_distance, holders = ranked_files(view, ranking.rows[: order.max(initial=-1) + 1], own_file)
    as_near = np.searchsorted(ranking.distances, ranking.distances[order], side="right")
    found = []
    for rank, (file, i) in enumerate(zip(files[:count], which, strict=False), 1):
        direct_rank = int((by_distance == file).argmax()) + 1
        record = view.catalogue.files[file]
        found.append(
            Hit(
                record["path"],
                record["label"],
                int(record["picture"]),
                rank,
                float(ranking.distances[order[i]]),
                view.table.method.name,
                float(len(view.table) - as_near[i]) / max(len(view.table) - 1, 1),
                direct_rank,
                _carriers(view, graph, ranking, ranking.rows[order[i]]) if graph and direct_rank != rank else (),
            )
        )
    return found


def _carriers(view: View, graph: Graph, ranking: Ranking, row: int) -> tuple[Entry, ...]:
    """The three largest terms of (S f)[row]."""
    if ranking.flow is None:
        return ()
    pool = ranking.rows[: len(ranking.flow)]
    weight = np.zeros(len(pool))
    places, slots = np.nonzero(graph.neighbours[pool] == row)
    weight[places] = graph.weights[pool[places], slots]
    places, slots = np.nonzero(pool[:, None] == graph.neighbours[row])
    weight[places] += graph.weights[row, slots]
    passed = weight * ranking.flow
    best = np.flatnonzero(passed > 0)
    best = best[np.argsort(-passed[best])[:3]]
    files = view.catalogue.files
    return tuple(entry(files[view.catalogue.files_of(view.table.pictures[pool[[i]]])[0][0]]) for i in best)
