"""Verified links between pictures: just enough of them to connect each picture to its copies."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from cbir_core.progress import Progress
from cbir_core.search.copies.candidates import NEIGHBOURS, Pair, candidate_pairs
from cbir_core.search.copies.patches import Patches

# Takes pairs with rough matrices, and returns those that are copies, with exact ones.
Verify = Callable[[Sequence[Pair]], list[Pair]]

_SEARCHES = 3
_MOST_FAILURES = 2  # pages of text all look like candidates for each other


def find_links(patches: Patches, verify: Verify, progress: Progress) -> list[Pair]:
    """The links form trees, so n copies cost about n comparisons rather than n²."""
    searched = list(range(len(patches.codes)))
    linked = DisjointSet(searched)
    links: list[Pair] = []
    failed: set[frozenset[int]] = set()
    for _ in range(_SEARCHES):
        candidates = candidate_pairs(patches, np.array(searched), progress)
        while trials := _worth_trying(candidates, linked, failed):
            for link in verify(trials):
                linked.merge(link.first, link.second)
                links.append(link)
            failed |= {frozenset((p.first, p.second)) for p in trials if not linked.connected(p.first, p.second)}
        # In a crowd of copies, all of a patch's neighbours are within the crowd. Thinned, it can see further.
        thinned = _thinned(searched, linked)
        if thinned == searched:
            break
        searched = thinned
    return links


def _worth_trying(candidates: list[Pair], linked: DisjointSet, failed: set[frozenset[int]]) -> list[Pair]:
    """The best candidates that would each join two trees, if all before them hold (Kruskal's rule)."""
    failures = Counter(number for pair in failed for number in pair)
    hoped = DisjointSet()
    trials = []
    for pair in candidates:
        ends = (pair.first, pair.second)
        if frozenset(ends) in failed or min(failures[end] for end in ends) >= _MOST_FAILURES:
            continue
        trees = [linked[end] for end in ends]
        for tree in trees:
            hoped.add(tree)
        if hoped.merge(*trees):
            trials.append(pair)
    return trials


def _thinned(numbers: list[int], linked: DisjointSet) -> list[int]:
    """Only two pictures of each large tree."""
    seen: Counter[int] = Counter()
    kept = []
    for number in numbers:
        seen[linked[number]] += 1
        if seen[linked[number]] <= 2 or linked.subset_size(number) <= NEIGHBOURS:
            kept.append(number)
    return kept
