"""Finding the files below the indexed folders, each once, and noticing the places that cannot be reached."""

import contextlib
import os
import stat
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path

from cbir_core.images import SUFFIXES
from cbir_core.progress import Progress
from cbir_core.store.pictures import FileState, label_of

# The thumbnail and recycle folders of Synology, QNAP and Windows. Names that start with a dot are passed over too.
_SYSTEM_NAMES = frozenset(
    {"@eadir", "#recycle", "#snapshot", "@recycle", "@recently-snapshot", "@__thumb", "__macosx", "lost+found"}
    | {"$recycle.bin", "recycler", "recycled", "system volume information", "thumbs.db", "desktop.ini"}
)
_PICTURE_ENDINGS = tuple(SUFFIXES)
_LARGEST = 2**63 - 1  # that the store holds; Windows can date a file to 1601
_NOT_THERE = "it is missing or has no pictures; is its drive plugged in?"


@dataclass
class Scan:
    files: dict[str, FileState] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)  # with the reason; what they held is kept
    broken_links: set[str] = field(default_factory=set)
    live_volumes: set[str] = field(default_factory=set)  # those that are seen to hold pictures
    devices: dict[str, int] = field(default_factory=dict)  # of each indexed folder, mount point and linked folder

    def look_again(self) -> None:
        """A drive may have been unplugged since the scan began."""
        for path, device in self.devices.items():
            with contextlib.suppress(OSError):
                if Path(path).stat().st_dev == device and (path not in self.live_volumes or _entries(path)):
                    continue
            self.unreadable[path] = _NOT_THERE

    def away(self, file: FileState) -> tuple[str, str] | None:
        """For a known file that was not found: the place that hides it, and why. None if it is really gone."""
        for place in (file.path, *map(str, Path(file.path).parents)):
            if place in self.unreadable:
                return place, self.unreadable[place]
            if place != file.path and place in self.broken_links:
                return place, _NOT_THERE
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
            if is_folder and place.device != status.st_dev:
                result.devices[place.path] = status.st_dev
            identity = (status.st_dev, status.st_ino)
            repeated = identity in seen and status.st_ino != 0  # some network drives have no inode numbers
            seen.add(identity)
            if repeated:
                if not is_folder or _entries(place.path):
                    result.live_volumes.add(place.volume)
            elif is_folder:
                _enter(place, status.st_dev, excludes, places, result)
                progress("Looking for pictures", len(result.files), 0)
            elif stat.S_ISREG(status.st_mode):
                label = label_of(place.parts)
                state = (status.st_size, min(max(status.st_mtime_ns, -_LARGEST), _LARGEST), status.st_ino & _LARGEST)
                result.files[place.path] = FileState(place.path, label, place.folder, place.volume, *state)
                if place.path.lower().endswith(_PICTURE_ENDINGS):  # an empty mount point may hold a marker file
                    result.live_volumes.add(place.volume)
        except OSError as error:
            _note_failure(place, error, result)
    return result


def _enter(place: _Place, device: int, excludes: Sequence[str], places: deque[_Place], result: Scan) -> None:
    entries = _entries(place.path)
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


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as listing:
        return sorted((entry for entry in listing if not _is_hidden(entry)), key=lambda entry: entry.name)


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    if entry.name.endswith((".duckdb", ".duckdb.wal")):  # even reading one would drop this process's lock on it
        return True
    if entry.name.startswith(".") or entry.name.lower() in _SYSTEM_NAMES:
        return True
    return os.name == "nt" and bool(getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0) & 2)


def _matches(pattern: str, entry: os.DirEntry[str], parts: tuple[str, ...]) -> bool:
    """By its name, its path below the indexed folder, or its whole path; as a pattern or as it stands, in any case."""
    pattern = pattern.rstrip("/").lower()
    texts = [text.lower() for text in (entry.name, "/".join(parts), entry.path)]
    return pattern in texts or any(fnmatch(text, pattern) for text in texts)


def _note_failure(place: _Place, error: OSError, result: Scan) -> None:
    path = Path(place.path)
    if not isinstance(error, FileNotFoundError):
        result.unreadable[place.path] = f"it cannot be read ({error.strerror})"
    elif place.parts and path.is_symlink():
        # A target that vanished from among other files was deleted. One that took its folder along is on a drive.
        if next(path.resolve().parent.glob("*"), None):
            result.broken_links.add(place.path)
        else:
            result.unreadable[place.path] = "it is a link to something that is missing"
