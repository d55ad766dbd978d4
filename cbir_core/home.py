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
    if name.endswith(".duckdb"):
        return Path(name).expanduser().resolve()
    if not re.fullmatch(r'[^./\\:*?"<>|][^/\\:*?"<>|]{0,59}', name) or name != printable(name).strip():
        raise CbirError(f"'{name}' cannot name a collection. Use a short plain name, or a path that ends in .duckdb.")
    return (data_folder() / f"{name}.duckdb").resolve()


def collection_names() -> list[str]:
    return sorted(path.stem for path in data_folder().glob("[!.]*.duckdb"))
