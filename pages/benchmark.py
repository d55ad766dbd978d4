"""Measured figures beside published ones."""

import streamlit as st

from cbir_core.ui import frame, links, state
from cbir_core.ui.benchmark import claims, compare, papers

SECTIONS = {
    "Against the papers": papers.section,
    "Claims": claims.section,
    "Compare": compare.section,
    "Feedback": claims.feedback_section,
}

with frame.page():
    links.follow()
    names = list(SECTIONS)
    arguments = state.choice("view", names, names[0])
    section = st.segmented_control("Section", names, required=True, label_visibility="collapsed", **arguments)
    SECTIONS[section]()
    links.publish("view")
