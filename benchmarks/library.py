"""A large made-up photo library: seeded crops and edits of the shared pictures, labelled by their source's class."""

import cv2
import numpy as np

from benchmarks.common import pictures_in, work_folder
from cbir_core.images import read_picture, within
from cbir_core.threads import thread_map


def sources():
    paths = [path for name in ("wang", "corel5k", "flowers") for path in pictures_in(name)]
    return [paths[i] for i in np.random.default_rng(0).permutation(len(paths))]


def variant(pixels, number):
    """Cropped to 30 to 100% of the area, turned a little, relit, and half of the time mirrored."""
    random = np.random.default_rng(number)
    height, width = pixels.shape[:2]
    kept = random.uniform(0.55, 1, 2)
    centre = (0.5 + random.uniform(-0.5, 0.5, 2) * (1 - kept)) * (width, height)
    size = np.rint(kept * (width, height)).astype(int)
    turn = cv2.getRotationMatrix2D(centre.tolist(), random.uniform(-8, 8), 1)
    turn[:, 2] += size / 2 - centre
    view = cv2.warpAffine(pixels, turn, size.tolist(), borderMode=cv2.BORDER_REFLECT)
    view = cv2.transform(view, np.diag(random.uniform(0.75, 1.25) * random.uniform(0.92, 1.08, 3)))
    return cv2.flip(view, 1) if random.random() < 0.5 else view


def write_library(folder, numbers):
    """Picture n is a variant of source n mod 6,199. Files that are there already stay."""
    paths = sources()

    def write(source):
        path, pixels = paths[source], None
        label = f"wang-{int(path.stem) // 100}" if path.parent.name == "image.orig" else path.parent.name
        for number in numbers[(source - numbers.start) % len(paths) :: len(paths)]:
            if not (file := folder / label / f"{number}.jpg").exists():
                pixels = within(read_picture(path).pixels, 384) if pixels is None else pixels
                file.parent.mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(file), variant(pixels, number)[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])

    list(thread_map(write, range(len(paths))))


def library(count):
    folder = work_folder() / f"library-{count}"
    write_library(folder, range(count))
    return folder
