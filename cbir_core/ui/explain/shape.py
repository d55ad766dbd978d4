"""From a colour plane to its edge image and its shape features."""

import numpy as np
import streamlit as st

from cbir_core import matching
from cbir_core.methods.hiremath import gvf, shape
from cbir_core.methods.hiremath.steps import TileSteps
from cbir_core.plots.pictures import vector_field
from cbir_core.ui import show
from cbir_core.ui.explain import controls


def step(steps: TileSteps) -> None:
    controls.lesson(
        "An **edge map** *f* is bright where the blurred plane changes fast. Its gradient points at edges, but only "
        "from close by. **Gradient vector flow** (GVF) spreads those arrows outwards, step by step, and holds them "
        "fast where the edge is strong. Move the iteration from 0 to 100 and watch them reach into the flat parts.",
        r"f = |\nabla (G_\sigma * I)|, \quad (u, v)_0 = \nabla f",
        r"u \leftarrow u + \mu \nabla^2 u - |\nabla f|^2 (u - f_x), \quad \mu = 0.2",
    )
    with st.container(horizontal=True, gap="medium"):
        picture = (steps.query, steps.target)[controls.side()]
        channel = "RGB".index(controls.one_of("Plane", "plane", ("R", "G", "B")))
        iteration = controls.slider("Iteration", "iteration", 0, gvf.ITERATIONS, gvf.ITERATIONS)
    stages = picture.edge_steps(channel, iteration)

    field, others = st.columns([6, 5])
    with field:
        show.chart(vector_field(stages.field, stages.edge_map), "gvf-field")
        st.caption(
            f"c. The field after {iteration} iterations, over the edge map. Weak arrows are drawn longer than life."
        )
    with others.grid(2, min_column_width=130):
        _grey(stages.blur / 255, f"a. The plane, blurred (σ = {gvf.SIGMA})")
        _grey(stages.edge_map, "b. The edge map f")
        _grey(stages.strong, "d. Strong pixels")
        _grey(stages.edges, "e. The edge image")

    controls.lesson(
        "**Strong pixels** lie beside an edge. On the edge itself the arrows meet from both sides: those pixels, near "
        "a strong one, make the **edge image**. Its shape is summed up by the moments of *z*, the distances from the "
        "edge pixels to their centre, which do not change when the outline is moved, turned or enlarged.",
        r"|(u, v)| > 2.5\,\sigma, \quad \varphi = \eta_{20} + \eta_{02}",
        r"F_1 = \frac{\sqrt{\mu_2}}{m_1},\ F_2 = \frac{\mu_3}{\mu_2^{3/2}},\ F_3 = \frac{\mu_4}{\mu_2^2},\ "
        r"F_4 = \frac{\mu_5}{\mu_2^{5/2}}",
    )
    a, b = (side.features["shape"].reshape(3, -1)[channel] for side in (steps.query, steps.target))
    rows = [
        {"Feature": f"{name} of {'RGB'[channel]}", "Query": f"{a[i]:.4g}", "Target": f"{b[i]:.4g}"}
        | {"Its part of D3": matching.canberra(a[i : i + 1], b[i : i + 1])}
        for i, name in enumerate(shape.NAMES)
    ]
    st.caption(f"The shape features, always after {gvf.ITERATIONS} iterations. D3 adds the parts of all three planes.")
    show.table(rows, "shape-features")


def _grey(shares: np.ndarray, caption: str) -> None:
    st.image((shares * 255).clip(0, 255).astype(np.uint8), caption, width="stretch", output_format="PNG")
