"""MSHP, one pair at a time."""

import time

import streamlit as st

from cbir_core.methods.hiremath.steps import TileSteps
from cbir_core.methods.hiremath.tiles import Grid
from cbir_core.plots import tiles as plots
from cbir_core.ui import show
from cbir_core.ui.explain import controls

_BEAT_SECONDS = 0.7


def step(steps: TileSteps) -> None:
    controls.lesson(
        "The matrix holds the Canberra distance *d* from each query tile's features *x* to each target tile's *y*. "
        "**Most similar, highest priority** (MSHP) takes its smallest entry, blocks that row and column so that no "
        "tile is used twice, and repeats. The last step sets the result beside the best possible matching.",
        r"d_{ij} = \textstyle\sum_k \frac{|x_{ik} - y_{jk}|}{|x_{ik}| + |y_{jk}|}, \quad D_{qt} = \sum_{taken} d_{ij}",
    )
    values = st.session_state
    with st.container(horizontal=True, vertical_alignment="bottom"):
        grid = controls.grid()
        if values.pop("beat", False) and values.get("playing"):
            _move(1, grid.count)
            values["playing"] = values["taken"] < grid.count
        playing = values.get("playing", False)
        st.button("Back", icon=":material/chevron_left:", on_click=_move, args=(-1, grid.count))
        st.button("Next", icon=":material/chevron_right:", on_click=_move, args=(1, grid.count))
        label, icon = ("Pause", "pause") if playing else ("Play", "play_arrow")
        st.button(label, "play", icon=f":material/{icon}:", on_click=_play, args=(grid.count,), type="primary")
        count = controls.slider("Pairs taken", "taken", 0, grid.count, 1)

    greedy = steps.greedy(grid)
    taken = greedy.pairs[:count]
    if taken:
        last, total = taken[-1], sum(pair.distance for pair in taken)
        st.markdown(
            f"**Step {count} of {grid.count}:** query tile {last.query_tile} takes target tile {last.target_tile} "
            f"(both marked {count} on the photos), at {last.distance:.2f}. Running sum: **{total:,.2f}**"
        )
    else:
        st.markdown("Nothing is taken yet. The palest cell goes first.")
    pictures, matrix = st.columns([3, 2])
    pair = steps.query.pixels, steps.target.pixels
    with pictures.container(gap=None):
        show.chart(plots.matched_pictures(*pair, grid, taken), "matched-tiles")
        show.chart(plots.bipartite_graph(*pair, grid, taken), "bipartite-graph")
    with matrix:
        show.chart(plots.distance_matrix(steps.matrix(grid), taken), "distance-matrix")
    if count == grid.count:
        _against_the_optimum(steps, grid)

    if playing:
        time.sleep(_BEAT_SECONDS)
        values["beat"] = True
        st.rerun()


def _against_the_optimum(steps: TileSteps, grid: Grid) -> None:
    greedy, optimal = steps.greedy(grid), steps.optimal(grid)
    st.markdown(
        f"MSHP is greedy, so its last tiles take what is left. It costs **{greedy.distance:,.2f}**; the **optimal "
        f"assignment** (SciPy) costs **{optimal.distance:,.2f}**, and keeps {len({*greedy.pairs} & {*optimal.pairs})} "
        f"of its {len(greedy.pairs)} pairs."
    )
    with st.grid(2, min_column_width=340):
        for name, part in (("MSHP", greedy), ("Optimal assignment", optimal)):
            drawing = plots.bipartite_graph(
                steps.query.pixels, steps.target.pixels, grid, part.pairs, stress_last=False
            )
            show.chart(drawing.update_layout(title_text=f"{name}: {part.distance:,.2f}"), name.replace(" ", "-"))


def _move(by: int, last: int) -> None:
    st.session_state["taken"] = min(max(st.session_state.get("taken", 1) + by, 0), last)


def _play(last: int) -> None:
    values = st.session_state
    values["playing"] = not values.get("playing")
    if values["playing"] and values["taken"] >= last:
        values["taken"] = 0
