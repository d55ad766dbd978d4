"""Why the query and one result match, step by step."""

import streamlit as st

from cbir_core.collection import Collection
from cbir_core.explanation import Explanation
from cbir_core.methods import METHODS, PAPER_METHOD
from cbir_core.plots.common import data_uri
from cbir_core.plots.pictures import with_region
from cbir_core.search.results import Hit
from cbir_core.text import printable
from cbir_core.ui import choosing, frame, links, searching, show, state
from cbir_core.ui.explain import CHOICES, steps_of, total
from cbir_core.ui.gallery import distance_text
from cbir_core.ui.state import Chosen

values = st.session_state


def set_target(target: Chosen) -> None:
    values["target"] = target


def set_query(query: Chosen) -> None:
    target = values.get("target")
    state.set_query(query)
    values["target"] = target


def results_for(opened: Collection, method: str) -> list[Hit]:
    """By the collection's own method, where it does not hold this one."""
    status = opened.status()
    return searching.results(opened, method if status.methods.get(method) else status.default_method or method)


def target_among(opened: Collection, hits: list[Hit]) -> Chosen:
    """The one that was asked for, or the best result that is not the query itself."""
    query = searching.query(opened)
    if not searching.chosen(opened, "target"):
        others = [entry for entry in (*hits, *opened.browse(count=2)) if entry.key != query.key]
        set_target(Chosen.of(others[0]) if others else query)
    return values["target"]


def change_pair(hits: list[Hit]) -> None:
    def take_result() -> None:
        if values["result"] is not None:
            set_target(Chosen.of(hits[values["result"]]))
            values["result"] = None

    with st.popover("Change the pair", icon=":material/swap_horiz:"):
        st.selectbox(
            "Target: one of the results",
            range(len(hits)),
            index=None,
            format_func=lambda i: printable(f"{hits[i].rank}. {show.file_name(hits[i])}"),
            key="result",
            on_change=take_result,
        )
        choosing.upload("Or upload the target", "upload target", set_target)
        choosing.upload("Upload the query", "upload query", set_query)


def explained(opened: Collection, query: Chosen, target: Chosen, method: str) -> Explanation:
    region = values.get("region")

    def explain() -> Explanation:
        with st.spinner("Working it out"):
            return opened.explain(query.source_for(region), target.source_for(None), method, region)

    return state.remembered("explanation", (query, target, method, region), explain)


with frame.page():
    links.follow()
    choosing.make_sample_at_first_start()
    opened = choosing.current_collection()
    query = searching.query(opened)
    header = st.container(horizontal=True, vertical_alignment="bottom")
    pictures = header.container(horizontal=True, width="content")
    with header:
        method = choosing.method([name for name, each in METHODS.items() if each.is_ready], PAPER_METHOD)
    hits = results_for(opened, method)
    target = target_among(opened, hits)
    with header:
        change_pair(hits)
    for role, chosen, region in (("query", query, values.get("region")), ("target", target, None)):
        with pictures.container(width=120):
            pixels = with_region(choosing.picture_of(opened, chosen, role), region)
            show.picture(data_uri(pixels), role.title(), tooltip=chosen.name)

    explanation = explained(opened, query, target, method)
    hit = next((hit for hit in hits if (hit.key, hit.method) == (target.key, method)), None)
    header.metric(
        "Distance" + (f", rank {hit.rank}" if hit else ""), distance_text(explanation.distance), width="content"
    )
    shareable = query.entry and target.entry
    header.caption(
        ("This page's address reopens this pair and step." if shareable else "An upload cannot be shared by a link.")
        + " To save a figure, point at it and click its camera.",
        width=300,
    )

    steps = steps_of(explanation)
    names = [*steps, "Distance"]
    step = st.segmented_control(
        "Step",
        names,
        format_func=lambda name: f"{names.index(name) + 1} · {name}",
        required=True,
        label_visibility="collapsed",
        width="stretch",
        on_change=values.update,
        args=({"playing": False},),
        **state.choice("step", names, names[0]),
    )
    if step in steps:
        steps[step](explanation.steps)
    else:
        total.parts(explanation)
    if hit and hit.rank != hit.direct_rank:
        total.moved(opened, hit, "Your marks" if searching.marks() else "Re-ranking")
    links.publish(*CHOICES)
