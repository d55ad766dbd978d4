"""Each feature through the API (warm), the command line (a new process) and the page (in Chromium, from the click)."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import data_folder, peak_megabytes, pictures_in, print_table, seconds, work_folder
from cbir_core import Collection, datasets
from cbir_core.datasets import wang
from cbir_core.progress import silent
from tests.browser import chromium, click, create, drag, select, serving, upload

FEATURES = ("index", "rescan", "search", "region", "feedback", "explain", "evaluate", "copies")
METHOD = "hiremath"
# The time from the last thing that the user did to the end of the last run of the script.
STOPWATCH = """
for (const name of ['pointerup', 'keydown', 'change'])
    addEventListener(name, () => window.began = performance.now(), true);
new MutationObserver(() => window.ended = performance.now())
    .observe(document, {subtree: true, attributeFilter: ['data-test-script-state']});
"""


def median(work):
    return statistics.median(seconds(work) for _ in range(3))


def through_api(folder, query, labelled):
    collection = Collection("api")
    times = {"index": seconds(lambda: collection.index(folder)), "rescan": median(collection.index)}
    hits = collection.search(query, METHOD)
    return times | {
        "search": median(lambda: collection.search(query, METHOD)),
        "region": median(lambda: collection.search(query, METHOD, region=(20, 20, 150, 150))),
        "feedback": median(lambda: collection.search(query, METHOD, right=hits[2].path, wrong=hits[1].path)),
        "explain": median(lambda: collection.explain(query, hits[1].path)),
        "evaluate": seconds(lambda: collection.evaluate(METHOD)) if labelled else None,
        "copies": seconds(collection.duplicates),
    }


def cbir(*arguments):
    command = [Path(sys.executable).with_name("cbir"), *arguments]
    return lambda: subprocess.run(command, check=True, capture_output=True)


def through_command_line(folder, query, labelled):
    search, hits = ("search", query, "-c", "cli", "--method", METHOD), Collection("api").search(query, METHOD)
    return {
        "index": seconds(cbir("index", folder, "-c", "cli")),
        "rescan": median(cbir("index", "-c", "cli")),
        "search": median(cbir(*search)),
        "region": median(cbir(*search, "--region", "20,20,150,150")),
        "feedback": median(cbir(*search, "--right", hits[2].path, "--wrong", hits[1].path)),
        "explain": median(cbir("explain", query, hits[1].path)),
        "evaluate": seconds(cbir("evaluate", "-c", "cli", "--method", METHOD)) if labelled else None,
        "copies": seconds(cbir("duplicates", "-c", "cli")),
    }


def through_page(page, folder, query, labelled):
    def timed(action, *arguments, **options):
        action(page, *arguments, **options)
        return page.evaluate("window.ended - window.began") / 1000

    def each_step():
        steps = ("2 · Edges and GVF", "3 · Matching", "4 · Distance", "1 · Tiles")
        return [timed(click, step, "radio") for step in steps]

    click(page, "Collections", "link")
    times = {"index": timed(create, folder), "rescan": timed(click, "Rescan")}
    click(page, "Copies", "radio")
    times["copies"] = timed(click, "Find copies")
    click(page, "Search", "link")
    select(page, "Method", METHOD)
    times["search"] = timed(upload, query.name, query.read_bytes())
    times["feedback"] = timed(click, "Right", nth=2)
    click(page, "Region")
    times["region"] = timed(drag, (0.2, 0.2), (0.7, 0.7))
    click(page, "Why?", nth=1)
    each_step()
    times["explain"] = max(each_step())
    if labelled:
        click(page, "Benchmark", "link")
        click(page, "Compare", "radio")
        page.get_by_role("button", name="Clear all").click()
        select(page, "Methods", METHOD)
        page.keyboard.press("Escape")
        times["evaluate"] = timed(click, "Measure")
    return times


def main(home):
    wang.install(work_folder() / "wang", data_folder() / "wang", silent)
    cases = {
        "Wang": (work_folder() / "wang", pictures_in("flowers")[0], True),
        "flowers": (data_folder() / "flowers", pictures_in("wang")[600], True),
        "large": (data_folder() / "large", shutil.copy(pictures_in("large")[-1], home.parent / "camera.jpg"), False),
    }
    with cases["large"][1].open("ab") as file:  # so that it is not known, and must be decoded
        file.write(b"\0")
    columns = []
    datasets.get_sample()
    Collection(datasets.SAMPLE).duplicates()  # compiling happens once an install, and is not timed
    with serving(home) as (address, server), chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 900})
        page.add_init_script(STOPWATCH)
        page.goto(address)
        page.get_by_text("20 results").wait_for(timeout=300_000)
        for case in cases.values():
            columns.append([through_api(*case), through_command_line(*case), through_page(page, *case)])
            print(columns[-1], file=sys.stderr, flush=True)
            for name in ("api", "cli"):
                Collection(name).delete()
        peak = peak_megabytes(server.pid)
    rows = [
        (name, *(" / ".join(f"{t[name]:.2f}" if t.get(name) else "–" for t in column) for column in columns))
        for name in FEATURES
    ]
    print_table(f"Seconds through the API / the command line / the page, with {METHOD}", ("", *cases), rows)
    print(f"\n`cbir --help` takes {median(cbir('--help')):.2f} s. The app's peak memory through all this: {peak} MB.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CBIR_HOME"] = f"{scratch}/home"
        main(Path(scratch) / "home")
