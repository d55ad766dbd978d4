"""The only two buttons that reach the network. Each says what it fetches."""

from pathlib import Path

import streamlit as st

from cbir_core import datasets
from cbir_core.methods.deep.model import MODEL_MEGABYTES, REPOSITORY, install_model, model_installed
from cbir_core.ui import choosing, jobs, show


def wang(label: str) -> None:
    job = choosing.indexing(datasets.WANG)
    with st.container(horizontal=True, vertical_alignment="center"):
        wanted = st.button(f"{label} (30 MB)", icon=":material/download:", disabled=jobs.is_running(job))
        source = _local_copy("wang", "test1.tar, or the folder image.orig")
    if wanted or source:
        jobs.start(job, lambda progress: datasets.get_wang(source, progress))
        st.rerun()
    if report := jobs.watch(job):
        show.notes(report.notes)


def model() -> None:
    if model_installed():
        st.caption("The model of **deep** is installed.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        label = f"Get the model of deep ({MODEL_MEGABYTES} MB)"
        about = f"Downloads {REPOSITORY} from huggingface.co."
        wanted = st.button(label, icon=":material/download:", help=about, disabled=jobs.is_running("model"))
        source = _local_copy("model", f"A folder with the model.safetensors of {REPOSITORY}")
    if wanted or source:
        jobs.start("model", lambda progress: install_model(Path(source).expanduser() if source else None, progress))
        st.rerun()
    jobs.watch("model")


def _local_copy(key: str, label: str) -> str | None:
    with st.popover("I have it already", type="tertiary"), st.form(f"local {key}", border=False):
        path = choosing.path(label, "Its path on this machine")
        return path if st.form_submit_button("Use it") else None
