"""Make, change, browse and tidy collections."""

import streamlit as st

from cbir_core import datasets, home
from cbir_core.collection import Collection
from cbir_core.datasets.sample import PHOTOS
from cbir_core.text import counted
from cbir_core.ui import choosing, copies, downloads, frame, jobs, links, managing, show, state


def contents(opened: Collection) -> None:
    left, right = st.columns(2, border=True)
    with left:
        managing.folders(opened)
        if opened.path.stem == datasets.SAMPLE:
            credits = "; ".join(f"{label}: {credit}" for label, (_, credit) in PHOTOS.items())
            st.caption(f"The sample holds views of photos that come with scikit-image. {credits}.")
    with right.container(gap="xsmall"):
        managing.methods(opened)
        downloads.model()


def browse(opened: Collection) -> None:
    if chosen := choosing.browse(opened, "Search", "browse"):
        state.set_query(chosen)
        st.switch_page(frame.SEARCH)


SECTIONS = {"Folders and methods": contents, "Browse": browse, "Copies": copies.section, "Skipped": managing.skipped}

with frame.page():
    links.follow()
    choosing.make_sample_at_first_start()
    if "open next" in st.session_state:
        state.set_collection(st.session_state.pop("open next"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        opened = choosing.collection()
        busy = jobs.is_running(choosing.indexing(opened.path.stem))
        if st.button("New collection", icon=":material/create_new_folder:", type="primary"):
            managing.new_collection()
        if st.button("Rescan", icon=":material/refresh:", disabled=busy):
            managing.change(opened, lambda progress: opened.index(progress=progress))
        if st.button("Delete", icon=":material/delete:", disabled=busy):
            managing.confirm_delete(opened)
    if datasets.WANG not in home.collection_names():
        downloads.wang("Get Wang's 1,000 pictures")
    elif opened.path.stem != datasets.WANG and jobs.is_running(choosing.indexing(datasets.WANG)):
        jobs.watch(choosing.indexing(datasets.WANG))
    managing.latest_work(opened)

    status = opened.status()
    show.notes([f"{counted(status.images, 'picture')} and {counted(len(status.labels), 'label')}, in {opened.path}"])
    names = list(SECTIONS)
    arguments = state.choice("section", names, names[0])
    section = st.segmented_control("Section", names, required=True, label_visibility="collapsed", **arguments)
    SECTIONS[section](opened)
    links.publish("section")
