"""Charts of measured results. A published figure is always grey and hollow, and says so in its name."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from cbir_core.evaluation import published
from cbir_core.evaluation.measures import RECALL_LEVELS
from cbir_core.evaluation.ranked import Evaluation
from cbir_core.evaluation.simulated_user import Round
from cbir_core.methods import METHODS
from cbir_core.methods.base import Part
from cbir_core.plots.common import GREY, Trace, axis, figure, method_marker, plain

MOST_CLASSES = 50  # more than this cannot be read in a chart
_SHARE = {"range": [0, 1.02]}
_PUBLISHED_SYMBOLS = ("circle-open", "triangle-down-open", "square-open", "triangle-up-open", "diamond-open")


def run_name(found: Evaluation) -> str:
    return found.method + ", re-ranked" * found.reranked


def parts(method: str, shown: Sequence[Part]) -> go.Figure:
    bars = {"type": "bar", "orientation": "h", "x": [p.distance for p in shown], "y": [plain(p.name) for p in shown]}
    style = {"marker": {"color": method_marker(method)["color"]}, "texttemplate": "%{x:.4~r}", "hoverinfo": "skip"}
    return figure([bars | style], 110 + 32 * len(shown), xaxis=axis("distance"), yaxis={"autorange": "reversed"})


def against_published(evaluations: Sequence[Evaluation]) -> go.Figure:
    classes = published.WANG_CLASSES
    marks = [
        {"type": "scatter", "mode": "markers", "x": classes, "y": values, "name": f"Published: {system}"}
        | {"marker": {"symbol": symbol, "color": GREY, "size": 12 if system == published.PROPOSED else 8}}
        | {"offsetgroup": "published", "marker_line_width": 3 if system == published.PROPOSED else 1.5}
        for (system, values), symbol in zip(published.PRECISION_TABLE.items(), _PUBLISHED_SYMBOLS, strict=True)
    ]
    bars = [
        _bars(found, classes, [found.classes[label].p_at_100 for label in classes])
        | {"name": f"Ours: {run_name(found)}", "offsetgroup": found.method}
        for found in evaluations
    ]
    return figure(
        [*marks[::-1], *bars],
        430,
        scattermode="group",
        scattergap=0.2,
        bargap=0.2,
        yaxis=axis("precision at 100", range=[0, 1.05]),
        hovermode="x unified",
    )


def per_class(evaluations: Sequence[Evaluation], measure: str, title: str) -> go.Figure:
    classes = list(evaluations[0].classes)[:MOST_CLASSES]
    traces = [
        _bars(found, [plain(c) for c in classes], [getattr(found.classes.get(c), measure, None) for c in classes])
        for found in evaluations
    ]
    return figure(traces, 400, f"{title} per class", xaxis={"type": "category"}, yaxis=_SHARE)


def precision_by_count(evaluations: Sequence[Evaluation]) -> go.Figure:
    traces = [_curve(e, np.arange(len(e.precision_by_count)) + 1, e.precision_by_count) for e in evaluations]
    title = "Precision against the number retrieved"
    return figure(traces, 430, title, xaxis=axis("pictures retrieved"), yaxis=axis("precision", **_SHARE))


def precision_recall(evaluations: Sequence[Evaluation]) -> go.Figure:
    traces = [_curve(found, RECALL_LEVELS, found.precision_by_recall) for found in evaluations]
    return figure(traces, 430, "Precision and recall", xaxis=axis("recall"), yaxis=axis("precision", **_SHARE))


def confusion(found: Evaluation) -> go.Figure:
    classes = list(found.classes)[:MOST_CLASSES]
    shares = [[found.classes[row].retrieved.get(column, 0) for column in classes] for row in classes]
    names = [plain(label) for label in classes]
    heat = {
        **{"type": "heatmap", "z": shares, "x": names, "y": names, "zmin": 0, "zmax": 1, "showscale": False},
        "colorscale": [[0, "#f2f6fb"], [0.3, "#7db2e6"], [1, "#12345c"]],
        "texttemplate": "%{z:.0%}" if len(classes) <= 12 else "",
        "hovertemplate": "%{y} finds %{z:.1%} %{x}<extra></extra>",
    }
    return figure(
        [heat],
        430,
        f"Which classes are confused ({run_name(found)})",
        xaxis=axis("class retrieved", type="category"),
        yaxis=axis("class of the query", type="category", autorange="reversed"),
    )


def quality_against(evaluations: Sequence[Evaluation], costs: Sequence[float | None], cost_name: str) -> go.Figure:
    traces = [
        _curve(found, [cost], [found.map]) | {"mode": "markers", "marker_size": 13}
        for found, cost in zip(evaluations, costs, strict=True)
    ]
    return figure(
        traces, 430, f"mAP against {cost_name}", xaxis=axis(cost_name, type="log", dtick=1), yaxis=axis("mAP", **_SHARE)
    )


def feedback(rounds: Mapping[str, Sequence[Round]]) -> go.Figure:
    traces = []
    for method, played in rounds.items():
        marker = method_marker(method)
        curve = {"type": "scatter", "mode": "lines+markers", "x": [r.marks for r in played], "legendgroup": method}
        traces += [
            curve | {"y": [r.after for r in played], "name": method, "marker": marker},
            curve | {"y": [r.before for r in played], "marker": marker, "line": {"dash": "dot", "width": 1}},
        ]
    title = "Solid: with feedback. Dotted: without."
    return figure(traces, 460, title, xaxis=axis("results marked", dtick=20), yaxis=axis("mAP of the rest", **_SHARE))


def _bars(found: Evaluation, x: Sequence[str], y: Sequence[float | None]) -> Trace:
    pattern = {"shape": "/" * _is_altered(found), "solidity": 0.6}
    marker = {"color": method_marker(found.method)["color"], "pattern": pattern}
    return {"type": "bar", "x": x, "y": y, "name": run_name(found), "marker": marker, "yhoverformat": ".3f"}


def _curve(found: Evaluation, x: Sequence[float | None] | np.ndarray, y: Sequence[float]) -> Trace:
    marker: Trace = method_marker(found.method) | {"maxdisplayed": 6}
    marker["symbol"] += "-open" * _is_altered(found)
    style = {"marker": marker, "line": {"dash": "dash" if _is_altered(found) else "solid"}, "yhoverformat": ".3f"}
    return {"type": "scatter", "mode": "lines+markers", "x": x, "y": y, "name": run_name(found), **style}


def _is_altered(found: Evaluation) -> bool:
    """Whether re-ranking was switched from the method's default."""
    return found.reranked != METHODS[found.method].rerank
