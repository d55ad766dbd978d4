"""The docs' examples run as they are written."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cbir_core import Collection
from cbir_core.methods import METHODS
from tests.browser import ROOT
from tests.pictures import encoded, photo


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def desk(tmp_path, sample_home, monkeypatch):
    """A home folder with Pictures/ and query.jpg."""
    for label in ("cat", "coffee"):
        shutil.copytree(sample_home / "datasets/sample" / label, tmp_path / "Pictures" / label)
    (tmp_path / "query.jpg").write_bytes(encoded(photo("cat"), "JPEG"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return tmp_path


def test_the_commands(desk):
    script = examples("README.md", "sh")[1] + examples("docs/commands.md", "sh")[0]
    printed = subprocess.run(["bash", "-ec", script], check=True, stdout=subprocess.PIPE, text=True).stdout
    assert json.loads(printed[printed.index("\n{") :])["methods"]["sift"] == 24
    assert "cat-whole.jpg" in (desk / "copies.csv").read_text(encoding="utf-8-sig")


def test_the_library_sql_and_a_new_method(desk, monkeypatch, capsys):
    Collection("photos").index("Pictures", ["histogram"])
    names = {}
    for page in ("commands", "collections", "architecture"):
        exec(examples(f"docs/{page}.md", "python")[0], names)
    assert "[('cat', 12), ('coffee', 12)]" in capsys.readouterr().out

    monkeypatch.setitem(METHODS, "layout", names["LAYOUT"])
    photos = names["photos"]
    photos.index(methods=["layout"])
    [hit] = photos.search("query.jpg", "layout", k=1)
    assert hit.path.endswith("cat-whole.jpg")
    assert photos.explain("query.jpg", hit.path, "layout").distance == hit.distance
    assert photos.evaluate("layout").map > 0.6


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page, target)
