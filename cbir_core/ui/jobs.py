"""Long work runs on a thread of the server, so it goes on when a page changes or is reloaded."""

import threading
import traceback
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from cbir_core.errors import CbirError
from cbir_core.progress import Pace, Progress
from cbir_core.ui import show

_PATIENCE_SECONDS = 0.5  # work that ends within this never shows a progress bar
_jobs: dict[Hashable, Job] = {}
_starting = threading.Lock()


class Cancelled(Exception):
    pass


@dataclass
class Job:
    inputs: object
    pace: Pace = field(default_factory=Pace)
    finished: threading.Event = field(default_factory=threading.Event)
    cancelled: bool = False
    result: Any = None
    error: str | None = None

    def progress(self, stage: str, done: int, total: int) -> None:
        if self.cancelled:
            raise Cancelled
        self.pace.update(stage, done, total)

    def run(self, work: Callable[[Progress], object]) -> None:
        try:
            self.result = work(self.progress)
        except Cancelled:
            pass
        except CbirError as error:
            self.error = str(error)
        except Exception as error:
            traceback.print_exc()
            self.error = f"The work failed ({error!r}). The terminal that runs the app has the details."
        finally:
            self.finished.set()


def start(name: Hashable, work: Callable[[Progress], object], inputs: object = None) -> None:
    """Unless one of that name is running."""
    with _starting:
        if is_running(name):
            return
        job = _jobs[name] = Job(inputs)
    threading.Thread(target=job.run, args=(work,), daemon=True).start()
    job.finished.wait(_PATIENCE_SECONDS)


def find(name: Hashable, inputs: object = None) -> Job | None:
    """A finished job counts only for the inputs that it had."""
    job = _jobs.get(name)
    return job if job and (job.inputs == inputs or not job.finished.is_set()) else None


def is_running(name: Hashable) -> bool:
    return name in _jobs and not _jobs[name].finished.is_set()


def forget(name: Hashable) -> None:
    if not is_running(name):
        _jobs.pop(name, None)


def watch(name: Hashable, inputs: object = None) -> Any:
    """Show its progress or its error. Returns its result, once it has one."""
    job = find(name, inputs)
    if job and not job.finished.is_set():
        _progress_bar(job, f"cancel {name}")
    elif job and job.error:
        st.error(show.escaped(job.error), icon=":material/error:")
    elif job and job.result is None and job.cancelled:
        st.info("Stopped before the end.", icon=":material/stop_circle:")
    return job.result if job else None


@st.fragment(run_every=0.5)
def _progress_bar(job: Job, key: str) -> None:
    if job.finished.is_set():
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.pace.share, "Stopping" if job.cancelled else job.pace.text())
        st.button("Cancel", key=key, on_click=setattr, args=(job, "cancelled", True), disabled=job.cancelled)
