"""Wang's 1,000 pictures, sorted into folders under the first paper's class names."""

import hashlib
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cbir_core import images
from cbir_core.datasets.files import staged
from cbir_core.errors import CbirError, PictureError
from cbir_core.evaluation.published import WANG_CLASSES
from cbir_core.progress import Progress

URL = "http://wang.ist.psu.edu/~jwang/test1.tar"
COUNT = 1000
DIGEST = "2b77e07fdb475a15414e846deaad0272e186e8d7b86cca847a5ef8e3e6940bb4"  # of 0.jpg to 999.jpg, joined
_LARGEST = 2_000_000  # twenty times Wang's largest picture
_NAME = re.compile(r"(?:.*/)?(0|[1-9][0-9]{0,2})\.jpg", re.DOTALL)
_CURE = "Get test1.tar another way, and run `cbir get wang --from ARCHIVE_OR_FOLDER`."


def install(folder: Path, source: str | Path | None, progress: Progress) -> list[str]:
    """Returns what the user should know of this copy."""
    source = source or URL
    with staged(folder) as scratch:
        is_address = str(source).startswith(("http://", "https://"))
        local = _download(str(source), scratch, progress) if is_address else Path(source).expanduser()
        files = [scratch / WANG_CLASSES[number // 100] / f"{number}.jpg" for number in range(COUNT)]
        for done, (number, data) in enumerate(_numbered_pictures(local)):
            progress("Unpacking Wang", min(done, COUNT), COUNT)
            files[number].parent.mkdir(exist_ok=True)
            files[number].write_bytes(data)
        if missing := [file.name for file in files if not file.exists()]:
            raise CbirError(f"{source} lacks {len(missing):,} of Wang's pictures, such as {missing[0]}. {_CURE}")
        digest = hashlib.sha256()
        for file in files:
            digest.update(file.read_bytes())
        if digest.hexdigest() == DIGEST:
            return []
        for file in files:
            try:
                images.read_picture(file)
            except PictureError as error:
                raise CbirError(f"{source} is incomplete: of {file.name}, {error}. {_CURE}") from error
    return ["This copy of Wang differs from the one behind the recorded results, so its figures may differ too."]


def _numbered_pictures(source: Path) -> Iterator[tuple[int, bytes]]:
    """Only a number is taken from a member's name, so no archive decides where anything is written."""
    try:
        if source.is_dir():
            inner = source / "image.orig"
            for file in (inner if inner.is_dir() else source).iterdir():
                if (found := _NAME.fullmatch(file.name)) and file.is_file() and file.stat().st_size <= _LARGEST:
                    yield int(found[1]), file.read_bytes()
        elif zipfile.is_zipfile(source):
            with zipfile.ZipFile(source) as archive:
                for entry in archive.infolist():
                    if (found := _NAME.fullmatch(entry.filename)) and entry.file_size <= _LARGEST:
                        yield int(found[1]), archive.read(entry)
        else:
            with tarfile.open(source) as tar:
                for member in tar:
                    found = _NAME.fullmatch(member.name) if member.isfile() and member.size <= _LARGEST else None
                    if found and (stream := tar.extractfile(member)):
                        yield int(found[1]), stream.read()
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise CbirError(f"{source.name} is not a whole tar or zip archive. {_CURE}") from error
    except OSError as error:
        raise CbirError(f"Cannot read {source} ({error.strerror or error}). {_CURE}") from error


@dataclass
class _Bar:
    """What pooch expects of a progress bar."""

    progress: Progress
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        self.progress("Downloading Wang", min(self.done, self.total), self.total)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def _download(url: str, folder: Path, progress: Progress) -> Path:
    import pooch  # slow to import

    file = folder / "the download"
    try:
        pooch.HTTPDownloader(progressbar=_Bar(progress), chunk_size=1 << 16, timeout=20)(url, str(file), None)
    except OSError as error:  # every error of requests is one
        raise CbirError(f"Could not download {url} ({type(error).__name__}). {_CURE}") from error
    return file
