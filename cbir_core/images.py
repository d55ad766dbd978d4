"""The only decoder: a file, bytes, a PIL image or an array becomes an upright sRGB picture of bounded size."""

import contextlib
import hashlib
import io
import math
import os
import stat
import struct
import threading
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageFile, JpegImagePlugin, PngImagePlugin, UnidentifiedImageError

from cbir_core import pixel_formats
from cbir_core.errors import CbirError, PictureError

# Raise this when the same file would decode to other pixels: every stored feature is then computed again.
DECODER_VERSION = 1
MAX_PIXELS = 300_000_000
MAX_BYTES = 100_000_000
WORKING_PIXELS = 500_000
THUMBNAIL_SIDE = 320

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP")
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".webp", ".avif"}
    | {".heic", ".heif", ".hif", ".tif", ".tiff", ".gif", ".bmp"}
)
RAW_SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".erf", ".iiq", ".nef"}
    | {".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srw", ".x3f"}
)
NOT_A_PICTURE = "it is not a JPEG, PNG, WebP, HEIC, AVIF, TIFF, GIF or BMP picture, or its start is damaged"
CAMERA_RAW = "it is a camera RAW file; export it as JPEG or TIFF"
EMPTY = "it is empty"
_CUT_OFF = "it is cut off or damaged; copy or export it again"
_TOO_MANY_PIXELS = f"it is over the limit of {MAX_PIXELS // 10**6} megapixels; save a smaller copy"
_TOO_MANY_BYTES = f"it is over the limit of {MAX_BYTES // 10**6} MB a file; save a smaller copy"

# A picture above this size can take a gigabyte to decode, so only one is decoded at a time.
_HUGE_PIXELS = 40_000_000
_huge_turn = threading.Lock()

