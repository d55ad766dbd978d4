"""The two collections that are there to show the papers, and the model of `deep`."""

from dataclasses import replace
from pathlib import Path

from cbir_core.collection import Collection
from cbir_core.datasets import sample, wang
from cbir_core.home import data_folder
from cbir_core.indexing.run import Report
from cbir_core.methods import PAPER_METHOD
from cbir_core.progress import Progress, silent

SAMPLE, WANG = "sample", "wang"


def get_sample(progress: Progress = silent) -> Report:
    """Make the collection `sample`, offline."""
    folder = _folder(SAMPLE)
    sample.write_views(folder, progress)
    return Collection(SAMPLE).index(folder, default_method=PAPER_METHOD, progress=progress)


def get_wang(source: str | Path | None = None, progress: Progress = silent) -> Report:
    """Make the collection `wang`: by download, or from another address, an archive or a folder."""
    folder = _folder(WANG)
    notes = wang.install(folder, source, progress)
    report = Collection(WANG).index(folder, default_method=PAPER_METHOD, progress=progress)
    return replace(report, notes=(*report.notes, *notes))


def _folder(name: str) -> Path:
    return data_folder() / "datasets" / name
