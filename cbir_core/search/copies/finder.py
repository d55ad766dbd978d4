"""The stages in order, and the reading of thumbnails for them, a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial

import numpy as np

from cbir_core.progress import Progress
from cbir_core.search.copies.boxes import area
from cbir_core.search.copies.candidates import candidate_pairs
from cbir_core.search.copies.content import Thumbnail, read_thumbnail
from cbir_core.search.copies.grouping import Groups
from cbir_core.search.copies.patches import PATCH, PATCHES, find_patches
from cbir_core.search.copies.verification import verified
from cbir_core.threads import thread_map

type Thumbnails = Callable[[Sequence[int]], list[bytes]]

_BATCH = 500
_SHARP_ENOUGH = 30_000  # pixels


def find_copies(count: int, thumbnails: Thumbnails, progress: Progress) -> list[list[int]]:
    """Groups of two or more of the pictures 0 to `count` - 1 that are edited copies of each other, in rising order.

    `thumbnails(numbers)` returns the stored thumbnails of those pictures.
    """
    patches, outlines = _describe(count, thumbnails, progress)
    verify = partial(_verify, contents=outlines[:, 1], thumbnails=thumbnails, progress=progress)
    pairs = candidate_pairs(patches, np.arange(count), progress)
    # An original shares more patches with its copies than they do with each other, which makes it their centre.
    # A tiny copy is a poor centre, since it can resemble two different pictures.
    votes = np.bincount(pairs["first"], pairs["votes"], count)
    groups = Groups(outlines, votes * np.minimum(area(outlines[:, 1]), _SHARP_ENOUGH))
    groups.grow(pairs, verify)
    # In a crowd of copies, all of a patch's neighbours are within the crowd. Among centres alone it sees further.
    further = candidate_pairs(patches, np.unique(groups.centres), progress)
    groups.grow(np.concatenate([pairs, further]), verify)
    return groups.members()


def _describe(count: int, thumbnails: Thumbnails, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Each picture's patches, and the boxes of its whole thumbnail and of its content."""

    def describe(data: bytes) -> tuple[np.ndarray, tuple]:
        thumbnail = read_thumbnail(data)
        height, width = thumbnail.grey.shape
        return find_patches(thumbnail), ((0, 0, width, height), thumbnail.content)

    patches, outlines = np.empty((count, PATCHES), PATCH), np.empty((count, 2, 4))
    for start in range(0, count, _BATCH):
        progress("Reading thumbnails", start, count)
        files = thumbnails(range(count)[start : start + _BATCH])
        for number, description in enumerate(thread_map(describe, files), start):
            patches[number], outlines[number] = description
    return patches, outlines


def _verify(
    pairs: np.ndarray, contents: np.ndarray, thumbnails: Thumbnails, progress: Progress
) -> Iterator[tuple[int, int, np.ndarray]]:
    @lru_cache(8)  # pairs with the same first picture come together
    def read(number: int) -> Thumbnail:
        return read_thumbnail(files[number], contents[number])

    def check(pair: np.void) -> np.ndarray | None:
        return verified(read(pair["first"]), read(pair["second"]), pair["matrix"])

    for start in range(0, len(pairs), _BATCH):
        progress("Comparing like pictures", start, len(pairs))
        batch = pairs[start : start + _BATCH]
        numbers = np.union1d(batch["first"], batch["second"]).tolist()
        files = dict(zip(numbers, thumbnails(numbers), strict=True))
        for pair, matrix in zip(batch, thread_map(check, batch), strict=True):
            if matrix is not None:
                yield pair["first"], pair["second"], matrix
