import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cbir_core
from cbir_core.methods.colour import haar
from cbir_core.methods.colour.spaces import HSV, LUV, merged
from tests import oracles
from tests.pictures import photo


def steps_of(space, colour):
    code = int(space.bins(np.array(colour, np.uint8))[0])
    return code // 16, code // 4 % 4, code % 4


@pytest.mark.parametrize(
    ("colour", "hsv", "luv"),
    [
        ((0, 0, 0), (0, 0, 0), (0, 2, 2)),
        ((255, 255, 255), (0, 0, 3), (7, 2, 2)),
        ((128, 128, 128), (0, 0, 2), (6, 2, 2)),  # L = 76
        ((255, 0, 0), (0, 3, 1), (4, 3, 3)),  # L = 62
        ((0, 255, 0), (2, 3, 1), (6, 0, 3)),  # 120°; L = 81
        ((0, 0, 255), (5, 3, 1), (3, 0, 0)),  # 240°; L = 40, u = −26
        ((0, 255, 255), (4, 3, 2), (6, 0, 0)),  # 180°; L = 87, v = −27
    ],
)
def test_known_colours(colour, hsv, luv):
    assert (steps_of(HSV, colour), steps_of(LUV, colour)) == (hsv, luv)


def test_bins_are_those_of_the_papers_formulas():
    colours = np.random.default_rng(0).integers(0, 256, 600_000, np.uint8)
    assert np.array_equal(HSV.bins(colours), oracles.hsi_bins(colours))
    assert np.mean(LUV.bins(colours) != oracles.luv_bins(colours)) < 1e-4  # float32, on a border


def test_a_code_on_paper():
    # 9 > 7; then 4 > 5 no, 4 > 3 yes; then 3 > 1 yes, 0 > 5 no, 2 > 2 no, 3 > 0 yes
    assert haar.haar_bits(np.array([3, 1, 0, 5, 2, 2, 3, 0])).tolist() == [1, 0, 1, 1, 0, 0, 1]


@given(st.sampled_from([64, 128]), st.integers(0, 1000))
def test_bits_are_the_signs_of_the_haar_transform(bins, seed):
    counts = np.random.default_rng(seed).integers(0, 4, bins)
    assert np.array_equal(haar.haar_bits(counts), oracles.haar_bits(counts))


def test_64_bins_join_neighbouring_steps_of_the_first_axis():
    assert np.flatnonzero(merged(np.isin(np.arange(128), [5, 21, 37]), 64)).tolist() == [5, 21]


@given(st.integers(1, 3000), st.integers(1, 30), st.integers(0, 1000))
def test_the_block_scan_finds_every_code_as_near_as_the_kth(size, count, seed):
    bits = np.random.default_rng(seed).random((size + 1, 127)) < 0.1
    query, *codes = (haar.packed(row) for row in bits)
    expected = (bits[1:] != bits[0]).sum(axis=1)
    rows, distances = haar.nearest_codes(query, np.array(codes).T.copy(), count)
    assert np.array_equal(haar.hamming_distances(query, np.array(codes)), expected)
    assert np.array_equal(distances, expected[rows])
    assert set(np.flatnonzero(expected <= np.sort(expected)[:count][-1])) <= set(rows)


def test_a_code_has_a_part_for_each_level():
    for method, levels in (("haar-luv", 7), ("haar63-hsv", 6)):
        parts = cbir_core.explain(photo("cat"), photo("rocket"), method).parts
        assert [part.name for part in parts] == [f"level {n + 1}" for n in range(levels)]


def test_histograms_with_no_colour_in_common_are_two_apart():
    red, blue = (np.full((4, 4, 3), colour, np.uint8) for colour in ((255, 0, 0), (0, 0, 255)))
    assert cbir_core.explain(red, blue, "histogram").distance == 2
    assert cbir_core.explain(red, np.vstack([red, blue]), "histogram").distance == 1
