import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cbir_core import CbirError, Collection
from cbir_core.methods import METHODS, default_methods
from cbir_core.search import graph, ranking, table
from cbir_core.search.diffusion import NEIGHBOURS
from cbir_core.store import features
from cbir_core.store.file import reading
from tests.pictures import QUICK, drawn, encoded, names, photo, save


def summary(hits):
    return [(hit.path, hit.distance) for hit in hits]


@pytest.mark.parametrize("method", default_methods())
def test_every_hit_has_the_distance_that_its_explanation_adds_up_to(sample, method):
    query = photo("cat")[::-1].copy()
    hits = sample.search(query, method, k=8, region=(10, 20, 300, 200))
    assert ([hit.rank for hit in hits], {hit.method for hit in hits}) == (list(range(1, 9)), {method})
    for hit in hits[::7]:
        explanation = sample.explain(query[20:220, 10:310], hit.path, method)
        assert sum(part.distance for part in explanation.parts) == explanation.distance
        assert explanation.distance == pytest.approx(hit.distance, rel=1e-9)


@pytest.mark.parametrize("method", default_methods())
def test_the_first_k_do_not_depend_on_k_and_a_picture_is_at_0_from_itself(sample, method):
    path = Path(sample.browse("rocket")[3].path)
    everything = sample.search(path, method, k=999)
    assert summary(sample.search(path.read_bytes(), method, k=7)) == summary(everything[:7])
    assert (len(everything), everything[0].path, everything[0].distance) == (168, str(path), 0)
    assert sample.explain(path, path, method).distance == 0


def test_nearer_than_is_the_share_of_the_others_that_are_farther(indexed):
    assert [hit.nearer_than for hit in indexed.search(drawn(0), k=2)] == [1, 0.8]


def test_only_the_very_nearest_reads_100_percent(indexed):
    [hit] = indexed.search(drawn(0), k=1)
    texts = [replace(hit, nearer_than=share).nearer_than_text for share in (1, 0.99999, 0.57, 0)]
    assert texts == ["100%", "99.9%", "57%", "0%"]


def test_identical_files_do_not_come_in_the_order_of_their_labels(tmp_path):
    for number in range(20):
        save(tmp_path / "twins" / f"class {number // 10}" / f"{number:02}.png", 0)
    collection = Collection("c")
    collection.index(tmp_path / "twins", QUICK)
    assert len({hit.label for hit in collection.search(drawn(1), k=10)}) == 2


def test_ties_go_to_the_query_and_then_by_content_hash(tmp_path):
    (tmp_path / "ties").mkdir()
    paths = [tmp_path / f"ties/{size}.png" for size in range(1, 9)]
    for size, path in enumerate(paths, 1):
        path.write_bytes(encoded(np.zeros((size, 5, 3), np.uint8)))
    collection = Collection("c")
    collection.index(tmp_path / "ties", ["haar-hsv"])
    by_hash = sorted(paths, key=lambda path: hashlib.sha256(path.read_bytes()).digest())
    assert [Path(hit.path) for hit in collection.search(by_hash[-1], k=3)] == [by_hash[-1], *by_hash[:2]]


def test_each_of_two_identical_files_finds_itself_first(indexed, photos):
    shutil.copy(photos / "cats/0.png", photos / "dogs/twin.png")
    indexed.index()
    assert names(indexed.search(photos / "cats/0.png", k=2)) == ["0.png", "twin.png"]
    assert names(indexed.search(photos / "dogs/twin.png", k=2)) == ["twin.png", "0.png"]


def test_a_file_edited_since_indexing_is_searched_as_it_is_now(indexed, photos):
    assert names(indexed.search(save(photos / "cats/0.png", 3), k=1)) == ["3.png"]


def test_a_search_stores_nothing(indexed, home):
    before = {path: path.read_bytes() for path in home.iterdir()}
    indexed.search(encoded(drawn(99)), right=[drawn(98)])
    assert {path: path.read_bytes() for path in home.iterdir()} == before


def test_mistakes_are_named(indexed, photos):
    for words, arguments in {
        "not a JPEG": {"image": b"words"},
        "No such file": {"image": photos / "none.png"},
        "no method": {"image": drawn(0), "method": "nope"},
        "cbir index -c NAME --methods hiremath": {"image": drawn(0), "method": "hiremath"},
        "at least one": {"image": drawn(0), "k": 0},
        "uint8": {"image": np.zeros((4, 4, 3))},
    }.items():
        with pytest.raises(CbirError, match=words):
            indexed.search(**arguments)
    indexed.drop(photos)
    with pytest.raises(CbirError, match="no pictures"):
        indexed.search(drawn(0))


