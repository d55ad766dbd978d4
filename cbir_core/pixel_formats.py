"""Any of Pillow's modes, bit depths and colour profiles becomes 8-bit sRGB on white."""

import io
import warnings
from functools import lru_cache
from typing import IO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms, TiffImagePlugin

from cbir_core.errors import PictureError

_STRIP_PIXELS = 4_000_000
_SRGB = ImageCms.createProfile("sRGB")


def to_srgb(image: Image.Image, box: tuple[int, int, int, int], factor: int) -> np.ndarray:
    """The pixels of `box`, shrunk by a whole `factor`. It converts a strip at a time, so no large copy is made."""
    left, top, right, bottom = box
    white = _white_level(image)
    step = factor * max(1, _STRIP_PIXELS // (factor * (right - left)))
    strips = []
    for y in range(top, bottom, step):
        strip_box = (left, y, right, min(y + step, bottom))
        strip = image if strip_box == (0, 0, *image.size) else image.crop(strip_box)
        strip = _opaque_8_bit(strip, white)
        if factor > 1:
            strip = strip.reduce(factor)
        strips.append(np.asarray(_apply_profile(strip, image.info.get("icc_profile"))))
    pixels = strips[0] if len(strips) == 1 else np.concatenate(strips)
    white_is_zero = getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0
    return 255 - pixels if white_is_zero and image.mode.startswith("I;16") else pixels  # Pillow turns only 8 bits


def float_tiff(stream: IO[bytes], max_pixels: int) -> Image.Image:
    """Pillow reads floats only as 32-bit grey. OpenCV reads those in colour, and turns them upright."""
    stream.seek(0)
    tags = TiffImagePlugin.ImageFileDirectory_v2(stream.read(8))
    stream.seek(tags.next)
    with warnings.catch_warnings(action="ignore"):  # of a directory that is cut off
        tags.load(stream)
    if tags[ExifTags.Base.ImageWidth] * tags[ExifTags.Base.ImageLength] > max_pixels:
        raise Image.DecompressionBombError
    stream.seek(0)
    is_float = tags.get(ExifTags.Base.SampleFormat, (1,))[0] == 3
    samples = cv2.imdecode(np.frombuffer(stream.read(), np.uint8), cv2.IMREAD_UNCHANGED) if is_float else None
    if samples is None:
        raise PictureError("it is a rare kind of TIFF; save it as 8-bit or 16-bit RGB")
    white = _float_white(float(np.max(samples, where=np.isfinite(samples), initial=0)))
    levels = _eight_bits(samples, white)
    image = Image.fromarray(levels if levels.ndim == 2 else levels[..., [2, 1, 0, 3][: levels.shape[2]]])
    image.info["icc_profile"] = tags.get(ExifTags.Base.InterColorProfile)
    return image


def _float_white(peak: float) -> float:
    return 1 if peak < 2 else 255 if peak < 256 else max(peak, 65535)  # sharpening and resampling overshoot 1 a little


def _eight_bits(samples: np.ndarray, white: float) -> np.ndarray:
    if samples.dtype == np.int32 and white > 2**31:  # Pillow hands over unsigned samples as signed
        samples = samples.view(np.uint32)
    return np.rint(np.nan_to_num(samples * np.float32(255 / white)).clip(0, 255)).astype(np.uint8)


def _white_level(image: Image.Image) -> float:
    """The sample value that stands for white. Floats and 32-bit integers have no fixed one, so their range decides."""
    if image.mode.startswith("I;16"):
        bits = getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, (16,))[0]
        return 2.0**bits - 1
    if image.mode not in ("I", "F"):
        return 255
    rows = (
        np.asarray(image.crop((0, y, image.width, min(y + 256, image.height)))) for y in range(0, image.height, 256)
    )
    peak = max(float(np.max(row, where=np.isfinite(row), initial=0)) for row in rows)
    if image.mode == "F":
        return _float_white(peak)
    is_unsigned = image.format == "TIFF" and getattr(image, "tag_v2", {}).get(ExifTags.Base.SampleFormat, (1,))[0] == 1
    return 2.0**32 - 1 if is_unsigned and image.getextrema()[0] < 0 else _float_white(max(peak, 255))  # type: ignore[operator]


def _opaque_8_bit(image: Image.Image, white: float) -> Image.Image:
    """In mode L, RGB or CMYK: the three that a profile can describe."""
    if image.mode == "F" or image.mode.startswith("I"):
        samples = np.asarray(image)
        levels = _eight_bits(samples, white)
        if "transparency" in image.info:
            levels[samples == image.info["transparency"]] = 255
        return Image.fromarray(levels)
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "CMYK" if image.mode == "CMYK" else "RGB"
    if image.has_transparency_data:
        layer = image.convert(mode + "A")
        ground = Image.new(mode, image.size, "white")
        ground.paste(layer, mask=layer)
        return ground
    return image if image.mode == mode else image.convert(mode)


def _apply_profile(image: Image.Image, profile: bytes | None) -> Image.Image:
    transform = _transform_to_srgb(profile, image.mode) if profile else None
    if transform:
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=16)
def _transform_to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where the profile changes nothing, or is damaged or made for another mode, which viewers ignore too."""
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), _SRGB, mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        # Most cameras embed sRGB itself, and applying it would cost as much as decoding.
        cube = np.mgrid[0:256:15, 0:256:15, 0:256:15].reshape(3, -1, 1).T.astype(np.uint8)
        if np.abs(np.asarray(transform.apply(Image.fromarray(cube)), dtype=int) - cube).max() <= 1:
            return None
    return transform
