"""The intermediate values of a comparison by colour."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from cbir_core.images import Picture
from cbir_core.methods.colour.spaces import BINS, Space, merged


@dataclass(frozen=True)
class ColourSteps:
    """Each field holds the query's value, then the target's."""

    space: Space
    pictures: tuple[Picture, Picture]
    histograms: tuple[np.ndarray, np.ndarray]

    @property
    def palette(self) -> np.ndarray:
        return palette(self.space, len(self.histograms[0]))

    def quantised(self, picture: Picture) -> np.ndarray:
        """The picture with each pixel in the colour of its bin."""
        bins = self.space.bins(picture.pixels.reshape(-1))
        steps_merged = BINS // len(self.palette)
        return self.palette[bins // 16 // steps_merged * 16 + bins % 16].reshape(picture.pixels.shape)


@dataclass(frozen=True)
class CodeSteps:
    colours: ColourSteps
    halves: tuple[np.ndarray, np.ndarray]  # (node, left or right)
    bits: tuple[np.ndarray, np.ndarray]


@cache
def palette(space: Space, bins: int) -> np.ndarray:
    """The mean of the sRGB colours that fall in each bin; grey for a bin that none reaches."""
    cube = np.mgrid[0:256:5, 0:256:5, 0:256:5].reshape(3, -1).T.astype(np.uint8, order="C")
    cube.flags.writeable = False
    where = space.bins(cube.reshape(-1))
    counts, *sums = (merged(np.bincount(where, weights, BINS), bins) for weights in (None, *cube.T))
    return np.where(counts > 0, np.array(sums) / np.maximum(counts, 1), 128).T.round().astype(np.uint8)
