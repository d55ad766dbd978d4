"""What the benchmarks share: their data, their clock and their tables."""

import multiprocessing
import os
import re
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import platformdirs

from cbir_core import Collection
from cbir_core.cli.output import working
from cbir_core.methods.deep.model import install_model, model_installed


def data_folder():
    folder = os.environ.get("CBIR_TEST_DATA")
    if not folder:
        raise SystemExit("Set CBIR_TEST_DATA to the folder of test pictures (see docs/performance.md).")
    return Path(folder).resolve()


def pictures_in(name):
    """The JPEGs of one data set: wang, corel5k, flowers or large."""
    return sorted((data_folder() / name).rglob("*.jp*g"))


def work_folder():
    """Made-up pictures and collections stay here from run to run. It can be deleted."""
    folder = Path(os.environ.get("CBIR_BENCH_HOME") or platformdirs.user_cache_dir("cbir-bench"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def collection_of(name, folder, methods):
    collection = Collection(work_folder() / f"{name}.duckdb")
    with working() as progress:
        collection.index(folder, methods, progress=progress)
    return collection


def with_model():
    """Use the work folder as the data folder, with the model of `deep` in it."""
    os.environ["CBIR_HOME"] = str(work_folder())
    if not model_installed():
        install_model()


def in_own_process(work, *arguments):
    """Its result, and the most memory that it took, in MB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, work, arguments).result()


def _with_peak(work, arguments):
    return work(*arguments), peak_megabytes("self")


def peak_megabytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) // 1024


def processor():
    facts = Path("/proc/cpuinfo").read_text()
    name, family = (re.search(rf"{key}\s*: (.*)", facts)[1] for key in ("model name", "cpu family"))
    return f"{name} (family {family}, {'with' if 'avx512f' in facts else 'no'} AVX-512)"


def side_by_side(*works, rounds=7):
    """The median seconds of each function. They are warmed, then take turns, so that noise falls on all alike."""
    for work in works:
        work()
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def print_table(title, header, rows):
    """As Markdown, ready for the docs."""
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
