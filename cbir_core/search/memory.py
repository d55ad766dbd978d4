"""What is held in memory of one collection. Opening the file costs more than a search, so it opens only on a change."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cbir_core.errors import CbirError
from cbir_core.methods.base import Method
from cbir_core.progress import Progress
from cbir_core.search import catalogue, table
from cbir_core.search.catalogue import Catalogue
from cbir_core.search.diffusion import NEIGHBOURS
from cbir_core.search.graph import Graph, Lists, linked
from cbir_core.search.table import SMALL, Table
from cbir_core.store import features
from cbir_core.store.file import change_mark, reading, writing
from cbir_core.store.settings import Settings, read_settings

_FEW = 100  # linking this many in memory is quicker than reading the stored lists again


@dataclass(frozen=True, eq=False)
class Contents:
    settings: Settings
    catalogue: Catalogue
    counts: dict[str, int]  # of files, by method


@dataclass(frozen=True, eq=False)
class View:
    """One method's view of a collection at one moment."""

    catalogue: Catalogue
    table: Table
    graph: Callable[[Progress], Graph]


class Memory:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._mark: object = None
        self._contents: Contents | None = None
        self._tables: dict[str, Table] = {}
        self._current: set[str] = set()  # the tables that agree with `_contents`
        self._graphs: dict[str, Graph] = {}

    def contents(self) -> Contents:
        return self._refresh(None)

    def view(self, method: Method) -> View:
        with self._lock:
            contents = self._refresh(method)
            loaded = self._tables[method.name]
        return View(contents.catalogue, loaded, lambda progress: self._graph(loaded, progress))

    def store_graph(self, method: Method, progress: Progress) -> None:
        """Bring the stored neighbour lists up to date. Only the writer calls this."""
        known = self._stored_lists(method)
        loaded = self.view(method).table
        graph = linked(loaded, known, progress)
        dropped, changed = np.setdiff1d(known.pictures, loaded.pictures), graph.lists(graph.changed)
        if len(dropped) or len(changed.pictures):
            with writing(self.path) as db:
                features.write_neighbours(db, method, dropped, changed.pictures, changed.nearest, changed.distances)

    def _refresh(self, method: Method | None) -> Contents:
        with self._lock:
            old = self._contents
            if old and change_mark(self.path) == self._mark and (method is None or method.name in self._current):
                return old
            with reading(self.path) as db:
                mark = change_mark(self.path)
                if old is None or mark != self._mark:
                    settings = read_settings(db)
                    if old and old.settings.identity != settings.identity:
                        old, self._tables, self._graphs = None, {}, {}
                    files = catalogue.refreshed(old.catalogue if old else Catalogue(), db)
                    counts = {name: features.file_count(db, name) for name in settings.stamps}
                    old = self._contents = Contents(settings, files, counts)
                    self._mark, self._current = mark, set()
                if method:
                    self._check_held(old.settings, method)
                    previous = self._tables.get(method.name)
                    self._tables[method.name] = table.refreshed(previous, db, self.path, method, old.catalogue)
                    self._current.add(method.name)
            return old

    def _check_held(self, settings: Settings, method: Method) -> None:
        if settings.stamps.get(method.name) != method.stamp:
            fault = "those of another version" if method.name in settings.stamps else "none"
            raise CbirError(
                f"{self.path.stem} needs {method.name} features, and holds {fault}. Compute them on the Collections "
                f"page, or with `cbir index -c NAME --methods {method.name}`."
            )

    def _graph(self, loaded: Table, progress: Progress) -> Graph:
        method = loaded.method
        graph = self._graphs.get(method.name)
        if graph and graph.table is loaded:
            return graph
        if not method.rerank and (len(loaded) > SMALL or method.extract_query):
            limit = "at all" if method.extract_query else f"above {SMALL:,} pictures"
            raise CbirError(f"{method.name} cannot be re-ranked {limit}. Search without re-ranking.")
        if graph and not (method.rerank and (graph.table.rows_of(loaded.pictures) < 0).sum() > _FEW):
            known = graph.lists()
        else:
            known = self._stored_lists(method)
        graph = self._graphs[method.name] = linked(loaded, known, progress)
        return graph

    def _stored_lists(self, method: Method) -> Lists:
        with reading(self.path) as db:
            return Lists(*features.read_neighbours(db, method, NEIGHBOURS))
