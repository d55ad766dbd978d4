import cv2
import numpy as np
import pytest
from scipy import ndimage

import cbir_core
from cbir_core import matching
from cbir_core.images import read_picture
from cbir_core.methods.hiremath import HIREMATH, distance, gvf, pruning, shape, tiles
from tests import oracles
from tests.pictures import drawn, photo


def standard(label):
    return tiles.standard_size(read_picture(photo(label)))


def drawn_u():
    plane = np.zeros((128, 128), np.uint8)
    plane[30:100, 30:98] = 255
    plane[30:80, 54:74] = 0
    return plane


def field_of(plane, iterations=gvf.ITERATIONS):
    return gvf.gradient_vector_flow(gvf.edge_map(gvf.blurred(plane)), iterations)


def test_a_striped_tile_on_paper():
    """Columns alternate between (R, G) = (10, 200) and (200, 10).

    Across the stripes, a pixel with r = 10 has min(r, g1) = 10 < min(g, r1) = 200, so it counts in H2; one with r = 200
    counts in H1. Along them both minima are 10, and a tie is H1. A tile has 2,048 of each, and an axis two directions.
    """
    pixels = np.zeros((256, 384, 3), np.uint8)
    pixels[:, ::2, :2], pixels[:, 1::2, :2] = (10, 200), (200, 10)
    h1, h2 = tiles.conditional_histograms(tiles.grid_counts(pixels)[0][8])[0]
    assert (h1[0, 200], h2[0, 10], h1[0].sum(), h2[0].sum()) == (4096, 4096, 4096, 4096)
    assert (h1[2, 10], h1[2, 200], h2[2].sum()) == (4096, 4096, 0)

    statistics = tiles.tile_features(pixels)[8].reshape(9, 3, 2, 4)[0]
    mean = 56 / 256  # across the stripes, the cumulative H1 is 1 from level 200 on
    slope = (56 * 100) / (256 * (256**2 - 1) / 12)  # those 56 levels lie 100 above the middle, on average
    np.testing.assert_allclose(statistics[:, 0, 0], [slope, mean, 2 * mean * (1 - mean)])
    assert statistics[:, 1, 2].tolist() == [0, 0, 0]


@pytest.mark.parametrize("turned", [False, True])
def test_tile_features_and_histograms_are_the_oracles(turned):
    pixels = np.ascontiguousarray(np.rot90(standard("coffee"), turned))
    np.testing.assert_allclose(tiles.tile_features(pixels), oracles.tile_features(pixels), atol=1e-12)
    expected = oracles.conditional_histograms(pixels, 64).reshape(24, 9, 2, 4, 256)[13]
    assert np.array_equal(tiles.conditional_histograms(tiles.grid_counts(pixels)[0][13]), expected)


@pytest.mark.parametrize("iterations", [0, 1, 7, 100])
def test_the_field_is_the_oracles(iterations):
    plane = standard("cat")[..., 0]
    expected = oracles.gradient_vector_flow(oracles.edge_map(plane), iterations)
    np.testing.assert_allclose(field_of(plane, iterations), expected, atol=2e-5)


@pytest.mark.parametrize("shape", [(2, 16), (3, 32), (23, 48), (40, 16)])
def test_the_field_is_right_at_the_edges_of_any_plane(shape):
    f = np.random.default_rng(0).random(shape, np.float32)
    np.testing.assert_allclose(gvf.gradient_vector_flow(f, 27), oracles.gradient_vector_flow(f, 27), atol=2e-6)


def test_the_shortened_series_is_the_plain_iteration_at_every_count():
    f = gvf.edge_map(gvf.blurred(drawn_u()[20:52, 16:80]))
    for iterations in range(gvf.ITERATIONS + 1):
        expected = oracles.gradient_vector_flow(f.astype(float), iterations)
        np.testing.assert_allclose(gvf.gradient_vector_flow(f, iterations), expected, atol=5e-7)


def test_the_field_stays_bounded_where_the_plain_step_would_blow_up():
    f = (np.random.default_rng(0).random((32, 32)) > 0.5).astype(np.float32)
    assert np.abs(gvf.gradient_vector_flow(f, 100)).max() <= 1


def test_the_edge_image_and_shape_features_are_the_oracles():
    pixels = standard("coffee")
    field = field_of(pixels[..., 1])
    assert np.array_equal(gvf.edge_image(field), oracles.edge_image(field))
    np.testing.assert_allclose(shape.shape_features(pixels), oracles.shape_features(pixels), rtol=2e-3)


def test_the_field_points_into_the_hollow_of_a_u():
    hollow = (1, slice(62, 76), 64)  # v on the hollow's axis, where ∇f alone says nothing until the floor is near
    assert (field_of(drawn_u())[hollow] > 1e-5).all()
    assert not field_of(drawn_u(), 0)[1, 62:70, 64].any()


