"""Seeded makers of edited copies, and of pictures that look alike but are not copies."""

import io

import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

GROUNDS = ("white", "black", (128, 128, 128), (240, 228, 200), (20, 40, 110), (190, 30, 30))


def pick(options, rng):
    return options[rng.integers(len(options))]


def words(count, rng):
    letters = list("eeeetttaaaooiinnsshhrrdlcumwfgypbvk")
    return " ".join("".join(rng.choice(letters, rng.integers(2, 9))) for _ in range(count))


def encoded(image, file_format="JPEG", **options):
    stream = io.BytesIO()
    image.save(stream, file_format, **{"quality": 90, **options})
    return stream.getvalue()


def cropped(image, rng):
    """Loses 5% to 25% of the area: from one side, or from anywhere."""
    kept = pick((0.75, rng.uniform(0.75, 0.95)), rng)
    share = pick((0, 1, 0.5, rng.random()), rng)
    width, height = round(image.width * kept**share), round(image.height * kept ** (1 - share))
    left, top = (round(room * pick((0, 1, rng.random()), rng)) for room in (image.width - width, image.height - height))
    return image.crop((left, top, left + width, top + height))


def toned(image, rng):
    """Brighter or darker: by a factor (which burns out highlights), a gamma or an offset."""
    amount = rng.uniform(0.15, 0.4) * pick((-1, 1), rng)
    levels = np.arange(256)
    curve = pick((levels * (1 + amount), 255 * (levels / 255) ** np.exp(-1.3 * amount), levels + 100 * amount), rng)
    return image.point(np.clip(curve, 0, 255).round().astype(int).tolist() * 3)


def bordered(image, rng):
    width = round(min(image.size) * rng.uniform(0.02, 0.15))
    sides = pick(((width,) * 4, (width,) * 4, (0, width, 0, width), (width, width, width, 2 * width)), rng)
    return ImageOps.expand(image, sides, pick(GROUNDS, rng))


def captioned(image, rng):
    """A bar of lettering at the top or the bottom, beside the picture or over it."""
    height = round(image.height * rng.uniform(0.08, 0.2))
    ground = pick(GROUNDS, rng)
    bar = Image.new("RGB", (image.width, height), ground)
    ink = "black" if sum(bar.getpixel((0, 0))) > 500 else "white"
    font = ImageFont.load_default(height * 0.55)
    ImageDraw.Draw(bar).text((image.width / 2, height / 2), words(rng.integers(2, 6), rng), ink, font, "mm")
    at_top, added = rng.random() < 0.3, height * (rng.random() < 0.6)
    result = ImageOps.expand(image, (0, added, 0, 0) if at_top else (0, 0, 0, added))
    result.paste(bar, (0, 0 if at_top else result.height - height))
    return result


def mirrored(image, rng):
    return pick((ImageOps.mirror, ImageOps.mirror, ImageOps.flip), rng)(image)


def turned(image, rng):
    return image.rotate(pick((90, 180, 270), rng), expand=True)


def resized(image, rng):
    """From 0.3 to 1.5 times the size of the picture, or of its thumbnail if that is smaller; never under 96 pixels."""
    side = max(96, min(max(image.size), 384) * pick((0.5, rng.uniform(0.3, 0.9), rng.uniform(0.3, 1.5)), rng))
    size = [round(length * side / max(image.size)) for length in image.size]
    return image.resize(size, pick((Image.Resampling.LANCZOS, Image.Resampling.BILINEAR), rng))


def low_quality(image, rng):
    return encoded(image, quality=int(rng.integers(15, 50)))


def other_format(image, rng):
    return encoded(image, pick(("PNG", "WEBP", "GIF"), rng), quality=60)


def exif_turned(image, rng):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = pick((3, 6, 8), rng)
    return encoded(image, exif=exif)


PIXEL_EDITS = (cropped, toned, captioned, bordered, mirrored, turned, resized)
SAVING_EDITS = (low_quality, other_format, exif_turned)
EDITS = PIXEL_EDITS + SAVING_EDITS


def edited(image, edits, rng):
    """The file of a copy. Of the edits that save, only the first applies."""
    for edit in PIXEL_EDITS:
        if edit in edits:
            image = edit(image, rng)
    saving = [edit for edit in edits if edit in SAVING_EDITS]
    return saving[0](image, rng) if saving else encoded(image)


def random_edits(rng):
    """One edit for half of the copies, two for a third, three for the rest."""
    return [EDITS[n] for n in rng.choice(len(EDITS), pick((1, 1, 1, 2, 2, 3), rng), replace=False)]


def dark(photo, rng):
    return ImageEnhance.Brightness(photo).enhance(rng.uniform(0.04, 0.15))


def blank(rng):
    """A flat colour, a lens cap's noise, or a wall or sky with its shading."""
    y, x = np.mgrid[-1:1:256j, -1:1:384j]
    shading = pick((0 * x, 25 * y, -20 * (x**2 + y**2)), rng) * rng.uniform(0.5, 1)
    colour = pick(((5, 5, 5), (250, 250, 250), (120, 160, 220)), rng) + rng.normal(0, 4, 3)
    noise = rng.normal(0, pick((0, 1, 4), rng), (*x.shape, 1))
    return Image.fromarray(np.clip(colour + shading[..., None] + noise, 0, 255).astype(np.uint8))


def on_white(photo, rng):
    """A round or square piece of the photo, in the middle of a white ground."""
    side = pick((70, 150), rng)
    mask = Image.new("L", (side, side))
    pick((ImageDraw.Draw(mask).ellipse, ImageDraw.Draw(mask).rectangle), rng)((0, 0, side, side), 255)
    ground = Image.new("RGB", (320, 320), "white")
    ground.paste(ImageOps.fit(photo, mask.size), (160 - side // 2,) * 2, mask)
    return ground


def page(rng):
    """Every page has the same heading, margins and lines, in one of two sizes of type."""
    sheet = Image.new("RGB", (620, 877), "white")
    draw = ImageDraw.Draw(sheet)
    draw.text((60, 50), "Minutes of the meeting", "black", ImageFont.load_default(30))
    size = pick((12, 20), rng)
    font = ImageFont.load_default(size)
    for y in range(120, 800, size * 3 // 2):
        draw.text((60, y), words(30, rng)[: 1100 // size], "black", font)
    draw.rectangle((560, 110, 620, 877), "white")
    return sheet


def same_frame(photo, rng):
    """Every photo gets the very same border and caption."""
    return bordered(captioned(photo.resize((384, 256)), np.random.default_rng(1)), np.random.default_rng(3))


def look_alikes(photos, rng):
    """Yields (kind, picture): one from each photo, and a blank and a page for every three photos."""
    for number, photo in enumerate(photos):
        maker = (dark, on_white, same_frame)[number % 3]
        yield maker.__name__, maker(photo, rng)
        if number % 3 == 0:
            yield "blank", blank(rng)
            yield "page", page(rng)
