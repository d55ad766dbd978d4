"""`sift`, on photos made from the pictures that come with scikit-image."""

import math
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from skimage import data as samples

from benchmarks.scenes import ORDINARY, photograph
from cbir_core import CbirError, Collection
from cbir_core.images import read_picture
from cbir_core.methods.sift import SIFT, Correspondence, inverted_file
from cbir_core.methods.sift.verification import verify
from cbir_core.methods.sift.vocabulary import nearest_words, vocabulary

NAMES = ("astronaut", "coffee", "chelsea", "rocket")
PLAIN = {
    "blank": np.full((200, 300, 3), 90, np.uint8),
    "one pixel": np.zeros((1, 1, 3), np.uint8),
    "row": np.random.default_rng(0).integers(256, size=(1, 3000, 3), dtype=np.uint8),
    "column": np.random.default_rng(0).integers(256, size=(3000, 2, 3), dtype=np.uint8),
}


@pytest.fixture(scope="module")
def pictures():
    return [read_picture(getattr(samples, name)()) for name in NAMES]


@pytest.fixture(scope="module")
def stored(pictures):
    """The four pictures, then one with no keypoints."""
    return [SIFT.extract(picture) for picture in (*pictures, read_picture(PLAIN["blank"]))]


@pytest.fixture(scope="module")
def photos(pictures):
    clutter = [samples.immunohistochemistry(), np.dstack([samples.coins()] * 3), np.dstack([samples.brick()] * 3)]
    return [photograph(picture.pixels, clutter, ORDINARY, seed) for seed, picture in enumerate(pictures)]


@pytest.fixture(scope="module")
def queries(photos):
    return [SIFT.extract_query(read_picture(photo.jpeg)) for photo in photos]


def matched(query, stored):
    return np.flatnonzero(SIFT.distances(query, SIFT.stack(stored)) <= SIFT.match_within).tolist()


def shortlist(query, stored, count):
    stage = SIFT.shortlist.stage
    rows = {name: values for name, values in SIFT.stack(stored).items() if not SIFT.arrays[name].bulky}
    return stage.pick(query, stage.build(rows), count)


@pytest.mark.parametrize("number", range(4), ids=NAMES)
def test_a_photo_finds_its_picture_and_no_other(number, queries, stored):
    assert matched(queries[number], stored) == [number]
    assert shortlist(queries[number], stored, 1)[0].tolist() == [number]


