"""Tiles, their histograms, and their matching."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from cbir_core.methods.base import Pair
from cbir_core.methods.hiremath.tiles import Grid, at_resolution
from cbir_core.plots import common
from cbir_core.plots.common import BLUE, GREY, ORANGE, axis, canvas, figure, line, outline, strokes

_HALVES = (("H1", BLUE, "solid"), ("H2", ORANGE, "dash"))


def tile_boxes(pixels: np.ndarray, grid: Grid) -> np.ndarray:
    """(tile, x y width height), in pixels of the full resolution."""
    side = grid.tile_side * (2 if grid.halved else 1)
    return np.array([(x, y, side, side) for y in range(0, len(pixels), side) for x in range(0, pixels.shape[1], side)])


def grid_picture(pixels: np.ndarray, grid: Grid, chosen: int | None) -> go.Figure:
    boxes, size = tile_boxes(pixels, grid), (pixels.shape[1], len(pixels))
    traces = [
        strokes([outline(*box) for box in boxes], "white", 1),
        strokes([] if chosen is None else [outline(*boxes[chosen])], common.BRIGHT, 5),
        common.labels_on_photo(boxes[:, :2] + boxes[:, 2:] / 2, range(len(boxes)), 11),
    ]
    title = f"{grid.name}: tiles of {grid.tile_side} px"
    return canvas([common.placed(at_resolution(pixels, grid), 0, 0, *size)], size, traces, 175, title)


def histograms(counts: np.ndarray) -> go.Figure:
    """`counts` is (H1 or H2, level)."""
    traces = [
        line(np.arange(256), values, colour, 1.5, dash, name=name)
        for values, (name, colour, dash) in zip(counts, _HALVES, strict=True)
    ]
    return figure(traces, 330, "Conditional histograms", xaxis=axis("level"), yaxis=axis("count"))


def cumulative_histogram(counts: np.ndarray, statistics: np.ndarray, half: int) -> go.Figure:
    """One histogram's cumulative form, with its stored slope, mean and mean deviation."""
    slope, mean, deviation = statistics.tolist()
    name, colour, _ = _HALVES[half]
    ends, band = np.array([0, 255]), outline(0, mean - deviation, 255, 2 * deviation)
    traces = [
        line(
            band[:, 0],
            band[:, 1],
            GREY,
            0,
            fill="toself",
            fillcolor="rgba(139,146,156,.2)",
            name=f"mean deviation {deviation:.3f}",
        ),
        line(ends, [mean, mean], GREY, 2, "dot", name=f"mean {mean:.3f}"),
        line(ends, mean + slope * (ends - 127.5), GREY, 2, "dash", name=f"slope {slope:.5f}"),
        line(np.arange(256), counts.cumsum() / max(counts.sum(), 1), colour, 3),
    ]
    return figure(traces, 330, f"Cumulative {name}", xaxis=axis("level"), yaxis=axis("share", range=[-0.05, 1.05]))


def distance_matrix(matrix: np.ndarray, taken: Sequence[Pair]) -> go.Figure:
    """The last of `taken` is the chosen cell. The rows and columns of those before it are blocked."""
    size, earlier = len(matrix), taken[:-1]
    free = matrix.copy()
    free[[pair.query_tile for pair in earlier], :] = free[:, [pair.target_tile for pair in earlier]] = np.nan
    cells = [(pair.target_tile, pair.query_tile) for pair in taken]
    crosses = [path for x, y in cells for path in (((-0.5, y), (size - 0.5, y)), ((x, -0.5), (x, size - 0.5)))]
    heat = {
        **{"type": "heatmap", "z": free, "zmin": float(matrix.min()), "zmax": float(matrix.max()) + 1e-6},
        **{"colorscale": [[0, "#e4f0fb"], [0.35, "#5b9fe0"], [1, "#12345c"]], "xgap": 1, "ygap": 1},
        "colorbar": {"thickness": 10, "outlinewidth": 0},
        "hovertemplate": "query %{y}, target %{x}: %{z:.2f}<extra></extra>",
        "hoverongaps": False,
        "texttemplate": "%{z:.1f}" if size <= 6 else "",
    }
    traces = [
        heat,
        strokes(crosses[:-2], "rgba(139,146,156,.35)", 1),
        common.labels(cells[:-1], range(1, len(cells)), size=11 if size > 6 else 18, weight=700),
        strokes(crosses[-2:], ORANGE, 1, dash="dot"),
        strokes([outline(x - 0.5, y - 0.5, 1, 1) for x, y in cells[-1:]], ORANGE, 4),
    ]
    ticks = {"dtick": 1 if size <= 6 else 2, "showgrid": False, "zeroline": False, "constrain": "domain"}
    return figure(
        traces,
        470,
        "Distance matrix; blocked lines are struck out",
        xaxis=axis("target tile", range=[-0.5, size - 0.5], **ticks),
        yaxis=axis("query tile", range=[size - 0.5, -0.5], scaleanchor="x", **ticks),
    )


def bipartite_graph(
    query: np.ndarray, target: np.ndarray, grid: Grid, taken: Sequence[Pair], stress_last: bool = True
) -> go.Figure:
    """The query's tiles above, the target's below."""
    count = grid.count
    gap = 0.13 * count if count > 6 else 0.7
    pitch = 1.06 if count > 6 else 2.2
    nodes = [
        common.placed(pixels[y : y + side, x : x + side], tile * pitch, top, 1, 1)
        for pixels, top in ((query, 0), (target, 1 + gap))
        for tile, (x, y, side, _) in enumerate(tile_boxes(pixels, grid))
    ]
    edges = [((pair.query_tile * pitch + 0.5, 1), (pair.target_tile * pitch + 0.5, 1 + gap)) for pair in taken]
    centres = [(node["x"] + 0.5, node["y"] + 0.5) for node in nodes]
    traces = [
        strokes(edges, BLUE, 1.5),
        strokes(edges[-1:] if stress_last else [], ORANGE, 4),
        common.labels_on_photo(centres, [*range(count)] * 2, 10),
    ]
    title = "Bipartite graph: query above, target below"
    return canvas(nodes, ((count - 1) * pitch + 1, 2 + gap), traces, 190, title)


def matched_pictures(query: np.ndarray, target: np.ndarray, grid: Grid, taken: Sequence[Pair]) -> go.Figure:
    """Matched tiles are lit, and carry the number of their step."""
    chosen = [[pair.query_tile for pair in taken], [pair.target_tile for pair in taken]]
    lit = [pixels // 2 if taken else pixels for pixels in (query, target)]
    for pixels, shown, tiles in zip((query, target), lit, chosen, strict=True):
        for x, y, side, _ in tile_boxes(pixels, grid)[tiles]:
            shown[y : y + side, x : x + side] = pixels[y : y + side, x : x + side]
    pictures, size = common.side_by_side(*lit)
    traces = []
    for pixels, picture, tiles in zip(lit, pictures, chosen, strict=True):
        frames = np.array([outline(*box) for box in tile_boxes(pixels, grid)]) / pixels.shape[1::-1]
        frames = common.on_picture(picture, frames)
        traces += [
            strokes(frames, "rgba(255,255,255,.6)", 1),
            strokes(frames[tiles[-1:]], ORANGE, 4),
            common.labels_on_photo(frames[tiles, :4].mean(axis=1), range(1, len(tiles) + 1), 15),
        ]
    return canvas(pictures, size, traces, 265, "Query and target: pairs, numbered by step")
