"""The collection's files, in memory, so that a search need not open the database to name its results."""

import os
import zlib
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cbir_core.store import pictures as stored
from cbir_core.store.connection import Database

_ENTRY = np.dtype([("id", "i8"), ("picture", "i8"), ("key", "u8"), ("twin", "u4"), ("path", "O"), ("label", "O")])


@dataclass(frozen=True)
class Catalogue:
    """`files` is sorted by picture. `key` is the start of the content hash, which orders equal distances.

    Files of one content are ordered by `twin`, a checksum of the path: the order of names could leak a label.
    """

    files: np.ndarray = field(default_factory=lambda: np.empty(0, _ENTRY))

    @cached_property
    def _pictures(self) -> np.ndarray:
        return self.files["picture"].copy()

    def files_of(self, pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows of `files` that hold the pictures, in turn; and for each, which of `pictures` it holds."""
        starts, counts = self._spans[:, pictures]
        which = np.repeat(np.arange(len(pictures)), counts)
        return (starts - counts.cumsum() + counts)[which] + np.arange(len(which)), which

    @cached_property
    def _spans(self) -> np.ndarray:
        counts = np.bincount(self._pictures)
        return np.array([counts.cumsum() - counts, counts])

    @cached_property
    def _rows_by_path(self) -> dict[str, int]:
        return dict(zip(self.files["path"], range(len(self.files)), strict=True))

    @cached_property
    def picture_count(self) -> int:
        return int(np.count_nonzero(self._spans[1]))

    @cached_property
    def by_path(self) -> np.ndarray:
        return self.files[np.argsort(self.files["path"])]

    @cached_property
    def label_counts(self) -> dict[str, int]:
        return dict(sorted(Counter(label for label in self.files["label"] if label is not None).items()))

    def row_with(self, key: np.uint64) -> int | None:
        rows = np.flatnonzero(self.files["key"] == key)
        return int(rows[0]) if len(rows) else None

    def row_of(self, path: str) -> int | None:
        return self._rows_by_path.get(path)


def content_key(content_hash: str) -> np.uint64:
    return np.uint64(int(content_hash[:16], 16))


def refreshed(catalogue: Catalogue, db: Database) -> Catalogue:
    """Reads only the files that are new."""
    old = catalogue.files
    ids = stored.file_ids(db)
    kept = old[np.isin(old["id"], ids)]
    listing = stored.read_listing(db, after=int(old["id"].max(initial=-1)))
    if len(kept) + len(listing) < len(ids):  # the file was restored from a backup
        return refreshed(Catalogue(), db)
    if len(kept) == len(old) and not listing:
        return catalogue
    new = [(id, picture, key, zlib.crc32(path), os.fsdecode(path), label) for id, picture, key, path, label in listing]
    files = np.concatenate([kept, np.array(new, _ENTRY)])
    return Catalogue(files[np.lexsort((files["twin"], files["picture"]))])
