"""Taking folders and pictures out of a collection."""

import os
from dataclasses import replace
from pathlib import Path

from cbir_core.errors import CbirError
from cbir_core.progress import Progress
from cbir_core.search.table import SMALL
from cbir_core.store import pictures
from cbir_core.store.file import compact, reading, writing
from cbir_core.store.pictures import FileState
from cbir_core.store.settings import add_to_counter, read_counter, read_settings, write_settings


def drop(path: Path, folder: str | None, exclude: str | None) -> int:
    """Forget an indexed folder, or all that lies below another place, and a pattern. Returns how many files left."""
    with reading(path) as db:
        settings, files, skipped = read_settings(db), pictures.read_files(db), pictures.read_skipped(db)
    folders = tuple(other for other in settings.folders if other != folder)
    if folder not in settings.folders:
        folders = tuple(other for other in folders if not _within(other, folder))
    if folder in settings.folders:
        leaving = [file for file in files if file.state.folder == folder]
        staying = [(state, file.picture) for file in leaving if (state := _under_another(file.state, folders))]
    else:
        leaving, staying = [file for file in files if _within(file.state.path, folder)], []
    if not leaving and folders == settings.folders and exclude not in settings.excludes:
        raise CbirError(f"{path.stem} does not have {folder or exclude}. `cbir status -c NAME` lists what it has.")
    if any(file.state.folder in folders and os.access(file.state.path, os.F_OK) for file in leaving):
        raise CbirError(f"A rescan would add {folder} again. Leave it out with `cbir index -c NAME --exclude FOLDER`.")
    with writing(path) as db:
        excludes = tuple(other for other in settings.excludes if other != exclude)
        write_settings(db, replace(settings, folders=folders, excludes=excludes))
        pictures.remove_files(db, [file.id for file in leaving])
        pictures.add_files(db, staying)
        pictures.write_skipped(db, [entry for entry in skipped if not _within(entry.path, folder)])
    return len(leaving) - len(staying)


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
    if thoroughly or (dead and (remaining <= SMALL or 10 * dead >= remaining)):
        compact(path, progress)
        with writing(path) as db:
            add_to_counter(db, "removed", -dead)


def _within(path: str, folder: str | None) -> bool:
    return folder is not None and Path(path).is_relative_to(folder)


def _under_another(file: FileState, folders: tuple[str, ...]) -> FileState | None:
    """Where folders overlap, a file stays for the sake of the other."""
    for folder in folders:
        if _within(file.path, folder):
            volume = folder if file.volume == file.folder else file.volume
            label = pictures.label_of(Path(file.path).relative_to(folder).parts)
            return replace(file, folder=folder, volume=volume, label=label)
    return None
