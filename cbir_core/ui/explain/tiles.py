"""From a picture to the 216 features of each tile."""

import streamlit as st

from cbir_core.methods.hiremath.steps import TileSteps
from cbir_core.methods.hiremath.tiles import AXES, CHANNEL_PAIRS, GRIDS, complement
from cbir_core.plots import tiles as plots
from cbir_core.ui import show, state
from cbir_core.ui.explain import controls


def step(steps: TileSteps) -> None:
    controls.lesson(
        "The picture is cut into tiles on **four grids**: 24 tiles and 6, each at full and at half resolution. "
        "Its **complement**, the negative, gives a second view of every tile.",
        r"\bar I = (255 - R,\ 255 - G,\ 255 - B)",
    )
    with st.container(horizontal=True, gap="medium"):
        picture = (steps.query, steps.target)[controls.side()]
        grid = controls.grid()
        tile = controls.slider("Tile", "tile", 0, grid.count - 1, grid.count // 3 + 1)

    originals, grids = st.columns([1, 2], vertical_alignment="center")
    with originals.grid(2, min_column_width=130):
        st.image(picture.pixels, "The picture", width="stretch")
        st.image(complement(picture.pixels), "Its complement", width="stretch")
    with grids.grid(4, min_column_width=140, gap="xxsmall"):
        for each in GRIDS:
            show.chart(plots.grid_picture(picture.pixels, each, tile if each == grid else None), f"grid-{each.name}")

    controls.lesson(
        "Take two channels *r* and *g* of a pixel, and *r₁* and *g₁* of its neighbour. The level *r* is counted in "
        "histogram **H1** or in **H2** by the rule beside this, so the two hold both colour and texture. Three numbers "
        "sum up each cumulative histogram *C*: 9 channel pairs × 4 axes × 2 histograms × 3 = **216 features** a tile.",
        r"r \in H_1 \text{ if } \min(r, g_1) \ge \min(g, r_1), \text{ else } r \in H_2",
        r"\text{slope of } C, \quad \bar C = \tfrac{1}{256}\textstyle\sum C_l, \quad \tfrac{1}{256}\sum |C_l - \bar C|",
    )
    with st.container(horizontal=True, gap="medium"):
        pair = st.selectbox(
            "Channel pair",
            range(9),
            format_func=CHANNEL_PAIRS.__getitem__,
            width=160,
            **state.choice("pair", range(9), 0),
        )
        axis = controls.one_of("Axis of the neighbour", "axis", range(len(AXES)), AXES.__getitem__)
    counts, statistics = picture.histograms(grid, tile)[pair, :, axis], picture.statistics(grid, tile)[pair, ..., axis]
    with st.grid(3, min_column_width=300):
        show.chart(plots.histograms(counts), "conditional-histograms")
        for half in range(2):
            show.chart(plots.cumulative_histogram(counts[half], statistics[:, half], half), f"cumulative-H{half + 1}")
