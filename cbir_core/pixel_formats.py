"""Any of Pillow's modes, bit depths and colour profiles becomes 8-bit sRGB on white."""

import io
from functools import lru_cache

import numpy as np
from PIL import ExifTags, Image, ImageCms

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
    return strips[0] if len(strips) == 1 else np.concatenate(strips)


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
    if image.mode == "F" and peak < 2:  # sharpening and resampling overshoot 1 a little
        return 1
    return 255 if peak < 256 else max(peak, 65535)


def _opaque_8_bit(image: Image.Image, white: float) -> Image.Image:
    """In mode L, RGB or CMYK: the three that a profile can describe."""
    if image.mode == "F" or image.mode.startswith("I"):
        samples = np.asarray(image)
        levels = np.rint(np.nan_to_num(samples * np.float32(255 / white)).clip(0, 255)).astype(np.uint8)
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
