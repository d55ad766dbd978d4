"""One indexing run: scan, describe what changed, commit in batches, tidy up."""

import contextlib
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from cbir_core.errors import CbirError
from cbir_core.indexing.cluster import on_cluster
from cbir_core.indexing.describe import Described, Task, Workers, describe
from cbir_core.indexing.ledger import Ledger
from cbir_core.indexing.removal import purge
from cbir_core.indexing.scan import scan
from cbir_core.methods import METHODS, default_methods
from cbir_core.methods.base import Method
from cbir_core.progress import Progress
from cbir_core.search.memory import Memory
from cbir_core.store import features, pictures
from cbir_core.store.file import reading, writing
from cbir_core.store.pictures import Skipped
from cbir_core.store.settings import read_settings, write_settings
from cbir_core.text import counted

type Commit = Callable[[list[Described]], None]

_BATCH = 500
_BATCH_SECONDS = 4
_LINK_EVERY = 5000  # so that a search during a long run, or after a broken one, has little left to link


@dataclass(frozen=True)
class Report:
    added: int
    updated: int
    moved: int
    unchanged: int
    removed: int
    computed: dict[str, int]  # by method: for how many pictures that were held already
    skipped: tuple[Skipped, ...]
    unavailable: tuple[str, ...]  # places that are away, whose pictures are kept
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        counts = {name: getattr(self, name) for name in ("added", "updated", "moved", "unchanged", "removed")}
        files = ", ".join(f"{count:,} {name}" for name, count in (counts | {"skipped": len(self.skipped)}).items())
        return "; ".join([files, *(f"{name} computed for {count:,}" for name, count in self.computed.items())])


@contextlib.contextmanager
def workers_for(threads: int, scheduler: str | None) -> Iterator[Workers]:
    if scheduler:
        with on_cluster(scheduler) as workers:
            yield workers
    else:
        with ThreadPoolExecutor(threads) as pool:

            def on_threads(tasks: Sequence[Task]) -> Generator[Described | Skipped]:
                yield from pool.map(describe, tasks, buffersize=64 * threads)  # enough to keep busy during a commit

            yield on_threads


def configure(
    path: Path, folders: Sequence[str], methods: Sequence[Method], excludes: Sequence[str], default: str | None
) -> tuple[list[Method], list[str]]:
    """Remember what was asked for. Returns the methods to compute, and a note on each that has to wait."""
    with reading(path) as db:
        old = read_settings(db)
    new = replace(
        old,
        folders=tuple(dict.fromkeys([*old.folders, *folders])),
        excludes=tuple(sorted({*old.excludes, *excludes})),
        default_method=default or old.default_method,
    )
    names = [*old.stamps, *(method.name for method in methods)] or default_methods()
    ready, notes = [], []
    for method in (method for name, method in METHODS.items() if name in names):
        try:
            method.check_ready()
            ready.append(method)
        except CbirError as error:
            notes.append(f"{method.name} was left as it is. {error}")
    starting = [method for method in ready if old.stamps.get(method.name) != method.stamp]
    if new != old or starting:
        with writing(path) as db:
            write_settings(db, new)
            for method in starting:
                features.start_method(db, method)
    return ready, notes


def rescan(memory: Memory, methods: Sequence[Method], notes: list[str], workers: Workers, progress: Progress) -> Report:
    path = memory.path
    settings = memory.contents().settings
    found = scan(settings.folders, settings.excludes, progress)
    with reading(path) as db:
        ledger = Ledger(db, found, methods)
    tasks, relisted = ledger.plan()

    def link() -> None:
        for method in methods:
            if method.rerank:
                memory.store_graph(method, progress)

    def commit(batch: list[Described]) -> None:
        before = ledger.counts.total()
        with writing(path) as db:
            ledger.record(db, batch)
        if len(tasks) > 2 * _LINK_EVERY and before // _LINK_EVERY < ledger.counts.total() // _LINK_EVERY:
            link()

    if relisted:
        commit(relisted)
    if tasks:
        progress("Indexing", 0, len(tasks))
        with contextlib.closing(workers(tasks)) as results:
            _commit_in_batches(results, len(tasks), ledger, commit, progress)

    gone, away = ledger.settle()
    if gone or ledger.skipped != ledger.skipped_before:
        with writing(path) as db:
            pictures.remove_files(db, gone)
            pictures.write_skipped(db, ledger.skipped.values())
    purge(path, progress)
    link()

    notes += [f"Kept {counted(count, 'picture')} of {place}: {reason}" for (place, reason), count in away.items()]
    return Report(
        **{change: ledger.counts[change] for change in ("added", "updated", "moved", "unchanged")},
        removed=len(gone),
        computed=dict(+ledger.caught_up),
        skipped=tuple(entry for _, entry in sorted(ledger.skipped.items()) if entry.reason),
        unavailable=tuple(place for place, _ in away),
        notes=tuple(notes),
    )


def _commit_in_batches(
    results: Iterable[Described | Skipped], total: int, ledger: Ledger, commit: Commit, progress: Progress
) -> None:
    batch: list[Described] = []
    started = time.monotonic()
    try:
        for done, result in enumerate(results, 1):
            if isinstance(result, Skipped):
                ledger.skipped[result.path] = result
            else:
                batch.append(result)
            progress("Indexing", done, total)
            if batch and (len(batch) >= _BATCH or time.monotonic() - started > _BATCH_SECONDS):
                full, batch = batch, []
                commit(full)
                started = time.monotonic()
    finally:  # also when cancelled: what is finished is kept
        if batch:
            commit(batch)