def test_the_outline_of_a_u_is_closed_and_thin():
    edges = gvf.edge_image(field_of(drawn_u()))
    regions, _ = ndimage.label(~edges)
    assert regions[90, 64] != regions[5, 5] == regions[50, 64]
    assert ndimage.distance_transform_edt(edges).max() < 2.5


def test_shape_features_survive_shift_turn_and_scale():
    def features(scale, angle, shift):
        corners = np.array([(-50, -30), (60, -30), (60, 0), (-10, 0), (-10, 45), (-50, 45)]) * scale
        turn = cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2]
        pixels = cv2.fillPoly(np.zeros((256, 384, 3), np.uint8), [np.int32(corners @ turn + shift)], (255,) * 3, 16)
        return shape.shape_features(pixels)[:5]

    plain = features(1, 0, (192, 128))
    np.testing.assert_allclose(features(1, 0, (130, 100)), plain, rtol=1e-3)
    for changed in (features(1, 90, (192, 128)), features(1, 35, (192, 128)), features(1.4, 0, (192, 128))):
        np.testing.assert_allclose(changed[[0, 2, 4]], plain[[0, 2, 4]], rtol=0.1)
    disc = cv2.circle(np.zeros((256, 384, 3), np.uint8), (192, 128), 60, (255,) * 3, -1)
    assert shape.shape_features(disc)[0] < plain[0] / 10
    assert shape.moment_invariant(disc[..., 0]) == pytest.approx(1 / (2 * np.pi * 255), rel=1e-2)


def test_moments_on_paper():
    edges = np.zeros((9, 9), bool)
    edges[4, [1, 3, 5, 7]] = True  # z = 3, 1, 1, 3: the mean is 2, and each is 1 from it
    assert shape.contour_sequence_moments(edges) == (0.5, 0, 1, 0)


@pytest.mark.parametrize("pixels", [np.zeros((50, 70, 3)), np.full((50, 70, 3), 130), np.full((1, 1, 3), 200)])
def test_a_flat_picture_has_no_outline(pixels):
    features = HIREMATH.extract(read_picture(pixels.astype(np.uint8)))
    assert np.isfinite(features["shape"]).all()
    assert not features["shape"].reshape(3, 5)[:, :4].any()


def test_the_bounds_are_bounds_and_pruning_finds_the_full_scans_nearest(sample):
    rows = sample._memory.view(HIREMATH).table.blocks[0].rows
    built = distance.with_group_summaries(rows)
    for pixels in (photo("cat")[::-1], photo("coffee"), drawn(0), np.zeros((9, 9, 3), np.uint8)):
        query = HIREMATH.extract(read_picture(np.ascontiguousarray(pixels)))
        grids = distance.grid_distances(query["tiles"], rows["tiles"], np.arange(168))
        bounds = pruning.lower_bounds(query["tiles"], built["groups"], distance._GRID_SPANS)[:, :168]
        assert (bounds <= grids).all()
        full = HIREMATH.distances(query, rows)
        for count in (1, 20):
            found, distances = distance.nearest(query, built, count)
            assert set(np.argsort(full)[:count]) <= set(found)
            assert np.array_equal(distances, full[found])


def test_the_explanation_is_the_oracles_matching():
    explanation = cbir_core.explain(standard("cat"), standard("coffee"))
    assert [(part.name, part.term) for part in explanation.parts] == [
        *[("full-24", "D1"), ("full-6", "D1"), ("half-6", "D2"), ("half-24", "D2"), ("shape", "D3")]
    ]
    for grid, part in zip(tiles.GRIDS, explanation.parts, strict=False):
        matrix = explanation.steps.matrix(grid)
        assert [[pair.query_tile, pair.target_tile] for pair in part.pairs] == oracles.mshp(matrix)
        assert explanation.steps.optimal(grid).distance <= part.distance
    query, target = (side.features["tiles"] for side in (explanation.steps.query, explanation.steps.target))
    first = explanation.parts[0].pairs[0]
    pair = (matching.decode(codes).astype(float) for codes in (query[first.query_tile], target[first.target_tile]))
    assert first.distance == pytest.approx(matching.canberra(*pair), rel=1e-4)


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (701, (483.07, 116.23, 131.58, 479.97)),
        (400, (1570.17, 368.29, 378.19, 1613.68)),
        (0, (388.21, 93.84, 93.26, 390.62)),
    ],
)
def test_reference_distances(data, target, expected):
    parts = cbir_core.explain(data / "wang/image.orig/700.jpg", data / f"wang/image.orig/{target}.jpg").parts
    assert [part.distance for part in parts[:4]] == pytest.approx(expected, rel=1e-3)
