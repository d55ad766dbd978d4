"""What every figure shares. The colours read on a light ground and on a dark one."""

import base64
import html
from typing import Any

import cv2
import numpy as np
import plotly.graph_objects as go

from cbir_core.methods import METHODS
from cbir_core.text import printable

BLUE, ORANGE, GREY = "#2f81d6", "#f08a24", "#8b929c"
BRIGHT = "#28e0f0"  # stands out on a photo
SIDES = ("Query", "Target")
type Trace = dict[str, Any]

_COLOURS = (BLUE, "#d6a100", "#d9609f", "#9c7a4d", "#9a78d8", "#6fa8b8", "#1fa37a", "#e2583e", "#8fae22", "#5560d0")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "star", "hexagram", "x", "bowtie")
HIDDEN_AXIS = {"visible": False, "fixedrange": True}


def method_marker(name: str) -> Trace:
    """A method's one colour, and a symbol for those who cannot tell it."""
    number = list(METHODS).index(name) % len(_COLOURS)
    return {"color": _COLOURS[number], "symbol": _SYMBOLS[number], "size": 9}


def plain(text: str) -> str:
    """Plotly reads some HTML in ticks, titles and hovers."""
    return html.escape(printable(text), quote=False)


def figure(traces: list[Trace], height: int, title: str = "", **layout: Any) -> go.Figure:
    defaults = {
        "height": height,
        "title": {"text": title, "font": {"size": 14}},
        "margin": {"l": 8, "r": 8, "t": 34 if title else 24, "b": 8},
        "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "title": {"text": ""}},
        "showlegend": any("name" in trace for trace in traces),
        "dragmode": False,
    }
    return go.Figure([{"showlegend": "name" in trace} | trace for trace in traces], defaults | layout)


def axis(title: str, **more: Any) -> Trace:
    return {"title": {"text": title}, **more}


def data_uri(pixels: np.ndarray) -> str:
    """Of grey or RGB pixels."""
    data = cv2.imencode(".jpg", pixels[..., ::-1] if pixels.ndim == 3 else pixels, [cv2.IMWRITE_JPEG_QUALITY, 90])[1]
    return "data:image/jpeg;base64," + base64.b64encode(data.tobytes()).decode()


def placed(pixels: np.ndarray, x: float, y: float, width: float, height: float) -> Trace:
    """A picture under the traces, on axes whose y runs down."""
    place = {"x": x, "y": y, "sizex": width, "sizey": height, "xref": "x", "yref": "y"}
    return {"source": data_uri(pixels), "sizing": "stretch", "layer": "below", **place}


def canvas(
    pictures: list[Trace], size: tuple[float, float], traces: list[Trace], height: int, title: str = "", **layout: Any
) -> go.Figure:
    """Traces drawn over pictures, with square pixels."""
    return figure(
        traces or [line([0], [0], GREY)],
        height,
        title,
        images=pictures,
        xaxis=HIDDEN_AXIS | {"range": [0, size[0]], "constrain": "domain"},
        yaxis=HIDDEN_AXIS | {"range": [size[1], 0], "scaleanchor": "x", "constrain": "domain"},
        **layout,
    )


def side_by_side(a: np.ndarray, b: np.ndarray) -> tuple[list[Trace], tuple[float, float]]:
    """Two pictures at a height of 1, for `canvas`."""
    left, right = (pixels.shape[1] / pixels.shape[0] for pixels in (a, b))
    return [placed(a, 0, 0, left, 1), placed(b, left + 0.05, 0, right, 1)], (left + 0.05 + right, 1)


def on_picture(picture: Trace, shares: np.ndarray) -> np.ndarray:
    """Where points (..., 2), given as shares of a placed picture's width and height, lie on the canvas."""
    return shares * [picture["sizex"], picture["sizey"]] + [picture["x"], picture["y"]]


def line(x: Any, y: Any, colour: str, width: float = 2, dash: str = "solid", **more: Any) -> Trace:
    style = {"color": colour, "width": width, "dash": dash}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": style, "hoverinfo": "skip", **more}


def strokes(paths: Any, colour: str, width: float = 2, **more: Any) -> Trace:
    """Separate paths, (path, point, x or y), as one trace."""
    paths = np.asarray(paths, np.float32)
    if not len(paths):
        return line([], [], colour)
    points = np.pad(paths, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
    return line(points[:, 0], points[:, 1], colour, width, **more)


def outline(x: float, y: float, width: float, height: float) -> np.ndarray:
    return np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)])


def labels(points: Any, texts: Any, **font: Any) -> Trace:
    points = np.reshape(points, (-1, 2))
    return {
        **{"type": "scatter", "mode": "text", "x": points[:, 0], "y": points[:, 1]},
        **{"text": [str(text) for text in texts], "textfont": font, "hoverinfo": "skip"},
    }


def labels_on_photo(points: Any, texts: Any, size: int = 13) -> Trace:
    return labels(points, texts, color="white", size=size, weight=700, shadow="0 0 3px black, 0 0 3px black")
