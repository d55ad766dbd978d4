"""The groups of copies in a collection."""

import json
import math

import streamlit as st

from cbir_core.collection import Collection
from cbir_core.search.duplicates import Group, as_json, as_rows
from cbir_core.text import counted, file_size, to_csv
from cbir_core.ui import jobs, show

_GROUPS_A_PAGE = 8
_COPIES_SHOWN = 12


def section(opened: Collection) -> None:
    job, revision = ("copies", opened.path), opened.status().revision
    st.caption(
        "Identical files, and copies that were resized, cropped, relit, framed or turned. The best of a group has the "
        "most pixels, then the most bytes. Nothing is deleted."
    )
    last = jobs.find(job, revision)
    if not jobs.is_running(job) and (not last or last.result is None) and st.button("Find copies", type="primary"):
        jobs.start(job, opened.duplicates, revision)
        st.rerun()
    groups: list[Group] | None = jobs.watch(job, revision)
    if groups is None:
        return
    if not groups:
        st.success("There are no copies in this collection.", icon=":material/check:")
        return

    with st.container(horizontal=True, vertical_alignment="center"):
        spare = file_size(sum(group.spare_bytes for group in groups))
        st.markdown(f"**{counted(len(groups), 'group')}**. The copies after the best of each take {spare}.")
        show.download("CSV", lambda: to_csv(as_rows(groups)), "copies.csv")
        show.download("JSON", lambda: json.dumps(as_json(groups), indent=2), "copies.json")
        start = (st.pagination(math.ceil(len(groups) / _GROUPS_A_PAGE), key=f"copies {revision}") - 1) * _GROUPS_A_PAGE
    shown = groups[start : start + _GROUPS_A_PAGE]
    copies = [copy for group in shown for copy in group.copies[:_COPIES_SHOWN]]
    thumbnails = dict(zip(copies, opened.thumbnails(copies), strict=True))
    for number, group in enumerate(shown, start + 1):
        with st.container(border=True, gap="xsmall"):
            more = f"; the CSV lists those after the first {_COPIES_SHOWN}" * (len(group.copies) > _COPIES_SHOWN)
            st.markdown(f"**{number}.** {len(group.copies)} {group.kind} copies{more}")
            grid = st.grid(min_column_width=190)
            for copy in group.copies[:_COPIES_SHOWN]:
                with grid.container(gap="xxsmall"):
                    facts = f"{copy.width:,} × {copy.height:,} · {file_size(copy.bytes)}"
                    role = "Missing: " if not copy.present else "Best: " * (copy is group.copies[0])
                    show.picture(thumbnails[copy], role + facts, path=copy.path)
