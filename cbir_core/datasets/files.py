"""Writing a data set's pictures into the data folder."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cbir_core.errors import CbirError


@contextlib.contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder. The pictures written below it move into `folder` only when all of them are there."""
    try:
        folder.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
            yield Path(scratch)
            for file in Path(scratch).glob("*/*.jpg"):
                target = folder / file.relative_to(scratch)
                if not target.exists() or target.read_bytes() != file.read_bytes():  # else it would be read again
                    target.parent.mkdir(parents=True, exist_ok=True)
                    file.replace(target)
    except OSError as error:
        raise CbirError(f"Cannot write to {folder} ({error.strerror}). Check its space and permissions.") from error
