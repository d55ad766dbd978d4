"""What a method is."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cbir_core.errors import CbirError
from cbir_core.images import DECODER_VERSION, Picture

# The named arrays of one picture. They depend on that picture alone.
type Features = Mapping[str, np.ndarray]
# The same arrays for many pictures, stacked on a new first axis. An array whose length varies is stacked as objects.
type Rows = Mapping[str, np.ndarray]
# Row numbers, and a figure for each in which smaller is nearer.
type Scored = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Array:
    """How one named array is stored. A first dimension of -1 varies from picture to picture."""

    dtype: str
    shape: tuple[int, ...]
    bulky: bool = False  # read by row, not kept in memory, when the collection is large

    @property
    def varies(self) -> bool:
        return -1 in self.shape

    @property
    def nbytes(self) -> int:
        """Of the whole array, or of one entry when its length varies."""
        return np.dtype(self.dtype).itemsize * abs(math.prod(self.shape))


@dataclass(frozen=True)
class Pair:
    query_tile: int
    target_tile: int
    distance: float


@dataclass(frozen=True)
class Part:
    name: str
    distance: float
    pairs: tuple[Pair, ...] = ()  # in the order matched
    term: str | None = None  # the term of a paper's equation that it belongs to


@dataclass(frozen=True)
class Account:
    """Why two pictures are as far apart as they are. The parts add up to the distance."""

    parts: tuple[Part, ...]
    steps: object = None  # intermediate values; the Explain page picks its drawings by this object's type


@dataclass(frozen=True)
class FirstStage:
    """A cheap way to pick rows out of a block of a few thousand or more.

    `build` runs once a block, when it is loaded. `pick(query, built, count)` returns at least the best `count` rows
    of that block, in any order, with figures that can be compared between blocks.
    """

    pick: Callable[[Features, Any, int], Scored]
    build: Callable[[Rows], Any] = lambda rows: rows


@dataclass(frozen=True)
class Shortlist:
    """An inexact first stage. It sees no bulky array, and only its best `size` rows get their true distance."""

    stage: FirstStage
    size: int
    above: int  # a collection of at most this many pictures is scanned whole


@dataclass(frozen=True, eq=False)
class Method:
    name: str
    version: int  # raise it when `extract` changes: stored features are then computed again
    about: str  # one line on what it is good for
    arrays: Mapping[str, Array]
    extract: Callable[[Picture], Features]
    distances: Callable[[Features, Rows], np.ndarray]  # from a query to each row; of that pair alone
    explain: Callable[[Picture, Picture], Account] | None = None  # without it, the distance is its own one part

    prune: FirstStage | None = None  # exact: picks every row as near as the count-th, with its true distance
    shortlist: Shortlist | None = None
    extract_query: Callable[[Picture], Features] | None = None  # where a query is described more richly
    match_within: float = math.inf  # anything farther is "no match", and is not offered
    rerank: bool = False  # whether it is re-ranked by default
    check_ready: Callable[[], object] = lambda: None  # raises CbirError while something that it needs is missing

    @property
    def stamp(self) -> str:
        """Features with different stamps are never compared."""
        return f"{self.version}.{DECODER_VERSION}"

    @property
    def is_ready(self) -> bool:
        try:
            self.check_ready()
        except CbirError:
            return False
        return True

    def describe_query(self, picture: Picture) -> Features:
        return (self.extract_query or self.extract)(picture)

    def stack(self, features: list[Features]) -> Rows:
        return {name: stack_arrays([f[name] for f in features], array) for name, array in self.arrays.items()}


def stack_arrays(values: list[np.ndarray], array: Array) -> np.ndarray:
    if array.varies:
        return np.fromiter(values, dtype=object, count=len(values))
    return np.array(values, dtype=array.dtype).reshape(-1, *array.shape)


def smallest(values: np.ndarray, count: int) -> Scored:
    """The `count` smallest values and all that tie with them, in row order."""
    if count >= len(values):
        return np.arange(len(values)), values
    rows = np.flatnonzero(values <= np.partition(values, count - 1)[count - 1])
    return rows, values[rows]
