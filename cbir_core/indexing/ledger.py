"""Comparing a scan with the collection: what must be read, and what each result means."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from cbir_core.indexing.describe import Described, Task
from cbir_core.indexing.scan import Scan
from cbir_core.methods.base import Features, Method
from cbir_core.store import features, pictures
from cbir_core.store.connection import Database
from cbir_core.store.pictures import FileState, Skipped, StoredFile


class Ledger:
    """The state of one indexing run. Nothing is removed before the end, so a broken run loses nothing."""

    def __init__(self, db: Database, scan: Scan, methods: Sequence[Method]) -> None:
        self.scan, self.methods = scan, methods
        self.files = {file.state.path: file for file in pictures.read_files(db)}
        self.ids = pictures.read_hashes(db)
        self.has = {method.name: set(features.described(db, method.name).tolist()) for method in methods}
        self.skipped_before = {entry.path: entry for entry in pictures.read_skipped(db)}
        self.skipped = {path: Skipped(path, reason) for path, reason in scan.unreadable.items()}
        self.skipped |= {path: Skipped(path, "it is a link to a file that is gone") for path in scan.broken_links}
        self.counts: Counter[str] = Counter()
        self.caught_up: Counter[str] = Counter()  # by method: pictures that were held already, and lacked it
        self.lost: dict[int, list[StoredFile]] = defaultdict(list)  # by picture: files not found where they were
        for path, file in self.files.items():
            if path in scan.files:
                scan.live_volumes.add(scan.files[path].volume)
            else:
                self.lost[file.picture].append(file)

    def plan(self) -> tuple[list[Task], list[Described]]:
        """The files to read; and those that need only their record changed, as when a label did."""
        stamps = {method.name: method.stamp for method in self.methods}
        hashes = {id: content for content, id in self.ids.items()}
        by_size: dict[int, dict[str, tuple[str, ...]]] = defaultdict(dict)
        for stored in self.files.values():
            by_size[stored.state.size][hashes[stored.picture]] = self._lacking(stored.picture)

        identities = {_identity(stored.state) for stored in self.files.values()}

        tasks, relisted = [], []
        for path, state in self.scan.files.items():
            known, refused = self.files.get(path), self.skipped_before.get(path)
            swapped = known and known.state.inode != state.inode and _identity(state) in identities
            if known and _same_bytes(known.state, state) and not swapped and not self._lacking(known.picture):
                if known.state == state:
                    self.counts["unchanged"] += 1
                else:
                    relisted.append(Described(state, hashes[known.picture]))
            elif refused and _same_bytes(refused, state):
                self.skipped[path] = refused
            else:
                tasks.append(Task(state, stamps, by_size.get(state.size, {})))
        return tasks, relisted

    def record(self, db: Database, batch: Sequence[Described]) -> None:
        new = {item.hash: item.picture for item in batch if item.picture and item.hash not in self.ids}
        ids = pictures.add_pictures(db, [(content, *picture) for content, picture in new.items()])
        self.ids.update(zip(new, ids, strict=True))

        for method in self.methods:
            fresh: dict[int, Features] = {}
            for item in batch:
                if method.name in item.features and (id := self.ids[item.hash]) not in self.has[method.name]:
                    fresh[id] = item.features[method.name]
                    self.has[method.name].add(id)
                    self.caught_up[method.name] += item.picture is None
            if fresh:
                features.write_features(db, method, fresh)

        replaced, added = [], []
        for item in batch:
            picture = self.ids[item.hash]
            old, change = self._predecessor(item.file, picture)
            self.counts[change] += 1
            if not old or (old.state, old.picture) != (item.file, picture):
                replaced += [old.id] if old else []
                added.append((item.file, picture))
        pictures.remove_files(db, replaced)
        pictures.add_files(db, added)

    def settle(self) -> tuple[list[int], Counter[tuple[str, str]]]:
        """Once all is read: the ids of the files that are gone, and how many are kept for each place that is away."""
        self.scan.look_again()
        gone, away = [], Counter[tuple[str, str]]()
        for file in (file for files in self.lost.values() for file in files):
            if place := self.scan.away(file.state):
                away[place] += 1
            else:
                gone.append(file.id)
        for path, entry in self.skipped.items():
            # A picture that was overwritten with something that is none.
            if (known := self.files.get(path)) and entry.size is not None and not _same_bytes(entry, known.state):
                gone.append(known.id)
        return gone, away

    def _lacking(self, picture: int) -> tuple[str, ...]:
        return tuple(name for name, has in self.has.items() if picture not in has)

    def _predecessor(self, file: FileState, picture: int) -> tuple[StoredFile | None, str]:
        if old := self.files.get(file.path):
            return old, "unchanged" if old.picture == picture else "updated"
        for old in self.lost.get(picture, ()):
            # What an unplugged drive holds has not moved just because a copy turns up. The same inode has.
            if old.state.inode == file.inode != 0 or not self.scan.away(old.state):
                self.lost[picture].remove(old)
                return old, "moved"
        return None, "added"


def _same_bytes(a: FileState | Skipped, b: FileState | Skipped) -> bool:
    return (a.size, a.mtime_ns) == (b.size, b.mtime_ns)


def _identity(file: FileState) -> tuple[int, int, int]:
    return file.inode, file.size, file.mtime_ns
