"""Which of the papers' claims hold, and what feedback gains. Both are recorded results."""

import streamlit as st

from cbir_core.evaluation.claims import CLAIMS, overall_verdict
from cbir_core.evaluation.recorded import recorded
from cbir_core.plots import results as plots
from cbir_core.ui import show

_BADGES = {
    "holds": ":green-badge[:material/check: holds]",
    "fails": ":red-badge[:material/close: fails]",
    "not shown": ":gray-badge[:material/question_mark: not shown]",
}


def section() -> None:
    st.markdown(
        "Each claim is a difference between two variants on the same queries, with a 95% interval from a paired "
        "bootstrap. It **holds** when the whole interval is on its side, **fails** when it is on the other, and is "
        "**not shown** otherwise. A lower ANMRR is better."
    )
    st.caption("Recorded by `make results`. `cbir claims -c NAME` tests them on any labelled collection.")
    rows = []
    for number, claim in CLAIMS.items():
        with st.container(border=True, gap="xsmall"):
            st.markdown(f"**{number}. {show.escaped(claim)}**")
            for column, (name, results) in zip(st.columns(len(recorded())), recorded().items(), strict=True):
                findings = [found for found in results.findings if found.claim == number]
                lines = [
                    f"{found.comparison}: **{found.difference:+.4f}** ({found.low:+.4f} to {found.high:+.4f}) "
                    f":gray[{found.measure}]"
                    for found in findings
                ]
                verdict = _BADGES[overall_verdict(findings)] if findings else ":gray[has no published figures]"
                column.markdown("  \n".join([f"{name} {verdict}", *lines]))
                rows += [{"set": name, "statement": claim} | vars(found) for found in findings]
    show.folded_table("As a table", rows, "claims")


def feedback_section() -> None:
    st.markdown(
        "A simulated user marks the first 20 results by their labels, three times over. Only the pictures that are "
        "not yet marked are scored, so no credit is taken for what the user has already seen."
    )
    st.caption("Recorded by `make results`, with each method's default settings.")
    for column, (name, results) in zip(st.columns(len(recorded())), recorded().items(), strict=True):
        with column:
            st.subheader(name, anchor=False)
            show.chart(plots.feedback(results.feedback), f"feedback-{name}")
            rows = [
                {"Method": method, "Marks": r.marks, "mAP without": r.before, "mAP with": r.after}
                | {"Gain": f"{r.after / r.before - 1:+.0%}"}
                for method, rounds in results.feedback.items()
                for r in rounds
            ]
            show.table(rows, f"feedback-{name}")
