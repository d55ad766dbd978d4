from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm
from skimage import data as photos

from cbir_core.images import read_picture
from cbir_core.methods.classic import CLASSIC, Likeness, descriptors, fisher, learned, products
from cbir_core.methods.vectors import SCALE
from training import classic as training

ODD_PICTURES = {
    "black": np.zeros((64, 64, 3), np.uint8),
    "flat": np.full((100, 150, 3), (200, 30, 90), np.uint8),
    "one pixel": np.full((1, 1, 3), 255, np.uint8),
    "wide strip": np.random.default_rng(0).integers(0, 256, (100, 5000, 3), np.uint8),
    "tall line": np.random.default_rng(0).integers(0, 256, (30_000, 1, 3), np.uint8),
}


def floats(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def distance(a, b):
    return CLASSIC.distances(CLASSIC.extract(a), CLASSIC.stack([CLASSIC.extract(b)]))[0]


@pytest.fixture(scope="module")
def pictures():
    return [read_picture(photo) for photo in (photos.astronaut(), photos.coffee(), photos.chelsea(), photos.rocket())]


def test_products_agree_with_numpy():
    for inner in (3, 8, 58):
        a, b = floats(12, inner), floats(inner, 37)
        np.testing.assert_allclose(products.product(a, b), a @ b, atol=1e-4)
    a, b = floats(6, 37), floats(8, 37)
    np.testing.assert_allclose(products.row_products(a, b), a @ b.T, atol=1e-4)
    weights, rows = floats(9), (floats(9, 37) * 30).astype(np.int8)
    np.testing.assert_allclose(products.weighted_rows(weights, rows), weights @ rows, atol=1e-3)


def test_products_refuse_shapes_that_they_would_overrun():
    with pytest.raises(ValueError, match="multiple"):
        products.product(floats(3, 4), floats(4, 5))
    with pytest.raises(ValueError, match="multiple"):
        products.row_products(floats(2, 5), floats(3, 5))


def test_colour_cells_hold_means_and_rooted_deviations():
    lab = np.random.default_rng(0).integers(0, 256, (8, 12, 3), np.uint8)
    cells = ((lab - 128.0) * (1, 2, 2)).reshape(2, 4, 3, 4, 3)
    expected = np.dstack([cells.mean(axis=(1, 3)), 10 * np.sqrt(cells.std(axis=(1, 3)))]) / 100
    np.testing.assert_allclose(descriptors.colour_cells(lab, 4), expected.transpose(2, 0, 1), atol=1e-6)


def test_a_gradient_is_shared_between_the_two_nearest_directions():
    strength, turns = np.abs(floats(8, 12)), np.random.default_rng(0).uniform(0, 16, (8, 12))
    turns[0, 0] = 16  # OpenCV can round up to the full circle
    away = np.abs((turns - np.arange(16)[:, None, None] + 8) % 16 - 8)
    expected = (strength * np.maximum(1 - away, 0)).reshape(16, 2, 4, 3, 4).mean(axis=(2, 4))
    cells = descriptors.gradient_cells(strength, (turns * np.pi / 8).astype(np.float32), 4)
    np.testing.assert_allclose(cells, expected, atol=1e-5)


def test_a_window_holds_its_own_four_cells():
    pixels = np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8)
    cells = descriptors.colour_cells(cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab), 4)
    windows = descriptors.local_descriptors(pixels)["colour"][0]
    assert windows.values.shape == (24, 15, 23)
    np.testing.assert_equal(windows.values[:, 14, 5], cells[:, 14:16, 5:7].transpose(1, 2, 0).ravel())


def test_each_band_counts_its_own_colours():
    pixels = np.zeros((8, 8, 3), np.uint8)
    pixels[:2], pixels[6:] = (255, 0, 0), (0, 0, 255)
    expected = np.zeros((4, 256))
    expected[range(4), [15, 0, 0, 10 * 16 + 15]] = 0.5
    np.testing.assert_allclose(descriptors.band_histograms(pixels), expected)


