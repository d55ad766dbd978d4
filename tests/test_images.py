import io
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from cbir_core import images
from cbir_core.errors import CbirError, PictureError
from cbir_core.images import read_picture
from tests.pictures import drawn, encoded

ERRORS = {"jpg": 2.6, "heic": 2.6, "avif": 2.9, "webp": 3.1}


def gap(a, b):
    return np.abs(a.astype(int) - b).mean()


def with_orientation(pixels, orientation, format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return encoded(pixels, format, exif=exif, quality=95 if format != "TIFF" else None)


def png_header(width, height):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
        + chunk(b"IDAT", b"")
    )


def test_every_shared_format_reads(data):
    files = [path for path in (data / "formats").rglob("*") if path.is_file() and path.suffix != ".md"]
    assert len(files) > 100
    for path in files:
        pixels = read_picture(path).pixels
        assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3), path


@pytest.mark.parametrize("folder", ["same_photo", "same_grey_photo"])
def test_one_photo_saved_in_many_ways_reads_alike(data, folder):
    reference = read_picture(data / "formats" / folder / "reference.png").pixels
    for path in (data / "formats" / folder).iterdir():
        lossless = "lossless" in path.name or "misnamed" in path.name
        allowed = 3 if "palette" in path.name else 0.05 if lossless else ERRORS.get(path.suffix[1:].lower(), 0.05)
        assert gap(read_picture(path).pixels, reference) <= allowed, path


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once_to_the_picture_and_to_a_region(orientation, format):
    stored = Image.fromarray(drawn(1))
    stored.getexif()[ExifTags.Base.Orientation] = orientation
    upright = np.asarray(ImageOps.exif_transpose(stored))
    data = with_orientation(drawn(1), orientation, format)
    picture = read_picture(data)
    assert (picture.height, picture.width) == upright.shape[:2]
    assert gap(picture.pixels, upright) < 3
    assert gap(read_picture(data, (5, 20, 30, 40)).pixels, upright[20:60, 5:35]) < 3


def test_a_region_of_a_large_turned_photo_is_in_its_own_pixels():
    stored = np.zeros((2400, 3200, 3), np.uint8)
    stored[400:2000, 200:1400] = 255  # turned clockwise, that is x 400 to 2000 and y 200 to 1400
    data = with_orientation(stored, 6, "JPEG")
    assert read_picture(data, (400, 200, 1600, 1200)).pixels.mean() > 253
    assert read_picture(data, (400, 1400, 1600, 1200)).pixels.mean() < 2


@pytest.mark.parametrize("region", [(0, 0, 0, 5), (-1, 0, 5, 5), (90, 0, 7, 5), (0, 64, 1, 1)])
def test_a_bad_region_is_refused(region):
    with pytest.raises(CbirError, match="region"):
        read_picture(drawn(0), region)


def test_what_is_hidden_under_transparency_stays_hidden():
    layer = np.dstack([drawn(0), np.zeros((64, 96), np.uint8)])
    layer[0, 0] = (0, 0, 0, 128)
    pixels = read_picture(encoded(layer)).pixels
    assert pixels[0, 0].tolist() == [127] * 3
    assert (pixels[1:] == 255).all()


def test_an_animation_gives_its_first_frame_and_a_motion_photo_its_still():
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    for format in ("GIF", "PNG", "TIFF", "MPO"):
        pixels = read_picture(encoded(first, format, save_all=True, append_images=[second])).pixels
        assert gap(pixels, np.asarray(first)) < 2
    still = encoded(drawn(0), "JPEG")
    assert np.array_equal(read_picture(still + b"ftypmp42" + bytes(999)).pixels, read_picture(still).pixels)


def test_a_path_bytes_an_image_and_an_array_read_alike(tmp_path):
    pixels = drawn(0, 1200, 900)
    (path := tmp_path / "a.png").write_bytes(encoded(pixels))
    for source in (path, str(path), Image.open(path), Image.open(io.BytesIO(path.read_bytes())), pixels):
        assert np.array_equal(read_picture(source).pixels, read_picture(path.read_bytes()).pixels)


@pytest.mark.parametrize("size", [(1, 1), (600, 30_000), (20_000, 1)])
def test_extreme_shapes_are_bounded_and_have_thumbnails(size):
    picture = read_picture(encoded(Image.new("RGB", size, "teal"), "JPEG"))
    assert (picture.width, picture.height) == size
    assert 0 < picture.pixels.size <= 3 * images.WORKING_PIXELS
    assert max(Image.open(io.BytesIO(images.thumbnail(picture))).size) <= images.THUMBNAIL_SIDE


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF"])
def test_half_a_picture_is_refused(format):
    data = encoded(np.random.default_rng(0).integers(0, 255, (200, 200, 3), np.uint8), format)
    with pytest.raises(PictureError, match="damaged"):
        read_picture(data[: len(data) // 2])


@pytest.mark.parametrize("format", ["JPEG", "MPO", "WEBP", "AVIF", "HEIF"])
def test_a_download_that_ends_in_zeros_is_refused(format):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (200, 200, 3), np.uint8))
    exif = Image.Exif()
    exif[ExifTags.Base.MakerNote] = encoded(drawn(0), "JPEG")  # a thumbnail, with an end marker of its own
    more = {"save_all": True, "append_images": [noise.resize((8, 8))]} if format == "MPO" else {}
    data = encoded(noise, format, exif=exif.tobytes(), **more)
    assert read_picture(data).width == 200
    with pytest.raises(PictureError, match="cut off"):
        read_picture(data[: len(data) // 2].ljust(len(data), b"\0"))


def test_bulky_or_broken_metadata_spoils_nothing():
    history = PngImagePlugin.PngInfo()
    history.add_itxt("XML:com.adobe.xmp", "x" * 2_000_000, zip=True)
    for options in ({"pnginfo": history}, {"exif": b"Exif\0\0II*\0"}):
        assert np.array_equal(read_picture(encoded(drawn(0), **options)).pixels, drawn(0))


def test_tiffs_of_rarer_sample_types():
    pixels, grey = drawn(0), drawn(0)[..., 0]
    for samples, options, expected in (
        (pixels / np.float32(255), {"photometric": "rgb"}, pixels),
        (pixels / 255, {"photometric": "rgb", "extratags": [(274, 3, 1, 6)]}, np.rot90(pixels, -1)),
        (65535 - grey * np.uint16(257), {"photometric": "miniswhite"}, grey[..., None]),
        (grey * np.uint32(0x01010101), {}, grey[..., None]),
    ):
        tifffile.imwrite(file := io.BytesIO(), samples, **options)
        assert gap(read_picture(file.getvalue()).pixels, expected) == 0


@pytest.mark.parametrize("side", [17_400, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    with pytest.raises(PictureError, match="300 megapixels"):
        read_picture(png_header(side, side))


def test_too_large_a_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.jpg").open("wb") as file:
        file.write(encoded(drawn(0), "JPEG"))
        file.truncate(images.MAX_BYTES + 1)
    with pytest.raises(PictureError, match="100 MB"):
        images.read_bytes(tmp_path / "big.jpg")


def test_a_raw_files_preview_is_not_taken_for_the_photo():
    with pytest.raises(PictureError, match="camera RAW"):
        read_picture(encoded(drawn(0), "TIFF", tiffinfo={ExifTags.Base.DNGVersion: b"\1\4\0\0"}))
