import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA

import clusterlib as cl


def cloud(count, width, rank=None, seed=0):
    rng = np.random.default_rng(seed)
    rank = rank or min(count, width)
    return rng.normal(size=(count, rank)) / np.arange(1, rank + 1) @ rng.normal(size=(rank, width)) + 5


SHAPES = [(200, 12, None), (15, 300, None), (30, 30, None), (100, 20, 4), (20, 100, 4), (2, 5, None)]
SHAPES += [(5001, 20, None), (3000, 7, 3)]


def test_a_case_solved_by_hand():
    fit = cl.pca([[7, 6], [13, 14], [10.8, 9.4], [9.2, 10.6]])
    assert_allclose(fit.components, [[0.6, 0.8], [0.8, -0.6]])
    assert_allclose(fit.explained_variance, [50 / 3, 2 / 3])
    assert_allclose(fit.project([13, 14]), [5, 0], atol=1e-12)
    assert_allclose(fit.reconstruct([5]), [13, 14])
    assert [fit.components_for(share) for share in (0.9, 50 / 52, 0.99, 1)] == [1, 1, 2, 2]
    assert_allclose(fit.variance_along(np.eye(2)), [19.28 / 3, 32.72 / 3])
    assert fit.first(1).components_for(0.99) is None


@pytest.mark.parametrize(("count", "width", "rank"), SHAPES)
def test_agrees_with_scikit_learn(count, width, rank):
    data = cloud(count, width, rank)
    fit, rival = cl.pca(data), PCA(svd_solver="full").fit(data)
    rank = rank or min(count - 1, width)
    assert fit.rank == rank
    assert fit.components.shape == rival.components_.shape
    assert_allclose(fit.components[:rank], rival.components_[:rank], atol=1e-7)
    assert_allclose(fit.explained_variance, rival.explained_variance_, rtol=1e-7, atol=1e-20)
    assert_allclose(fit.explained_variance_ratio, rival.explained_variance_ratio_, atol=1e-12)
    assert_allclose(fit.project(data), rival.transform(data), atol=1e-7)
    assert_allclose(fit.components @ fit.components.T, np.eye(len(fit.components)), atol=1e-8)
    assert_allclose(fit.reconstruct(fit.project(data)), data, atol=1e-8)


@pytest.mark.parametrize("shape", [(2100, 210), (210, 2100)])
def test_a_few_components_are_a_slice_of_all(shape):
    data = cloud(*shape)
    few, sliced = cl.pca(data, 10), cl.pca(data).first(10)
    assert_allclose(few.components, sliced.components, atol=1e-10)
    assert_allclose(few.explained_variance_ratio, sliced.explained_variance_ratio)


@pytest.mark.parametrize(("count", "width", "rank"), SHAPES)
def test_row_order_changes_nothing(count, width, rank):
    data = cloud(count, width, rank)
    before = data.copy()
    assert_allclose(cl.pca(data[::-1]).components, cl.pca(data).components, atol=1e-7)
    assert_array_equal(data, before)


@pytest.mark.parametrize("seed", range(10))
def test_signs_are_fixed_when_entries_tie(seed):
    components = cl.pca(cloud(40, 2, seed=seed), standardize=True).components
    assert_allclose(components[:, 0], [0.5**0.5] * 2)


@pytest.mark.parametrize("count", [50, 5000])
def test_standardizing_uses_the_sample_deviation_and_spares_constant_columns(count):
    data = cloud(count, 3) * [1, 1e4, 1e-4]
    rounding = np.where(np.arange(count) % 2, 0.1 + 0.2, 0.3)
    padded = np.column_stack([data, np.full(count, 0.1), rounding])
    fit = cl.pca(padded, standardize=True)
    assert_allclose(fit.scale, [*data.std(axis=0, ddof=1), 1, 1])
    assert_allclose(fit.explained_variance, [*np.linalg.eigvalsh(np.corrcoef(data.T))[::-1], 0, 0])
    assert fit.total_variance == pytest.approx(3)
    assert_allclose(fit.reconstruct(fit.project(padded)), padded)
    three = cl.pca(padded, 3, standardize=True)
    assert_allclose(three.components, fit.components[:3], atol=1e-9)
    assert_allclose([three.mean, three.scale], [fit.mean, fit.scale])


def test_a_long_table_far_from_zero_with_an_outlier_first():
    data = cloud(20_000, 3)
    data[0] = 300
    data = (data + 1e9) - 1e9
    assert_allclose(
        cl.pca(data + 1e9).explained_variance, np.linalg.eigvalsh(np.cov(data.T))[::-1], rtol=1e-9
    )


def test_weak_components_survive_large_offsets_and_mixed_units():
    data = cloud(300, 4) @ np.diag([1e6, 1, 1e-2, 1e-4]) + [1e12, 0, 0, 0]
    rival = PCA(svd_solver="full").fit(data)
    assert_allclose(cl.pca(data).explained_variance, rival.explained_variance_, rtol=1e-6)


def test_identical_rows_have_no_variance_and_no_nan():
    fit = cl.pca(np.full((4, 3), 0.1), standardize=True)
    assert fit.rank == 0
    assert_array_equal(fit.explained_variance_ratio, 0)
    assert_allclose(fit.components @ fit.components.T, np.eye(3), atol=1e-12)


def test_a_flat_list_is_one_column():
    fit = cl.pca([1, 2, 6])
    assert_allclose(fit.project([1, 2, 6]), [[-2], [-1], [3]])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: cl.pca([[1, 2]]), "at least 2 rows"),
        (lambda: cl.pca([[1, 2], [np.nan, 0]]), "NaN"),
        (lambda: cl.pca(cloud(5, 3), 4), "from 1 to 3"),
        (lambda: cl.pca(cloud(5, 3)).project([[1, 2]]), "3 fitted columns"),
        (lambda: cl.pca(cloud(5, 3), 2).reconstruct([[1, 2, 3]]), "at most 2"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(cl.InputError, match=cause):
        call()
