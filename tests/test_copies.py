import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from skimage import data as bundled

from benchmarks import copies as benchmark
from benchmarks import edits
from cbir_core import images
from cbir_core.progress import silent
from cbir_core.search.copies import find_copies, finder
from cbir_core.search.copies.content import read_thumbnail


@pytest.fixture(scope="module")
def photos():
    arrays = (bundled.astronaut(), bundled.coffee(), bundled.chelsea(), bundled.rocket())
    return [Image.fromarray(images.within(pixels, 384)) for pixels in arrays]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def thumbnail(source):
    return images.thumbnail(images.read_picture(source))


def groups_of(sources, progress=silent):
    files = [thumbnail(source) for source in sources]
    return find_copies(len(files), lambda numbers: [files[n] for n in numbers], progress)


@pytest.mark.parametrize("edit", edits.EDITS)
def test_each_edit_is_found(photos, edit, rng):
    copies = [edits.edited(photo, [edit], rng) for photo in photos]
    assert groups_of(photos + copies) == [[0, 4], [1, 5], [2, 6], [3, 7]]


def test_all_eight_poses_are_one_group(photos):
    assert groups_of([photos[2], *map(photos[2].transpose, Image.Transpose)]) == [list(range(8))]


def test_crops_from_opposite_sides_need_no_original(photos):
    boxes = [(0, 0, 288, 384), (96, 0, 384, 384), (0, 0, 384, 288), (0, 96, 384, 384)]
    assert groups_of(map(photos[0].crop, boxes)) == [[0, 1, 2, 3]]


def test_a_small_detail_is_not_a_copy(photos):
    assert groups_of([photos[0], photos[0].crop((60, 0, 300, 240))]) == []


def test_one_changed_object_makes_another_picture(photos):
    changed = photos[0].copy()
    changed.paste(photos[1].resize((50, 50)), (200, 220))
    assert groups_of([photos[0], changed]) == []


def test_look_alikes_stay_apart(photos, rng):
    for maker in (edits.dark, edits.on_white, edits.same_frame):
        assert groups_of(maker(photo, rng) for photo in photos) == []
    assert groups_of(edits.blank(rng) for _ in range(20)) == []


def test_a_date_stamp_does_not_make_blank_photos_copies(rng):
    blanks = [edits.blank(rng) for _ in range(12)]
    for blank in blanks:
        ImageDraw.Draw(blank).text((280, 230), "2021 05 14", "orange", font_size=16)
    assert groups_of(blanks) == []


def test_a_page_is_grouped_only_with_its_own_copy(rng):
    pages = [edits.page(rng) for _ in range(4)]
    assert groups_of([*pages, edits.encoded(pages[1].reduce(2), quality=40)]) == [[1, 4]]


def test_one_shape_in_other_colours_on_a_transparent_ground_is_no_copy():
    def logo(colour):
        picture = Image.new("RGBA", (200, 200))
        ImageDraw.Draw(picture).polygon([(30, 40), (170, 70), (110, 100), (90, 170)], colour)
        return picture

    assert groups_of([logo("red"), logo("green"), logo("blue"), logo("red").reduce(2)]) == [[0, 3]]


def test_a_pan_is_not_one_group(photos):
    groups = groups_of(photos[1].crop((left, 0, left + 160, 256)) for left in range(0, 225, 16))
    assert groups
    assert max(group[-1] - group[0] for group in groups) <= 4  # four steps leave 60% in common


def test_a_fade_does_not_join_its_ends(photos):
    groups = groups_of(Image.blend(photos[1], photos[2].resize(photos[1].size), n / 20) for n in range(21))
    assert groups
    assert max(group[-1] - group[0] for group in groups) <= 10


@pytest.fixture
def comparisons(monkeypatch):
    made, verified = [], finder.verified
    monkeypatch.setattr(finder, "verified", lambda *pair: made.append(1) or verified(*pair))
    return made


def test_two_crowds_of_one_picture_become_one_group(photos, comparisons):
    whole = photos[2].reduce(2)
    crowds = [edits.encoded(p, quality=q) for p in (whole, whole.crop((40, 0, 192, 128))) for q in range(60, 100)]
    assert groups_of(crowds) == [list(range(80))]
    assert len(comparisons) < 4 * 80


def test_files_with_the_same_pixels_cost_one_comparison_each(photos, comparisons):
    assert groups_of([photos[2].reduce(4)] * 100) == [list(range(100))]
    assert len(comparisons) == 99


def test_the_content_lies_inside_a_border_and_a_caption_bar(photos):
    framed = ImageOps.expand(photos[2].resize((240, 160)), (16, 16, 16, 56), "white")
    ImageDraw.Draw(framed).text((60, 190), "A cat at home", "black", font_size=20)
    assert read_thumbnail(thumbnail(framed)).content == pytest.approx([16, 16, 256, 176], abs=1)


@pytest.mark.parametrize("size", [(1, 1), (320, 1), (2, 320), (320, 9), (12, 12)])
def test_tiny_and_thin_pictures_do_no_harm(photos, size):
    odd = [photo.resize(size) for photo in photos[1:]]
    assert [0, 1] in groups_of([photos[0], ImageOps.mirror(photos[0]), *odd, *odd])


def test_too_few_pictures_make_no_group(photos):
    assert groups_of([]) == groups_of(photos[:1]) == []


def test_progress_can_cancel(photos):
    def cancel(stage, done, total):
        if stage.startswith("Comparing"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        groups_of([photos[0], ImageOps.mirror(photos[0])], cancel)


@pytest.mark.slow
def test_the_targets_hold_on_wang(data):
    samples = benchmark.make_samples(sorted((data / "wang").rglob("*.jpg")))
    precision, recall = benchmark.precision_and_recall(benchmark.grouped_pairs(samples), benchmark.true_pairs(samples))
    assert precision >= 0.98
    assert recall >= 0.95
