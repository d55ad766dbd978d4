"""What a visitor has chosen. It lasts across pages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import streamlit as st

from cbir_core import images
from cbir_core.collection import Collection
from cbir_core.search.results import Entry


@dataclass(frozen=True)
class Chosen:
    """A picture of the collection, or an upload, which lives in this visitor's memory alone."""

    name: str
    key: str  # the start of its content hash, which is the same on every machine
    source: str | bytes = field(compare=False)
    entry: Entry | None = None
    picture: images.Picture | None = field(default=None, compare=False)  # of an upload

    @staticmethod
    def of(entry: Entry) -> Chosen:
        plain = Entry(entry.path, entry.label, entry.picture, entry.key)  # a hit's rank is no part of the picture
        return Chosen(Path(entry.path).name, entry.key, entry.path, plain)

    @staticmethod
    def uploaded(name: str, data: bytes) -> Chosen:
        with images.naming_errors(name):
            return Chosen(name, images.content_hash(data)[:16], data, picture=images.read_picture(data))

    def source_for(self, region: images.Region | None) -> images.Source:
        """An upload is not decoded again, unless a region needs its full size."""
        return self.picture.pixels if self.picture and not region else self.source


@st.cache_resource(max_entries=3, show_spinner=False)
def opened(path: Path) -> Collection:
    """One for all visitors, so that its features are in memory once."""
    return Collection(path)


def choice[Value](name: str, options: Sequence[Value], default: Value) -> dict[str, Any]:
    """Give the widget `name` a value among `options`: a link's, its own, or the default. Returns its arguments."""
    held = st.session_state.get("link", {}).pop(name, st.session_state.get(name))
    st.session_state[name] = next((option for option in options if str(option) == str(held)), default)
    return {"key": name, "persist_state": "session"}


def remembered[Value](name: str, inputs: object, compute: Callable[[], Value]) -> Value:
    """The last result, while its inputs stay the same. Unlike Streamlit's caches, it goes when the visitor does."""
    kept = st.session_state.get(f"remembered {name}")
    if kept is None or kept[0] != inputs:
        kept = st.session_state[f"remembered {name}"] = (inputs, compute())
    return kept[1]


def set_query(query: Chosen | None) -> None:
    st.session_state.update(query=query, target=None, region=None, marks=())


def set_collection(name: str) -> None:
    """An upload stays the query. The rest belonged to the collection before."""
    query = st.session_state.get("query")
    set_query(query if query and not query.entry else None)
    st.session_state.update(collection=name, method=None, rerank=None)
