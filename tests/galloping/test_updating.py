import numpy as np
import polars as pl
import pytest
from samples import cold_and_windy

from spanwatch import SpanwatchError
from spanwatch.galloping import evaluate, predict, train, update


def test_below_its_cap_an_update_is_as_good_as_training_again(winter, next_winter):
    first, second = winter.filter(pl.col("site") <= "T02"), winter.filter(pl.col("site") > "T02")
    updated = update(train(first, method="paper").model, second)
    assert (updated.rows_kept, updated.share_seen) == (4000, 0)
    areas = [
        evaluate(m, next_winter).scores.pr_auc
        for m in (updated.model, train(winter, method="paper").model)
    ]
    assert areas[0] == pytest.approx(areas[1], rel=0.03)


def test_the_same_rows_given_twice_count_once(training, next_winter):
    once = update(training.model, next_winter)
    twice = update(once.model, next_winter.reverse())
    assert (twice.fit, twice.share_seen, twice.rows_kept) == (None, 1, 6000)
    assert predict(twice.model, next_winter).table.equals(predict(once.model, next_winter).table)


def test_the_model_stays_bounded_and_keeps_the_real_rate(tmp_path):
    model, sizes = (
        train(cold_and_windy(1900, 100), method="paper", settings={"kept_rows": 1000}).model,
        [],
    )
    for seed in range(1, 9):
        result = update(model, cold_and_windy(1900, 100, seed))
        (model := result.model).save(tmp_path / "model")
        sizes.append((tmp_path / "model").stat().st_size)
    assert result.rows_kept == 1000
    assert result.rows_represented == pytest.approx(18_000, rel=0.12)
    assert sizes[-1] < 1.15 * sizes[0]
    assert evaluate(model, cold_and_windy(9500, 500, 99)).scores.mean_probability == pytest.approx(
        0.05, abs=0.01
    )
    assert update(model, cold_and_windy(1900, 100, 3)).fit is None


def test_a_corrected_label_replaces_the_old_one(paper_training, winter):
    corrected = winter.filter(galloping=0)[:40].with_columns(galloping=1)
    kept = update(paper_training.model, corrected).model.kept.examples
    assert (len(kept), np.sum(kept.positive)) == (4000, winter["galloping"].sum() + 40)


def test_a_changed_sensor_is_reported_as_drift(paper_training, next_winter):
    assert not any(each.drifted for each in update(paper_training.model, next_winter).drift)
    in_km_h = next_winter.with_columns(pl.col("wind_speed_m_s") * 3.6)
    drift = update(paper_training.model, in_km_h).drift
    assert [each.feature for each in drift if each.drifted] == ["wind_speed_m_s"]


def test_updates_that_cannot_work_say_why(paper_training, winter):
    with pytest.raises(SpanwatchError, match="time column"):
        update(paper_training.model, winter.drop("time"))
    with pytest.raises(SpanwatchError, match="kept_rows"):
        update(train(winter, method="paper", settings={"kept_rows": 0}).model, winter)
