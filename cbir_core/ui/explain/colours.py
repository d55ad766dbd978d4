"""From colours to a histogram, and on to a Haar code."""

import streamlit as st

from cbir_core.methods.colour.haar import level_nodes
from cbir_core.methods.colour.steps import CodeSteps, ColourSteps
from cbir_core.plots import colours as plots
from cbir_core.plots.common import SIDES, data_uri
from cbir_core.ui import show
from cbir_core.ui.explain import controls


def bins(steps: ColourSteps) -> None:
    count = len(steps.palette)
    controls.lesson(
        f"A pixel falls into one of **{count} bins** of {show.escaped(steps.space.name)} colour: {count // 16} steps "
        "on the first axis, and 4 on each of the others. Here each pixel and each bar has the colour of its bin.",
        r"h_k = \frac{\text{pixels in bin } k}{\text{all pixels}}",
    )
    shares = [histogram / histogram.sum() for histogram in steps.histograms]
    top = 1.05 * max(side.max() for side in shares)
    for name, picture, side in zip(SIDES, steps.pictures, shares, strict=True):
        left, right = st.columns([1, 3], vertical_alignment="center")
        with left:
            show.picture(data_uri(steps.quantised(picture)), f"{name}, in its quantised colours")
        with right:
            show.chart(plots.bins(side, steps.palette, f"{name}'s bins", top), f"{name}-bins")


def gaps(steps: ColourSteps) -> None:
    controls.lesson("The distance adds up the lengths of these bars.", r"D = \sum_k |h_k - h'_k|")
    show.chart(plots.bin_gaps(*steps.histograms, steps.palette), "bin-differences")


def tree(steps: CodeSteps) -> None:
    controls.lesson(
        "Split the bins into two halves: the bit is **1 when the left half holds more**. Then split each half again, "
        "level by level. Each bit is the sign of one Haar coefficient.",
        r"\text{bit} = \Big[\sum_{\text{left}} h_k > \sum_{\text{right}} h_k\Big]",
    )
    level = controls.slider("Level", "level", 1, len(steps.bits[0]).bit_length(), 1)
    differing = steps.bits[0] != steps.bits[1]
    here = differing[level_nodes(level)]
    st.markdown(f"**Level {level}:** {here.sum()} of {len(here)} differ. So far: **{differing[: 2**level - 1].sum()}**")
    for side, name in enumerate(SIDES):
        sums, code = st.columns([3, 2])
        with sums:
            title = f"{name}: each bit over its two sums"
            drawing = plots.tree_level(steps.halves[side], steps.bits[side], steps.colours.palette, level, title)
            show.chart(drawing, f"{name}-halves")
        with code:
            show.chart(plots.code_tree(steps.bits[side], differing, side, level), f"{name}-code")


def codes(steps: CodeSteps) -> None:
    differing = steps.bits[0] != steps.bits[1]
    controls.lesson(
        f"The **Hamming distance** counts the bits that differ: here **{differing.sum()} of {len(differing)}**. "
        "A bit of the last level counts as much as the first.",
        r"D = \sum_n a_n \oplus b_n",
    )
    for side, name in enumerate(SIDES):
        show.chart(plots.code_tree(steps.bits[side], differing, side, len(differing).bit_length()), f"{name}-code")
