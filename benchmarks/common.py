"""What the benchmarks share: their data, their clock and their tables."""

import os
import statistics
import time
from pathlib import Path


def data_folder():
    folder = os.environ.get("CBIR_TEST_DATA")
    if not folder:
        raise SystemExit("Set CBIR_TEST_DATA to the folder of test pictures (see docs/performance.md).")
    return Path(folder).resolve()


def pictures_in(name):
    """The JPEGs of one data set: wang, corel5k, flowers or large."""
    return sorted((data_folder() / name).rglob("*.jp*g"))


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