def test_the_fisher_vector_is_that_of_the_formula():
    priors = np.array([0.1, 0.2, 0.3, 0.4], np.float32)
    words = fisher.Vocabulary(floats(8, 10) / 3, floats(8) / 3, priors, floats(4, 8), 1 + np.abs(floats(4, 8)))
    windows = descriptors.Windows(floats(10, 20, 30), span=2)
    columns, weights = windows.columns, windows.weights

    x = (words.axes @ columns).T[:, None] - words.origin
    shares = softmax(np.log(priors) + norm.logpdf(x, words.means, words.deviations).sum(axis=2), axis=1).T * weights
    z = (x - words.means) / words.deviations
    gradients = np.einsum("kn,nkd->kd", shares, np.dstack([z, (z**2 - 1) / np.sqrt(2)]))
    roots = np.sign(gradients) * np.sqrt(np.abs(gradients))
    roots /= np.linalg.norm(roots, axis=1, keepdims=True)

    np.testing.assert_allclose(fisher.memberships(windows, words), shares, atol=2e-3)
    np.testing.assert_allclose(fisher.fisher_vector([windows], words), roots / np.linalg.norm(roots), atol=3e-3)


@pytest.mark.parametrize("pixels", ODD_PICTURES.values(), ids=ODD_PICTURES)
def test_an_odd_picture_has_a_unit_vector_and_an_explanation(pixels, pictures):
    picture = read_picture(pixels)
    vector = CLASSIC.extract(picture)["vector"]
    assert (vector.dtype, vector.shape) == (np.int16, CLASSIC.arrays["vector"].shape)
    assert np.linalg.norm(vector) == pytest.approx(SCALE, rel=1e-3)
    assert all(np.isfinite(each).all() for each in CLASSIC.explain(picture, pictures[0]).steps.maps)


def test_an_edited_picture_stays_far_nearer_than_any_other(pictures):
    for picture in pictures:
        pixels = picture.pixels
        other = min(distance(picture, each) for each in pictures if each is not picture)
        for edited in (pixels[:, ::-1].copy(), pixels[20:, 20:].copy(), cv2.resize(pixels, None, fx=0.5, fy=0.5)):
            assert distance(picture, read_picture(edited)) < other / 2


def test_threads_get_the_same_features(pictures):
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(CLASSIC.extract, pictures * 4))
    np.testing.assert_equal(together, [CLASSIC.extract(picture) for picture in pictures] * 4)


@pytest.mark.parametrize("target", range(4))
def test_the_blocks_add_up_to_the_distance(pictures, target):
    account = CLASSIC.explain(pictures[0], pictures[target])
    shares = [part.distance for part in account.parts]
    assert len(shares) == 4 and min(shares) >= 0
    assert sum(shares) == pytest.approx(distance(pictures[0], pictures[target]), abs=1e-9)
    assert isinstance(account.steps, Likeness)


def test_the_maps_point_at_what_two_pictures_share():
    cat, brick, rocket = (
        cv2.resize(read_picture(photo).pixels, (128, 128))
        for photo in (photos.chelsea(), photos.brick(), photos.rocket())
    )
    steps = CLASSIC.explain(read_picture(np.hstack([cat, brick])), read_picture(np.hstack([rocket, cat]))).steps
    (left, right), (other_left, other_right) = ([half.mean() for half in np.hsplit(each, 2)] for each in steps.maps)
    assert left > right and other_right > other_left


def test_the_steadiest_direction_is_the_one_that_views_share_however_loud_the_noise():
    subject = np.outer(floats(400), (0, 1, 0))
    rows, views = subject + floats(2, 400, 3) * (2, 0.1, 0.1)
    first = training.steady_directions(rows, views)[:, 0]
    np.testing.assert_allclose(np.abs(first) / np.linalg.norm(first), (0, 1, 0), atol=0.05)


def test_training_repeats_itself_and_survives_its_file(tmp_path):
    clusters = np.repeat([[-5.0] * 6, [5.0] * 6], 100, axis=0) + floats(200, 6)
    words = training.learn_vocabulary(clusters, 4, 2)
    np.testing.assert_equal(vars(words), vars(training.learn_vocabulary(clusters, 4, 2)))
    np.testing.assert_allclose(sorted(words.means[:, 0]), [-5 * 6**0.5, 5 * 6**0.5], atol=0.3)

    matrix = floats(20, 8)
    learned.save(learned.Learned({"a": words}, {"b": training.in_8_bits(floats(20), matrix)}), tmp_path / "a.npz")
    loaded = learned.load(tmp_path / "a.npz")
    np.testing.assert_equal(vars(loaded.vocabularies["a"]), vars(words))
    np.testing.assert_allclose(loaded.projections["b"].matrix * loaded.projections["b"].scales, matrix, atol=0.02)
