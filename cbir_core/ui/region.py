"""Dragging a box on the query."""

import math
from collections.abc import Mapping, Sequence

import streamlit as st

from cbir_core.errors import CbirError
from cbir_core.images import Picture, Region
from cbir_core.plots.pictures import region_picker
from cbir_core.ui import frame, show


@st.dialog("Drag a box around the part to search for", width="medium")
def choose_region(picture: Picture) -> None:
    drawing = region_picker(picture, st.session_state.get("region"))
    boxes = show.chart(drawing, "region", on_select="rerun", selection_mode="box").selection.box
    with frame.catching():
        if boxes:
            st.session_state["region"] = region_of(boxes[-1], picture.width, picture.height)
            st.rerun()


def region_of(box: Mapping[str, Sequence[float]], width: int, height: int) -> Region:
    """The corners come in any order, and may lie past the picture's edge."""
    left, right = max(math.floor(min(box["x"])), 0), min(math.ceil(max(box["x"])), width)
    top, bottom = max(math.floor(min(box["y"])), 0), min(math.ceil(max(box["y"])), height)
    if right <= left or bottom <= top:
        raise CbirError("That box holds none of the picture. Drag one inside it.")
    return left, top, right - left, bottom - top
