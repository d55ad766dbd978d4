"""Descriptors as sign bits, 64 to an integer."""

from typing import Any

import numpy as np
from numba.extending import intrinsic


def sign_bits(vectors: np.ndarray) -> np.ndarray:
    """(n, 64·m) floats -> (n, m) uint64."""
    return np.packbits(vectors > 0, axis=1, bitorder="little").view("<u8")


@intrinsic
def count_bits(_context: Any, integer: Any) -> Any:
    """For kernels: the number of set bits, as the processor's own instruction where it has one."""
    return integer(integer), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])
