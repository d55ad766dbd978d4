"""The page's address holds the visitor's choices, so that a link, a reload and the Back button all reopen them."""

import contextlib
from dataclasses import dataclass
from typing import NoReturn

import streamlit as st

from cbir_core import datasets, home
from cbir_core.errors import CbirError
from cbir_core.images import parse_region
from cbir_core.ui import choosing, downloads, show, state
from cbir_core.ui.state import Chosen

_ROLES = ("query", "target")
_UPLOAD = "upload"  # stands for a picture that only this visit holds


@dataclass(frozen=True)
class _Shown:
    address: dict[str, str]
    names: tuple[str, ...] = ()
    choices: dict[str, str] | None = None  # None until the page of an address that was followed is drawn


def follow() -> None:
    """Take up an address that `publish` did not write."""
    address, last = st.query_params.to_dict(), st.session_state.get("shown")
    # A quick click can arrive with the address before the latest, and must not be taken for Back.
    clicked = last and last.choices and last.choices != _choices(last.names)
    if not address or clicked or (last and last.address == address):
        return
    link = dict(address)
    if "collection" in link or "query" in link:
        choosing.make_sample_at_first_start()
        _open_collection(link.pop("collection", None))
        _open_pictures(link)
    st.session_state.update(link=link, shown=_Shown(address))


def publish(*names: str) -> None:
    """Write the pictures, and the choices of these names, into the address.

    Each write is a step of the browser's history, so only a change of choice writes.
    """
    last, choices = st.session_state.get("shown"), _choices(names)
    if last is None or last.choices not in (None, choices):
        st.query_params.from_dict(choices)
    st.session_state["shown"] = _Shown(st.query_params.to_dict(), names, choices)
    for role in _ROLES:
        if choices.get(role) == _UPLOAD:
            st.session_state[f"last uploaded {role}"] = st.session_state[role]


def _choices(names: tuple[str, ...]) -> dict[str, str]:
    values = {name: st.session_state.get(name) for name in ("collection", "method", *names)}
    for role in _ROLES:
        if chosen := st.session_state.get(role):
            values[role] = chosen.key if chosen.entry else _UPLOAD
    if region := st.session_state.get("region"):
        values["region"] = ",".join(map(str, region))
    return {name: str(value) for name, value in values.items() if value is not None}


def _open_collection(name: str | None) -> None:
    if name and name not in home.collection_names():
        _wait_for(f"the collection {name}, which is not here", name)
    if name and name != st.session_state.get("collection"):
        state.set_collection(name)


def _open_pictures(link: dict[str, str]) -> None:
    query, target = (_picture(role, link.pop(role, None)) for role in _ROLES)
    if query != st.session_state.get("query"):
        state.set_query(query)
    st.session_state.update(target=query and target, region=None)
    if query and "region" in link:
        with contextlib.suppress(CbirError):
            st.session_state["region"] = parse_region(link["region"])


def _picture(role: str, key: str | None) -> Chosen | None:
    if key == _UPLOAD:
        if not (upload := st.session_state.get(f"last uploaded {role}")):
            st.info(f"An upload is never stored, so another picture stands in as the {role}. Upload yours again.")
        return upload
    held = st.session_state.get(role)
    if not key or (held and held.entry and held.key == key):
        return held if key else None
    opened = choosing.current_collection()
    if not (entry := opened.entry(key)):
        _wait_for(f"a picture that {opened.path.stem} does not hold", opened.path.stem)
    return Chosen.of(entry)


def _wait_for(lacking: str, collection: str) -> NoReturn:
    """The address stays as it is, so that it opens once its pictures are here."""
    st.info(f"This link needs {show.escaped(lacking)}. It opens once that has been added.", icon=":material/link:")
    if collection == datasets.WANG:
        downloads.wang("Get Wang's 1,000 pictures")
    st.button("Go on without it", on_click=st.query_params.clear)
    st.stop()
