"""The work on one file. It is the same on a thread and on a cluster's worker."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cbir_core import images
from cbir_core.errors import CbirError, PictureError
from cbir_core.methods import get_method
from cbir_core.methods.base import Features
from cbir_core.store.pictures import FileState, Skipped

UNREADABLE = "it cannot be read"


@dataclass(frozen=True)
class Task:
    file: FileState
    stamps: dict[str, str]  # the methods wanted
    known: dict[str, tuple[str, ...]]  # stored contents that this file may hold, with the methods that each lacks


@dataclass(frozen=True)
class Described:
    file: FileState
    hash: str
    picture: tuple[int, int, bytes] | None = None  # width, height and thumbnail of a new content
    features: dict[str, Features] = field(default_factory=dict)


# Describes the tasks, on threads or on a cluster, and yields the results in order.
type Workers = Callable[[Sequence[Task]], Generator[Described | Skipped]]


def describe(task: Task) -> Described | Skipped:
    """Reads the file once, and decodes it at most once."""
    file = task.file
    check_stamps(task.stamps)
    try:
        data = images.read_bytes(Path(file.path))
        if len(data) != file.size:
            return Skipped(file.path, "it changed while it was being read; it is tried again at the next rescan")
        content = images.content_hash(data)
        lacking = task.known.get(content, tuple(task.stamps))
        if not lacking and content in task.known:
            return Described(file, content)
        picture = images.read_picture(data)
    except PictureError as error:
        claims_to_be_one = Path(file.path).suffix.lower() in images.SUFFIXES
        listed = claims_to_be_one or str(error) not in (images.NOT_A_PICTURE, images.EMPTY)
        return Skipped(file.path, str(error) if listed else None, file.size, file.mtime_ns)
    except OSError as error:
        return Skipped(file.path, f"{UNREADABLE} ({error.strerror})")
    except MemoryError:
        return Skipped(file.path, "there is not enough memory to decode it")

    features = {name: get_method(name).extract(picture) for name in lacking}
    new = None if content in task.known else (picture.width, picture.height, images.thumbnail(picture))
    return Described(file, content, new, features)


def check_stamps(stamps: dict[str, str]) -> None:
    for name, stamp in stamps.items():
        if get_method(name).stamp != stamp:
            raise CbirError(
                f"A worker has version {get_method(name).stamp} of {name}, not {stamp}. Give all the same release."
            )
