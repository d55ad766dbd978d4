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
        "The **edge map** *f* is bright where a colour plane *I*, blurred by *G*, changes sharply. Its gradient ∇*f* "
        "points at edges, but only from close by. **Gradient vector flow** (GVF) starts from those arrows, "
        "(*u*,&nbsp;*v*). Each iteration blends an arrow with its neighbours, and pulls it back where the edge is "
        "strong. Drag the iteration to 0, then raise it, and watch the arrows reach into the flat parts.",
        r"f = |\nabla (G * I)|, \quad (u, v)_0 = (f_x, f_y)",
        r"u \leftarrow u + \underbrace{0.2\, \nabla^2 u}_{\text{blend}} - "
        r"\underbrace{|\nabla f|^2 (u - f_x)}_{\text{pull back}}",
        r"\text{and likewise } v \text{, with } f_y",
    )
    with st.container(horizontal=True, gap="medium"):
        picture = (steps.query, steps.target)[controls.side()]
        channel = "RGB".index(controls.one_of("Plane", "plane", ("R", "G", "B")))
        iteration = controls.slider("Iteration", "iteration", 0, gvf.ITERATIONS, gvf.ITERATIONS)
    stages = picture.edge_steps(channel, iteration)

    before, field, after = st.columns([1, 2.3, 1])
    with before:
        _grey(stages.blur / 255, f"a. The plane, blurred (σ = {gvf.SIGMA})")
        _grey(stages.edge_map, "b. The edge map f")
    with field:
        show.chart(vector_field(stages.field, stages.edge_map), "gvf-field")
        st.caption(
            f"c. The field after {iteration} iterations, over the edge map. Weak arrows are drawn longer than life."
        )
    with after:
        _grey(stages.strong, "d. Strong pixels")
        _grey(stages.edges, "e. The edge image")

    controls.lesson(
        f"**Strong pixels** lie beside an edge: their arrows are over {gvf.STRONG_SIGMAS} standard deviations long. "
        "Where arrows meet from both sides, near a strong pixel, lies the **edge image**. The distances *z* from its "
        "pixels to their centre give F1 to F4, which stay the same when the outline is moved, turned or enlarged. "
        "φ tells how far the whole plane's brightness is spread, from its normalised moments η.",
        r"m_1 = \operatorname{mean} z, \quad \mu_r = \operatorname{mean}\, (z - m_1)^r, \quad "
        r"\varphi = \eta_{20} + \eta_{02}",
        r"F_1 = \frac{\sqrt{\mu_2}}{m_1},\ F_2 = \frac{\mu_3}{\mu_2^{3/2}},\ F_3 = \frac{\mu_4}{\mu_2^2},\ "
        r"F_4 = \frac{\mu_5}{\mu_2^{5/2}}",
    )
    a, b = (side.features["shape"].reshape(3, -1)[channel] for side in (steps.query, steps.target))
    rows = [
        {"Feature": f"{name} of {'RGB'[channel]}", "Query": f"{a[i]:.4g}", "Target": f"{b[i]:.4g}"}
        | {"Its part of D3": matching.canberra(a[i : i + 1], b[i : i + 1])}
        for i, name in enumerate(shape.NAMES)
    ]
    st.caption(f"After {gvf.ITERATIONS} iterations. The parts of all three planes add up to the shape distance, D3.")
    show.table(rows, "shape-features")


def _grey(shares: np.ndarray, caption: str) -> None:
    st.image((shares * 255).clip(0, 255).astype(np.uint8), caption, width="stretch", output_format="PNG")
