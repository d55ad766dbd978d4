"""Any methods on any labelled collection."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from cbir_core.collection import Collection
from cbir_core.evaluation.ranked import Evaluation, reported_runs
from cbir_core.plots import results as plots
from cbir_core.progress import Progress
from cbir_core.ui import choosing, frame, jobs, show, state
from cbir_core.ui.state import Chosen

_MEASURES = {"P@1": "p_at_1", "P@20": "p_at_20", "P@100": "p_at_100", "mAP": "map", "ANMRR": "anmrr"}


def evaluations_of(opened: Collection, methods: Sequence[str], progress: Progress) -> list[Evaluation]:
    found = [opened.evaluate(name, rerank=rerank, progress=progress) for name, rerank in reported_runs(methods)]
    seconds = {each.method: each.seconds_a_picture for each in found}  # re-ranking has no part in describing
    return [replace(each, seconds_a_picture=seconds[each.method]) for each in found]


def summary_rows(evaluations: Sequence[Evaluation]) -> list[dict[str, object]]:
    return [
        {"Method": plots.run_name(found)}
        | {title: getattr(found, name) for title, name in _MEASURES.items()}
        | {"ms a picture": _milliseconds(found), "Bytes a picture": round(found.bytes_a_picture)}
        for found in evaluations
    ]


def _milliseconds(found: Evaluation) -> float | None:
    return found.seconds_a_picture and found.seconds_a_picture * 1000


def section() -> None:
    choosing.make_sample_at_first_start()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        opened = choosing.collection()
        status, job = opened.status(), ("compare", opened.path)
        held = list(status.methods)
        methods = st.multiselect("Methods", held, held, key=f"compare {opened.path} {held}", persist_state="session")
        if st.button("Measure", type="primary", disabled=not methods or jobs.is_running(job)):
            jobs.start(job, lambda progress: evaluations_of(opened, methods, progress), status.revision)
    measured = jobs.watch(job, status.revision) or []
    if evaluations := [found for found in measured if found.method in methods]:
        _charts(evaluations)
        _worst_queries(opened, evaluations)
    elif not jobs.find(job, status.revision):
        st.info(
            "**Measure** searches with every labelled picture, and judges the results by their labels. A label is a "
            "picture's first folder below the indexed one, such as cats/ or dogs/."
        )


def _charts(evaluations: list[Evaluation]) -> None:
    show.notes(list(dict.fromkeys(note for found in evaluations for note in found.notes)))
    show.table(summary_rows(evaluations), "methods")
    st.caption("A lower ANMRR is better. The time is that of describing a picture of 384 × 256, on one thread.")
    possible = [title for title, name in _MEASURES.items() if getattr(evaluations[0], name) is not None]
    title = st.segmented_control("Per class", possible, required=True, **state.choice("measure", possible, "mAP"))
    show.chart(plots.per_class(evaluations, _MEASURES[title], title), "per-class")
    classes = evaluations[0].classes
    if len(classes) > plots.MOST_CLASSES:
        st.caption(f"Charts show the first {plots.MOST_CLASSES} classes. The table has all {len(classes):,}.")
    rows = [
        {"Class": label, "Pictures": figures.size}
        | {plots.run_name(e): getattr(e.classes.get(label), _MEASURES[title], None) for e in evaluations}
        for label, figures in classes.items()
    ]
    show.folded_table("Per class, as a table", rows, "per-class")
    with st.grid(3, min_column_width=340):
        show.chart(plots.precision_recall(evaluations), "precision-recall")
        times, sizes = [_milliseconds(e) for e in evaluations], [e.bytes_a_picture for e in evaluations]
        show.chart(plots.quality_against(evaluations, times, "ms a picture"), "quality-against-time")
        show.chart(plots.quality_against(evaluations, sizes, "bytes a picture"), "quality-against-bytes")


def _worst_queries(opened: Collection, evaluations: list[Evaluation]) -> None:
    st.subheader("Where it goes wrong", anchor=False)
    left, right = st.columns(2)
    by_name = {plots.run_name(found): found for found in evaluations}
    with left:
        with st.container(horizontal=True):
            found = by_name[st.selectbox("Method", list(by_name), key="worst method")]
            label = st.selectbox("Class", sorted(found.classes, key=lambda name: found.classes[name].map))
        precisions = dict(found.classes[label].worst)
        for entry, thumbnail in show.cells(opened, [e for path in precisions if (e := opened.entry(path))]):
            about = f"average precision {precisions[entry.path]:.2f}"
            show.picture(thumbnail, show.file_name(entry), about, tooltip=entry.path)
            if st.button("Open in Search", key=f"worst {entry.path!a}", size="small", width="stretch"):
                state.set_query(Chosen.of(entry))
                st.session_state.update(method=found.method, rerank=found.reranked)
                st.switch_page(frame.SEARCH)
    with right:
        show.chart(plots.confusion(found), "confusion")