# For each EXIF orientation, what makes the stored pixels upright: (swap the axes, then flip x, flip y).
_UPRIGHT = {
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # editors leave megabytes of history in XMP
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # we refuse what it warns of

type Source = str | os.PathLike[str] | bytes | Image.Image | np.ndarray | io.BufferedIOBase
type Region = tuple[int, int, int, int]  # x, y, width, height, in pixels of the upright original


@dataclass(frozen=True, eq=False)
class Picture:
    """`pixels` is (height, width, 3) uint8 sRGB; `width` and `height` are those of the upright original."""

    pixels: np.ndarray
    width: int
    height: int


def read_picture(source: Source, region: Region | None = None) -> Picture:
    """Decode `source`, or a region of it, to at most `WORKING_PIXELS`."""
    source, region = file_behind(source), None if region is None else parse_region(",".join(map(str, region)))
    if isinstance(source, np.ndarray):
        source = _from_array(source)
    if isinstance(source, Image.Image):
        with _decoding_errors():
            return _decode(source, region, may_draft=False)
    data = source if isinstance(source, bytes) else read_bytes(Path(source))
    if len(data) > MAX_BYTES:
        raise PictureError(_TOO_MANY_BYTES)
    with _decoding_errors():
        image = _open(io.BytesIO(data))
        if _ends_early(image, data):
            raise PictureError(_CUT_OFF)
        huge = image.width * image.height > _HUGE_PIXELS
        with _huge_turn if huge else contextlib.nullcontext(), contextlib.closing(image):
            return _decode(image, region, may_draft=True)


def read_bytes(path: Path) -> bytes:
    """The whole of a picture file. Anything else, such as a film, is refused from its header. May raise OSError."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise PictureError("it is a folder or a device, not a picture file")
    with path.open("rb") as file:
        if status.st_size > MAX_BYTES or path.suffix.lower() not in SUFFIXES:
            try:
                with _decoding_errors():
                    _open(file)
            except PictureError:
                if path.suffix.lower() in RAW_SUFFIXES:
                    raise PictureError(CAMERA_RAW) from None
                if path.suffix.lower() not in SUFFIXES:
                    raise
            file.seek(0)
        if status.st_size > MAX_BYTES:
            raise PictureError(_TOO_MANY_BYTES)
        return file.read()


@contextlib.contextmanager
def naming_errors(source: Source) -> Iterator[None]:
    """Turns the reason why a picture cannot be read into a whole sentence."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the picture"
    try:
        yield
    except PictureError as error:
        raise PictureError(f"Cannot use {name}: {error}.") from error
    except OSError as error:
        raise CbirError(
            f"Cannot read {name}: {error.strerror}. Check the path, and that its drive is there."
        ) from error


def file_behind(source: Source) -> str | os.PathLike[str] | bytes | Image.Image | np.ndarray:
    """A PIL image that is opened but not yet decoded stands for its file, and an open file for its bytes."""
    if isinstance(source, ImageFile.ImageFile) and source.tile and source.filename and source.tell() == 0:
        return os.fsdecode(source.filename)
    if isinstance(source, io.BufferedIOBase):
        return source.read()
    return source


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def resized(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Area means when shrinking, linear interpolation when enlarging."""
    if pixels.shape[:2] == (height, width):
        return pixels
    shrinking = width * height < pixels.shape[0] * pixels.shape[1]
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def within(pixels: np.ndarray, side: int) -> np.ndarray:
    """Shrunk, if need be, until its longer side is `side`."""
    height, width = pixels.shape[:2]
    scale = min(1.0, side / max(width, height))
    return resized(pixels, max(1, round(width * scale)), max(1, round(height * scale)))


def thumbnail(picture: Picture) -> bytes:
    """A small JPEG with no metadata."""
    small = cv2.cvtColor(within(picture.pixels, THUMBNAIL_SIDE), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


@contextlib.contextmanager
def _decoding_errors() -> Iterator[None]:
    try:
        yield
    except CbirError, MemoryError:
        raise
    except Image.DecompressionBombError:
        raise PictureError(_TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        raise PictureError(NOT_A_PICTURE) from None
    except Exception as error:  # Pillow's plugins raise half a dozen types for damaged data
        if isinstance(error, OSError) and error.errno:
            raise  # the disk's fault, not the picture's
        raise PictureError(_CUT_OFF) from error


def _open(stream: IO[bytes]) -> Image.Image:
    header = stream.read(16)
    if not header:
        raise PictureError(EMPTY)
    if header.startswith((b"FUJIFILM", b"IIRO", b"IIU\0")) or header[8:12] in (b"CR\x02\0", b"crx "):
        raise PictureError(CAMERA_RAW)
    try:
        image = Image.open(stream, formats=FORMATS)
    except UnidentifiedImageError:
        if header.startswith((b"II*\0", b"MM\0*")):
            return pixel_formats.float_tiff(stream, MAX_PIXELS)
        raise
    if image.format == "TIFF":
        # Most RAW files are TIFFs whose first page is only a preview.
        tags = image.getexif()
        is_preview = tags.get(ExifTags.Base.NewSubfileType) == 1 and ExifTags.Base.SubIFDs in tags
        if is_preview or ExifTags.Base.DNGVersion in tags:
            raise PictureError(CAMERA_RAW)
    return image


def _ends_early(image: Image.Image, data: bytes) -> bool:
    """An interrupted download can leave zeros, which decoders take for pixels."""
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        headers = sum(len(segment) + 4 for _, segment in image.applist)  # a thumbnail in them has its own end marker
        return data.rfind(b"\xff\xd9", headers) < 0
    return image.format in ("WEBP", "AVIF", "HEIF") and data.endswith(bytes(max(4096, len(data) // 10)))


def _from_array(array: np.ndarray) -> Image.Image:
    if array.dtype != np.uint8 or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))):
        raise PictureError(f"an array must be uint8 of shape (height, width, 3), not {array.dtype} {array.shape}")
    return Image.fromarray(array)


def _decode(image: Image.Image, region: Region | None, may_draft: bool) -> Picture:
    if image.width * image.height > MAX_PIXELS:
        raise PictureError(_TOO_MANY_PIXELS)
    if image.width * image.height == 0:
        raise PictureError("it has no pixels")
    if region and min(region[2:]) < 1:
        raise CbirError("The region is empty: give it a width and a height of at least one pixel.")

    width, height = image.size
    area = region[2] * region[3] if region else width * height
    scale = min(1.0, math.sqrt(WORKING_PIXELS / area))
    drafted = None
    if may_draft and image.format in ("JPEG", "MPO"):
        drafted = image.draft(None, (math.ceil(width * scale), math.ceil(height * scale)))
    image.load()
    draft_scale = drafted[1][2] / width if drafted else 1.0
    if not drafted:
        width, height = image.size

    # Read after loading: the TIFF and HEIF plugins turn the pixels themselves, and then clear the tag.
    swap, flip_x, flip_y = _UPRIGHT.get(_orientation(image), (False, False, False))
    if swap:
        width, height = height, width
    x, y, w, h = _inside(region, width, height) if region else (0, 0, width, height)
    x, y = width - x - w if flip_x else x, height - y - h if flip_y else y
    if swap:
        x, y, w, h = y, x, h, w

    left, top = int(x * draft_scale), int(y * draft_scale)
    box = (left, top, math.ceil((x + w) * draft_scale), math.ceil((y + h) * draft_scale))
    scale = min(1.0, math.sqrt(WORKING_PIXELS / (w * h)))
    size = (min(max(1, int(w * scale)), WORKING_PIXELS), min(max(1, int(h * scale)), WORKING_PIXELS))
    pixels = resized(pixel_formats.to_srgb(image, box, factor=max(1, int(draft_scale / scale))), *size)
    if swap:
        pixels = cv2.transpose(pixels)
    if flip_x:
        pixels = cv2.flip(pixels, 1)
    if flip_y:
        pixels = cv2.flip(pixels, 0)
    pixels.flags.writeable = False  # one array type for every kernel, so that each compiles once
    return Picture(pixels, width, height)


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except SyntaxError, ValueError, TypeError, struct.error:  # damaged metadata does not spoil whole pixels
        return 1


def _inside(region: Region, width: int, height: int) -> Region:
    x, y, w, h = region
    if x < 0 or y < 0 or x + w > width or y + h > height:
        raise CbirError(f"The region {x},{y},{w},{h} reaches outside the picture, which is {width} × {height} pixels.")
    return region


def parse_region(text: str) -> Region:
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise CbirError(f"'{text}' is not a region. Give four whole numbers, X,Y,W,H, as in 40,0,200,150.") from None
    return x, y, width, height
