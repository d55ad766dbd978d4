import csv
import io
import json
import os
import shutil
import subprocess
import sys

import pytest

from cbir_core import cli
from cbir_core.progress import Pace
from cbir_core.text import to_csv
from tests.pictures import save


@pytest.fixture
def cbir(monkeypatch, capsys):
    """Runs a command. Returns what it printed, or its one line of error."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["cbir", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        printed = capsys.readouterr().out
        return stopped.value.code or (json.loads(printed) if "--json" in arguments else printed)

    return run


def test_the_json_of_each_command(cbir, photos):
    cat, dog = photos / "cats/0.png", photos / "dogs/1.png"
    shutil.copy(cat, photos / "cats/copy.png")
    (photos / "empty.jpg").touch()
    report = cbir("index", photos, "-c", "c", "--methods", "hiremath,haar-hsv", "--exclude", "5.*", "--json")
    assert [report[key] for key in ("added", "updated", "moved", "unchanged", "removed")] == [6, 0, 0, 0, 0]
    assert report["skipped"] == [{"path": str(photos / "empty.jpg"), "reason": "it is empty"}]
    status = cbir("status", "-c", "c", "--json")
    assert (status["images"], status["methods"]) == (6, {"hiremath": 6, "haar-hsv": 6})

    hits = cbir("search", dog, "-c", "c", "--exact", "--json")
    assert {"rank": 1, "path": str(dog), "distance": 0, "label": "dogs", "method": "hiremath"}.items() <= hits[
        0
    ].items()
    explanation = cbir("explain", dog, hits[1]["path"], "--json")
    assert explanation["distance"] == pytest.approx(hits[1]["distance"], rel=1e-12)
    assert [len(part["pairs"]) for part in explanation["parts"]] == [24, 6, 6, 24, 0]
    assert set(explanation["parts"][0]["pairs"][0]) == {"query_tile", "target_tile", "distance"}
    marked = cbir("search", dog, "-c", "c", "--right", hits[-1]["path"], "--wrong", hits[1]["path"], "--json")
    assert marked[1]["distance"] == hits[-1]["distance"] and hits[1]["path"] not in [hit["path"] for hit in marked]

    figures = cbir("evaluate", "-c", "c", "--method", "haar-hsv", "--no-rerank", "--json")
    assert {"p_at_1", "p_at_20", "p_at_100", "map", "anmrr"} <= set(figures) & set(figures["classes"]["cats"])
    [group] = cbir("duplicates", "-c", "c", "--json")
    assert (group["kind"], group["paths"]) == ("identical", [str(cat), str(photos / "cats/copy.png")])
    assert cbir("drop", photos, "-c", "c", "--json") == {"removed": 6}
    cbir("delete", "-c", "c", "--yes")
    assert cbir("status", "--json") == {"collections": []}


def test_a_mistake_is_one_line(cbir, indexed, photos):
    cat = photos / "cats/0.png"
    for words, arguments in {
        "no collection": ("status", "-c", "none"),
        "cannot name": ("status", "-c", "../up"),
        "not a JPEG": ("search", __file__, "-c", "photos"),
        "a folder": ("search", photos, "-c", "photos"),
        "no method": ("explain", cat, cat, "--method", "no\nsuch"),
        "not a region": ("search", cat, "-c", "photos", "--region", "1,2,3"),
        "outside the picture": ("explain", cat, cat, "--region", "0,0,999,9"),
        "cbir get model": ("index", "-c", "photos", "--methods", "deep"),
    }.items():
        error = cbir(*arguments)
        assert words in error and "\n" not in error


def test_names_stay_text_in_the_terminal(cbir, tmp_path):
    for seed, label in enumerate(["[red]x", "\x1b[2Jy", os.fsdecode(b"caf\xe9")] * 2):
        path = save(tmp_path / "odd" / label / f"a\n{seed}.png", seed)
    cbir("index", tmp_path / "odd", "-c", "c", "--methods", "histogram")
    for printed in (cbir("search", path, "-c", "c"), cbir("evaluate", "-c", "c")):
        assert all(text in printed for text in ("[red]x", r"\x1b[2Jy", r"caf\xe9")) and "\x1b" not in printed
    assert cbir("search", path, "-c", "c", "--json")[0]["path"] == str(path)


def test_a_formula_stays_text_in_a_spreadsheet():
    data = to_csv([{"=a": "=1+1", "b": "@x", "c": "\t-2", "d": -2, "e": 'é,"'}])
    assert list(csv.reader(io.StringIO(data.decode("utf-8-sig")))) == [
        ["'=a", "b", "c", "d", "e"],
        ["'=1+1", "'@x", r"'\t-2", "-2", 'é,"'],
    ]


def test_pace_gives_the_rate_and_the_time_left(monkeypatch):
    pace = Pace()
    for now, done in ((0, 0), (30, 1), (32, 21)):  # the first 30 s went into compiling
        monkeypatch.setattr("time.monotonic", lambda now=now: now)
        pace.update("Indexing", done, 121)
    assert pace.text() == "Indexing: 21 of 121, 10 a second, 10 s left"


def test_help_loads_no_heavy_library_and_the_api_no_page():
    script = """
import sys
import cbir_core.cli
assert not {"numpy", "numba", "duckdb"} & set(sys.modules)
from cbir_core import Collection
assert not {"streamlit", "plotly", "onnxruntime", "pandas", "distributed"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
