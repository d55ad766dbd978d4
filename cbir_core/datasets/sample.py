"""The sample: twelve views of each of the openly licensed photos that come inside scikit-image's package."""

import importlib.util
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from cbir_core.datasets.files import staged
from cbir_core.images import read_picture, within
from cbir_core.progress import Progress

# By label: the file, and its credit.
PHOTOS = {
    "astronaut": ("astronaut.png", "NASA, public domain"),
    "bricks": ("brick.png", "CC0Textures, CC0"),
    "cameraman": ("camera.png", "Lav Varshney, CC0"),
    "cat": ("chelsea.png", "Stefan van der Walt, CC0"),
    "cell": ("cell.png", "Paul Müller and others, CC0"),
    "clock": ("clock_motion.png", "Stefan van der Walt, public domain"),
    "coffee": ("coffee.png", "Rachel Michetti, CC0"),
    "coins": ("coins.png", "Brooklyn Museum, no known copyright restrictions"),
    "galaxies": ("hubble_deep_field.jpg", "NASA, public domain"),
    "grass": ("grass.png", "CC0Textures, CC0"),
    "gravel": ("gravel.png", "CC0Textures, CC0"),
    "retina": ("retina.jpg", "Mikael Häggström, CC0"),
    "rocket": ("rocket.jpg", "SpaceX, public domain"),
    "tissue": ("ihc.png", "Center for Microscopy and Molecular Imaging, no known copyright restrictions"),
}
FIRST_QUERY = "coffee"

# By name: the box that is kept (left, top, right, bottom, as shares), the brightness, and the warmth.
_VIEWS = {
    "whole": ((0, 0, 1, 1), 1, 0),
    "closer": ((0.12, 0.12, 0.88, 0.88), 1, 0),
    "close-up": ((0.25, 0.25, 0.75, 0.75), 1, 0),
    "left": ((0, 0.1, 0.7, 0.8), 1, 0),
    "right": ((0.3, 0.1, 1, 0.8), 1, 0),
    "top": ((0.1, 0, 0.9, 0.6), 1, 0),
    "bottom": ((0.1, 0.4, 0.9, 1), 1, 0),
    "tall": ((0.28, 0, 0.72, 1), 1, 0),
    "brighter": ((0.05, 0.05, 1, 1), 1.25, 0),
    "darker": ((0, 0, 0.95, 0.95), 0.75, 0),
    "warmer": ((0, 0.1, 0.9, 1), 1, 0.08),
    "cooler": ((0.1, 0, 1, 0.9), 1, -0.08),
}
SAMPLE_SIZE = len(PHOTOS) * len(_VIEWS)


def photo_path(label: str) -> Path:
    """Found without importing scikit-image, whose own loaders may download."""
    spec = importlib.util.find_spec("skimage")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / "data" / PHOTOS[label][0]


def write_views(folder: Path, progress: Progress) -> None:
    with staged(folder) as scratch:
        for done, label in enumerate(PHOTOS):
            progress("Making the sample pictures", done, len(PHOTOS))
            pixels = read_picture(photo_path(label)).pixels
            (scratch / label).mkdir()
            for name, view in _VIEWS.items():
                _view(pixels, *view).save(scratch / label / f"{label}-{name}.jpg", quality=92)


def _view(pixels: np.ndarray, box: tuple[float, ...], brightness: float, warmth: float) -> Image.Image:
    left, top, right, bottom = np.rint(np.multiply(box, pixels.shape[1::-1] * 2)).astype(int)
    tinted = within(pixels[top:bottom, left:right], 600) * np.array([1 + warmth, 1, 1 - warmth])
    return ImageEnhance.Brightness(Image.fromarray(tinted.clip(0, 255).astype(np.uint8))).enhance(brightness)
