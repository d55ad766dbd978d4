"""What the Explain page draws for `sift`."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Correspondence:
    """Each pair is (query, target)."""

    pixels: tuple[np.ndarray, np.ndarray]  # uint8 RGB
    points: tuple[np.ndarray, np.ndarray]  # (n, 2) each: x and y of the verified matches, in those pixels
    outlines: tuple[np.ndarray | None, np.ndarray | None]  # (4, 2) each: the other picture's corners, clockwise
    matched: bool  # whether the matches are too many for chance
