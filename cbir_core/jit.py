"""The one way in which this package compiles a function."""

from collections.abc import Callable
from typing import Any

import numba

# Sums may be regrouped, so that loops vectorise. Infinities keep their meaning: MSHP blocks with them.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use and keep the result on disk.

    Kernels release the GIL and run under thread pools: numba's own `parallel=True` aborts the process when two of
    Streamlit's threads enter it.
    """
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # numba found no folder that it can write to
        return numba.njit(**_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """A helper that is compiled into the kernels that call it."""
    return numba.njit(forceinline=True, **_OPTIONS)(function)
