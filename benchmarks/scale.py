"""Time, memory and disk at 1,000, 10,000 and 100,000 made-up pictures. The first run takes over an hour and 10 GB."""

import shutil
import statistics
import sys
import time
from dataclasses import replace
from unittest import mock

import numpy as np

from benchmarks.common import collection_of, in_own_process, print_table, seconds, with_model, work_folder
from benchmarks.library import library, sources, variant, write_library
from cbir_core import CbirError, Collection
from cbir_core.images import read_picture, within
from cbir_core.methods import CLASSIC, DEEP, METHODS
from cbir_core.methods.vectors import quantised
from cbir_core.search.nearest import Query, nearest

SHOWN = ("hiremath", "haar-hsv", "histogram", "classic", "deep", "sift")


def built(count):
    """Above 1,000 pictures, `deep` would double the time. So there it stores classic's vector three times over.

    That costs a search the same time and memory, and the queries still go through the network.
    """
    stand_in = replace(
        DEEP, extract=lambda picture: {"vector": quantised(np.tile(CLASSIC.extract(picture)["vector"], 3) * 1.0)}
    )
    with mock.patch.dict(METHODS, {"deep": stand_in} if count > 1000 else {}):
        return collection_of(f"library-{count}", library(count), list(METHODS))


def new_queries(count):
    """Variants that no library holds."""
    paths = sources()[7:1000:9][:count]
    return [variant(within(read_picture(path).pixels, 384), 10**7 + number) for number, path in enumerate(paths)]


def search_time(collection, query, method):
    start = time.perf_counter()
    try:
        collection.thumbnails(collection.search(query, method))
    except CbirError:  # no keypoints
        return None
    return time.perf_counter() - start


def searches(path, methods, queries):
    """For each method: the first search of a collection just opened, and the median of the rest."""
    collection = Collection(path)
    times = {method: [search_time(collection, query, method) for query in queries] for method in methods}
    return {method: (first, statistics.median(filter(None, rest))) for method, (first, *rest) in times.items()}


def shortlist_recall(collection, queries):
    method = METHODS["hiremath"]
    table = collection._memory.view(method).table
    asked = [Query(method.extract(read_picture(query))) for query in queries]
    pairs = zip(nearest(table, asked, 20, exact=False), nearest(table, asked, 20, exact=True), strict=True)
    return np.mean([np.isin(exact[:20], quick[:20]).mean() for (quick, _), (exact, _) in pairs])


def ten_more(collection, query):
    """The seconds to index ten new pictures, and for the next search by every method."""
    extra = work_folder() / "library-extra"
    write_library(extra, range(2 * 10**7, 2 * 10**7 + 10))
    folder = shutil.copytree(extra, f"{collection.status().folders[0]}/extra")
    try:
        for method in SHOWN:
            collection.search(query, method)
        return seconds(collection.index), max(search_time(collection, query, method) for method in SHOWN)
    finally:
        shutil.rmtree(folder)
        collection.index()


def timed(path, work):
    return seconds(lambda: getattr(Collection(path), work[0])(*work[1:]))


def main(counts):
    with_model()
    queries, columns = new_queries(50), []
    for count in counts:
        collection = built(count)
        column = {"Disk, MB": f"{collection.path.stat().st_size / 1e6:,.0f}"}
        in_own_process(searches, collection.path, SHOWN, queries[:2])  # compiling happens once, and is not timed
        for method in SHOWN:
            times, peak = in_own_process(searches, collection.path, [method], queries[:21])
            column[f"`{method}`: search, ms; first search, s; MB"] = (
                f"{times[method][1] * 1e3:.0f}; {times[method][0]:.1f}; {peak}"
            )
        column["Every method in one process, MB"] = in_own_process(searches, collection.path, [*METHODS], queries[:4])[
            1
        ]
        column["`hiremath`: share of the exact top 20 found"] = f"{shortlist_recall(collection, queries):.2%}"
        column["Rescan, s"] = f"{seconds(collection.index):.1f}"
        column["Index ten more, s; slowest next search, s"] = "{:.1f}; {:.2f}".format(*ten_more(collection, queries[0]))
        print(column, file=sys.stderr, flush=True)  # the rest takes minutes
        for title, work in (("Evaluate `haar-hsv`", ("evaluate", "haar-hsv")), ("Copies", ("duplicates",))):
            column[f"{title}: s; MB"] = "{:.1f}; {}".format(*in_own_process(timed, collection.path, work))
        columns.append(column)
    rows = [(name, *(column[name] for column in columns)) for name in columns[0]]
    print_table("Scale", ("", *(f"{count:,}" for count in counts)), rows)


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [1000, 10_000, 100_000])
