"""The controls that the steps share."""

from collections.abc import Callable, Sequence

import streamlit as st

from cbir_core.methods.hiremath.tiles import GRIDS, Grid
from cbir_core.plots.common import SIDES
from cbir_core.ui import state


def one_of[Value](label: str, name: str, options: Sequence[Value], text: Callable[[Value], str] = str) -> Value:
    arguments = state.choice(name, options, options[0])
    return st.segmented_control(label, options, format_func=text, required=True, **arguments)


def slider(label: str, name: str, low: int, high: int, default: int) -> int:
    arguments = state.choice(name, range(low, high + 1), default)
    return st.slider(label, low, high, **arguments)


def side() -> int:
    return SIDES.index(one_of("Picture", "side", SIDES))


def grid() -> Grid:
    by_name = {grid.name: grid for grid in GRIDS}
    return by_name[one_of("Grid", "grid", list(by_name))]


def lesson(words: str, *formulas: str) -> None:
    """A sentence or two beside their formulas."""
    left, right = st.columns(2, vertical_alignment="center")
    left.markdown(words)
    right.latex(r"\begin{gathered}" + r"\\".join(formulas) + r"\end{gathered}")
