"""Making and changing collections."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from cbir_core import home
from cbir_core.collection import Collection
from cbir_core.errors import CbirError
from cbir_core.indexing.run import Report
from cbir_core.methods import METHODS, default_methods
from cbir_core.progress import Progress
from cbir_core.text import printable
from cbir_core.ui import choosing, frame, jobs, show, state

_FOLDER_HELP = "A folder on the machine that runs this app. Its subfolders become labels. Photos are only read."


@st.dialog("New collection")
def new_collection() -> None:
    with st.form("new", border=False):
        folder = choosing.path("Folder of photos", "~/Pictures", _FOLDER_HELP)
        name = st.text_input("Name", placeholder="The folder's name").strip() or Path(folder).name
        ready = [method.name for method in METHODS.values() if method.is_ready]
        methods = st.multiselect("Methods", ready, default_methods())
        if not st.form_submit_button("Create and index", type="primary"):
            return
    with frame.catching():
        if not folder or not methods:
            raise CbirError("Name a folder, and choose at least one method.")
        opened = state.opened(home.collection_path(name.removesuffix(".duckdb")))
        if opened.path.exists():
            raise CbirError(f"There is a collection {name} already. Choose another name, or add the folder to it.")
        job = choosing.indexing(opened.path.stem)
        jobs.start(job, lambda progress: opened.index(folder, methods, progress=progress))
        while jobs.is_running(job) and not opened.path.exists():
            time.sleep(0.05)
        jobs.watch(job)
        if opened.path.exists():
            st.session_state["open next"] = opened.path.stem
            st.rerun()


def latest_work(opened: Collection) -> None:
    report = jobs.watch(choosing.indexing(opened.path.stem))
    if jobs.is_running(choosing.indexing(opened.path.stem)):
        st.caption("You can leave this page, and search what is already indexed. After Cancel, Rescan goes on.")
    if isinstance(report, Report):
        st.success(report.summary, icon=":material/check:")
        for note in report.notes:
            st.warning(show.escaped(note), icon=":material/warning:")
        for place in report.unavailable:
            if place not in opened.status().folders and st.button(f"Forget the pictures of {show.escaped(place)}"):
                _confirm_drop(opened, place)


def folders(opened: Collection) -> None:
    status, busy = opened.status(), jobs.is_running(choosing.indexing(opened.path.stem))
    st.markdown("**Folders**")
    for folder in status.folders:
        if _row(folder, "Drop", busy):
            _confirm_drop(opened, folder)
    if folder := _entry("Add a folder", "~/Pictures", _FOLDER_HELP, busy):
        change(opened, lambda progress: opened.index(folder, progress=progress))

    st.markdown("**Passed over**")
    for pattern in status.excludes:
        if _row(pattern, "Include again", busy):
            change(opened, partial(_include, opened, pattern))
    if added := _entry("Add a pattern", "*.gif", "Files and folders of this name or path are left out.", busy):
        change(opened, lambda progress: opened.index(exclude=added, progress=progress))


def _include(opened: Collection, pattern: str, progress: Progress) -> Report:
    opened.drop(exclude=pattern)
    return opened.index(progress=progress)


def _add_method(opened: Collection, name: str, progress: Progress) -> Report:
    return opened.index(methods=name, progress=progress)


def methods(opened: Collection) -> None:
    status, busy = opened.status(), jobs.is_running(choosing.indexing(opened.path.stem))
    st.markdown("**Methods**")
    for name, method in METHODS.items():
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            default = " :blue-badge[default]" * (name == status.default_method)
            st.markdown(f"**{name}**{default}  \n:small[:gray[{show.escaped(method.about)}]]", width="stretch")
            if status.methods.get(name) == status.images:
                st.markdown(":material/check: Held", width="content")
            elif not method.is_ready:
                st.caption("Needs the model", width="content")
            elif st.button("Finish" if name in status.methods else "Add", f"add {name}", disabled=busy, size="small"):
                change(opened, partial(_add_method, opened, name))


def skipped(opened: Collection) -> None:
    if entries := opened.skipped():
        show.table([{"File": entry.path, "Skipped because": entry.reason} for entry in entries], "skipped")
    else:
        st.success("No picture was skipped.", icon=":material/check:")


def change(opened: Collection, work: Callable[[Progress], object]) -> None:
    jobs.start(choosing.indexing(opened.path.stem), work)
    st.rerun()


@st.dialog("Delete this collection?")
def confirm_delete(opened: Collection) -> None:
    st.markdown(f"The features and thumbnails of **{show.escaped(opened.path.stem)}** go. No photo is touched.")
    with frame.catching():
        if st.button("Delete it", type="primary"):
            opened.delete()
            jobs.forget(choosing.indexing(opened.path.stem))
            st.session_state["open next"] = None
            st.rerun()


@st.dialog("Drop this folder?")
def _confirm_drop(opened: Collection, folder: str) -> None:
    st.markdown(f"The pictures of **{show.escaped(folder)}** leave this collection. No photo is touched.")
    if st.button("Drop it", type="primary"):
        change(opened, lambda progress: opened.drop(folder, progress=progress))


def _row(text: str, action: str, busy: bool) -> bool:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.text(printable(text), width="stretch")
        return st.button(action, f"{action} {text!a}", disabled=busy, size="small")


def _entry(label: str, example: str, about: str, busy: bool) -> str:
    with st.form(label, clear_on_submit=True, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        text = choosing.path(label, example, about)
        return text if st.form_submit_button("Add", disabled=busy) else ""
