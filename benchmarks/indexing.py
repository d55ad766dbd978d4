"""Indexing: against decoding alone, on one thread and two, a rescan, and its memory."""

import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

from benchmarks.common import data_folder, in_own_process, pictures_in, print_table, seconds, side_by_side, work_folder
from benchmarks.library import library
from cbir_core import Collection
from cbir_core.images import read_picture


def index(folder):
    """Into a new collection, with the default methods. Returns the seconds of that, and of a rescan."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "new.duckdb"
        times = [seconds(lambda: Collection(path).index(folder)) for _ in range(2)]
        assert not Collection(path).skipped()
        return times


def camera_folder():
    """Each camera JPEG eight times, with different bytes after its end, so that each is a picture of its own."""
    folder = work_folder() / "camera"
    folder.mkdir(exist_ok=True)
    for path in pictures_in("large"):
        for copy in range(8):
            (folder / f"{copy}-{path.name}").write_bytes(path.read_bytes() + bytes(copy))
    return folder


def huge_folder():
    """200 megapixels, as a baseline and a progressive JPEG, a PNG and a HEIC, twice each."""
    folder = work_folder() / "huge"
    if not folder.exists():
        with tempfile.TemporaryDirectory() as scratch:
            photo = Image.fromarray(read_picture(pictures_in("large")[0]).pixels).resize(
                (16_320, 12_240), Image.NEAREST
            )
            photo.save(f"{scratch}/baseline.jpg")
            photo.save(f"{scratch}/progressive.jpg", progressive=True)
            photo.save(f"{scratch}/plain.png", compress_level=1)
            photo.save(f"{scratch}/phone.heic", tile_size=512, enc_params={"preset": "ultrafast"})
            for path in list(Path(scratch).glob("*.[jp]*")):
                path.with_stem(f"{path.stem}-again").write_bytes(path.read_bytes() + b"\0")
            shutil.copy(f"{scratch}/phone.heic", f"{scratch}/phone-again.heic")
            shutil.copytree(scratch, folder)
    return folder


def new_index(folder, workers):
    with tempfile.TemporaryDirectory() as scratch:
        Collection(Path(scratch) / "new.duckdb").index(folder, workers=workers)


def decode_all(folder):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda path: Image.open(path).load(), folder.iterdir()))


def main():
    camera, wang = camera_folder(), data_folder() / "wang"
    ours, pillow = side_by_side(lambda: new_index(camera, 2), lambda: decode_all(camera), rounds=3)
    one, two = side_by_side(lambda: new_index(wang, 1), lambda: new_index(wang, 2), rounds=1)
    rows = [
        (
            f"{len(list(camera.iterdir()))} camera JPEGs",
            f"{ours:.2f} s",
            f"Pillow's full decode: {pillow:.2f} s",
            f"{pillow / ours:.2f}×",
        ),
        ("Wang", f"{two:.1f} s", f"one thread: {one:.1f} s", f"{one / two:.2f}×"),
    ]
    print_table("Indexing with the default methods, on two threads", ("Pictures", "Ours", "Against", "Ratio"), rows)

    rows = []
    for count in (1000, 10_000):
        (first, again), peak = in_own_process(index, library(count))
        rows.append((f"{count:,} made-up pictures", f"{first:.1f}", f"{again:.2f}", peak))
    folder = huge_folder()
    (first, again), peak = in_own_process(index, folder)
    rows.append((f"{len(list(folder.iterdir()))} photos of 200 megapixels", f"{first:.1f}", f"{again:.2f}", peak))
    print_table("Indexing in a new process", ("Folder", "Index, s", "Rescan, s", "Peak, MB"), rows)


if __name__ == "__main__":
    main()
