"""Measuring relevance feedback, with a user who marks the first results by their labels."""

from dataclasses import dataclass

import numpy as np

from cbir_core.errors import CbirError
from cbir_core.evaluation.measures import average_precision
from cbir_core.evaluation.ranked import depth_of
from cbir_core.evaluation.truth import Truth, truth_of
from cbir_core.progress import Progress
from cbir_core.search.graph import Graph
from cbir_core.search.memory import View
from cbir_core.search.nearest import Query
from cbir_core.search.ranking import Ranking, rank, rank_with_marks

MARKS_A_ROUND = 20


@dataclass(frozen=True)
class Round:
    """The mAP of the pictures not yet marked: in the ranking with no feedback, and in that with all marks so far."""

    marks: int
    before: float
    after: float


def feedback_rounds(
    view: View, graph: Graph | None, rounds: int, sample: int | None, progress: Progress
) -> list[Round]:
    truth = truth_of(view, sample)

    def judge(files: np.ndarray, queries: list[Query]) -> list[list[tuple[float, float]]]:
        return [_play(truth, graph, file, query, rounds) for file, query in zip(files, queries, strict=True)]

    games = list(truth.for_each_query(judge, f"Simulating feedback ({view.table.method.name})", progress))
    played = [[game[number] for game in games if number < len(game)] for number in range(rounds)]
    if not any(played):
        raise CbirError(f"After {MARKS_A_ROUND} marks nothing is left to find. Feedback needs larger classes.")
    return [Round(n * MARKS_A_ROUND, *np.mean(pairs, axis=0).tolist()) for n, pairs in enumerate(played, 1) if pairs]


def _play(truth: Truth, graph: Graph | None, file: int, query: Query, rounds: int) -> list[tuple[float, float]]:
    table, depth = truth.view.table, depth_of(truth.view)
    marked = np.array([file])

    def unmarked(ranking: Ranking) -> np.ndarray:
        files = truth.judged_files(ranking.rows[ranking.order], file)
        return files[~np.isin(files, marked)]

    def examples(files: np.ndarray) -> list[Query]:
        rows = np.unique(table.rows_of(truth.view.catalogue.files["picture"][files]))
        return [Query(features, row) for row, features in table.features(rows).items()]

    first = latest = rank(table, graph, [query], depth, exact=False)[0]
    scores = []
    for _ in range(rounds):
        marked = np.append(marked, unmarked(latest)[:MARKS_A_ROUND])
        is_right = truth.classes[marked] == truth.classes[file]
        left = int(truth.sizes[truth.classes[file]] - is_right.sum())
        if not left:
            break
        right, wrong = examples(marked[is_right][1:]), examples(marked[~is_right])
        latest = rank_with_marks(table, graph, query, right, wrong, depth, exact=False)
        before, after = (average_precision(truth.relevant_ranks(unmarked(r), file), left) for r in (first, latest))
        scores.append((before, after))
    return scores
