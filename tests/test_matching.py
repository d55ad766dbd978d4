import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from cbir_core import matching
from tests import oracles


def test_canberra_on_paper():
    # 2/4, then 0/0, then 3/3, then 4/4 across the sign
    assert matching.canberra(np.array([1.0, 0, 0, -1]), np.array([3.0, 0, 3, 3])) == 2.5


def test_mshp_is_greedy_and_can_miss_the_optimum():
    matrix = np.array([[1, 2], [3, 100]], np.float32)
    assert matching.mshp(matrix).tolist() == [[0, 0], [1, 1]]
    assert matrix[linear_sum_assignment(matrix)].sum() == 5


def test_a_blocked_entry_is_never_taken_however_large_the_rest():
    assert matching.mshp(np.array([[5e3, 1], [2e4, 2]], np.float32)).tolist() == [[0, 1], [1, 0]]


@given(st.integers(1, 32), st.integers(0, 1000))
def test_mshp_takes_the_oracles_pairs_in_its_order(size, seed):
    matrix = np.random.default_rng(seed).permutation(size * size).reshape(size, size).astype(np.float32)
    assert matching.mshp(matrix).tolist() == oracles.mshp(matrix)


def test_equal_entries_still_give_a_one_to_one_matching():
    pairs = matching.mshp(np.zeros((24, 24), np.float32))
    assert sorted(pairs[:, 0]) == sorted(pairs[:, 1]) == list(range(24))


@pytest.mark.parametrize("tiles", [6, 24])
def test_the_matrix_is_scipys_canberra(tiles):
    random = np.random.default_rng(1)
    a, b = random.random((2, tiles, 216)) ** 8 * (random.random((2, tiles, 216)) > 0.3)
    matrix = matching.distance_matrices(matching.encode(a), matching.encode(b)[None], 0)[0]
    tiny_is_zero = [np.where(side > 2.0**-31, side, 2.0**-31) for side in (a, b)]
    np.testing.assert_allclose(matrix, cdist(*tiny_is_zero, "canberra"), rtol=1e-4)


def test_codes_keep_small_values_to_a_part_in_4000():
    values = np.logspace(-8, 0, 500)
    np.testing.assert_allclose(matching.decode(matching.encode(values)), values, rtol=1 / 4000)
