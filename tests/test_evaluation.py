import json

import numpy as np
import pytest

from cbir_core import CbirError, Collection
from cbir_core.evaluation import claims, measures, published
from cbir_core.evaluation.recorded import recorded
from tests.pictures import QUICK, encoded, save


def test_precision_and_average_precision_on_paper():
    ranks = np.array([1, 3, 6])  # of four that are relevant; one was not found
    assert measures.precision_at(ranks, np.array([1, 2, 3, 10])).tolist() == [1, 1 / 2, 2 / 3, 0.3]
    assert measures.average_precision(ranks, 4) == pytest.approx((1 + 2 / 3 + 3 / 6) / 4)
    assert measures.precision_at_recall(ranks, 4).tolist() == [1] * 5 + [2 / 3] * 5 + [1 / 2] * 5 + [0] * 5


@pytest.mark.parametrize(("row", "ng"), list(zip(published.QUERY_TABLE, (6, 6, 5) * 2, strict=True)))
def test_the_second_papers_table_2(row, ng):
    modified = measures.mrr(row["AVR"], ng)
    assert modified == pytest.approx(row["MRR"])
    assert measures.nmrr(modified, ng, measures.rank_limit(ng, 6)) == pytest.approx(row["NMRR"], abs=0.005)


def test_nmrr_runs_from_0_to_1():
    assert (measures.rank_limit(2, 50), measures.rank_limit(40, 50)) == (8, 100)
    assert measures.avr(np.array([1, 8, 9]), 4, 8) == (1 + 8 + 9 + 9) / 4
    for ranks, expected in (([1, 2, 3], 0), ([7, 20, 30], 1)):
        assert measures.nmrr(measures.mrr(measures.avr(np.array(ranks), 3, 6), 3), 3, 6) == expected


def test_a_small_uneven_collection_on_paper(tmp_path):
    """Each picture is one of red pixels in 20, so pictures lie on a line: a 0, 1, 9; b 4, 6; c 20; no label 2."""
    for label, reds in {"a": (0, 1, 9), "b": (4, 6), "c": (20,), "": (2,)}.items():
        (tmp_path / "line" / label).mkdir(parents=True, exist_ok=True)
        for red in reds:
            pixels = np.array([[(255, 0, 0)] * red + [(0, 0, 255)] * (20 - red)], np.uint8)
            (tmp_path / "line" / label / f"{red}.png").write_bytes(encoded(pixels))
    collection = Collection("line")
    collection.index(tmp_path / "line", QUICK)
    found = collection.evaluate()

    # 0 and 1 find each other first and 9 fourth; 9 finds them third and fourth; 4 and 6 find each other first.
    assert found.classes["a"].map == pytest.approx((0.75 + 0.75 + (1 / 3 + 2 / 4) / 2) / 3)
    assert (found.p_at_1, found.classes["b"].map, found.queries) == (4 / 5, 1, 5)
    # With the query, a's ranks are 1 2 5, 1 2 5 and 1 4 5. K = 6, so NMRR = (AVR − 2) / 5.
    assert found.anmrr == pytest.approx((2 / 3 + 2 / 3 + 4 / 3) / 5 / 5)
    # At 2, the mean of the classes' means, not of the queries.
    assert found.precision_by_count[1] == pytest.approx((5 / 6 + 1) / 2)
    assert found.classes["a"].retrieved == pytest.approx({"a": 5 / 9, "b": 4 / 9})
    assert found.classes["a"].worst[0][0].endswith("9.png")
    assert (found.p_at_20, found.p_at_100, list(found.classes)) == (None, None, ["a", "b"])
    assert all(words in " ".join(found.notes) for words in ("1 picture with no label", "no other of", "at 100"))
    json.dumps(found.as_json(), allow_nan=False)


def test_ties_leak_no_label(tmp_path):
    for number in range(60):
        (path := tmp_path / "black" / f"class {number // 20}" / f"{number:02}.png").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_bytes(encoded(np.zeros((1 + number, 3, 3), np.uint8)))
    collection = Collection("black")
    collection.index(tmp_path / "black", ["haar-hsv"])
    assert max(figures.map for figures in collection.evaluate().classes.values()) < 0.6


def test_with_no_labels_it_says_how_folders_become_labels(tmp_path):
    collection = Collection("flat")
    collection.index(save(tmp_path / "flat/a.png", 0).parent, QUICK)
    with pytest.raises(CbirError, match="first folder"):
        collection.evaluate()


@pytest.mark.parametrize("method", ["haar-luv", "classic"])
def test_evaluation_gives_what_the_same_searches_would(sample, method):
    found = sample.evaluate(method).classes["cat"]
    right = np.array(
        [[hit.label == "cat" for hit in sample.search(e.path, method, k=168)] for e in sample.browse("cat")]
    )
    assert found.p_at_20 == pytest.approx(right[:, :20].mean())
    assert found.map == pytest.approx(np.mean([np.arange(1, 12) / np.flatnonzero(row)[1:] for row in right]))


def test_a_sample_of_queries_takes_from_every_class(sample):
    found = sample.evaluate("histogram", queries=14)
    assert (found.queries, len(found.classes)) == (14, 14)
    assert "even sample of 14" in found.notes[0]


def test_verdicts_follow_from_the_interval():
    noise = np.random.default_rng(0).normal(0, 1, 400)
    noise -= noise.mean()
    found = {
        (shift, measure): claims.finding(2, "", measure, noise + shift)
        for shift in (-0.2, 0.05, 0.2)
        for measure in (claims.PRECISION, claims.ANMRR)
    }
    assert [f.verdict for f in found.values()] == ["fails", "holds", "not shown", "not shown", "holds", "fails"]
    assert found[0.2, claims.PRECISION].low == pytest.approx(0.2 - 1.96 / 20, abs=0.01)
    assert claims.overall_verdict(list(found.values())[1:3]) == "not shown"


def test_claims_on_another_set_are_not_held_against_wangs_table(sample):
    findings = sample.claims(queries=14)
    assert {found.claim for found in findings} == {2, 3, 4, 5, 6, 7}
    assert 0 < next(found for found in findings if found.measure == claims.EXCESS).difference < 0.2


def test_the_simulated_user_scores_only_what_is_unmarked(sample):
    [first, *_] = sample.evaluate_feedback("haar63-hsv", queries=28)
    assert first.marks == 20 and first.before < 0.6  # the 20 that were easiest to find no longer count
    assert first.after > first.before


def test_the_recorded_results_are_of_wang_and_of_todays_methods():
    assert published.mean_precision(published.PROPOSED) == pytest.approx(0.595)
    wang = recorded()["wang"]
    assert {found.fingerprint for found in wang.evaluations} == {published.WANG_FINGERPRINT}
    assert {found.claim for found in wang.findings} == set(claims.CLAIMS)


def test_re_ranking_does_not_drown_classes_smaller_than_a_neighbour_list(sample):
    assert sample.evaluate("classic").map >= sample.evaluate("classic", rerank=False).map - 0.002
