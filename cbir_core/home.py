"""Where collections, data sets and the model are kept."""

import os
import re
from pathlib import Path

import platformdirs

from cbir_core.errors import CbirError
from cbir_core.text import printable


def data_folder() -> Path:
    """`CBIR_HOME`, or the user's data folder. It may not exist yet."""
    return Path(os.environ.get("CBIR_HOME") or platformdirs.user_data_dir("cbir")).expanduser().absolute()


def collection_path(name: str | os.PathLike[str]) -> Path:
    """A name stands for `NAME.duckdb` in the data folder; anything that ends in `.duckdb` is a path."""
    name = os.fspath(name)
    is_path = name.endswith(".duckdb")
    if not is_path and not (re.fullmatch(r'[^./\\:*?"<>|][^/\\:*?"<>|]{0,59}', name) and name == name.strip()):
        raise CbirError(f"'{name}' cannot name a collection. Use a short plain name, or a path that ends in .duckdb.")
    path = (Path(absolute(name)) if is_path else data_folder() / f"{name}.duckdb").resolve()
    if "?" in str(path) or str(path) != printable(str(path)):
        raise CbirError(f"DuckDB cannot keep a file at {path}. Use a path with no ? and no unprintable character.")
    exists(path)  # refuses a place that cannot be reached
    return path


def exists(path: Path) -> bool:
    """`Path.exists` says no to any error. A collection on a drive that falters would then be made anew, empty."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    except OSError as error:
        raise CbirError(f"Cannot reach {path} ({error.strerror}). Put that right, or choose another place.") from error
    return True


def absolute(path: str | os.PathLike[str]) -> str:
    """Links stay as the user named them."""
    if not os.fspath(path):
        raise CbirError("A path is empty. Name the folder, or use . for this one.")
    return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111


def collection_names() -> list[str]:
    return sorted(path.stem for path in data_folder().glob("[!.]*.duckdb"))
