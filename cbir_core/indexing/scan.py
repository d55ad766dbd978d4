"""Finding the files below the indexed folders, each once, and noticing the places that cannot be reached."""

import os
import stat
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path

from cbir_core.progress import Progress
from cbir_core.store.pictures import FileState, label_of

# The thumbnail and recycle folders of Synology, QNAP and Windows. Names that start with a dot are passed over too.
_SYSTEM_NAMES = frozenset(
    {"@eadir", "#recycle", "#snapshot", "@recycle", "@recently-snapshot", "@__thumb", "__macosx", "lost+found"}
    | {"$recycle.bin", "recycler", "recycled", "system volume information", "thumbs.db", "desktop.ini"}
)
_NOT_THERE = "it is missing or empty; is its drive plugged in?"


@dataclass
class Scan:
    files: dict[str, FileState] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)  # with the reason; what they held is kept
    broken_links: list[str] = field(default_factory=list)
    live_volumes: set[str] = field(default_factory=set)

    def away(self, file: FileState) -> tuple[str, str] | None:
        """For a known file that was not found: the place that hides it, and why. None if it is really gone."""
        for place in (file.path, *map(str, Path(file.path).parents)):
            if place in self.unreadable:
                return place, self.unreadable[place]
        return None if file.volume in self.live_volumes else (file.volume, _NOT_THERE)


@dataclass(frozen=True)
class _Place:
    path: str
    folder: str
    volume: str
    device: int | None = None  # of its parent; None for a root or a link
    parts: tuple[str, ...] = ()  # below `folder`


def scan(folders: Sequence[str], excludes: Sequence[str], progress: Progress) -> Scan:
    """Earlier folders, and then real paths before links, claim a file that can be reached in two ways."""
    result = Scan()
    seen: set[tuple[int, int]] = set()
    places = deque(_Place(folder, folder, folder) for folder in folders)
    while places:
        place = places.popleft()
        try:
            status = os.stat(place.path)  # noqa: PTH116  (pathlib would double the time of a rescan)
            is_folder = stat.S_ISDIR(status.st_mode)
            if is_folder and place.device not in (None, status.st_dev):
                place = replace(place, volume=place.path)
            identity = (status.st_dev, status.st_ino)
            repeated = identity in seen and status.st_ino != 0  # some network drives have no inode numbers
            seen.add(identity)
            if repeated:
                result.live_volumes.add(place.volume)
            elif is_folder:
                _enter(place, status.st_dev, excludes, places, result)
                progress("Looking for pictures", len(result.files), 0)
            elif stat.S_ISREG(status.st_mode):
                label = label_of(place.parts)
                state = (status.st_size, status.st_mtime_ns, status.st_ino % 2**63)
                result.files[place.path] = FileState(place.path, label, place.folder, place.volume, *state)
                result.live_volumes.add(place.volume)
        except OSError as error:
            _note_failure(place, error, result)
    return result


def _enter(place: _Place, device: int, excludes: Sequence[str], places: deque[_Place], result: Scan) -> None:
    with os.scandir(place.path) as listing:
        entries = sorted((entry for entry in listing if not _is_hidden(entry)), key=lambda entry: entry.name)
    if not entries and place.parts and place.device is None:
        result.unreadable[place.path] = _NOT_THERE  # a link to an empty mount point
    real = []
    for entry in entries:
        parts = (*place.parts, entry.name)
        if any(_matches(pattern, entry, parts) for pattern in excludes):
            result.live_volumes.update((place.volume, entry.path))
        elif entry.is_symlink():
            places.append(_Place(entry.path, place.folder, place.volume, None, parts))
        else:
            real.append(_Place(entry.path, place.folder, place.volume, device, parts))
    places.extendleft(reversed(real))


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(".") or entry.name.lower() in _SYSTEM_NAMES:
        return True
    return os.name == "nt" and bool(getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0) & 2)


def _matches(pattern: str, entry: os.DirEntry[str], parts: tuple[str, ...]) -> bool:
    """By its name, its path below the indexed folder, or its whole path."""
    return any(fnmatch(text, pattern.rstrip("/")) for text in (entry.name, "/".join(parts), entry.path))


def _note_failure(place: _Place, error: OSError, result: Scan) -> None:
    path = Path(place.path)
    if not isinstance(error, FileNotFoundError):
        result.unreadable[place.path] = f"it cannot be read ({error.strerror})"
    elif place.parts and path.is_symlink():
        # A target that vanished from among other files was deleted. One that took its folder along is on a drive.
        if next(path.resolve().parent.glob("*"), None):
            result.broken_links.append(place.path)
        else:
            result.unreadable[place.path] = "it is a link to something that is missing"
