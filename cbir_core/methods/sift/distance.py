"""The distance of two pictures, 1 / (1 + their verified matches), and its explanation."""

import numpy as np

from cbir_core.images import Picture
from cbir_core.methods.base import Account, Features, Part, Rows
from cbir_core.methods.sift.features import extract, extract_query
from cbir_core.methods.sift.keypoints import QUERY, STORED, Detail, seen
from cbir_core.methods.sift.steps import Correspondence
from cbir_core.methods.sift.verification import verify

MIN_INLIERS = 10  # fewer can agree by chance
MATCH_WITHIN = 1 / (1 + MIN_INLIERS)


def distances(query: Features, rows: Rows) -> np.ndarray:
    frames = query["frames"].astype(np.float64)
    inliers = [
        len(verify(frames, query["codes"], target_frames.astype(np.float64), target_codes)[0])
        for target_frames, target_codes in zip(rows["frames"], rows["codes"], strict=True)
    ]
    return 1 / (1 + np.array(inliers, np.float64))


def explain(query: Picture, target: Picture) -> Account:
    a, b = extract_query(query), extract(target)
    target_frames = b["frames"].astype(np.float64)
    inliers, homography = verify(a["frames"].astype(np.float64), a["codes"], target_frames, b["codes"])
    matched = len(inliers) >= MIN_INLIERS
    to_query, to_target = _enlargement(query, QUERY), _enlargement(target, STORED)
    view = to_query @ homography @ np.linalg.inv(to_target)
    steps = Correspondence(
        pixels=(query.pixels, target.pixels),
        points=(
            _mapped(a["frames"][inliers[:, 0], :2], to_query),
            _mapped(target_frames[inliers[:, 1], :2], to_target),
        ),
        outlines=(_outline(target, view), _outline(query, np.linalg.pinv(view))) if matched else (None, None),
        matched=matched,
    )
    name = f"{len(inliers)} verified {'match' if len(inliers) == 1 else 'matches'}"
    return Account((Part(name, 1 / (1 + len(inliers))),), steps)


def _enlargement(picture: Picture, detail: Detail) -> np.ndarray:
    """The homography from the places of keypoints to the picture's own pixels."""
    y, x = np.divide(picture.pixels.shape[:2], seen(picture, detail).shape[:2])
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def _mapped(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return mapped[:, :2] / mapped[:, 2:]


def _outline(picture: Picture, homography: np.ndarray) -> np.ndarray | None:
    """None if a corner lies beyond the horizon, where it has no place in the other picture."""
    height, width = picture.pixels.shape[:2]
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)]) - 0.5
    in_front = corners @ homography[2, :2] + homography[2, 2] > 0
    return _mapped(corners, homography) if in_front.all() else None
