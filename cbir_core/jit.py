"""The one way in which this package compiles a function."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import event

# Sums may be regrouped, so that loops vectorise. Infinities keep their meaning: MSHP blocks with them.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}

# glibc hands freed memory back to the system unless it has once freed a block this large. The kernels' megabyte arrays
# would then be paged in again for each picture, which costs a quarter of the time. This block is never touched.
np.empty(16_000_000, np.uint8)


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


def when_compiling(tell: Callable[[], object]) -> None:
    """Call `tell` once, if a kernel has to be compiled rather than loaded. That happens once an install."""

    class Listener(event.Listener):
        told = False

        def on_start(self, _: event.Event) -> None:
            if not self.told:
                self.told = True
                tell()

        def on_end(self, _: event.Event) -> None:
            pass

    event.register("numba:compile", Listener())
