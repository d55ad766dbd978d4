"""The last step of every method: the parts, and what re-ranking did."""

import streamlit as st

from cbir_core.collection import Collection
from cbir_core.explanation import Explanation
from cbir_core.methods.base import Part
from cbir_core.plots import results as plots
from cbir_core.search.results import Hit
from cbir_core.ui import show
from cbir_core.ui.explain import controls
from cbir_core.ui.gallery import distance_text

_MOST_BARS = 12


def parts(explanation: Explanation) -> None:
    terms: dict[str, float] = {}
    for part in explanation.parts:
        if part.term:
            terms[part.term] = terms.get(part.term, 0) + part.distance
    total = distance_text(explanation.distance).replace(",", "{,}")
    sums = " + ".join(f"{value:.2f}" for value in terms.values())
    formula = rf"D = {' + '.join(terms)} = {sums} = {total}" if terms else rf"D = \sum \text{{parts}} = {total}"
    controls.lesson("The parts add up to the distance that Search shows for this pair.", formula)

    shown = [Part(f"{part.term}: {part.name}" if part.term else part.name, part.distance) for part in explanation.parts]
    bars = shown
    if len(shown) > _MOST_BARS:
        bars = sorted(shown, key=lambda part: -part.distance)
        bars[_MOST_BARS:] = [Part("all the others", sum(part.distance for part in bars[_MOST_BARS:]))]
    left, right = st.columns([3, 2])
    with left:
        show.chart(plots.parts(explanation.method, bars), "parts")
    with right:
        whole = explanation.distance or 1
        show.table(
            [{"Part": p.name, "Distance": p.distance, "Share": f"{p.distance / whole:.1%}"} for p in shown], "parts"
        )


def moved(opened: Collection, hit: Hit, by: str) -> None:
    st.markdown(f"By distance alone it has rank **{hit.direct_rank}**. {by} moved it to rank **{hit.rank}**.")
    if hit.carried_by:
        st.caption("Likeness spreads from the query's nearest pictures to their neighbours. These passed it the most:")
        with st.container(width=520):
            for entry, thumbnail in show.cells(opened, hit.carried_by):
                show.picture(thumbnail, show.file_name(entry), tooltip=entry.path)