@pytest.mark.parametrize("number", range(4), ids=NAMES)
def test_a_crop_finds_its_picture(number, pictures, stored):
    picture = pictures[number]
    crop = read_picture(picture.pixels, (picture.width // 4, picture.height // 2, 210, 150))
    assert matched(SIFT.extract_query(crop), stored) == [number]


@pytest.mark.parametrize("number", range(4), ids=NAMES)
def test_stored_features_serve_as_a_query(number, stored):
    assert matched(stored[number], stored) == [number]
    assert shortlist(stored[number], stored, 1)[0].tolist() == [number]


def test_a_real_second_view_of_a_solid_object_matches(stored):
    left, right, _ = samples.stereo_motorcycle()
    assert matched(SIFT.extract_query(read_picture(left)), [*stored, SIFT.extract(read_picture(right))]) == [5]


def test_pages_of_text_in_one_layout_are_told_apart():
    rng, font, pages = np.random.default_rng(0), ImageFont.load_default(22), []
    for _ in range(3):
        lines = ("".join(rng.choice(list("etaoinshrdlu   "), 50)) for _ in range(24))
        pages.append(Image.new("RGB", (600, 800), "white"))
        ImageDraw.Draw(pages[-1]).multiline_text((40, 40), "\n".join(lines), "black", font, spacing=8)
    stored = [SIFT.extract(read_picture(page)) for page in pages]
    assert matched(SIFT.extract_query(read_picture(pages[1].rotate(20, expand=True))), stored) == [1]


@pytest.mark.parametrize("pixels", PLAIN.values(), ids=PLAIN)
def test_a_picture_without_keypoints_is_stored_but_is_no_query(pixels, stored, queries):
    features = SIFT.extract(read_picture(pixels))
    for name, array in SIFT.arrays.items():
        assert (features[name].shape, features[name].dtype) == ((0, *array.shape[1:]), array.dtype)
    assert SIFT.distances(features, SIFT.stack(stored)).tolist() == [1.0] * 5
    assert shortlist(queries[0], [features], 1)[1].tolist() == [0]
    with pytest.raises(CbirError, match="keypoints"):
        SIFT.extract_query(read_picture(pixels))


def test_features_are_stored_without_loss_in_under_10_kb(stored):
    for features in stored:
        assert {name: values.dtype for name, values in features.items()} == {
            name: array.dtype for name, array in SIFT.arrays.items()
        }
        assert sum(values.nbytes for values in features.values()) < 10_000


def test_a_distance_depends_on_its_pair_alone_on_any_thread(pictures, queries, stored):
    def alone(picture):
        return SIFT.distances(queries[0], SIFT.stack([SIFT.extract(picture)]))[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(alone, pictures)) == SIFT.distances(queries[0], SIFT.stack(stored))[:4].tolist()


def test_the_shortlist_is_its_formula_in_any_block(queries, stored):
    query, expected = queries[0], []
    for features in stored:
        score = 0.0
        for word, signature in zip(features["words"], features["signatures"], strict=True):
            distances = np.bitwise_count(query["signatures"][query["words"] == word] ^ signature)
            alike = 1 - distances.min(initial=64) / 32
            score += vocabulary().idf[word] * alike**3 * (alike > 0.35)
        expected.append(-score / math.sqrt(len(features["words"]) + inverted_file.DAMPING))
    whole = shortlist(query, stored, 5)[1]
    assert whole == pytest.approx(expected, rel=1e-4)
    assert whole.tolist() == [*shortlist(query, stored[:2], 5)[1], *shortlist(query, stored[2:], 5)[1]]


def test_nearest_words_agree_with_a_plain_search():
    rng = np.random.default_rng(0)
    vectors, centres = rng.standard_normal((7, 64), np.float32), rng.standard_normal((96, 64), np.float32)
    expected = np.linalg.norm(vectors[:, None] - centres, axis=2).argsort(axis=1)[:, :3]
    assert nearest_words(vectors, centres, 3).tolist() == expected.tolist()


def test_verification_keeps_just_the_matches_that_agree():
    rng = np.random.default_rng(0)
    places = np.mgrid[0:400:50, 0:250:50].reshape(2, -1).T + rng.uniform(0, 20, (40, 2))
    target = np.column_stack((places, np.full(40, 4.0), rng.uniform(0, 6, 40)))
    codes = rng.integers(2**64, size=(40, 2), dtype=np.uint64)
    truth = np.array([[0, -0.8, 300], [0.8, 0, 20], [2e-4, 1e-4, 1]])  # a quarter turn, at a slant
    query = target * (1, 1, 0.8, 1) + (0, 0, 0, math.pi / 2)
    query[:, :2] = cv2.perspectiveTransform(places[None], truth)[0]
    query[30:35, :2] = rng.uniform(0, 300, (5, 2))  # in the wrong place
    query[35:, 3] += math.pi  # in the right place, but facing the wrong way
    inliers, homography = verify(query, codes, target, codes)
    assert inliers.tolist() == [[i, i] for i in range(30)]
    assert homography / homography[2, 2] == pytest.approx(truth, abs=1e-6)


def test_a_mirror_image_is_another_object(pictures, stored):
    assert matched(SIFT.extract_query(read_picture(pictures[2].pixels[:, ::-1])), stored) == []


def test_explain_outlines_the_object_where_it_was_laid(pictures, photos, queries, stored):
    photo = read_picture(photos[0].jpeg)
    account = SIFT.explain(photo, pictures[0])
    steps, distance = account.steps, SIFT.distances(queries[0], SIFT.stack(stored))[0]
    assert isinstance(steps, Correspondence) and steps.matched
    assert sum(part.distance for part in account.parts) == distance == 1 / (1 + len(steps.points[0]))
    assert steps.outlines[0] == pytest.approx(photos[0].corners * steps.pixels[0].shape[1::-1], abs=8)


def test_explain_places_the_matches_in_each_pictures_own_pixels(pictures):
    steps = SIFT.explain(read_picture(pictures[1].pixels, (60, 30, 500, 300)), pictures[1]).steps
    assert np.median(steps.points[1] - steps.points[0], axis=0) == pytest.approx((60, 30), abs=0.3)
    in_query, in_target = (corners + 0.5 for corners in steps.outlines)
    assert in_query == pytest.approx(np.array([(-60, -30), (540, -30), (540, 370), (-60, 370)]), abs=1.5)
    assert in_target == pytest.approx(np.array([(60, 30), (560, 30), (560, 330), (60, 330)]), abs=1.5)


def test_explain_says_when_nothing_matches(pictures):
    account = SIFT.explain(pictures[0], read_picture(PLAIN["one pixel"]))
    assert [part.distance for part in account.parts] == [1]
    assert not account.steps.matched and account.steps.outlines == (None, None)
    assert [points.shape for points in account.steps.points] == [(0, 2), (0, 2)]


def test_a_collection_offers_the_match_or_nothing(tmp_path, pictures, photos):
    folder = tmp_path / "pictures"
    folder.mkdir()
    for name, pixels in {"astronaut": pictures[0].pixels, "coffee": pictures[1].pixels, **PLAIN}.items():
        Image.fromarray(pixels).save(folder / f"{name}.bmp")
    collection = Collection(tmp_path / "sift.duckdb")
    collection.index(folder, methods=["sift"])
    assert [hit.path for hit in collection.search(photos[1].jpeg, method="sift")] == [str(folder / "coffee.bmp")]
    assert not collection.search(photos[2].jpeg, method="sift")
