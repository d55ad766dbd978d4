"""Where two pictures are alike, for the methods that are not from the papers."""

import numpy as np
import streamlit as st

from cbir_core.methods.classic import Likeness
from cbir_core.methods.deep import PatchAnswers
from cbir_core.methods.sift import Correspondence
from cbir_core.plots import pictures as plots
from cbir_core.ui import show
from cbir_core.ui.explain import controls

_COSINE = r"D = 1 - \cos(a, b) = \tfrac12 \lVert a - b \rVert^2"
_LINES = 20


def where(steps: Likeness) -> None:
    controls.lesson(
        "Small windows of colour and gradients are compared with a learned vocabulary, and summed into one **Fisher "
        "vector**. Bright windows pull a picture's vector toward the other's. This drawing only illustrates the score.",
        _COSINE,
    )
    show.chart(plots.spotlights(steps.pixels, steps.maps), "likeness")


def patches(steps: PatchAnswers) -> None:
    controls.lesson(
        "The network describes each patch in the light of the whole picture. A line joins two patches that are each "
        "other's best answer. This drawing only illustrates the score, which compares the pictures as wholes.",
        _COSINE,
    )
    answers, answered = steps.similarity.argmax(axis=1), steps.similarity.argmax(axis=0)
    mutual = np.flatnonzero(answered[answers] == np.arange(len(answers)))
    best = mutual[np.argsort(-steps.similarity[mutual, answers[mutual]])[:_LINES]]
    centres = _centres(best, steps.grids[0]), _centres(answers[best], steps.grids[1])
    title = f"Query and target: the {len(best)} closest pairs of patches"
    show.chart(plots.correspondences(steps.pixels, centres, None, title), "patch-answers")


def _centres(numbers: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    return (np.column_stack(np.unravel_index(numbers, grid)) + 0.5)[:, ::-1] / grid[::-1]


def matches(steps: Correspondence) -> None:
    controls.lesson(
        "Keypoints that look alike are paired. The **inliers** are the pairs that agree on one perspective view *H* "
        "of the target, which also outlines the one picture in the other.",
        r"x_{\text{query}} \sim H\, x_{\text{target}}, \quad D = \frac{1}{1 + \text{inliers}}",
    )
    if not steps.matched:
        st.info(f"No match: {len(steps.points[0])} pairs agree, which chance can explain.")
    sizes = [pixels.shape[1::-1] for pixels in steps.pixels]
    shares = steps.points[0] / sizes[0], steps.points[1] / sizes[1]
    outlines = [(side, corners / sizes[side]) for side, corners in enumerate(steps.outlines) if corners is not None]
    inner = min(outlines, key=lambda outline: np.abs(outline[1] - 0.5).max(), default=None)
    show.chart(plots.correspondences(steps.pixels, shares, inner, f"{len(shares[0])} inliers"), "verified-matches")
