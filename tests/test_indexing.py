import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from cbir_core import CbirError, Collection, images
from cbir_core.methods import METHODS
from tests.pictures import QUICK, counts, drawn, encoded, names, save


@pytest.fixture
def calls(monkeypatch):
    """What was read, and what was decoded, since it was last cleared."""
    seen = []
    for name in ("read_bytes", "read_picture"):
        real = getattr(images, name)
        monkeypatch.setattr(images, name, lambda *args, real=real, name=name: seen.append(name) or real(*args))
    return seen


def test_a_new_collection_gets_the_default_methods_or_just_those_asked_for(photos):
    plain, chosen = Collection("plain"), Collection("chosen")
    assert counts(plain.index(photos)) == {"added": 6}
    assert set(METHODS) - set(plain.status().methods) == {"deep", "sift"}
    assert plain.status().default_method == "classic"
    chosen.index(photos, ["haar-hsv"])
    chosen.index()
    assert (chosen.status().methods, chosen.status().labels) == ({"haar-hsv": 6}, {"cats": 3, "dogs": 3})


def test_a_rescan_reads_nothing_and_changes_nothing(indexed, calls):
    before = indexed.path.read_bytes()
    assert counts(indexed.index()) == {"unchanged": 6}
    assert (calls, indexed.path.read_bytes()) == ([], before)


def test_added_methods_decode_each_picture_once_and_leave_the_others_alone(indexed, calls, monkeypatch):
    monkeypatch.setitem(METHODS, "histogram", replace(METHODS["histogram"], extract=None))
    indexed.index(methods=["haar-hsv", "haar-luv"])
    assert calls.count("read_picture") == 6
    assert indexed.status().methods == {"haar-hsv": 6, "haar-luv": 6, "histogram": 6}


def test_features_of_another_version_are_never_compared(indexed, photos, monkeypatch):
    monkeypatch.setitem(METHODS, "histogram", replace(METHODS["histogram"], version=2))
    with pytest.raises(CbirError, match="another version"):
        Collection("photos").search(photos / "cats/0.png")
    indexed.index()
    assert len(indexed.search(photos / "cats/0.png")) == 6


def test_moved_edited_and_deleted_files(indexed, photos, calls):
    (photos / "cats").rename(photos / "lions")
    assert counts(indexed.index()) == {"moved": 3, "unchanged": 3}
    assert "read_picture" not in calls
    assert indexed.status().labels == {"dogs": 3, "lions": 3}

    save(photos / "dogs/1.png", 77)
    (photos / "dogs/3.png").unlink()
    assert counts(indexed.index()) == {"updated": 1, "removed": 1, "unchanged": 4}
    [hit] = indexed.search(drawn(77), k=1)
    assert (hit.path, hit.distance) == (str(photos / "dogs/1.png"), 0)
    assert all(hit.distance for seed in (1, 3) for hit in indexed.search(drawn(seed)))


def test_an_edit_of_the_same_size_is_seen(tmp_path):
    (folder := tmp_path / "bitmaps").mkdir()
    for seed, expected in ((1, "added"), (2, "updated")):
        (folder / "a.bmp").write_bytes(encoded(drawn(seed), "BMP"))
        os.utime(folder / "a.bmp", (seed, seed))
        assert counts(Collection("c").index(folder, QUICK)) == {expected: 1}


@pytest.mark.parametrize("state", ["missing", "empty", "unreadable"])
def test_an_unplugged_drive_loses_nothing(indexed, photos, calls, monkeypatch, state):
    with monkeypatch.context() as patch:
        away = photos.rename(photos.with_name("away"))
        if state != "missing":
            photos.mkdir()
        if state == "unreadable":
            patch.setattr(os, "scandir", lambda path: (_ for _ in ()).throw(PermissionError(13, "Permission denied")))
        report = indexed.index(photos)
    assert (counts(report), report.unavailable) == ({}, (str(photos),))
    assert "Kept 6 pictures" in report.notes[0]
    hits = indexed.search(photos / "cats/0.png")
    assert len(hits) == 6 and all(indexed.thumbnails(hits))

    shutil.rmtree(photos, ignore_errors=True)
    away.rename(photos)
    calls.clear()
    assert (counts(indexed.index()), calls) == ({"unchanged": 6}, [])


