"""The public face of a collection. The app and the command line do their work through it."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cbir_core import home
from cbir_core.errors import CbirError
from cbir_core.evaluation.claims import Finding, try_claims
from cbir_core.evaluation.ranked import Evaluation, evaluate
from cbir_core.evaluation.simulated_user import Round, feedback_rounds
from cbir_core.explanation import Explanation, explain
from cbir_core.images import Region, Source
from cbir_core.indexing import removal, run
from cbir_core.indexing.run import Report
from cbir_core.methods import BEST_FIRST, METHODS, get_method
from cbir_core.progress import Progress, silent
from cbir_core.search import results
from cbir_core.search.catalogue import content_key
from cbir_core.search.duplicates import Group, find_groups
from cbir_core.search.graph import Graph
from cbir_core.search.memory import Memory, View
from cbir_core.search.results import Entry, Results
from cbir_core.store import file, pictures
from cbir_core.store.pictures import Skipped
from cbir_core.threads import core_count

type Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Status:
    images: int
    methods: dict[str, int]  # how many of the images each can search
    default_method: str | None
    folders: tuple[str, ...]
    excludes: tuple[str, ...]
    labels: dict[str, int]
    revision: str  # changes whenever the results of a search could


class Collection:
    """A DuckDB file of pictures and their features, by name or by a path that ends in `.duckdb`.

    Keep the object: it holds the features in memory, sees what other programs change, and is safe on many threads.
    """

    def __init__(self, name: Location) -> None:
        self.path = home.collection_path(name)
        self._memory = Memory(self.path)

    def __repr__(self) -> str:
        return f"Collection({str(self.path)!r})"

    def index(
        self,
        folders: Location | Iterable[Location] = (),
        methods: str | Iterable[str] | None = None,
        *,
        exclude: str | Iterable[str] = (),
        default_method: str | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress = silent,
    ) -> Report:
        """Add folders, methods and patterns to those that it remembers, then bring it up to date with its folders."""
        wanted = [get_method(name) for name in _listed(methods)]
        for method in [*wanted, *([get_method(default_method)] if default_method else [])]:
            method.check_ready()
        if workers is not None and workers < 1:
            raise CbirError("Indexing needs at least one worker.")
        paths = [home.absolute(folder) for folder in _listed(folders)]
        known = self._memory.contents().settings.folders if self.path.exists() or not paths else ()
        for path in paths:
            if path not in known and not Path(path).is_dir():
                raise CbirError(f"{path} is not a folder. Name the folder that holds the pictures.")
        with run.workers_for(workers or core_count(), scheduler) as describe, file.sole_writer(self.path, progress):
            patterns = [_anchored(pattern, (*known, *paths)) for pattern in _listed(exclude)]
            ready, notes = run.configure(self.path, paths, wanted, patterns, default_method)
            return run.rescan(self._memory, ready, notes, describe, progress)

    def drop(self, folder: Location | None = None, *, exclude: str | None = None, progress: Progress = silent) -> int:
        """Forget a folder with its pictures, or a pattern of `exclude`. Returns how many images left."""
        self._memory.contents()  # refuses a collection that is not there
        with file.sole_writer(self.path, progress):
            count = removal.drop(self.path, home.absolute(folder) if folder else None, exclude)
            removal.purge(self.path, progress, thoroughly=True)
        return count

    def delete(self) -> None:
        """Delete the collection's file. No photo is touched."""
        file.delete(self.path)

    def search(
        self,
        image: Source,
        method: str | None = None,
        k: int = 20,
        *,
        rerank: bool | None = None,
        exact: bool = False,
        region: Region | None = None,
        right: Source | Iterable[Source] = (),
        wrong: Source | Iterable[Source] = (),
        progress: Progress = silent,
    ) -> Results:
        """The `k` best matches of a path, bytes, a PIL image or an RGB array. `right` and `wrong` are examples."""
        if k < 1:
            raise CbirError("Ask for at least one result.")
        view, graph = self._view(method, rerank, progress)
        return results.search(view, graph, image, region, _listed(right), _listed(wrong), k, exact)

    def explain(
        self, query: Source, target: Source, method: str | None = None, region: Region | None = None
    ) -> Explanation:
        return explain(query, target, method, region)

    def evaluate(
        self,
        method: str | None = None,
        *,
        rerank: bool | None = None,
        queries: int | None = None,
        progress: Progress = silent,
    ) -> Evaluation:
        """Search with each labelled picture, or with an even sample of `queries`, and judge the results by label."""
        return evaluate(*self._view(method, rerank, progress), queries, progress)

    def evaluate_feedback(
        self, method: str | None = None, *, rounds: int = 3, queries: int | None = None, progress: Progress = silent
    ) -> list[Round]:
        """What a user gains who marks the first 20 results by their labels, round after round."""
        return feedback_rounds(*self._view(method, None, progress), rounds, queries, progress)

    def claims(self, *, queries: int | None = None, progress: Progress = silent) -> list[Finding]:
        """Put the two papers' claims to the test on these pictures."""
        return try_claims(lambda method: self._view(method.name, False, progress)[0], queries, progress)

    def duplicates(self, progress: Progress = silent) -> list[Group]:
        """Groups of identical files and of edited copies, each with the best copy first."""
        return find_groups(self.path, self._memory.contents().catalogue, progress)

    def status(self) -> Status:
        contents = self._memory.contents()
        settings = contents.settings
        counts = {
            name: contents.counts[name] if settings.stamps[name] == method.stamp else 0
            for name, method in METHODS.items()
            if name in settings.stamps
        }
        files = contents.catalogue.files
        return Status(
            images=len(files),
            methods=counts,
            default_method=_default_method(settings.default_method, counts),
            folders=settings.folders,
            excludes=settings.excludes,
            labels=contents.catalogue.label_counts,
            revision=f"{settings.identity}.{files['id'].max(initial=0)}.{len(files)}.{sum(counts.values())}",
        )

    def browse(self, label: str | None = None, start: int = 0, count: int = 24) -> list[Entry]:
        """A page of all the images, or of those with one label, in the order of their paths."""
        files = self._memory.contents().catalogue.by_path
        chosen = files if label is None else files[files["label"] == label]
        return [results.entry(record) for record in chosen[start : start + count]]

    def thumbnails(self, entries: Sequence[Entry]) -> list[bytes | None]:
        """A small JPEG of each, which is there even while its drive is not. None for one that was just removed."""
        with file.reading(self.path) as db:
            found = pictures.read_thumbnails(db, [entry.picture for entry in entries])
        return [found.get(entry.picture) for entry in entries]

    def entry(self, path_or_key: Location) -> Entry | None:
        catalogue, path_or_key = self._memory.contents().catalogue, os.fspath(path_or_key)
        is_key = re.fullmatch("[0-9a-f]{16}", path_or_key)
        row = catalogue.row_with(content_key(path_or_key)) if is_key else catalogue.row_of(path_or_key)
        return None if row is None else results.entry(catalogue.files[row])

    def skipped(self) -> list[Skipped]:
        """The files that the last indexing could not use, each with its reason."""
        with file.reading(self.path) as db:
            return [entry for entry in pictures.read_skipped(db) if entry.reason]

    def _view(self, name: str | None, rerank: bool | None, progress: Progress) -> tuple[View, Graph | None]:
        method = get_method(name or self.status().default_method or BEST_FIRST[-1])
        if not len(self._memory.contents().catalogue.files):
            raise CbirError(
                f"{self.path.stem} has no pictures. Add a folder: Collections, or `cbir index FOLDER -c NAME`."
            )
        view = self._memory.view(method)
        return view, view.graph(progress) if (method.rerank if rerank is None else rerank) else None


def _default_method(chosen: str | None, counts: dict[str, int]) -> str | None:
    """One that can run, and that is not still being computed."""
    fullest = max(counts.values(), default=0)
    usable = [name for name, count in counts.items() if count >= 0.9 * fullest and METHODS[name].is_ready]
    return next((name for name in (chosen, *BEST_FIRST, *usable) if name in usable), next(iter(counts), None))


def _listed(value: Any) -> list[Any]:
    """One thing where several may stand is a list of one."""
    if isinstance(value, str | bytes | np.ndarray) or not isinstance(value, Iterable) or hasattr(value, "read"):
        return [] if value is None else [value]
    return list(value)


def _anchored(pattern: str, folders: Iterable[str]) -> str:
    """A path from the working folder into an indexed one, as a shell completes it, becomes a whole path."""
    whole = home.absolute(pattern)
    is_path = os.path.lexists(whole) and os.sep in pattern.rstrip(os.sep)
    return whole if is_path and any(whole.startswith(folder + os.sep) for folder in folders) else pattern
