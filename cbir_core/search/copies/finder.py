"""The stages in order, and the reading of thumbnails for them, a batch at a time."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from cbir_core.progress import Progress
from cbir_core.search.copies.candidates import Pair
from cbir_core.search.copies.content import read_thumbnail
from cbir_core.search.copies.grouping import Outlines, find_groups
from cbir_core.search.copies.linking import find_links
from cbir_core.search.copies.patches import PATCHES, Patches, find_patches
from cbir_core.search.copies.verification import verified
from cbir_core.threads import thread_map

Thumbnails = Callable[[Sequence[int]], list[bytes]]

_BATCH = 1000


def find_copies(count: int, thumbnails: Thumbnails, progress: Progress) -> list[list[int]]:
    """Groups of two or more of the pictures 0 to `count` - 1 that are edited copies of each other, in rising order.

    `thumbnails(numbers)` returns the stored thumbnails of those pictures.
    """
    if count < 2:
        return []
    patches, outlines = _describe(count, thumbnails, progress)
    verify = partial(_verify, contents=outlines.contents, thumbnails=thumbnails, progress=progress)
    return find_groups(find_links(patches, verify, progress), outlines, verify)


def _describe(count: int, thumbnails: Thumbnails, progress: Progress) -> tuple[Patches, Outlines]:
    patches = Patches(np.empty((count, PATCHES), np.uint64), np.empty((count, PATCHES, 5), np.float32))
    outlines = Outlines(np.zeros((count, 4)), np.empty((count, 4)))

    def describe(numbered: tuple[int, bytes]) -> None:
        number, data = numbered
        thumbnail = read_thumbnail(data)
        found = find_patches(thumbnail)
        patches.codes[number], patches.places[number] = found.codes, found.places
        outlines.frames[number, 2:], outlines.contents[number] = thumbnail.grey.shape[::-1], thumbnail.content

    for start in range(0, count, _BATCH):
        numbers = list(range(start, min(start + _BATCH, count)))
        for done, _ in enumerate(thread_map(describe, zip(numbers, thumbnails(numbers), strict=True)), start + 1):
            if done % 100 == 0 or done == count:
                progress("Reading thumbnails", done, count)
    return patches, outlines


def _verify(pairs: Sequence[Pair], contents: np.ndarray, thumbnails: Thumbnails, progress: Progress) -> list[Pair]:
    def check(files: dict[int, bytes], pair: Pair) -> Pair | None:
        first, second = (read_thumbnail(files[number], contents[number]) for number in (pair.first, pair.second))
        matrix = verified(first, second, pair.matrix)
        return None if matrix is None else Pair(pair.first, pair.second, matrix)

    copies = []
    for start in range(0, len(pairs), _BATCH):
        batch = pairs[start : start + _BATCH]
        numbers = sorted({number for pair in batch for number in (pair.first, pair.second)})
        files = dict(zip(numbers, thumbnails(numbers), strict=True))
        for done, pair in enumerate(thread_map(partial(check, files), batch), start + 1):
            if pair:
                copies.append(pair)
            if done % 100 == 0 or done == len(pairs):
                progress("Comparing like pictures", done, len(pairs))
    return copies