def test_a_linked_drive_that_is_away_keeps_its_pictures_until_it_is_dropped(indexed, photos, tmp_path):
    save(tmp_path / "mount/drive/9.png", 9)
    (photos / "drive").symlink_to(tmp_path / "mount/drive")
    indexed.index()
    shutil.rmtree(tmp_path / "mount/drive")
    assert indexed.index().unavailable == (str(photos / "drive"),)
    assert indexed.status().images == 7
    assert indexed.drop(photos / "drive") == 1


def test_no_way_round_indexes_a_picture_twice(photos, tmp_path):
    (photos / "cats/loop").symlink_to(photos)
    (photos / "again.png").symlink_to(photos / "cats/0.png")
    (photos / "dogs/hard.png").hardlink_to(photos / "dogs/1.png")
    (photos / "outside.png").symlink_to(save(tmp_path / "elsewhere/7.png", 7))
    (photos / "dangling.png").symlink_to(photos / "nothing.png")
    (tmp_path / "alias").symlink_to(photos)
    collection = Collection("links")
    report = collection.index([photos, photos / "cats", tmp_path / "alias"], QUICK)
    assert (counts(report), names(report.skipped)) == ({"added": 7}, ["dangling.png"])
    assert counts(collection.index()) == {"unchanged": 7}
    assert collection.duplicates() == []


def test_dropping_one_of_two_overlapping_folders_keeps_the_others_pictures(indexed, photos):
    indexed.index(photos / "cats")
    assert indexed.drop(photos) == 3
    assert counts(indexed.index()) == {"unchanged": 3}
    assert (indexed.status().folders, indexed.status().labels) == ((str(photos / "cats"),), {})
    assert len(list(photos.rglob("*.png"))) == 6


def test_hidden_system_and_excluded_files_are_passed_over(photos):
    for number, name in enumerate((".a.png", "._b.png", ".c/d.png", "@eaDir/e.png", "$RECYCLE.BIN/f.png", "old/g.png")):
        save(photos / name, 10 + number)
    collection = Collection("c")
    assert counts(collection.index(photos, QUICK, exclude=["old", "[01].png"])) == {"added": 4}
    assert counts(collection.index()) == {"unchanged": 4}
    collection.drop(exclude="old")
    assert counts(collection.index()) == {"added": 1, "unchanged": 4}


def test_bad_files_are_listed_with_reasons_and_not_read_again(indexed, photos, calls):
    whole = encoded(drawn(9, 300, 300), "JPEG")
    bad = {"cut.jpg": whole[:2000], "empty.jpg": b"", "photo.NEF": b"MM\0*" + bytes(99), "words.png": b"hello"}
    for name, data in (bad | {"notes.txt": b"hello", "no extension": whole}).items():
        (photos / name).write_bytes(data)
    os.mkfifo(photos / "pipe.jpg")
    report = indexed.index()
    assert (counts(report), names(report.skipped)) == ({"added": 1, "unchanged": 6}, list(bad))
    for entry, words in zip(report.skipped, ("cut off", "empty", "camera RAW", "not a JPEG"), strict=True):
        assert words in entry.reason
    calls.clear()
    assert (indexed.index().skipped, calls) == (tuple(indexed.skipped()), [])
    (photos / "cut.jpg").write_bytes(whole)
    assert indexed.index().added == 1


def test_any_name_works(tmp_path):
    odd = ["🙂 写真", 'it\'s "so"', "[a]*", "=1+1", "two\nlines", os.fsdecode(b"caf\xe9"), "'); DROP TABLE files; --"]
    paths = [save(tmp_path / "odd" / name / f"{name}.png", seed) for seed, name in enumerate(odd)]
    collection = Collection(tmp_path / "it's 写真.duckdb")
    assert counts(collection.index(tmp_path / "odd", QUICK)) == {"added": len(odd)}
    assert counts(collection.index()) == {"unchanged": len(odd)}
    assert [Path(collection.search(path, k=1)[0].path) for path in paths] == paths


def test_a_cancelled_run_keeps_what_it_finished(photos):
    def cancel(stage, done, total):
        if stage == "Indexing" and done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Collection("c").index(photos, QUICK, progress=cancel)
    assert counts(Collection("c").index()) == {"added": 2, "unchanged": 4}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"folders": "/no/such"}, "not a folder"),
        ({"folders": ""}, "empty"),
        ({}, "no collection"),
        ({"methods": ["nope"]}, "no method"),
    ],
)
def test_a_mistake_makes_no_collection(home, arguments, words):
    with pytest.raises(CbirError, match=words):
        Collection("c").index(**arguments)
    assert not home.exists()


