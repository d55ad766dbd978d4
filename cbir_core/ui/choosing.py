"""The widgets that choose a collection, a method, a path and a picture."""

import math
from collections.abc import Callable, Sequence

import streamlit as st

from cbir_core import datasets, home, images
from cbir_core.collection import Collection
from cbir_core.datasets.sample import SAMPLE_SIZE
from cbir_core.errors import CbirError
from cbir_core.explanation import open_picture
from cbir_core.methods import METHODS
from cbir_core.text import printable
from cbir_core.ui import jobs, show, state
from cbir_core.ui.state import Chosen

_PAGE = 24
_EVERY_LABEL = "(all)"


def indexing(name: str) -> tuple[str, object]:
    """The name of the job that changes a collection."""
    return "index", home.collection_path(name)


def make_sample_at_first_start() -> None:
    job = ("first start", home.data_folder())
    last, names = jobs.find(job), home.collection_names()
    # After an error it waits to be asked. A first start that was interrupted is finished by the next.
    if (not names and (last is None or last.result)) or (names == [datasets.SAMPLE] and not last and _unfinished()):
        jobs.start(job, datasets.get_sample)
    if jobs.is_running(job) or not home.collection_names():
        st.subheader("Getting ready", anchor=False)
        st.write("Making the sample collection, and compiling for this processor. This happens once.")
        jobs.watch(job)
        if not jobs.is_running(job):
            st.button("Try again", on_click=jobs.forget, args=(job,))
        st.stop()


def _unfinished() -> bool:
    try:
        return state.opened(home.collection_path(datasets.SAMPLE)).status().images < SAMPLE_SIZE
    except CbirError:
        return False


def collection_name() -> str:
    """The one in use. A visitor starts on their own photos, if they have any."""
    names = home.collection_names()
    own = [name for name in names if name not in (datasets.SAMPLE, datasets.WANG)]
    wanted = st.session_state.get("collection")
    if wanted and wanted not in names:
        st.toast(f"The collection {show.escaped(wanted)} has been deleted.")
        state.set_collection(wanted)
    state.choice("collection", names, (own or names[::-1])[0])
    return st.session_state["collection"]


def current_collection() -> Collection:
    return state.opened(home.collection_path(collection_name()))


def collection() -> Collection:
    opened = current_collection()
    st.selectbox(
        "Collection",
        home.collection_names(),
        format_func=printable,
        key="collection",
        persist_state="session",
        on_change=lambda: state.set_collection(st.session_state["collection"]),
        width=175,
    )
    return opened


def method(names: Sequence[str], default: str) -> str:
    arguments = state.choice("method", names, default)
    about = "\n\n".join(f"**{name}**: {METHODS[name].about}" for name in names)
    return st.selectbox("Method", names, help=about, width=160, on_change=_reset_reranking, **arguments)


def _reset_reranking() -> None:
    st.session_state["rerank"] = None


def path(label: str, placeholder: str, about: str | None = None) -> str:
    """Without the quotes that Windows puts around a copied path."""
    return st.text_input(label, placeholder=placeholder, help=about).strip(' "')


def upload(label: str, key: str, take: Callable[[Chosen], None]) -> None:
    """Any file is let in, as its ending says nothing sure. One that is no picture changes nothing."""

    def read() -> None:
        if file := st.session_state[key]:
            try:
                take(Chosen.uploaded(file.name, file.getvalue()))
            except CbirError as error:
                st.session_state[f"{key} error"] = str(error)

    st.file_uploader(label, key=key, on_change=read, help="An upload is never stored.")
    if error := st.session_state.pop(f"{key} error", None):
        st.error(show.escaped(error), icon=":material/error:")


def browse(opened: Collection, action: str, key: str) -> Chosen | None:
    """A page of the collection, with a button under each picture. Returns the one that was clicked."""
    status = opened.status()
    counts: dict[str | None, int] = dict([(None, status.images), *status.labels.items()])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = st.selectbox(
            "Label",
            list(counts),
            format_func=lambda name: f"{_EVERY_LABEL if name is None else name} · {counts[name]:,}",
            placeholder=f"{_EVERY_LABEL} · {status.images:,}",
            key=f"{key} label {opened.path}",
            width=260,
        )
        pages = max(1, math.ceil(counts[label] / _PAGE))
        number = st.pagination(pages, key=f"{key} page {opened.path} {label} {pages}")
    clicked = None
    for entry, thumbnail in show.cells(opened, opened.browse(label, (number - 1) * _PAGE, _PAGE), 130):
        show.picture(thumbnail, show.file_name(entry), tooltip=entry.path)
        if st.button(action, key=f"{key} {entry.path!a}", size="small", width="stretch"):
            clicked = Chosen.of(entry)
    return clicked


@st.dialog("Pick a picture", width="large")
def pick(opened: Collection, take: Callable[[Chosen], None]) -> None:
    if chosen := browse(opened, "Choose", "pick"):
        take(chosen)
        st.rerun()


def picture_of(opened: Collection, chosen: Chosen, role: str) -> images.Picture:
    """For display. While its drive is away, its thumbnail stands in."""

    def read() -> images.Picture:
        try:
            return open_picture(chosen.source)
        except CbirError:
            if chosen.entry and (thumbnail := opened.thumbnails([chosen.entry])[0]):
                return open_picture(thumbnail)
            raise

    return chosen.picture or state.remembered(f"{role} picture", chosen, read)
