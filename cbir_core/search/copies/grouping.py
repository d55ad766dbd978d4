"""From trees of links to groups.

Links alone would chain: each frame of a pan or a fade is like the next. So a group has a centre, every member is
verified against the centre itself, and any two members show mostly the same part of it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from cbir_core.search.copies.boxes import area, intersection, moved
from cbir_core.search.copies.candidates import Pair
from cbir_core.search.copies.linking import Verify

_LEAST_OVERLAP = 0.55
_SHARP_ENOUGH = 30_000  # pixels; a tiny copy is a poor centre, since it can resemble two different pictures

# links[a][b] is the matrix from picture a to picture b.
Links = dict[int, dict[int, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Outlines:
    """A row for each picture: the box of its whole thumbnail, and that of its content."""

    frames: np.ndarray
    contents: np.ndarray


@dataclass(frozen=True, eq=False)
class _Branch:
    parent: int
    from_root: np.ndarray


def find_groups(pairs: list[Pair], outlines: Outlines, verify: Verify) -> list[list[int]]:
    links: Links = defaultdict(dict)
    for pair in pairs:
        links[pair.first][pair.second] = pair.matrix
        links[pair.second][pair.first] = np.linalg.inv(pair.matrix)

    groups = []
    while trees := list(_trees(links)):
        centres = [_centre(tree, outlines) for tree in trees]
        matches = {centre: dict(links[centre]) for centre in centres}
        trials = [
            Pair(centre, number, branch.from_root)
            for centre in centres
            for number, branch in _walk(links, centre).items()
            if branch.parent != centre
        ]
        for pair in verify(trials):
            matches[pair.first][pair.second] = pair.matrix
        for centre in centres:
            groups.append(_overlapping(centre, matches[centre], outlines))
            _remove(links, groups[-1])
    return sorted(sorted(group) for group in groups if len(group) > 1)


def _trees(links: Links) -> Iterator[dict[int, _Branch]]:
    seen: set[int] = set()
    for number in sorted(links):
        if number not in seen and links[number]:
            tree = _walk(links, number)
            seen.update(tree)
            yield tree


def _walk(links: Links, root: int) -> dict[int, _Branch]:
    """The pictures of a tree, parents before their children. The root is its own parent."""
    tree = {root: _Branch(root, np.eye(3))}
    queue = [root]
    for number in queue:
        for child, matrix in links[number].items():
            if child not in tree:
                tree[child] = _Branch(number, matrix @ tree[number].from_root)
                queue.append(child)
    return tree


def _centre(tree: dict[int, _Branch], outlines: Outlines) -> int:
    """The picture that shows the most, of those near the tree's middle.

    Taking a group from the middle leaves short pieces, so a long chain needs few rounds.
    """
    below = dict.fromkeys(tree, 1)
    largest_child = dict.fromkeys(tree, 0)
    for number in reversed(list(tree)[1:]):
        parent = tree[number].parent
        below[parent] += below[number]
        largest_child[parent] = max(largest_child[parent], below[number])
    longest_piece = max(8, 0.75 * len(tree))
    central = [n for n in tree if max(largest_child[n], len(tree) - below[n]) <= longest_piece]

    def merit(number: int) -> float:
        pixels = float(area(outlines.contents[number]))
        return pixels / abs(np.linalg.det(tree[number].from_root)) * min(pixels, _SHARP_ENOUGH)

    return max(central, key=merit)


def _overlapping(centre: int, matches: dict[int, np.ndarray], outlines: Outlines) -> list[int]:
    """The centre, and each match whose content is mostly within the frames of those before it, and theirs in its."""
    numbers = [centre, *matches]
    to_centre = [np.eye(3), *map(np.linalg.inv, matches.values())]
    frames, contents = (
        np.array([moved(boxes[number], matrix) for number, matrix in zip(numbers, to_centre, strict=True)])
        for boxes in (outlines.frames, outlines.contents)
    )
    needed = _LEAST_OVERLAP * area(contents)
    kept = np.ones(len(numbers), bool)
    # Pictures in the same place overlap the same others, so one of them answers for all.
    _, distinct = np.unique(np.round(np.hstack([frames, contents]) / 2), axis=0, return_index=True)
    for n in np.sort(distinct):
        if kept[n]:
            kept &= area(intersection(contents, frames[n])) >= needed
            kept &= area(intersection(frames, contents[n])) >= needed[n]
    return [number for number, keep in zip(numbers, kept, strict=True) if keep or number == centre]


def _remove(links: Links, numbers: Iterable[int]) -> None:
    for number in numbers:
        for other in links.pop(number):
            del links[other][number]
