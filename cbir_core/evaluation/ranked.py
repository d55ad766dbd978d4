"""Evaluating one method on one collection, by the very searches that a user would make."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from cbir_core.evaluation import measures
from cbir_core.evaluation.truth import Truth, truth_of
from cbir_core.images import read_picture, resized
from cbir_core.methods import METHODS
from cbir_core.methods.base import Method
from cbir_core.progress import Progress
from cbir_core.search.graph import Graph
from cbir_core.search.memory import View
from cbir_core.search.nearest import Query
from cbir_core.search.ranking import rank
from cbir_core.store import features, pictures
from cbir_core.store.file import reading

DEPTH = 100
_WORST = 6
_TIMED = 7


@dataclass(frozen=True)
class Figures:
    p_at_1: float
    p_at_20: float | None  # None where there are fewer pictures than that
    p_at_100: float | None
    map: float
    anmrr: float


@dataclass(frozen=True)
class ClassFigures(Figures):
    size: int
    retrieved: dict[str, float]  # the share of each label among as many first results as the class has pictures
    worst: tuple[tuple[str, float], ...]  # its queries with the lowest average precision


@dataclass(frozen=True)
class Evaluation(Figures):
    method: str
    reranked: bool
    classes: dict[str, ClassFigures]
    precision_by_count: tuple[float, ...]  # at 1, 2, 3, ... results, the query counted
    precision_by_recall: tuple[float, ...]  # at `measures.RECALL_LEVELS`
    queries: int
    seconds_a_picture: float | None  # to describe one of 384 × 256; None where the method cannot run
    bytes_a_picture: float
    fingerprint: str
    notes: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_json(values: dict[str, Any]) -> Evaluation:
        classes = {label: ClassFigures(**figures) for label, figures in values["classes"].items()}
        return Evaluation(**{**values, "classes": classes})


@dataclass(frozen=True)
class _Score:
    path: str
    first_is_right: float
    average_precision: float
    nmrr: float
    by_count: np.ndarray
    by_recall: np.ndarray


def depth_of(view: View) -> int:
    """How many results a query asks for: all, unless the method offers only its verified matches."""
    return len(view.table) if view.table.method.match_within == math.inf else DEPTH


def reported_runs(methods: Iterable[str]) -> list[tuple[str, bool]]:
    """Each name, with whether to re-rank. A method that is re-ranked by default is measured without it too."""
    return [(name, rerank) for name in methods for rerank in sorted({False, METHODS[name].rerank})]


def evaluate(view: View, graph: Graph | None, sample: int | None, progress: Progress) -> Evaluation:
    truth, table = truth_of(view, sample), view.table

    def judge(files: np.ndarray, queries: list[Query]) -> list[tuple[_Score, Counter[int]]]:
        rankings = rank(table, graph, queries, depth_of(view), exact=False)
        return [_score(truth, file, r.rows[r.order]) for file, r in zip(files, rankings, strict=True)]

    scores: dict[int, list[_Score]] = defaultdict(list)
    retrieved: dict[int, Counter[int]] = defaultdict(Counter)
    judged = truth.for_each_query(judge, f"Evaluating {table.method.name}", progress)
    for (score, first), code in zip(judged, truth.classes[truth.queries].tolist(), strict=True):
        scores[code].append(score)
        retrieved[code].update(first)

    everyone = [score for of_class in scores.values() for score in of_class]
    by_count = np.mean([np.mean([score.by_count for score in of_class], axis=0) for of_class in scores.values()], 0)
    with reading(table.path) as db:
        bytes_a_picture = features.mean_bytes(db, table.method.name)
        thumbnails = pictures.read_thumbnails(db, table.pictures[:: 1 + len(table) // _TIMED]).values()
    return Evaluation(
        **_figures(everyone, by_count),
        method=table.method.name,
        reranked=graph is not None,
        classes={truth.labels[code]: _of_class(truth, code, scores[code], retrieved[code]) for code in scores},
        precision_by_count=tuple(by_count.tolist()),
        precision_by_recall=tuple(np.mean([score.by_recall for score in everyone], axis=0).tolist()),
        queries=len(everyone),
        seconds_a_picture=_describing_time(table.method, thumbnails) if table.method.is_ready else None,
        bytes_a_picture=bytes_a_picture,
        fingerprint=truth.fingerprint(),
        notes=truth.notes + _caveats(truth, list(scores)),
    )


def _describing_time(method: Method, thumbnails: Iterable[bytes]) -> float:
    times = []
    for thumbnail in thumbnails:
        picture = read_picture(resized(read_picture(thumbnail).pixels, 384, 256))
        start = time.perf_counter()
        method.extract(picture)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def _score(truth: Truth, query: int, rows: np.ndarray) -> tuple[_Score, Counter[int]]:
    """Precision at 20 and 100 and NMRR count the query, as the papers do. The other measures leave it out."""
    files = truth.judged_files(rows, query)
    size = int(truth.sizes[truth.classes[query]])
    with_query, without = truth.relevant_ranks(files, query), truth.relevant_ranks(files[files != query], query)
    score = _Score(
        truth.view.catalogue.files["path"][query],
        float(measures.precision_at(without, 1)),
        measures.average_precision(without, size - 1),
        truth.nmrr(with_query, query),
        measures.precision_at(with_query, np.arange(1, min(DEPTH, truth.sizes.sum()) + 1)),
        measures.precision_at_recall(without, size - 1),
    )
    return score, Counter(truth.classes[files[:size]].tolist())


def _figures(scores: list[_Score], by_count: np.ndarray) -> dict[str, Any]:
    return {
        "p_at_1": float(np.mean([score.first_is_right for score in scores])),
        **{f"p_at_{k}": float(by_count[k - 1]) if k <= len(by_count) else None for k in (20, 100)},
        "map": float(np.mean([score.average_precision for score in scores])),
        "anmrr": float(np.mean([score.nmrr for score in scores])),
    }


def _of_class(truth: Truth, code: int, scores: list[_Score], retrieved: Counter[int]) -> ClassFigures:
    size = int(truth.sizes[code])
    worst = sorted(scores, key=lambda score: score.average_precision)[:_WORST]
    return ClassFigures(
        **_figures(scores, np.mean([score.by_count for score in scores], axis=0)),
        size=size,
        retrieved={truth.labels[other]: count / size / len(scores) for other, count in retrieved.most_common()},
        worst=tuple((score.path, score.average_precision) for score in worst),
    )


def _caveats(truth: Truth, codes: list[int]) -> tuple[str, ...]:
    notes = []
    for k in (20, 100):
        best = np.minimum(truth.sizes[codes] / k, 1).mean()
        if truth.sizes.sum() < k:
            notes.append(f"There is no precision at {k} among only {truth.sizes.sum()} pictures.")
        elif best < 0.995:
            notes.append(f"Some classes hold fewer than {k}, so precision at {k} can reach only {best:.2f}.")
    if truth.view.table.method.extract_query:
        notes.append("Queries had their stored features, which are fewer than a search gives them.")
    return tuple(notes)
