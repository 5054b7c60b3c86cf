import lightgbm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import blobs
from scipy.special import expit
from sklearn.metrics import f1_score
from sklearn.preprocessing import scale

from spanwatch.learn import splits
from spanwatch.learn.calibration import Calibration, best_cut, best_threshold
from spanwatch.learn.forest import Forest
from spanwatch.learn.scaling import Scaling


@pytest.mark.parametrize("gaps_in_training", [True, False])
def test_stored_trees_predict_as_lightgbm_does(gaps_in_training):
    rows, labels = blobs(5000, 6)
    holed = np.where(np.random.default_rng(0).random(rows.shape) < 0.1, np.nan, rows)
    data = lightgbm.Dataset(holed if gaps_in_training else rows, labels)
    booster = lightgbm.train({"objective": "binary", "verbose": -1}, data, 30)
    expected = booster.predict(holed, raw_score=True)
    np.testing.assert_allclose(Forest.from_booster(booster)(holed), expected, atol=1e-9)


def test_calibration_recovers_a_bent_curve_from_a_weighted_sample():
    random = np.random.default_rng(0)
    scores = random.normal(size=200_000)
    truth = expit(np.where(scores < 1, 3 * scores, 2 + scores) - 4)
    positive = random.random(len(scores)) < truth
    rows, weights = splits.thinned(positive, 20_000, seed=0)
    fitted = Calibration.fit(scores[rows], positive[rows], weights)(scores)
    assert np.abs(fitted - truth).mean() < 0.003
    assert fitted.mean() == pytest.approx(positive.mean(), rel=0.03)


def test_thresholds_reach_the_best_f1_of_any_cut():
    random = np.random.default_rng(0)
    probability = random.beta(1, 4, 20_000)
    positive, ones = random.random(20_000) < probability, np.ones(20_000)
    best = max(f1_score(positive, probability > cut) for cut in np.linspace(0.1, 0.4, 31))
    assert f1_score(positive, probability > best_cut(probability, positive, ones)) >= best
    assert (
        f1_score(positive, probability >= best_threshold(probability, positive, ones))
        > best - 0.005
    )


def test_standard_scaling_is_scikit_learns_within_the_training_range():
    rows = blobs()[0] * [1e5, 1, 1e-3, 1]
    scaling = Scaling.standard(rows, np.ones(len(rows)))
    np.testing.assert_allclose(scaling(rows), scale(rows), atol=1e-9)
    np.testing.assert_allclose(scaling(rows.max(axis=0)[None] * 9)[0], scale(rows).max(axis=0))


@given(st.integers(0, 999), st.floats(0, 48))
def test_a_time_split_keeps_its_gap(seed, gap_h):
    random = np.random.default_rng(seed)
    time = np.sort(random.uniform(0, 90 * splits.DAY, 500))
    training, test = splits.latest_rows(time, random.random(500) < 0.1, 0.25, gap_h * splits.HOUR)
    assert time[test].min() - time[training].max() > gap_h * splits.HOUR
    assert 0.05 < len(test) / 500 < 0.6


@given(st.integers(0, 999), st.integers(2, 6))
def test_folds_test_each_row_once_and_split_no_block(seed, count):
    random = np.random.default_rng(seed)
    blocks = random.integers(15, size=300)
    folds = splits.block_folds(blocks, random.random(300) < 0.2, count)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(300))
    assert not any(set(blocks[training]) & set(blocks[test]) for training, test in folds)
