"""Search by picture, and see why two pictures match. Start at `Collection`."""

import importlib
from typing import TYPE_CHECKING, Any

from cbir_core.errors import CbirError

if TYPE_CHECKING:
    from cbir_core.collection import Collection
    from cbir_core.explanation import explain

__all__ = ["CbirError", "Collection", "explain"]


def __getattr__(name: str) -> Any:
    # On first use, so that `cbir --help` need not wait for numba and DuckDB.
    if name in __all__:
        return getattr(importlib.import_module("cbir_core.collection"), name)
    raise AttributeError(name)
