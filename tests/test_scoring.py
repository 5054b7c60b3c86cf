import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from spanwatch.episodes import score_events
from spanwatch.scoring import score


@given(st.integers(0, 999), st.integers(1, 4))
def test_scores_equal_scikit_learns(seed, decimals):
    random = np.random.default_rng(seed)
    probability = random.random(400).round(decimals)
    positive, predicted = random.random(400) < probability**3, probability >= 0.6
    scores = score(positive, probability, predicted, np.arange(400) // 20)
    assert scores.precision == pytest.approx(metrics.precision_score(positive, predicted))
    assert scores.recall == pytest.approx(metrics.recall_score(positive, predicted))
    assert scores.f1 == pytest.approx(metrics.f1_score(positive, predicted))
    assert scores.pr_auc == pytest.approx(metrics.average_precision_score(positive, probability))
    assert (
        list(vars(scores.confusion).values())
        == metrics.confusion_matrix(positive, predicted).ravel()[::-1].tolist()
    )


def test_intervals_count_blocks_and_not_their_copies():
    random = np.random.default_rng(0)
    positive, predicted = np.ones(200, bool), random.random(200) < 0.7
    arrays = positive, predicted * 1.0, predicted, np.arange(200)
    low, high = score(*arrays).intervals["recall"]
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(0.7 * 0.3 / 200), rel=0.15)
    assert score(*(each.repeat(30) for each in arrays)).intervals["recall"] == pytest.approx(
        (low, high)
    )


def test_scores_that_the_rows_cannot_give_are_none():
    quiet = np.zeros(50, bool)
    scores = score(quiet, np.zeros(50), quiet, np.arange(50))
    assert (scores.precision, scores.recall, scores.f1, scores.pr_auc) == (None,) * 4


def events_of(truth, alarms):
    positive, predicted = (np.array(list(text)) == "x" for text in (truth, alarms))
    hours = np.arange(len(truth))
    return score_events(
        time=hours * 3600.0,
        series=hours * 0,
        names=["T1"],
        positive=positive,
        predicted=predicted,
        zoned=False,
    )


def test_breaks_under_three_hours_join_an_event():
    assert events_of("xx..xx", "......").events == 1
    assert events_of("xx...x", "......").events == 2


def test_events_get_their_leads_and_stray_alarms_are_false():
    found = events_of("...xx.......xxx......x........", ".xxx.........x.............xx.")
    assert [event.lead_h for event in found.event_list] == [2, -1, None]
    assert (found.caught, found.caught_by_start, found.false_alarms) == (2, 1, 1)
    assert found.false_alarms_per_site_month == pytest.approx(730.5 / 30)
