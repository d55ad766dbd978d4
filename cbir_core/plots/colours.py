"""Colour histograms, the tree of halves, and the codes."""

import numpy as np
import plotly.graph_objects as go

from cbir_core.methods.colour.haar import level_nodes
from cbir_core.plots import common
from cbir_core.plots.common import BLUE, GREY, HIDDEN_AXIS, ORANGE, SIDES, Trace, axis, figure

_PERCENT = {"tickformat": ".0%"}


def _bin_bars(values: np.ndarray, palette: np.ndarray) -> Trace:
    marker = {"color": [f"rgb({r},{g},{b})" for r, g, b in palette.tolist()], "line": {"color": GREY, "width": 0.5}}
    return {
        "type": "bar",
        "y": values,
        "offset": 0,
        "marker": marker,
        "hovertemplate": "bin %{x}: %{y:.1%}<extra></extra>",
    }


def bins(shares: np.ndarray, palette: np.ndarray, title: str, top: float) -> go.Figure:
    x, y = axis("bin", range=[0, len(palette)]), _PERCENT | {"range": [-0.13 * top, top]}
    return figure([_bin_bars(shares, palette)], 260, title, images=[_strip(palette, top)], xaxis=x, yaxis=y)


def _strip(palette: np.ndarray, top: float) -> Trace:
    """Every bin's colour, below the axis."""
    return common.placed(palette[None].repeat(16, axis=1).repeat(8, axis=0), 0, -0.02 * top, len(palette), top / 10)


def bin_gaps(query: np.ndarray, target: np.ndarray, palette: np.ndarray) -> go.Figure:
    title = "Up: the query holds more. Down: the target."
    return figure([_bin_bars(query - target, palette)], 320, title, xaxis=axis("bin"), yaxis=_PERCENT)


def tree_level(halves: np.ndarray, bits: np.ndarray, palette: np.ndarray, level: int, title: str) -> go.Figure:
    """Each node's two sums stand over the bins that they cover, under the bit that they decide."""
    sums, level_bits = halves[level_nodes(level)] / halves[0].sum(), bits[level_nodes(level)]
    half = len(palette) / sums.size
    starts, top = np.arange(len(sums)) * 2 * half, sums.max()
    bars = [
        {
            **{"type": "bar", "name": name, "x": starts + (side + 0.5) * half, "y": sums[:, side], "width": half * 0.9},
            **{
                "marker": {"color": colour, "pattern": {"shape": "/" * side, "solidity": 0.75}},
                "textposition": "outside",
            },
            **{"texttemplate": "%{y:.1%}" if level <= 4 else "", "hovertemplate": "%{y:.2%}"},
        }
        for side, (name, colour) in enumerate((("left half", BLUE), ("right half", ORANGE)))
    ]
    borders = [((x, 0), (x, top * 1.4)) for x in starts[1:]]
    written = common.labels(
        [(x + half, top * 1.3) for x in starts], level_bits.astype(int), size=25 - 2 * level, weight=700
    )
    return figure(
        [*bars, common.strokes(borders, GREY, 0.5), written],
        260,
        title,
        images=[_strip(palette, top)],
        barmode="overlay",
        xaxis=HIDDEN_AXIS | {"range": [0, len(palette)]},
        yaxis=HIDDEN_AXIS | {"range": [-0.13 * top, 1.45 * top]},
    )


def code_tree(bits: np.ndarray, differing: np.ndarray, side: int, levels: int) -> go.Figure:
    """The code as its tree, down to `levels`: filled for 1, empty for 0, and crossed where the other code differs."""
    nodes = [(n / 2**depth, depth + 0.6, 1 / 2**depth, 0.8) for depth in range(levels) for n in range(2**depth)]
    boxes = np.array([common.outline(*node) for node in nodes])
    ones, crossed = boxes[bits[: len(boxes)]], boxes[differing[: len(boxes)], :4].mean(axis=1)
    marker = {"symbol": "x", "size": 9, "color": ORANGE, "line": {"color": "black", "width": 0.5}}
    traces = [
        common.strokes(ones, BLUE, 0, fill="toself", fillcolor=BLUE, name="1"),
        common.strokes(boxes, GREY, 1),
        {"type": "scatter", "mode": "markers", "x": crossed[:, 0], "y": crossed[:, 1], "marker": marker}
        | {"name": "differs", "hoverinfo": "skip"},
    ]
    depth = len(bits).bit_length()
    levels_axis = axis("level", range=[depth + 0.5, 0.5], dtick=1, showgrid=False)
    return figure(traces, 260, f"{SIDES[side]}'s code", xaxis=HIDDEN_AXIS | {"range": [0, 1]}, yaxis=levels_axis)
