"""Growing groups around centres.

Joining every pair of copies would chain: each frame of a pan or a fade is like the next. So each member is verified
against its group's centre itself, and any two members show mostly the same part of it. Candidate pairs only pass on
word of a centre, so n copies cost about n comparisons rather than n².
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from cbir_core.search.copies.boxes import area, intersection, moved
from cbir_core.search.copies.candidates import PAIR

# Takes pairs with rough matrices, and yields (first, second, exact matrix) for those that are copies.
type Verify = Callable[[np.ndarray], Iterable[tuple[int, int, np.ndarray]]]

_LEAST_OVERLAP = 0.55
_MOST_FAILURES = 10  # of one picture; pages of text all look like candidates for each other


class Groups:
    """Each picture starts as its own centre, and moves to any centre of more merit that it is a copy of."""

    def __init__(self, outlines: np.ndarray, merits: np.ndarray) -> None:
        """`outlines` is (pictures, 2, 4): the box of each whole thumbnail, and that of its content."""
        self.centres = np.arange(len(outlines))
        self._from_centre = np.tile(np.eye(3), (len(outlines), 1, 1))
        self._ranks = np.argsort(np.argsort(-merits, kind="stable"))  # 0 is the best
        self._outlines = outlines
        self._admitted: dict[int, np.ndarray] = {}  # for a centre, its members' outlines as they lie on it
        self._failed: dict[int, set[int]] = defaultdict(set)  # for a picture, the centres that it did not join

    def grow(self, pairs: np.ndarray, verify: Verify) -> None:
        """Pass centres along `pairs` until no picture can move."""
        while len(trials := self._trials(pairs)):
            for centre, number, matrix in verify(trials):
                if self._admit(centre, number, matrix):
                    self.centres[number], self._from_centre[number] = centre, matrix
            for centre, number in trials[["first", "second"]].tolist():
                if self.centres[number] != centre:
                    self._failed[number].add(centre)

    def members(self) -> list[list[int]]:
        groups = defaultdict(list)
        for number, centre in enumerate(self.centres.tolist()):
            groups[centre].append(number)
        return [group for group in groups.values() if len(group) > 1]

    def _trials(self, pairs: np.ndarray) -> np.ndarray:
        """For each picture, the best centre that one of its candidates has, if that is better than its own."""
        ranks = self._ranks[self.centres]
        offers = pairs[ranks[pairs["first"]] < ranks[pairs["second"]]]
        trials = {}
        for votes, other, number, matrix in offers[np.lexsort((-offers["votes"], ranks[offers["first"]]))].tolist():
            centre, failed = self.centres[other], self._failed[number]
            if number not in trials and centre not in failed and len(failed) < _MOST_FAILURES:
                trials[number] = (votes, centre, number, matrix @ self._from_centre[other])
        return np.array(list(trials.values()), PAIR)

    def _admit(self, centre: int, number: int, matrix: np.ndarray) -> bool:
        """Only if its content is mostly within every member's frame, and theirs within its frame."""
        members = self._admitted.get(centre, np.empty((0, 2, 4)))
        outline = moved(self._outlines[number], np.linalg.inv(matrix))
        for one, other in ((outline, members), (members, outline)):
            frame, content = one[..., 0, :], other[..., 1, :]
            if (area(intersection(frame, content)) < _LEAST_OVERLAP * area(content)).any():
                return False
        self._admitted[centre] = np.concatenate([members, [outline]])
        return True
