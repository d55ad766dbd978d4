"""The frame around every page: navigation, style, and one clear line for a user's mistake."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import streamlit as st

from cbir_core.errors import CbirError
from cbir_core.ui import show

SEARCH, EXPLAIN, BENCHMARK, COLLECTIONS = (
    f"pages/{name}.py" for name in ("search", "explain", "benchmark", "collections")
)


def navigate() -> None:
    st.session_state["navigating"] = True
    st.set_page_config(page_icon="🔍", layout="wide")  # a Material icon here would be fetched from Google
    pages = [
        st.Page(SEARCH, title="Search", icon=":material/image_search:", default=True),
        st.Page(EXPLAIN, title="Explain", icon=":material/school:"),
        st.Page(BENCHMARK, title="Benchmark", icon=":material/bar_chart:"),
        st.Page(COLLECTIONS, title="Collections", icon=":material/photo_library:"),
    ]
    current = st.navigation(pages, position="top")
    if st.session_state.get("page") != current.title:
        st.session_state.update(page=current.title, shown=None)  # the address that was shown is another page's
    current.run()


@contextlib.contextmanager
def page() -> Iterator[None]:
    if "navigating" not in st.session_state:  # on a fresh server, a direct link to a page bypasses app.py
        navigate()
        st.stop()
    st.html(Path(__file__).with_name("style.css"))
    with catching():
        yield


@contextlib.contextmanager
def catching() -> Iterator[None]:
    try:
        yield
    except CbirError as error:
        st.error(show.escaped(str(error)), icon=":material/error:")
