"""Showing pictures, charts and tables. Users' text goes through here, and stays text."""

import base64
import html
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from cbir_core.collection import Collection
from cbir_core.search.results import Entry
from cbir_core.text import printable, to_csv

_COMMAND_OR_SIGN = re.compile(r"(`cbir [A-Za-z0-9_ -]*`)|[!-/:-@\[-`{-~]")


def escaped(text: str) -> str:
    """For Markdown. Streamlit finds :emoji: and addresses even behind escapes, so a joiner breaks them up."""
    return _COMMAND_OR_SIGN.sub(
        lambda found: found[1] or "\\" + found[0], re.sub(r":(?=\S)", ":\u2060", printable(text))
    )


def notes(lines: Sequence[str]) -> None:
    if lines:
        st.caption(escaped(" ".join(lines)))


def picture(source: bytes | str | None, *lines: str, tooltip: str = "", path: str = "", marked: bool = False) -> None:
    """A JPEG or a data address, in a box of one shape, over lines of plain text. Only `path` is never cut short."""
    if isinstance(source, bytes):
        source = "data:image/jpeg;base64," + base64.b64encode(source).decode()
    tooltip, path, *texts = (html.escape(printable(text)) for text in (tooltip or path or lines[0], path, *lines))
    words = "".join(f"<p>{text}</p>" for text in texts) + (f'<p class="path">{path}</p>' if path else "")
    image = f'<img src="{source or ""}" alt="{tooltip}">'
    st.html(f'<div class="picture{" marked" * marked}" title="{tooltip}">{image}{words}</div>')


def cells[Listed: Entry](
    collection: Collection, entries: Sequence[Listed], width: int = 150
) -> Iterator[tuple[Listed, bytes | None]]:
    """Each entry with its thumbnail, while its own cell of a gallery is open."""
    grid = st.grid(min_column_width=width)
    for entry, thumbnail in zip(entries, collection.thumbnails(entries), strict=True):
        with grid.container(gap="xxsmall"):
            yield entry, thumbnail


def file_name(entry: Entry) -> str:
    return Path(entry.path).name


def chart(figure: go.Figure, name: str, **more: Any) -> Any:
    """Its camera button saves it, at a size for a slide."""
    config = {
        "displaylogo": False,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": {"filename": name, "scale": 3},
    }
    return st.plotly_chart(figure, key=f"chart-{name}", config=config, alt=name.replace("-", " "), **more)


def table(rows: Sequence[Mapping[str, object]], name: str) -> None:
    """With our own download, in which text that looks like a formula stays text."""
    shown = [{key: printable(v) if isinstance(v, str) else v for key, v in row.items()} for row in rows]
    decimals = {key for row in rows for key, value in row.items() if isinstance(value, float)}
    columns = {key: st.column_config.NumberColumn(format="%.3f") for key in decimals}
    height: Any = "content" if len(rows) <= 25 else "auto"
    st.dataframe(shown, hide_index=True, column_config=columns, height=height, placeholder="–")
    download("CSV", to_csv(rows), f"{name}.csv")


def folded_table(title: str, rows: Sequence[Mapping[str, object]], name: str) -> None:
    """Made only once it is opened."""
    with (fold := st.expander(title, key=f"fold {name}", on_change="rerun")):
        if fold.open:
            table(rows, name)


def download(label: str, data: bytes | Callable[[], bytes | str], name: str) -> None:
    st.download_button(label, data, name, key=name, on_click="ignore", icon=":material/download:", type="tertiary")
