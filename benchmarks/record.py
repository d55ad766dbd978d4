"""Measure every figure that the Benchmark page and docs/reproduction.md show, and write them into the package.

It takes up to half an hour. With names of methods, it measures only their rankings and feedback again.
"""

import json
import sys
from dataclasses import asdict

from benchmarks.common import data_folder, print_table, with_model
from cbir_core import Collection, datasets
from cbir_core.cli.output import working
from cbir_core.evaluation import published, recorded
from cbir_core.evaluation.ranked import reported_runs
from cbir_core.methods import METHODS

FEEDBACK_QUERIES = {"wang": 200, "corel5k": 141}
CLAIM_QUERIES = {"wang": None, "corel5k": 470}
# A class is not one object, so a method that offers only verified matches has its own benchmark.
RANKERS = [name for name, method in METHODS.items() if method.match_within == float("inf")]


def evaluations(collection, methods, progress):
    return [collection.evaluate(name, rerank=rerank, progress=progress) for name, rerank in reported_runs(methods)]


def portable(evaluation):
    """Without the paths of this machine."""
    values = evaluation.as_json()
    for figures in values["classes"].values():
        figures["worst"] = []
    return values


def main(methods, progress):
    with_model()
    datasets.get_wang(data_folder() / "wang", progress)
    results, measured = json.loads(recorded.FILE.read_text(encoding="utf-8")), {}
    for name in ("wang", "corel5k", "flowers"):
        collection = Collection(name)
        collection.index([] if name == "wang" else data_folder() / name, methods, progress=progress)
        measured[name] = evaluations(collection, methods, progress)
        for method in methods if name in FEEDBACK_QUERIES else ():
            played = collection.evaluate_feedback(method, queries=FEEDBACK_QUERIES[name], progress=progress)
            results[name]["feedback"][method] = [asdict(each) for each in played]
        if name in CLAIM_QUERIES and methods == RANKERS:
            findings = collection.claims(queries=CLAIM_QUERIES[name], progress=progress)
            results[name]["findings"] = [asdict(finding) for finding in findings]
    if measured["wang"][0].fingerprint != published.WANG_FINGERPRINT:
        raise SystemExit("This copy of Wang is not the one of the recorded results.")
    others = [values for values in results["wang"]["evaluations"] if values["method"] not in methods]
    merged = others + [portable(found) for found in measured["wang"]]
    results["wang"]["evaluations"] = sorted(merged, key=lambda values: RANKERS.index(values["method"]))
    rounded = json.loads(json.dumps(results), parse_float=lambda text: float(f"{float(text):.5g}"))
    recorded.FILE.write_text(json.dumps(rounded, ensure_ascii=False) + "\n", encoding="utf-8")
    print_tables(measured)


def print_tables(measured):
    header = ("Method", "Wang P@1", "Wang P@100", "Wang ANMRR", "Wang mAP", "corel5k mAP", "flowers mAP")
    rows = [
        (
            w.method + ", re-ranked" * w.reranked,
            *(f"{x:.3f}" for x in (w.p_at_1, w.p_at_100, w.anmrr, w.map, c.map, f.map)),
        )
        for w, c, f in zip(*measured.values(), strict=True)
    ]
    print_table("Ranking", header, rows)
    rows = [
        (
            f.claim,
            name,
            f.comparison,
            f.measure,
            f"{f.difference:+.4f} ({f.low:+.4f} to {f.high:+.4f})",
            f.verdict or "",
        )
        for name, kept in recorded.recorded().items()
        for f in kept.findings
    ]
    print_table(
        "Claims", ("Claim", "Set", "Comparison", "Measure", "Difference", "Verdict"), sorted(rows, key=lambda r: r[0])
    )
    first = [{method: played[0] for method, played in kept.feedback.items()} for kept in recorded.recorded().values()]
    rows = [
        (m, *(f"{r[m].before:.3f} → {r[m].after:.3f} ({r[m].after / r[m].before - 1:+.0%})" for r in first))
        for m in RANKERS
    ]
    print_table("One round of feedback", ("Method", *recorded.recorded()), rows)


if __name__ == "__main__":
    with working() as progress:
        main(sys.argv[1:] or RANKERS, progress)
