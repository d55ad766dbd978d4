"""A search from end to end: a picture becomes a query, and its ranking becomes files."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbir_core.images import Region, Source
from cbir_core.search.graph import Graph
from cbir_core.search.memory import View
from cbir_core.search.queries import ask
from cbir_core.search.ranking import Ranking, rank, rank_with_marks
from cbir_core.text import counted


@dataclass(frozen=True)
class Entry:
    """A file of the collection."""

    path: str
    label: str | None
    picture: int  # the id of its content
    key: str  # the first 16 digits of its SHA-256

    def __fspath__(self) -> str:
        """So that a hit can be the next query, or an example."""
        return self.path


@dataclass(frozen=True)
class Hit(Entry):
    rank: int
    distance: float  # of this pair alone; only `rank` gives the order
    method: str
    nearer_than: float  # the share of the other pictures that are farther from the query
    direct_rank: int  # its rank by distance, before re-ranking and feedback
    carried_by: tuple[Entry, ...]  # the neighbours that passed it the most, where re-ranking moved it

    @property
    def nearer_than_text(self) -> str:
        """Rounded down, so that only the very nearest reads 100%."""
        return f"{math.floor(self.nearer_than * 1000 + 1e-9) / 10:g}%"


@dataclass(eq=False, repr=False)
class Results(list[Hit]):
    """A list of hits, which also says how they were found."""

    method: str
    reranked: bool
    shortlisted: bool  # whether a shortlist stood in for the full scan
    query: Entry | None  # the query's own file, when it is one of the collection
    notes: tuple[str, ...]


def search(
    view: View,
    graph: Graph | None,
    image: Source,
    region: Region | None,
    right: Sequence[Source],
    wrong: Sequence[Source],
    count: int,
    exact: bool,
) -> Results:
    table = view.table
    asked = ask(view, image, region)
    if right or wrong:
        good, bad = ([ask(view, example).query for example in examples] for examples in (right, wrong))
        ranking = rank_with_marks(table, graph, asked.query, good, bad, count, exact)
    else:
        [ranking] = rank(table, graph, [asked.query], count, exact)
    own = None if asked.file is None else entry(view.catalogue.files[asked.file])
    lacking = view.catalogue.picture_count - len(table)
    notes = (f"{counted(lacking, 'picture')} could not be searched, as {table.method.name} has yet to describe them.",)
    found = Results(table.method.name, graph is not None, ranking.shortlisted, own, notes if lacking else ())
    found.extend(hits(view, graph, ranking, asked.file, count))
    return found


def entry(file: np.void) -> Entry:
    return Entry(file["path"], file["label"], int(file["picture"]), f"{file['key']:016x}")


def ranked_files(view: View, rows: np.ndarray, own_file: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The files that hold the table's `rows`, in turn, the query's own before its twins; and which row each holds."""
    files, which = view.catalogue.files_of(view.table.pictures[rows])
    if len(files) > len(rows):
        files = files[np.lexsort((files != own_file, which))]
    return files, which


def hits(view: View, graph: Graph | None, ranking: Ranking, own_file: int | None, count: int) -> list[Hit]:
    order = ranking.order[:count]
    files, which = ranked_files(view, ranking.rows[order], own_file)
    by_distance, _ = ranked_files(view, ranking.rows[: order.max(initial=-1) + 1], own_file)
    as_near = np.searchsorted(ranking.distances, ranking.distances[order], side="right")
    direct_ranks = dict(zip(by_distance.tolist(), itertools.count(1)))
    found = []
    for place, (file, i) in enumerate(zip(files[:count], which, strict=False), 1):
        direct_rank = direct_ranks[file]
        found.append(
            Hit(
                **vars(entry(view.catalogue.files[file])),
                rank=place,
                distance=float(ranking.distances[order[i]]),
                method=view.table.method.name,
                nearer_than=float(len(view.table) - as_near[i]) / max(len(view.table) - 1, 1),
                direct_rank=direct_rank,
                carried_by=_carriers(view, graph, ranking, ranking.rows[order[i]])
                if graph and direct_rank != place
                else (),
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
