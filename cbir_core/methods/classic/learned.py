"""What `python -m training.classic` learns, and the file in which it ships."""

import functools
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from cbir_core.methods.classic.fisher import Vocabulary

FILE = Path(__file__).with_name("learned.npz")
LENGTH = 256  # of the stored vector


@dataclass(frozen=True, eq=False)
class Projection:
    """From one block to its share of the stored vector. It is kept in 8 bits, with a scale for each output."""

    mean: np.ndarray  # (block length,) float32
    matrix: np.ndarray  # (block length, LENGTH) int8
    scales: np.ndarray  # (LENGTH,) float32


@dataclass(frozen=True, eq=False)
class Learned:
    """Both by the name of the block."""

    vocabularies: dict[str, Vocabulary]
    projections: dict[str, Projection]


def save(learned: Learned, file: Path) -> None:
    parts: list[tuple[str, Any]] = [*learned.vocabularies.items(), *learned.projections.items()]
    arrays = {f"{block}.{field.name}": getattr(part, field.name) for block, part in parts for field in fields(part)}
    np.savez_compressed(file, allow_pickle=False, **arrays)


@functools.cache
def load(file: Path = FILE) -> Learned:
    with np.load(file) as arrays:

        def each(kind: type) -> dict[str, Any]:
            names = [field.name for field in fields(kind)]
            blocks = [key.partition(".")[0] for key in arrays if key.endswith(f".{names[0]}")]
            return {block: kind(*(arrays[f"{block}.{name}"] for name in names)) for block in blocks}

        return Learned(each(Vocabulary), each(Projection))
