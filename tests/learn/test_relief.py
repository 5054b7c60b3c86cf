import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import parametrize_with_checks

from spanwatch.learn import ReliefF


def by_the_textbook(rows, labels, neighbours, discrete):
    weights = np.zeros(rows.shape[1])
    for index, (row, own) in enumerate(zip(rows, labels, strict=True)):
        differences = np.where(discrete, rows != row, np.abs(rows - row) / np.ptp(rows, axis=0))
        order = np.argsort(differences.sum(axis=1))
        order = order[order != index]
        for label in np.unique(labels[order]):
            mean = differences[order[labels[order] == label][:neighbours]].mean(axis=0)
            weights += mean * (
                -1 if label == own else np.mean(labels == label) / np.mean(labels != own)
            )
    return weights / len(rows)


@parametrize_with_checks([ReliefF(), ReliefF(3, n_features_to_select=1)])
def test_passes_scikit_learns_checks(estimator, check):
    check(estimator)


@given(st.integers(8, 600), st.integers(2, 7), st.integers(1, 12), st.integers(0, 3))
def test_weights_are_the_textbooks(count, classes, neighbours, discrete_count):
    random = np.random.default_rng(count)
    labels = np.minimum(random.geometric(0.6, count), classes)
    labels[:2] = 1, 2
    rows = random.normal(size=(count, 6)) * [1, 1, 2, 500, 1, 0.01] + 0.3 * labels[:, None]
    discrete = np.arange(6) < discrete_count
    rows[:, discrete] = np.floor(rows[:, discrete] * 2) / 10
    np.testing.assert_allclose(
        ReliefF(neighbours, discrete).fit(rows, labels).feature_importances_,
        by_the_textbook(rows, labels, neighbours, discrete),
        atol=2e-4,  # single precision may swap two neighbours that are almost equally near
    )


def test_misses_weigh_by_the_share_of_their_class():
    rows, labels = [[0, 7], [1, 7], [4, 7], [5, 7], [9, 7], [10, 7]], [0, 0, 1, 1, 6, 6]
    misses = (4 + 9) + (3 + 8) + (3 + 5) + (4 + 4) + (8 + 4) + (9 + 5)
    weights = ReliefF(1).fit(rows, labels).feature_importances_
    assert weights == pytest.approx([(misses / 2 - 6) / 10 / 6, 0])


def test_it_keeps_features_that_matter_only_together():
    rows = np.random.default_rng(0).uniform(-1, 1, (800, 6))
    labels = rows[:, 1] * rows[:, 4] > 0
    for selector in ReliefF(n_features_to_select=2), ReliefF(threshold=0.03):
        np.testing.assert_array_equal(selector.fit_transform(rows, labels), rows[:, [1, 4]])


def test_weights_do_not_depend_on_the_threads(monkeypatch):
    random = np.random.default_rng(0)
    rows, labels = random.integers(0, 4, (1500, 5)), random.integers(0, 3, 1500)
    weights = ReliefF().fit(rows, labels).feature_importances_
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    np.testing.assert_array_equal(ReliefF().fit(rows, labels).feature_importances_, weights)


@pytest.mark.parametrize(
    "setting", [{"n_neighbors": 0}, {"n_features_to_select": 0.5}, {"discrete_features": [3]}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        ReliefF(**setting).fit([[0], [1]], [0, 1])
