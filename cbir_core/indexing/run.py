"""One indexing run: scan, describe what changed, commit in batches, tidy up."""

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from cbir_core.errors import CbirError
from cbir_core.indexing.describe import Described, Task, describe
from cbir_core.indexing.ledger import Ledger
from cbir_core.indexing.scan import scan
from cbir_core.methods import METHODS, default_methods
from cbir_core.methods.base import Method
from cbir_core.progress import Progress
from cbir_core.search.memory import Memory
from cbir_core.search.table import SMALL
from cbir_core.store import features, pictures
from cbir_core.store.file import compact, reading, writing
from cbir_core.store.pictures import Skipped
from cbir_core.store.settings import add_to_counter, read_counter, read_settings, write_settings
from cbir_core.text import counted
from cbir_core.threads import bounded_map

# Describes the tasks, on threads or on a cluster, and yields the results in order.
Workers = Callable[[Sequence[Task]], Iterator[Described | Skipped]]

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
    skipped: tuple[Skipped, ...]
    unavailable: tuple[str, ...]  # places that are away, whose pictures are kept
    notes: tuple[str, ...]


def on_threads(count: int) -> Workers:
    def run(tasks: Sequence[Task]) -> Iterator[Described | Skipped]:
        with ThreadPoolExecutor(count) as pool:
            yield from bounded_map(pool, describe, tasks, 64 * count)  # enough to keep busy during a commit

    return run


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

    unlinked = 0
    with contextlib.closing(workers(tasks)) as results:  # type: ignore[type-var]
        for batch in _batches(results, relisted, ledger, len(tasks), progress):
            with writing(path) as db:
                ledger.record(db, batch)
            unlinked += len(batch)
            if unlinked >= _LINK_EVERY and len(tasks) > 2 * _LINK_EVERY:
                link()
                unlinked = 0

    gone, away = ledger.settle()
    if gone or ledger.skipped != ledger.skipped_before:
        with writing(path) as db:
            pictures.remove_files(db, gone)
            pictures.write_skipped(db, ledger.skipped.values())
    purge(path, progress)
    link()

    notes += [f"Kept {counted(count, 'picture')} of {place}: {reason}" for (place, reason), count in away.items()]
    return Report(
        *(ledger.counts[change] for change in ("added", "updated", "moved", "unchanged")),  # type: ignore[arg-type]
        removed=len(gone),
        skipped=tuple(entry for _, entry in sorted(ledger.skipped.items()) if entry.reason),
        unavailable=tuple(place for place, _ in away),
        notes=tuple(notes),
    )


def _batches(
    results: Iterable[Described | Skipped], batch: list[Described], ledger: Ledger, total: int, progress: Progress
) -> Iterator[list[Described]]:
    started = time.monotonic()
    try:
        if total:
            progress("Indexing", 0, total)
        for done, result in enumerate(results, 1):
            if isinstance(result, Skipped):
                ledger.skipped[result.path] = result
            else:
                batch.append(result)
            progress("Indexing", done, total)
            if batch and (len(batch) >= _BATCH or time.monotonic() - started > _BATCH_SECONDS):
                full, batch = batch, []
                yield full
                started = time.monotonic()
    finally:  # also when cancelled: what is finished is kept
        if batch:
            yield batch


def drop(path: Path, folder: str | None, exclude: str | None) -> int:
    """Forget a folder with its pictures, or a pattern. Returns how many files left."""
    with reading(path) as db:
        settings, files, skipped = read_settings(db), pictures.read_files(db), pictures.read_skipped(db)
    if folder in settings.folders:
        leaving = [file.id for file in files if file.state.folder == folder]
    else:
        leaving = [file.id for file in files if folder and Path(file.state.path).is_relative_to(folder)]
    if not leaving and folder not in settings.folders and exclude not in settings.excludes:
        raise CbirError(f"{path.stem} does not have {folder or exclude}. `cbir status` lists what it has.")
    with writing(path) as db:
        folders, excludes = (
            tuple(x for x in xs if x not in (folder, exclude)) for xs in (settings.folders, settings.excludes)
        )
        write_settings(db, replace(settings, folders=folders, excludes=excludes))
        pictures.remove_files(db, leaving)
        pictures.write_skipped(
            db, [entry for entry in skipped if not (folder and Path(entry.path).is_relative_to(folder))]
        )
    return len(leaving)


def purge(path: Path, progress: Progress, thoroughly: bool = False) -> None:
    """Remove the pictures that no file holds any more, and rewrite the file so that their bytes go too.

    Rewriting a large collection is slow, so there it waits until a tenth has been removed.
    """
    with reading(path) as db:
        unused, remaining = pictures.unused_pictures(db), len(pictures.file_ids(db))
        dead = read_counter(db, "removed") + len(unused)
    if unused:
        with writing(path) as db:
            pictures.remove_pictures(db, unused)
            add_to_counter(db, "removed", len(unused))
    if dead and (thoroughly or remaining <= SMALL or 10 * dead >= remaining):
        progress("Clearing out removed pictures", 0, 0)
        compact(path)
        with writing(path) as db:
            add_to_counter(db, "removed", -dead)
