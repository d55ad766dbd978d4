"""Where collections, data sets and the model are kept."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """`CBIR_HOME`, or the user's data folder. It may not exist yet."""
    return Path(os.environ.get("CBIR_HOME") or platformdirs.user_data_dir("cbir")).expanduser().absolute()