def test_deleting_a_collection_touches_no_photo(indexed, photos, home):
    indexed.delete()
    assert (list(home.iterdir()), len(list(photos.rglob("*.png")))) == ([], 6)


def test_a_linked_drive_is_kept_though_another_stands_beside_it(indexed, photos, tmp_path):
    for seed, drive in enumerate(("usb", "other"), 20):
        save(tmp_path / "media" / drive / "a.png", seed)
    (photos / "usb").symlink_to(tmp_path / "media/usb")
    indexed.index()
    shutil.rmtree(tmp_path / "media/usb")
    assert counts(indexed.index()) == {"unchanged": 6}


def test_an_emptied_folder_that_is_also_reached_through_another_is_kept(photos):
    collection = Collection("c")
    collection.index([photos / "cats", photos], QUICK)
    for path in (photos / "cats").iterdir():
        path.unlink()
    assert counts(collection.index()) == {"unchanged": 3}


def test_a_mount_point_with_only_a_marker_file_is_away(indexed, photos):
    shutil.rmtree(photos)
    photos.mkdir()
    (photos / "NOT_MOUNTED").touch()
    assert (indexed.index().removed, indexed.status().images) == (0, 6)


@pytest.mark.parametrize("stage", ["Looking for pictures", "Indexing"])
def test_a_drive_unplugged_during_a_run_loses_nothing(indexed, photos, stage):
    def unplug(now, done, total):
        if now == stage and photos.exists() and (done or total):
            photos.rename(photos.with_name("away"))

    save(photos / "0.png", 30)
    (photos / "cats").rename(photos / "lions")
    assert indexed.index(progress=unplug).removed == 0
    assert indexed.status().labels == {"cats": 3, "dogs": 3}


def test_swapped_files_of_one_size_and_time_swap_their_features(tmp_path):
    (folder := tmp_path / "bitmaps").mkdir()
    for seed, name in enumerate("ab"):
        (folder / name).write_bytes(encoded(drawn(seed), "BMP"))
        os.utime(folder / name, (1, 1))
    collection = Collection("c")
    collection.index(folder, QUICK)
    for old, new in ("ax", "ba", "xb"):
        (folder / old).rename(folder / new)
    collection.index()
    assert names(collection.search(drawn(0), k=1)) == ["b"]


@pytest.mark.parametrize("pattern", ["[2020] trip", "photos/[2020] trip/", "./photos/[2020] trip", "*.GIF"])
def test_an_exclusion_works_as_people_type_it(photos, monkeypatch, pattern):
    save(photos / "[2020] trip/a.gif", 9)
    monkeypatch.chdir(photos.parent)
    assert Collection("c").index("photos", QUICK, exclude=pattern).added == 6


def test_dropping_a_parent_forgets_the_folders_below_it_and_their_names(indexed, photos):
    assert indexed.drop(photos.parent) == 6
    assert (indexed.status().folders, counts(indexed.index())) == ((), {})
    assert b"cats" not in indexed.path.read_bytes()


def test_a_collection_inside_its_own_folder_is_never_read_as_a_picture(photos, calls):
    Collection(photos / "c.duckdb").index(photos, QUICK)
    assert calls.count("read_bytes") == 6


def test_a_subfolder_that_a_rescan_would_bring_back_is_not_dropped(indexed, photos):
    with pytest.raises(CbirError, match="--exclude"):
        indexed.drop(photos / "cats")
    assert indexed.index(exclude=str(photos / "cats")).removed == 3


def test_the_report_names_a_method_that_was_added(indexed, photos):
    save(photos / "new.png", 9)
    assert indexed.index(methods="haar-hsv").summary.endswith("0 skipped; haar-hsv computed for 6")


def test_a_method_that_breaks_its_declared_shape_is_named(indexed, monkeypatch):
    monkeypatch.setitem(METHODS, "haar-hsv", replace(METHODS["haar-hsv"], extract=lambda _: {"code": [1, 2, 3]}))
    with pytest.raises(CbirError, match=r"haar-hsv gave 'code' the shape \(3,\), but declares \(2,\)"):
        indexed.index(methods="haar-hsv")
