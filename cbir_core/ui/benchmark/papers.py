"""Our figures on Wang beside the published ones."""

from collections.abc import Sequence

import streamlit as st

from cbir_core import datasets, home
from cbir_core.evaluation import published
from cbir_core.evaluation.published import PRECISION_TABLE, PROPOSED, WANG_CLASSES
from cbir_core.evaluation.ranked import Evaluation
from cbir_core.evaluation.recorded import recorded
from cbir_core.methods import BEST_FIRST, METHODS, PAPER_METHOD
from cbir_core.plots import results as plots
from cbir_core.ui import choosing, downloads, jobs, show, state
from cbir_core.ui.benchmark.compare import evaluations_of, summary_rows


def section() -> None:
    st.subheader("Hiremath and Pujari, Table 1", anchor=False)
    evaluations = _on_wang()
    beside = [found for name in reversed(BEST_FIRST) for found in evaluations if found.method == name]
    by_default = [found for found in beside if found.reranked == METHODS[found.method].rerank]
    paper = next(found for found in beside if found.method == PAPER_METHOD)
    own = " and ".join(f"**{e.method}** gives **{e.p_at_100:.3f}**" for e in by_default if e is not paper)
    st.markdown(
        f"**The paper's figure does not reproduce.** It gives its method a mean precision at 100 of "
        f"**{published.mean_precision(PROPOSED):.3f}**. Built as its text describes, {PAPER_METHOD} gives "
        f"**{paper.p_at_100:.3f}**, and we did not bend it toward the table."
        + (f" Of our own methods, which are not from the paper, {own}, re-ranked." if own else "")
    )
    show.chart(plots.against_published(by_default), "precision-per-class")
    st.caption("Solid bars are measured by us. Hollow grey marks are copied from the paper.")
    rows = [_row("Published", system, values) for system, values in PRECISION_TABLE.items()]
    for found in beside:
        rows.append(_row("Ours", plots.run_name(found), [found.classes[label].p_at_100 or 0 for label in WANG_CLASSES]))
    show.table(rows, "precision-per-class")
    with st.grid(2, min_column_width=420):
        show.chart(plots.precision_by_count(beside), "precision-by-count")
        show.chart(plots.confusion(paper), "confusion")

    st.subheader("Nallaperumal, Sheerin Banu and Callins Christiyana, Tables 1 and 2", anchor=False)
    st.markdown(
        "This paper's 100 pictures were never published, so its figures **cannot be compared** with ours, which are "
        "from other pictures. A lower ANMRR is better."
    )
    theirs, ours = st.columns(2, border=True)
    with theirs:
        st.markdown("**Published, on its own pictures**")
        show.table(published.ANMRR_TABLE, "published-anmrr")
        show.table(published.QUERY_TABLE, "published-queries")
        st.caption("One row is impossible: six pictures cannot have a mean rank of 2.5.")
    with ours:
        st.markdown("**Ours, on Wang**")
        rows = summary_rows([found for found in evaluations if found.method not in BEST_FIRST])
        show.table([{key: row[key] for key in ("Method", "ANMRR", "P@100")} for row in rows], "measured-anmrr")


def _row(source: str, name: str, values: Sequence[float]) -> dict[str, object]:
    return {"Source": source, "Method": name, "Mean": sum(values) / len(values)} | dict(
        zip(WANG_CLASSES, values, strict=True)
    )


def _on_wang() -> list[Evaluation]:
    """Measured afresh where Wang is installed; else, and meanwhile, as recorded. Says which."""
    kept = recorded()[datasets.WANG].evaluations
    fresh = _measured()
    if not fresh:
        st.caption("Our figures here are **recorded** ones, from `make results` on Wang's 1,000 pictures.")
        if datasets.WANG not in home.collection_names():
            downloads.wang("Get Wang, and measure them here")
        return kept
    if fresh[0].fingerprint != published.WANG_FINGERPRINT:
        st.warning("Our figures here are **measured on your copy** of Wang, which differs from the recorded set.")
        return fresh
    rest = [found for found in kept if found.method not in {each.method for each in fresh}]
    but = f", except the recorded ones of {', '.join(dict.fromkeys(e.method for e in rest))}" if rest else ""
    st.caption(f"Our figures here were **measured afresh** on this machine, on Wang's 1,000 pictures{but}.")
    return fresh + rest


def _measured() -> list[Evaluation] | None:
    if jobs.is_running(choosing.indexing(datasets.WANG)) or datasets.WANG not in home.collection_names():
        if datasets.WANG in home.collection_names():
            jobs.watch(choosing.indexing(datasets.WANG))
        return None
    opened = state.opened(home.collection_path(datasets.WANG))
    status, job = opened.status(), ("measure", opened.path)
    if status.labels != dict.fromkeys(WANG_CLASSES, 100) or status.methods.get(PAPER_METHOD) != status.images:
        st.warning("The collection wang is not Wang's whole set. Run `cbir get wang` to make it so.")
        return None
    known = {found.method for found in recorded()[datasets.WANG].evaluations}
    names = [name for name, count in status.methods.items() if name in known and count == status.images]
    if not jobs.find(job, status.revision):
        jobs.start(job, lambda progress: evaluations_of(opened, names, progress), status.revision)
    result = jobs.watch(job, status.revision)
    if not result and not jobs.is_running(job):
        st.button("Measure again", on_click=jobs.forget, args=(job,))
    return result
