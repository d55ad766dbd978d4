"""Drawings over whole pictures: a vector field, a region, and where two pictures are alike."""

import cv2
import numpy as np
import plotly.graph_objects as go

from cbir_core.images import Picture, Region, within
from cbir_core.plots import common
from cbir_core.plots.common import ORANGE, canvas, outline, placed, strokes

_ARROW_SPACING = 8
_YELLOW = "#ffd23f"


def vector_field(field: np.ndarray, edge_map: np.ndarray) -> go.Figure:
    """An arrow's length goes as the fourth root of the field's strength, or the far ones could not be seen."""
    height, width = edge_map.shape
    y, x = np.mgrid[_ARROW_SPACING // 2 : height : _ARROW_SPACING, _ARROW_SPACING // 2 : width : _ARROW_SPACING]
    vectors = (field[0, y, x] + 1j * field[1, y, x]).ravel()
    seen = np.abs(vectors) > 1e-3 * np.abs(vectors).max()
    vectors, centres = vectors[seen], (x + 1j * y).ravel()[seen]
    lengths = _ARROW_SPACING * 1.2 * (np.abs(vectors) / np.abs(vectors).max(initial=1e-30)) ** 0.25
    arrow = np.array([-0.5, 0.5, 0.15 + 0.2j, 0.5, 0.15 - 0.2j])  # tail, tip, barb, tip, barb
    paths = centres[:, None] + (vectors / np.abs(vectors) * lengths)[:, None] * arrow
    ground = placed((np.sqrt(edge_map) * 200).astype(np.uint8), 0, 0, width, height)
    return canvas([ground], (width, height), [strokes(np.dstack([paths.real, paths.imag]), _YELLOW, 1)], 440)


def region_picker(picture: Picture, region: Region | None) -> go.Figure:
    """Its axes are in pixels of the upright original, whatever size it is shown at."""
    size = picture.width, picture.height
    corners = {"type": "scatter", "mode": "markers", "x": [0, size[0]], "y": [0, size[1]], "opacity": 0}
    traces = [corners | {"hoverinfo": "none"}, strokes([outline(*region)] if region else [], ORANGE, 3)]
    drawing = canvas([placed(picture.pixels, 0, 0, *size)], size, traces, 460, dragmode="select", selectdirection="any")
    return drawing.update_xaxes(fixedrange=False).update_yaxes(fixedrange=False)


def with_region(picture: Picture, region: Region | None) -> np.ndarray:
    """For display: dimmed outside the region."""
    pixels = within(picture.pixels, 640)
    if not region:
        return pixels
    x, y, width, height = np.rint(np.multiply(region, pixels.shape[1] / picture.width)).astype(int).tolist()
    shown = pixels // 3
    shown[y : y + height, x : x + width] = pixels[y : y + height, x : x + width]
    return cv2.rectangle(shown, (x, y), (x + width, y + height), (240, 138, 36), 3)


def spotlights(pixels: tuple[np.ndarray, np.ndarray], maps: tuple[np.ndarray, np.ndarray]) -> go.Figure:
    """Each picture, lit where its map is high."""
    lit = []
    for picture, weights in zip(pixels, maps, strict=True):
        low, high = np.quantile(weights, [0.3, 0.85])
        share = ((weights - low) / max(high - low, 1e-12)).clip(0, 1).astype(np.float32)
        light = cv2.resize(share, picture.shape[1::-1], interpolation=cv2.INTER_LINEAR)
        lit.append((picture * (0.2 + 0.8 * light[..., None])).astype(np.uint8))
    return canvas(*common.side_by_side(*lit), [], 420, "Query and target: the brighter, the more alike")


def correspondences(
    pixels: tuple[np.ndarray, np.ndarray],
    shares: tuple[np.ndarray, np.ndarray],
    border: tuple[int, np.ndarray] | None,
    title: str,
) -> go.Figure:
    """Lines between matched points, and an outline on one side. Points are shares of a picture's width and height."""
    pictures, size = common.side_by_side(*pixels)
    ends = np.stack([common.on_picture(*side) for side in zip(pictures, shares, strict=True)], axis=1)
    traces = [strokes(ends, _YELLOW, 1, mode="lines+markers", marker={"size": 6})]
    if border is not None:
        side, corners = border
        traces.append(
            strokes([common.on_picture(pictures[side], corners[[0, 1, 2, 3, 0]].clip(0, 1))], common.BRIGHT, 4)
        )
    return canvas(pictures, size, traces, 420, title)
