"""The slow checks: all of Wang, and installs outside the checkout."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import psutil
import pytest

from cbir_core import Collection, datasets
from cbir_core.evaluation import published
from cbir_core.evaluation.recorded import recorded
from cbir_core.images import read_picture
from cbir_core.methods.deep.model import install_model
from cbir_core.methods.hiremath import HIREMATH
from cbir_core.search.nearest import Query, distance_matrix, nearest
from tests.browser import ROOT, chromium, serving, settle

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def wang_home(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wang") / "home"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CBIR_HOME", str(folder))
        install_model()
        datasets.get_wang(data / "wang")
        Collection("wang").index(methods=["deep"])
    return folder


@pytest.fixture(scope="module")
def wang(wang_home):
    return Collection(wang_home / "wang.duckdb")


@pytest.fixture(scope="module")
def measured(wang):
    kept = recorded()["wang"].evaluations
    return {(each.method, each.reranked): wang.evaluate(each.method, rerank=each.reranked) for each in kept}


@pytest.mark.parametrize(
    ("method", "precision", "anmrr"),
    [
        ("hiremath", 0.378, 0.552),
        ("haar-hsv", 0.374, 0.542),
        ("haar63-hsv", 0.362, 0.553),
        ("haar-luv", 0.340, 0.579),
        ("haar63-luv", 0.324, 0.598),
        ("histogram", 0.473, 0.435),
    ],
)
def test_reference_values(measured, method, precision, anmrr):
    found = measured[method, False]
    assert (found.p_at_100, found.anmrr) == pytest.approx((precision, anmrr), abs=0.01)


def test_our_methods_beat_the_table(measured):
    classic = measured["classic", True]
    assert classic.p_at_100 >= 0.80 and measured["deep", True].p_at_100 >= 0.97
    for label, printed in zip(published.WANG_CLASSES, published.PRECISION_TABLE[published.PROPOSED], strict=True):
        assert classic.classes[label].p_at_100 > printed
    for method in ("classic", "deep"):
        assert measured[method, True].p_at_1 >= measured[method, False].p_at_1


def test_the_recorded_results_are_what_todays_code_measures(measured):
    for kept in recorded()["wang"].evaluations:
        found = measured[kept.method, kept.reranked]
        assert found.fingerprint == kept.fingerprint
        assert (found.p_at_100, found.map) == pytest.approx((kept.p_at_100, kept.map), abs=0.002)


def test_pruning_gives_the_full_scans_top_20_for_all_of_wang_and_for_other_pictures(wang, data):
    table = wang._memory.view(HIREMATH).table
    others = [HIREMATH.extract(read_picture(path)) for path in sorted((data / "flowers").glob("*/*.jpg"))[::5]]
    for features in [*table.features(np.arange(1000)).values(), *others]:
        [(rows, _)] = nearest(table, [Query(features)], 20, exact=True)
        assert np.array_equal(rows[:20], np.lexsort((table.keys, distance_matrix(table, [Query(features)])[0]))[:20])


def test_the_benchmark_page_measures_an_installed_wang_afresh(wang_home):
    with serving(wang_home) as (address, _), chromium() as browser:
        page = browser.new_page()
        page.goto(f"{address}/benchmark")
        settle(page)
        assert re.search(r"measured afresh.*hiremath gives 0\.378", page.inner_text("body"), re.DOTALL)


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def environment(folder, *requirements):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "-q", "--no-compile", *requirements)
    return folder / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout_runs_the_main_job(tmp_path, home, source):
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT)
    cbir = environment(tmp_path / "env", next(tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}")) / "cbir"
    run(cbir, "get", "sample", cwd=tmp_path)
    query = home / "datasets/sample/cat/cat-whole.jpg"
    assert json.loads(run(cbir, "search", query, "-c", "sample", "--json", cwd=tmp_path))[1]["label"] == "cat"
    with serving(home, [cbir, "app"]) as (address, server), chromium() as browser:
        page = browser.new_page()
        for path, expected in (("/", "20 results"), ("/explain", "216 features"), ("/benchmark", "0.378")):
            page.goto(address + path)
            settle(page)
            assert expected in page.inner_text("body")
        listening = [c.laddr.ip for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"]
        assert listening == ["127.0.0.1"]


def test_the_lowest_versions_allowed_pass_the_tests(tmp_path):
    lowest = tmp_path / "lowest.txt"
    lowest.write_text((ROOT / "requirements.txt").read_text().replace(">=", "=="))
    python = environment(tmp_path / "env", "-r", lowest, f"{ROOT}[dev]") / "python"
    own_cache = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    assert (
        subprocess.run(
            [python, "-m", "pytest", "-q", "-n", "auto", "--dist", "loadfile"], cwd=ROOT, env=own_cache
        ).returncode
        == 0
    )
