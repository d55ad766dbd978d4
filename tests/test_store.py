"""Faults: other people's files, kills, full disks, and several programs at once."""

import errno
import lzma
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest

from cbir_core import CbirError, Collection
from cbir_core.store import file
from tests.pictures import QUICK, drawn, names, save

INDEXER = """
import sys
from cbir_core import cli
from cbir_core.indexing import run
run._BATCH = 10
sys.argv[1:1] = ["index", "--methods", "histogram,classic", "-c"]
cli.main()
"""


def indexer(*arguments, before=""):
    return subprocess.Popen(
        [sys.executable, "-c", before + INDEXER, *map(str, arguments)], stderr=subprocess.PIPE, text=True
    )


def searches(collection):
    return [
        [(hit.path, hit.distance) for hit in collection.search(drawn(seed), method, k=200)]
        for seed in (0, 500)
        for method in ("histogram", "classic")
    ]


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """A folder, and what an unbroken run makes of it."""
    folder = tmp_path_factory.mktemp("many")
    for number in range(100):
        save(folder / f"{number}.png", number)
    collection = Collection(tmp_path_factory.mktemp("unbroken") / "c.duckdb")
    collection.index(folder, ["histogram", "classic"])
    return folder, searches(collection)


@pytest.mark.parametrize("kind", ["text", "empty", "foreign", "newer", "cut", "flipped"])
def test_a_file_that_is_not_a_sound_collection_is_refused_unchanged(indexed, photos, kind):
    path, data = indexed.path, indexed.path.read_bytes()
    if kind in ("foreign", "newer"):
        with duckdb.connect(path) as db:
            db.execute("DROP TABLE cbir" if kind == "foreign" else "UPDATE cbir SET value = 99 WHERE key = 'format'")
    else:
        flipped = data[:13_000] + bytes(byte ^ 1 for byte in data[13_000:])
        path.write_bytes({"text": b"dear diary" * 999, "empty": b"", "cut": data[:20_000], "flipped": flipped}[kind])
    before = path.read_bytes()
    for work in (lambda c: c.index(photos), lambda c: c.search(drawn(0)), lambda c: c.drop(photos)):
        with pytest.raises(CbirError, match=r"not a picture collection|newer|damaged"):
            work(Collection(path))
    assert path.read_bytes() == before


def test_a_collection_is_private_and_forgets_a_removed_thumbnail(indexed, photos, home):
    [thumbnail] = indexed.thumbnails(indexed.search(photos / "cats/0.png", k=1))
    assert thumbnail in indexed.path.read_bytes()
    (photos / "cats/0.png").unlink()
    indexed.index()
    assert not any(thumbnail[-200:] in path.read_bytes() for path in home.iterdir())
    with file.sole_writer(indexed.path, print), file.writing(indexed.path) as db:
        db.execute("DELETE FROM excludes; COMMIT; INSERT INTO excludes VALUES ('x'); BEGIN")
        assert [path.name for path in (home, *home.iterdir()) if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_after_a_kill_the_next_run_gives_what_an_unbroken_one_does(many, stop):
    folder, expected = many
    collection, seen = Collection("c"), 0
    with indexer("c", folder) as process:
        while not seen and process.poll() is None:
            time.sleep(0.02)
            seen = collection.status().images if collection.path.exists() else 0
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert collection.status().images >= seen > 0
    collection.index()
    assert searches(collection) == expected


def test_after_a_full_disk_too(many):
    folder, expected = many
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (700_000,) * 2)\n"
    with indexer("c", folder, before=limit) as process:
        error = process.stderr.read()
    assert process.returncode == 1 and "free space" in error and "Traceback" not in error
    Collection("c").index(folder, ["histogram", "classic"])
    assert searches(Collection("c")) == expected


