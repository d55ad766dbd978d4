"""Pictures for tests."""

import io
import os

import cv2
import numpy as np
from PIL import Image

from cbir_core.datasets.sample import photo_path
from cbir_core.images import read_picture

QUICK = ["histogram"]


def drawn(seed, width=96, height=64):
    """Smooth random colours; each seed has its own palette."""
    random = np.random.default_rng(seed)
    coarse = random.uniform(0, 255, 3) + random.normal(0, 60, (4, 6, 3))
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 255).astype(np.uint8)


def photo(label):
    return read_picture(photo_path(label)).pixels


def encoded(pixels, format="PNG", **options):
    file = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(file, format, **options)
    return file.getvalue()


def save(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded(drawn(seed)))
    return path


def counts(report):
    """Those that are not 0."""
    names = ("added", "updated", "moved", "unchanged", "removed")
    return {name: getattr(report, name) for name in names if getattr(report, name)}


def names(entries):
    return [os.path.basename(entry.path) for entry in entries]  # noqa: PTH119
