"""A thumbnail, and the part of it that is picture rather than border or caption bar."""

from dataclasses import dataclass

import cv2
import numpy as np

from cbir_core.jit import kernel

_WIDEST_MARGIN = 0.33  # of the side; an upright photo on a wide screen has nearly this much on each side
_WIDEST_BAR = 0.25


@dataclass(frozen=True, eq=False)
class Thumbnail:
    """`pixels` is (height, width, 3) uint8; `content` is the box inside any plain margins and caption bars."""

    pixels: np.ndarray
    grey: np.ndarray
    content: np.ndarray


def read_thumbnail(data: bytes, content: np.ndarray | None = None) -> Thumbnail:
    """Pass `content` if it is known from an earlier reading."""
    pixels = np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR))
    grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    return Thumbnail(pixels, grey, _content_box(pixels, grey) if content is None else content)


def _content_box(pixels: np.ndarray, grey: np.ndarray) -> np.ndarray:
    darkest, brightest = cv2.minMaxLoc(grey)[:2]
    tolerance = 1 + int(brightest - darkest) // 24  # relative, or all of a dark photo would be margin
    colours = cv2.cvtColor(pixels, cv2.COLOR_BGR2YCrCb)
    height, width = grey.shape
    left, top, right, bottom = 0, 0, width, height
    for _ in range(2):  # a bar inside a border spans the picture only once the border is gone
        rows = colours[:, left:right]
        top = _margin(rows, top, tolerance)
        bottom = height - _margin(rows[::-1], height - bottom, tolerance)
        columns = colours[top:bottom].swapaxes(0, 1)
        left = _margin(columns, left, tolerance)
        right = width - _margin(columns[::-1], width - right, tolerance)
    return np.array([left, top, right, bottom], float)


@kernel
def _margin(lines: np.ndarray, start: int, tolerance: int) -> int:
    """The first line, from `start` on, that is neither plain nor part of a caption bar."""
    limit = int(_WIDEST_MARGIN * len(lines))
    first = start
    while first < limit and _is_plain(lines[first], tolerance):
        first += 1

    # Lettering is a caption only if its ground ends at a straight edge, for good. Between lines of text it returns.
    ground = _mean_colour(lines[max(first - 1, start)])
    beyond = len(lines) // 16
    searched = lines[first : first + int(_WIDEST_BAR * len(lines)) + beyond]
    shares = np.array([_share_near(line, ground, 2 * tolerance) for line in searched])
    for line in range(2, min(len(shares) - beyond - 2, limit - first)):
        if shares[line] > 0.8 and shares[line + 2] < 0.55 and shares[line + 2 : line + 3 + beyond].max() < 0.65:
            return first + line + 1
    return first


@kernel
def _is_plain(line: np.ndarray, tolerance: int) -> bool:
    """JPEG ripples run along a border's inner edge, so a few pixels may stray a little."""
    mean = _mean_colour(line)
    return _share_near(line, mean, tolerance) >= 0.9 and _share_near(line, mean, 4 * tolerance) == 1


@kernel
def _mean_colour(line: np.ndarray) -> tuple[int, int, int]:
    return round(line[:, 0].mean()), round(line[:, 1].mean()), round(line[:, 2].mean())


@kernel
def _share_near(line: np.ndarray, colour: tuple[int, int, int], tolerance: int) -> float:
    """Colours are YCrCb. JPEG smears the last two, so they are allowed more."""
    near = 0
    for n in range(len(line)):
        tint = max(abs(line[n, 1] - colour[1]), abs(line[n, 2] - colour[2]))
        near += abs(line[n, 0] - colour[0]) <= tolerance and tint <= 3 * tolerance
    return near / len(line)