def test_two_indexers_and_two_readers_at_once(many):
    folder, expected = many
    collection = Collection("c")
    collection.index(save(folder.parent / "one" / "0.png", 0).parent, QUICK)

    def read(process):
        seen = []
        while process.poll() is None:
            hits = collection.search(drawn(0), "histogram", k=200)
            seen.append(len([thumbnail for thumbnail in collection.thumbnails(hits) if thumbnail]))
            time.sleep(0.05)
        return process.returncode, seen == sorted(seen)

    with indexer("c", folder) as first, indexer("c", folder) as second, ThreadPoolExecutor() as pool:
        assert list(pool.map(read, (first, second))) == [(0, True)] * 2
    collection.drop(folder.parent / "one")
    assert searches(collection) == expected


def test_a_collection_made_again_under_one_name_is_not_mistaken_for_the_old(indexed, tmp_path):
    indexed.search(drawn(0))
    Collection("photos").delete()
    Collection("photos").index(save(tmp_path / "new/n.png", 50).parent, QUICK)
    assert [(hit.distance, os.path.basename(hit.path)) for hit in indexed.search(drawn(50))] == [(0, "n.png")]  # noqa: PTH119


def test_a_collection_of_format_1_opens_whole(tmp_path):
    """The fixture holds `drawn(0)` to `drawn(5)`, a second copy of the first, and an empty file. Never remake it."""
    path = tmp_path / "old.duckdb"
    path.write_bytes(lzma.decompress((Path(__file__).parent / "fixtures/format-1.xz").read_bytes()))
    collection = Collection(path)
    status = collection.status()
    assert (status.images, status.labels, status.excludes) == (7, {"cats": 3, "dogs": 3}, ("*.gif",))
    assert (status.folders, names(collection.skipped())) == (("/photos",), ["empty.jpg"])
    assert all(collection.thumbnails(collection.browse()))
    assert list(status.methods.values()) == [7] * 8
    for method in set(status.methods) - {"sift"}:
        hit = collection.search(drawn(3), method)[0]
        assert (hit.path, hit.distance) == (
            "/photos/dogs/3.png",
            pytest.approx(0, abs=0.5 if method == "hiremath" else 1e-4),
        )
    assert collection.index().unavailable == ("/photos",)
    assert collection.status() == status


def test_rewriting_a_collection_in_slices_keeps_every_row(many, monkeypatch):
    folder, expected = many
    collection = Collection("c")
    collection.index(folder, ["histogram", "classic"])
    monkeypatch.setattr(file, "ROW_GROUP", 33)
    with file.sole_writer(collection.path, print):
        file.compact(collection.path, lambda *_: collection.status())  # a reader gets in between the slices
    assert searches(Collection("c")) == expected
    assert collection.index().unchanged == 100


def test_a_restored_backup_is_seen_whole(indexed, photos):
    backup = indexed.path.read_bytes()
    (photos / "cats/0.png").unlink()
    indexed.index()
    assert len(indexed.search(drawn(0))) == 5
    indexed.path.write_bytes(backup)
    assert len(indexed.search(drawn(0))) == 6


def test_a_drive_that_falters_is_not_taken_for_a_missing_collection(indexed, photos, monkeypatch):
    def faltering(path, stat=os.stat, **options):
        if str(path) == str(indexed.path):
            raise OSError(errno.EIO, "Input/output error")
        return stat(path, **options)

    before = indexed.path.read_bytes()
    with monkeypatch.context() as patch, pytest.raises(CbirError, match="Input/output error"):
        patch.setattr(os, "stat", faltering)
        indexed.index(photos)
    assert indexed.path.read_bytes() == before


def test_a_connection_of_ones_own_is_named(indexed, photos):
    with duckdb.connect(indexed.path), pytest.raises(CbirError, match="Close it"):
        Collection("photos").index(methods=["haar-hsv"])


def test_ctrl_c_inside_a_query_stays_ctrl_c(indexed):
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt), file.reading(indexed.path) as db:
        db.execute("SELECT max(hash(range)) FROM range(100000000000)").fetchall()
    assert Collection("photos").status().images == 6


@pytest.mark.parametrize("name", ["why?/x.duckdb", os.fsdecode(b"caf\xe9.duckdb"), "/tmp/" + "x" * 300 + ".duckdb"])
def test_a_path_that_cannot_hold_a_collection_is_refused(name):
    with pytest.raises(CbirError):
        Collection(name)
