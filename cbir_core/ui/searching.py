"""The visitor's search, which the Search and Explain pages both show."""

import streamlit as st

from cbir_core import datasets
from cbir_core.collection import Collection
from cbir_core.datasets.sample import FIRST_QUERY
from cbir_core.errors import CbirError
from cbir_core.search.results import Results
from cbir_core.ui import state
from cbir_core.ui.state import Chosen

DEFAULT_COUNT = 20


def chosen(opened: Collection, role: str) -> Chosen | None:
    """The query or the target, followed to its new place if it has moved."""
    held = st.session_state.get(role)
    if held and held.entry and opened.entry(held.entry.path) != held.entry:
        entry = opened.entry(held.key)
        st.session_state[role] = entry and Chosen.of(entry)
        if not entry:
            st.toast(f"The {role} picture has left this collection, so another stands in.")
    return st.session_state.get(role)


def query(opened: Collection) -> Chosen:
    if found := chosen(opened, "query"):
        return found
    is_sample = opened.path.stem == datasets.SAMPLE
    first = opened.browse(FIRST_QUERY if is_sample else None)[-1 if is_sample else 0 :] or opened.browse()
    if not first:
        raise CbirError(f"{opened.path.stem} has no pictures yet. Add a folder on the Collections page.")
    state.set_query(Chosen.of(first[0]))
    return st.session_state["query"]


def marks() -> tuple[tuple[Chosen, bool], ...]:
    """In the order made, each with whether it is right."""
    return st.session_state.get("marks", ())


def mark(picture: Chosen, is_right: bool) -> None:
    """The same mark again takes it back."""
    others = tuple(made for made in marks() if made[0].key != picture.key)
    st.session_state["marks"] = others if (picture, is_right) in marks() else (*others, (picture, is_right))


def results(opened: Collection, method: str, role: str = "main") -> Results:
    asked, values = query(opened), st.session_state
    options = {
        "k": values.get("count", DEFAULT_COUNT),
        "rerank": values.get("rerank") if role == "main" else None,
        "exact": values.get("exact", False),
        "region": values.get("region"),
    }
    right, wrong = ([p.source for p, is_right in marks() if is_right == wanted] for wanted in (True, False))

    def search() -> Results:
        with st.spinner("Searching. A method's first search compiles it, which takes some seconds."):
            # The collection knows a picture of its own, and so its label, by the bytes.
            source = asked.source if opened.entry(asked.key) else asked.source_for(options["region"])
            return opened.search(source, method, right=right, wrong=wrong, **options)

    inputs = (opened.path, opened.status().revision, method, asked, options, marks())
    return state.remembered(f"{role} results", inputs, search)
