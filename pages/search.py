"""A query and its results."""

import streamlit as st

from cbir_core import datasets
from cbir_core.collection import Collection
from cbir_core.methods import METHODS
from cbir_core.plots.common import data_uri
from cbir_core.plots.pictures import with_region
from cbir_core.text import counted
from cbir_core.ui import choosing, frame, gallery, jobs, links, searching, show, state
from cbir_core.ui.region import choose_region

values = st.session_state


def options(method: str, held: list[str]) -> str | None:
    """Returns the method to show beside `method`."""
    with st.popover("Options", icon=":material/tune:"):
        counts = (10, 20, 50, 100)
        st.segmented_control("Results", counts, required=True, **state.choice("count", counts, searching.DEFAULT_COUNT))
        st.toggle(
            "Re-rank by diffusion",
            help="Likeness spreads from the nearest pictures to their neighbours. The first five stay as they are.",
            **state.choice("rerank", (True, False), METHODS[method].rerank),
        )
        st.toggle(
            "Scan everything",
            help="Slower, where a large collection would use a shortlist.",
            **state.choice("exact", (True, False), False),
        )
        others = ["nothing", *(name for name in held if name != method)]
        beside = st.selectbox("Side by side with", others, **state.choice("beside", others, others[0]))
    return beside if beside in held else None


def query_panel(opened: Collection) -> None:
    query, region = searching.query(opened), values.get("region")
    picture = choosing.picture_of(opened, query, "query")
    about = f"region {','.join(map(str, region))}" if region else query.entry.label if query.entry else "your upload"
    show.picture(data_uri(with_region(picture, region)), f"Query: {query.name}", about or "")
    with st.container(horizontal=True, gap="xsmall"):
        if st.button("Pick another", icon=":material/photo_library:"):
            choosing.pick(opened, state.set_query)
        if region:
            st.button("Whole picture", icon=":material/fullscreen:", on_click=values.update, args=({"region": None},))
        elif st.button("Region", icon=":material/crop:"):
            choose_region(picture)
    choosing.upload("Search with your own photo", "upload", state.set_query)

    if marks := searching.marks():
        right = sum(is_right for _, is_right in marks)
        st.markdown(f"**{counted(len(marks), 'mark')}**: {right} right, {len(marks) - right} wrong")
        with st.container(horizontal=True, gap="xsmall"):
            st.button("Undo", icon=":material/undo:", on_click=values.update, args=({"marks": marks[:-1]},))
            st.button("Clear marks", on_click=values.update, args=({"marks": ()},))


def about_the_sample() -> None:
    with st.container(border=True, gap="xxsmall"):
        st.caption("This is a small **sample**: twelve crops and relit views of each of 14 openly licensed photos.")
        st.page_link(frame.COLLECTIONS, label="Use your own folder", icon=":material/folder:")
        st.page_link(frame.COLLECTIONS, label="Get Wang's 1,000 pictures", icon=":material/download:")


with frame.page():
    links.follow()
    choosing.make_sample_at_first_start()
    toolbar = st.container(horizontal=True, vertical_alignment="bottom")
    with toolbar:
        opened = choosing.collection()
    if jobs.is_running(job := choosing.indexing(opened.path.stem)):
        jobs.watch(job)
    status = opened.status()
    searching.query(opened)
    with toolbar:
        method = choosing.method(list(status.methods), status.default_method or "")
        beside = options(method, list(status.methods))

    left, right = st.columns([1, 3.4], gap="medium")
    with left:
        query_panel(opened)
        if opened.path.stem == datasets.SAMPLE:
            about_the_sample()
    shown = {"main": method} | ({"beside": beside} if beside else {})
    for column, (role, name) in zip(right.columns(len(shown), gap="medium"), shown.items(), strict=True):
        with column.container(gap="xsmall"), frame.catching():
            gallery.results(opened, searching.results(opened, name, role), role)
    links.publish("rerank")
