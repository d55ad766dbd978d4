"""From whatever a caller gives as a picture to a query of one collection."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cbir_core import images
from cbir_core.images import Region, Source
from cbir_core.search.catalogue import content_key
from cbir_core.search.memory import View
from cbir_core.search.nearest import Query


@dataclass(frozen=True)
class Asked:
    query: Query
    file: int | None  # its row of the catalogue, when it is one of the collection


def ask(view: View, source: Source, region: Region | None = None) -> Asked:
    """A picture that the collection holds is not described again, and can be the query while its drive is away."""
    source = images.file_behind(source)
    table, catalogue, method = view.table, view.catalogue, view.table.method
    path = os.path.abspath(source) if isinstance(source, str | os.PathLike) else None  # noqa: PTH100
    file = catalogue.row_of(path) if path else None
    away = file is not None and region is None and not os.access(path or "", os.R_OK)

    with images.naming_errors(source):
        if path and not away:
            source = images.read_bytes(Path(path))
        if isinstance(source, bytes):
            key = content_key(images.content_hash(source))
            if file is None or catalogue.files["key"][file] != key:
                file = catalogue.row_with(key)

        row = -1 if file is None or region is not None else int(table.rows_of(catalogue.files["picture"][file]))
        if row >= 0 and (away or not method.extract_query):
            features = table.features(np.array([row])).get(row)
            if features:
                return Asked(Query(features, row), file)
        return Asked(Query(method.describe_query(images.read_picture(source, region)), row), file)