def test_a_large_collection_uses_a_shortlist_says_so_and_can_be_exact(sample, monkeypatch):
    query, method = photo("coffee")[:, ::-1].copy(), METHODS["hiremath"]
    expected = sample.search(query, k=10)
    monkeypatch.setattr(table, "SMALL", 50)
    monkeypatch.setattr(table, "BLOCK_BYTES", 100_000)
    monkeypatch.setitem(METHODS, "hiremath", replace(method, shortlist=replace(method.shortlist, size=30, above=50)))
    large = Collection(sample.path)
    quick, exact = large.search(query, k=10), large.search(query, k=10, exact=True)
    assert (expected.shortlisted, quick.shortlisted, exact.shortlisted) == (False, True, False)
    assert summary(quick) == summary(exact) == summary(expected)
    assert large.search(query, k=10, right=[expected[5].path])[0].path == expected[5].path
    assert "tiles" not in large._memory.view(METHODS["hiremath"]).table.resident


def test_new_pictures_are_seen_and_only_they_are_loaded(indexed, photos, monkeypatch):
    indexed.search(drawn(0))
    save(photos / "new.png", 50)
    Collection("photos").index()
    loaded, read = [], features.read_features
    monkeypatch.setattr(features, "read_features", lambda *args: loaded.append(len(args[3])) or read(*args))
    assert (names(indexed.search(drawn(50), k=1)), loaded) == (["new.png"], [1])


def test_re_ranking_keeps_the_first_five_and_names_who_carried_a_result(sample):
    query = photo("astronaut")[100:400, 200:].copy()
    direct, moved = (sample.search(query, "classic", k=168, rerank=rerank) for rerank in (False, None))
    assert (direct.reranked, moved.reranked, sample.search(query).reranked) == (False, True, False)
    assert summary(moved[:5]) == summary(direct[:5]) and summary(moved) != summary(direct)
    assert [direct[hit.direct_rank - 1].path for hit in moved] == [hit.path for hit in moved]
    assert next(hit for hit in moved if hit.rank < hit.direct_rank).carried_by


