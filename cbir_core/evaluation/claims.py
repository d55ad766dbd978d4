"""The papers' claims, each as a difference with a 95% interval, and the verdict that follows from it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cbir_core.errors import CbirError
from cbir_core.evaluation import published
from cbir_core.evaluation.measures import precision_at
from cbir_core.evaluation.truth import Truth, truth_of
from cbir_core.evaluation.variants import variant_distances, with_plain_tiles
from cbir_core.methods.base import Method
from cbir_core.methods.colour import HAAR63_HSV, HAAR63_LUV, HAAR_HSV, HAAR_LUV
from cbir_core.methods.hiremath import HIREMATH
from cbir_core.progress import Progress
from cbir_core.search.memory import View
from cbir_core.search.nearest import Query, in_order, nearest
from cbir_core.search.table import SMALL

CLAIMS = {
    1: "The proposed method is ahead of the four other published systems",
    2: "The complement helps",
    3: "Two resolutions and two grids beat one",
    4: "MSHP beats matching tiles by position",
    5: "Shape helps",
    6: "127 bits beat 63",
    7: "L*u*v* beats HSV",
}
PRECISION, ANMRR, EXCESS = "precision at 100", "ANMRR", "distance, as a share of the optimum"
_RESAMPLES = 2000


@dataclass(frozen=True)
class Finding:
    claim: int
    comparison: str
    measure: str
    difference: float  # the first less the second
    low: float
    high: float
    verdict: str | None  # None for a figure that the claim does not rest on


def try_claims(view_of: Callable[[Method], View], sample: int | None, progress: Progress) -> list[Finding]:
    codes = {method: truth_of(view_of(method), sample) for method in (HAAR_HSV, HAAR_LUV, HAAR63_HSV, HAAR63_LUV)}
    truth = truth_of(view_of(HIREMATH), sample)
    if not 100 < len(truth.view.table) <= SMALL:
        raise CbirError(f"The claims are tested on more than 100 pictures, and at most {SMALL:,}.")
    if any(not np.array_equal(other.classes, truth.classes) for other in codes.values()):
        raise CbirError("Some methods are not yet computed for every picture. Run `cbir index -c NAME` first.")

    tiles = _variant_scores(truth, progress)
    nmrr = {method: _nmrr(codes[method], progress) for method in codes}

    def against(claim: int, variant: str, comparison: str, judged: bool = True) -> Finding:
        return finding(claim, comparison, PRECISION, tiles["whole"] - tiles[variant], judged)

    others = [system for system in published.PRECISION_TABLE if system != published.PROPOSED]
    return [
        *(
            finding(1, f"measured − published {system}", PRECISION, tiles["whole"] - published.mean_precision(system))
            for system in (others if truth.fingerprint() == published.WANG_FINGERPRINT else ())
        ),
        against(2, "no complement", "nine channel pairs − three"),
        against(3, "one grid", "four grids − full-24 alone"),
        against(4, "by position", "MSHP − by position"),
        against(4, "optimal", "MSHP − optimal assignment", judged=False),
        finding(4, "MSHP − optimal assignment", EXCESS, tiles["excess"], judged=False),
        against(5, "no shape", "with D3 − without"),
        *(
            finding(claim, f"{a.name} − {b.name}", ANMRR, nmrr[a] - nmrr[b])
            for claim, a, b in ((6, HAAR_HSV, HAAR63_HSV), (6, HAAR_LUV, HAAR63_LUV), (7, HAAR_LUV, HAAR_HSV))
        ),
    ]


def finding(claim: int, comparison: str, measure: str, differences: np.ndarray, judged: bool = True) -> Finding:
    """A paired bootstrap: `differences` has one entry a query, and the queries are drawn again with replacement."""
    random = np.random.default_rng(0)
    means = [random.choice(differences, len(differences)).mean() for _ in range(_RESAMPLES)]
    low, high = np.quantile(means, [0.025, 0.975]).tolist()
    least_gain, most_gain = (-high, -low) if measure == ANMRR else (low, high)  # a lower ANMRR is better
    verdict = "holds" if least_gain > 0 else "fails" if most_gain < 0 else "not shown"
    return Finding(claim, comparison, measure, float(differences.mean()), low, high, verdict if judged else None)


def overall_verdict(findings: list[Finding]) -> str:
    """A claim is as good as its worst comparison."""
    verdicts = {found.verdict for found in findings}
    return next(verdict for verdict in ("fails", "not shown", "holds") if verdict in verdicts)


def _variant_scores(truth: Truth, progress: Progress) -> dict[str, np.ndarray]:
    """For each query: each variant's precision at 100, and how far MSHP's distances exceed the optimum."""
    table = truth.view.table
    blocks = [with_plain_tiles(block.rows) for _, block in table.pieces()]

    def score(file: int, query: Query) -> dict[str, float]:
        pieces = [variant_distances(with_plain_tiles(query.features), rows) for rows in blocks]
        variants = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
        scores = {"excess": variants["whole"].sum() / max(variants["optimal"].sum(), 1e-9) - 1}
        for name, distances in variants.items():
            rows, _ = in_order(table, query.row, np.arange(len(table)), distances)
            scores[name] = float(precision_at(truth.relevant_ranks(truth.judged_files(rows, file), file), 100))
        return scores

    scores = list(
        truth.for_each_query(lambda *batch: list(map(score, *batch, strict=True)), "Trying variants", progress)
    )
    return {name: np.array([of_query[name] for of_query in scores]) for name in scores[0]}


def _nmrr(truth: Truth, progress: Progress) -> np.ndarray:
    table = truth.view.table

    def judge(files: np.ndarray, queries: list[Query]) -> list[float]:
        found = zip(files, nearest(table, queries, len(table), exact=True), strict=True)
        return [truth.nmrr(truth.relevant_ranks(truth.judged_files(rows, f), f), f) for f, (rows, _) in found]

    return np.fromiter(truth.for_each_query(judge, f"Evaluating {table.method.name}", progress), float)
