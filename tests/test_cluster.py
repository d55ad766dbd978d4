"""Real scheduler and worker processes, on loopback."""

import contextlib
import subprocess
import sys

import distributed
import pytest

from cbir_core import CbirError, Collection
from cbir_core.indexing import cluster
from tests.browser import free_port
from tests.pictures import QUICK, counts, drawn, save

METHODS = ["hiremath", "classic"]


@contextlib.contextmanager
def dask(*arguments):
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    with subprocess.Popen([*command, "--dashboard-address", "127.0.0.1:0"], stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def client():
    port = free_port()
    with (
        dask("scheduler", "--port", str(port)),
        worker(f"tcp://127.0.0.1:{port}"),
        distributed.Client(f"tcp://127.0.0.1:{port}", timeout=60) as client,
    ):
        client.wait_for_workers(1, timeout=60)
        yield client


def worker(address):
    return dask("worker", address, "--nthreads", "1", "--no-nanny")


@contextlib.contextmanager
def on_workers(client, change, undo):
    client.run(exec, change, {})
    try:
        yield
    finally:
        client.run(exec, undo, {})


def test_features_equal_a_local_runs_though_a_worker_is_killed(client, tmp_path):
    for number in range(150):
        save(tmp_path / "many" / f"{number}.png", number)
    remote, local = Collection("remote"), Collection("local")
    with worker(client.scheduler.address) as doomed:
        client.wait_for_workers(2, timeout=60)
        report = remote.index(
            tmp_path / "many",
            METHODS,
            scheduler=client.scheduler.address,
            progress=lambda stage, done, total: doomed.kill() if (stage, done) == ("Indexing", 10) else None,
        )
        assert doomed.poll() is not None
    assert (counts(report), report.skipped) == ({"added": 150}, ())
    local.index(tmp_path / "many", METHODS)
    for method in METHODS:
        a, b = ([(hit.path, hit.distance) for hit in c.search(drawn(999), method, k=150)] for c in (remote, local))
        assert a == b


@pytest.mark.parametrize(
    ("words", "change"),
    [
        ("must see the folder", "images.real, images.read_bytes = images.read_bytes, lambda path: open('/no/such')"),
        ("same release", "import cbir_core.methods.base as base; base.DECODER_VERSION += 1"),
    ],
)
def test_a_workers_fault_is_named_and_no_picture_is_blamed(client, photos, words, change):
    start = "from cbir_core import images; from cbir_core.methods import base\n"
    undo = (
        "images.read_bytes = getattr(images, 'real', images.read_bytes); base.DECODER_VERSION = images.DECODER_VERSION"
    )
    with on_workers(client, start + change, start + undo), pytest.raises(CbirError, match=words):
        Collection("c").index(photos, QUICK, scheduler=client.scheduler.address)
    assert Collection("c").skipped() == []
    assert Collection("c").index(scheduler=client.scheduler.address).added == 6


def test_an_unreachable_scheduler_makes_no_collection(photos, home, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with pytest.raises(CbirError, match="No Dask scheduler"):
        Collection("c").index(photos, QUICK, scheduler=f"tcp://127.0.0.1:{free_port()}")
    assert not home.exists()


def test_a_cluster_with_no_worker_is_not_waited_on_for_ever(photos, monkeypatch):
    monkeypatch.setattr(cluster, "NO_WORKER_SECONDS", 1)
    port = free_port()
    with dask("scheduler", "--port", str(port)), pytest.raises(CbirError, match="no workers"):
        Collection("c").index(photos, QUICK, scheduler=f"tcp://127.0.0.1:{port}")