@pytest.mark.parametrize(("count", "copies"), [(1, 1), (5, 1), (30, 1), (30, 30)])
def test_re_ranking_works_in_tiny_collections_and_among_copies(tmp_path, count, copies):
    for number in range(count):
        path = save(tmp_path / "few" / f"{number}.png", number // copies)
        path.write_bytes(path.read_bytes() + bytes(number))
    collection = Collection("c")
    collection.index(tmp_path / "few", ["classic"])
    hits = collection.search(drawn(0), k=50)
    assert (len(set(names(hits))), hits[0].distance) == (count, 0)


def stored_graph(collection):
    with reading(collection.path) as db:
        pictures, nearest, _ = features.read_neighbours(db, METHODS["classic"], NEIGHBOURS)
    keys = {entry.picture: entry.key for entry in collection.browse(count=999)}
    return {keys[picture]: [keys[other] for other in others] for picture, others in zip(pictures, nearest, strict=True)}


def test_a_new_picture_that_ties_with_a_last_neighbour_is_linked_as_in_a_rebuild(tmp_path):
    folder, grown, fresh = tmp_path / "alike", Collection("grown"), Collection("fresh")
    for numbers in (range(25), range(25, 35)):
        for number in numbers:
            path = save(folder / f"{number}.png", 0)
            path.write_bytes(path.read_bytes() + bytes(number))
        grown.index(folder, ["classic"])
    fresh.index(folder, ["classic"])
    assert stored_graph(grown) == stored_graph(fresh)


def test_the_stored_graph_stays_right_without_a_rebuild(tmp_path, monkeypatch):
    folder, grown, fresh = tmp_path / "many", Collection("grown"), Collection("fresh")
    for number in range(60):
        save(folder / f"{number}.png", number)
    grown.index(folder, ["classic"])
    searched, scan = [], graph.distance_matrix
    monkeypatch.setattr(graph, "distance_matrix", lambda *args: searched.extend(args[1]) or scan(*args))
    save(folder / "new.png", 100)
    grown.index()
    assert len(searched) == 1
    save(folder / "1.png", 101)
    (folder / "2.png").unlink()
    grown.index()
    fresh.index(folder, ["classic"])
    assert stored_graph(grown) == stored_graph(fresh)
    assert summary(grown.search(drawn(200))) == summary(fresh.search(drawn(200)))


@pytest.mark.parametrize("method", default_methods())
def test_marks_pull_in_their_like_and_keep_distances_as_they_are(sample, method):
    query, cats = sample.browse("rocket")[0].path, [entry.path for entry in sample.browse("cat")]
    plain = sample.search(query, method, k=168)
    hits = sample.search(query, method, k=168, right=cats[:3], wrong=[plain[1].path])
    assert {hit.path for hit in hits[:4]} == {query, *cats[:3]}
    assert set(summary(hits)) == set(summary(plain)) - {summary(plain)[1]}
    before, after = (np.mean([hit.rank for hit in found if hit.path in cats[3:]]) for found in (plain, hits))
    assert after < before


def test_a_wrong_mark_pushes_its_like_away(sample):
    query, cats = photo("coffee"), [entry.path for entry in sample.browse("cat")]
    results = sample.search(query, k=168), sample.search(query, k=168, wrong=cats[:3])
    before, after = (np.mean([hit.rank for hit in found if hit.path in cats[3:]]) for found in results)
    assert after > before + 10


def test_feedback_on_a_large_collection_scores_candidates_and_says_so(sample, monkeypatch):
    query, right = photo("coffee"), [sample.browse("cat")[0].path]
    expected = sample.search(query, "histogram", k=5, right=right)
    monkeypatch.setattr(ranking, "SMALL", 50)
    monkeypatch.setattr(ranking, "_CANDIDATES", 40)
    found = sample.search(query, "histogram", k=5, right=right)
    assert (found.shortlisted, found[0].path) == (True, expected[0].path)


def test_copies_are_grouped_with_the_best_first(tmp_path):
    (folder := tmp_path / "untidy").mkdir()
    files = {
        "small.jpg": encoded(photo("coffee")[::2, ::2], "JPEG"),
        "whole.png": encoded(photo("coffee")),
        "cat.png": encoded(photo("cat")),
        "cat again.png": encoded(photo("cat")),
        "rocket.png": encoded(photo("rocket")),
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    collection = Collection("c")
    collection.index(folder, QUICK)
    groups = {group.kind: group for group in collection.duplicates()}
    assert names(groups["edited"].copies) == ["whole.png", "small.jpg"]
    assert names(groups["identical"].copies) == ["cat again.png", "cat.png"]
    assert (groups["edited"].spare_bytes, groups["edited"].copies[0].width) == (len(files["small.jpg"]), 600)


def test_feedback_with_sift_offers_the_matches_of_every_right_example(tmp_path):
    (folder := tmp_path / "objects").mkdir()
    for label in ("cat", "coffee", "astronaut"):
        (folder / f"{label}.png").write_bytes(encoded(photo(label)))
    collection = Collection("c")
    collection.index(folder, ["sift"])
    crop, example = photo("coffee")[50:, 100:], photo("astronaut")[:400]
    assert names(collection.search(crop)) == ["coffee.png"]
    assert set(names(collection.search(crop, right=[example]))) == {"coffee.png", "astronaut.png"}
    assert names(collection.search(crop, right=[example], wrong=[folder / "coffee.png"])) == ["astronaut.png"]


def test_a_file_that_is_gone_is_never_the_best_copy_nor_makes_its_twin_spare(indexed, photos):
    shutil.copy(photos / "cats/0.png", photos / "dogs/twin.png")
    indexed.index()
    (photos / "cats/0.png").unlink()
    [group] = indexed.duplicates()
    assert (names(group.copies), group.spare_bytes) == (["twin.png", "0.png"], 0)


def test_hits_open_files_and_arrays_serve_as_arguments(indexed, photos):
    hits = indexed.search(drawn(0))
    with (photos / "cats/0.png").open("rb") as file:
        found = indexed.search(file, right=hits[4:5], wrong=None, region=np.array([0, 0, 96, 64]))
    assert found[0].path == indexed.search(hits[4])[0].path == hits[4].path
    with pytest.raises(CbirError, match="not a region"):
        indexed.search(drawn(0), region=(1, 2, 3))
