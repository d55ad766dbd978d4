"""Groups of identical files and of edited copies."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cbir_core.errors import CbirError
from cbir_core.progress import Progress
from cbir_core.search.catalogue import Catalogue
from cbir_core.search.copies import find_copies
from cbir_core.search.results import Entry, entry
from cbir_core.store import pictures as stored
from cbir_core.store.file import reading


@dataclass(frozen=True)
class Copy(Entry):
    width: int
    height: int
    bytes: int
    present: bool  # not while its drive is away, nor after a move that no rescan has seen


@dataclass(frozen=True)
class Group:
    kind: str  # "identical" when every file has the same bytes, else "edited"
    copies: tuple[Copy, ...]  # the best first: one that is present, with most pixels, then most bytes

    @property
    def paths(self) -> list[str]:
        return [copy.path for copy in self.copies]

    @property
    def spare_bytes(self) -> int:
        """What the files after the best take. Links to one file are indexed once, so they never count."""
        return sum(copy.bytes for copy in self.copies[1:] if copy.present)


def find_groups(path: Path, catalogue: Catalogue, progress: Progress) -> list[Group]:
    """Those with the most space to save come first."""
    _, first, holders = np.unique(catalogue.files["key"], return_index=True, return_counts=True)
    pictures = catalogue.files["picture"][first]  # in the order of their hashes, so names play no part

    def thumbnails(numbers: Sequence[int]) -> list[bytes]:
        wanted = pictures[list(numbers)].tolist()
        with reading(path) as db:
            found = stored.read_thumbnails(db, wanted)
        if len(found) < len(set(wanted)):
            raise CbirError("Pictures were removed during the search for copies. Start it again.")
        return [found[picture] for picture in wanted]

    families = find_copies(len(pictures), thumbnails, progress)
    edited = [number for family in families for number in family]
    families += [[number] for number in np.setdiff1d(np.flatnonzero(holders > 1), edited)]

    members = [catalogue.files[catalogue.files_of(pictures[family])[0]] for family in families]
    entries = {int(record["id"]): entry(record) for records in members for record in records}
    with reading(path) as db:
        files = stored.read_files(db, entries)
        sizes = stored.read_sizes(db, {file.picture for file in files})
    copies = {}
    for file in files:
        width, height = sizes[file.picture]
        present = os.access(file.state.path, os.F_OK)
        copies[file.id] = Copy(
            **vars(entries[file.id]), width=width, height=height, bytes=file.state.size, present=present
        )
    groups = [
        Group("edited" if len(family) > 1 else "identical", tuple(sorted(held, key=_best_first)))
        for family, records in zip(families, members, strict=True)
        if len(held := [copies[id] for id in records["id"] if id in copies]) > 1
    ]
    return sorted(groups, key=lambda group: (-group.spare_bytes, group.paths))


def _best_first(copy: Copy) -> tuple[bool, int, int, str]:
    return not copy.present, -copy.width * copy.height, -copy.bytes, copy.path


def as_rows(groups: Sequence[Group]) -> list[dict[str, object]]:
    """A row a file, for a spreadsheet."""
    return [
        {"group": number, "kind": group.kind, "best": copy is group.copies[0], **_facts(copy)}
        for number, group in enumerate(groups, 1)
        for copy in group.copies
    ]


def as_json(groups: Sequence[Group]) -> list[dict[str, object]]:
    return [{"kind": g.kind, "paths": g.paths, "files": [_facts(copy) for copy in g.copies]} for g in groups]


def _facts(copy: Copy) -> dict[str, object]:
    return {"path": copy.path, "width": copy.width, "height": copy.height, "bytes": copy.bytes, "present": copy.present}
