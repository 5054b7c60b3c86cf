import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import blobs
from scipy.spatial import KDTree
from sklearn.utils.estimator_checks import parametrize_with_checks

from spanwatch.errors import TooFewRowsError
from spanwatch.learn import SMOTE, RandomUnderSampler
from spanwatch.learn.neighbours import nearest_neighbours


@parametrize_with_checks([SMOTE(), RandomUnderSampler()])
def test_passes_scikit_learns_checks(estimator, check):
    check(estimator)


@given(st.integers(8, 6000), st.integers(1, 12), st.integers(1, 7), st.sampled_from([0, 6]))
def test_neighbours_are_as_near_as_scipys(count, features, neighbours, decimals):
    rows = blobs(count, features)[0].round(decimals)
    found = nearest_neighbours(rows, np.ones(count, bool), neighbours)
    distances = np.linalg.norm(rows[found] - rows[:, None], axis=2)
    assert (found != np.arange(count)[:, None]).all()
    np.testing.assert_allclose(
        distances, KDTree(rows).query(rows, neighbours + 1)[0][:, 1:], atol=1e-9
    )


def test_each_new_row_lies_between_a_row_and_one_of_its_neighbours():
    rows, _ = blobs(200, 3)
    labels = np.arange(200) < 30
    balanced, new_labels = SMOTE(3, random_state=0).fit_resample(rows, labels)
    assert np.array_equal(balanced[:200], rows)
    assert np.bincount(new_labels).tolist() == [170, 170]
    rare = rows[:30]
    ends = rare[KDTree(rare).query(rare, 4)[1][:, 1:]]
    lengths = np.linalg.norm(ends - rare[:, None], axis=2)
    for point in balanced[200:]:
        detours = np.linalg.norm(rare - point, axis=1)[:, None] + np.linalg.norm(
            ends - point, axis=2
        )
        assert (detours - lengths).min() < 1e-9


def test_whole_numbers_give_points_between_them():
    balanced, _ = SMOTE(random_state=0).fit_resample([[0], [1], *[[9]] * 20], [1, 1] + [0] * 20)
    assert ((balanced[22:] > 0) & (balanced[22:] < 1)).all()


def test_three_rare_rows_reduce_k_and_one_is_refused():
    rows, _ = blobs(20)
    smote = SMOTE(5)
    smote.fit_resample(rows, ["gallop"] * 3 + ["quiet"] * 17)
    assert smote.k_neighbors_ == {"gallop": 2}
    with pytest.raises(TooFewRowsError, match="'gallop' has 1 row"):
        smote.fit_resample(rows, ["gallop"] + ["quiet"] * 19)


def test_under_sampling_keeps_every_rare_row_and_repeats_none():
    rows, labels = blobs(100)[0], np.arange(100) < 12
    sampler = RandomUnderSampler(0)
    kept, kept_labels = sampler.fit_resample(rows, labels)
    assert np.array_equal(kept[kept_labels], rows[:12])
    assert len(np.unique(kept, axis=0)) == 24
    assert np.array_equal(kept, rows[sampler.sample_indices_])
