"""Results as a gallery."""

import streamlit as st

from cbir_core.collection import Collection
from cbir_core.methods import METHODS
from cbir_core.search.results import Hit, Results
from cbir_core.text import counted
from cbir_core.ui import frame, searching, show, state
from cbir_core.ui.state import Chosen


def results(opened: Collection, hits: Results, key: str) -> None:
    label = hits.query.label if hits.query else None
    if not hits:
        st.markdown(f"**No match** by **{hits.method}**")
        st.info("No picture here was verified as a match. Try a sharper query, a region of it, or another method.")
        return
    how = ", re-ranked" * hits.reranked + ", with your marks" * bool(searching.marks())
    summary = f"**{counted(len(hits), 'result')}** by **{hits.method}**{how}."
    if label is not None:
        same = sum(hit.label == label for hit in hits)
        summary += (
            f" {same} {'has' if same == 1 else 'have'} the query's label (✓): precision **{same / len(hits):.2f}**."
        )
    st.markdown(summary)
    shortlisted = ["A shortlist stood in for the full scan; Options can switch that off."] * hits.shortlisted
    key_to_scores = "Under each result: the share of the collection that is farther, and the distance."
    show.notes([METHODS[hits.method].about, key_to_scores, *shortlisted, *hits.notes])

    for hit, thumbnail in show.cells(opened, hits, 165):
        same = label is not None and hit.label == label
        title = f"{hit.rank}. {hit.label or show.file_name(hit)}{' ✓' * same}"
        score = "the query itself" if hit.key == (hits.query and hits.query.key) and not hit.distance else None
        score = f"{score or f'nearer than {hit.nearer_than_text}'} · {distance_text(hit.distance)}"
        show.picture(thumbnail, title, score, tooltip=hit.path, marked=same)
        _actions(hit, hits.method, f"{key} {hit.rank} {hit.key}")

    columns = ("rank", "distance", "nearer_than", "label", "path", "method")
    rows = [{name: getattr(hit, name) for name in columns} for hit in hits]
    show.folded_table("As a table, with paths", rows, f"{key}-results")


def distance_text(distance: float) -> str:
    return f"{distance:,.0f}" if distance.is_integer() else f"{distance:,.{2 if distance >= 10 else 4}f}"


def _actions(hit: Hit, method: str, key: str) -> None:
    picture = Chosen.of(hit)
    with st.container(horizontal=True, gap="xxsmall"):
        st.button("More like this", f"more {key}", on_click=state.set_query, args=(picture,), size="small")
        why = {"target": picture, "method": method}
        if st.button("Why?", f"why {key}", on_click=st.session_state.update, args=(why,), size="small"):
            st.switch_page(frame.EXPLAIN)
    with st.container(horizontal=True, gap="small"):
        for name, icon, is_right in (("Right", "thumb_up", True), ("Wrong", "thumb_down", False)):
            made = (picture, is_right) in searching.marks()
            st.button(
                f"**Marked {name.lower()}**" if made else name,
                f"{name} {key}",
                on_click=searching.mark,
                args=(picture, is_right),
                icon=f":material/{icon}:",
                type="tertiary",
                size="small",
            )
