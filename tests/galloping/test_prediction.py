from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import QUICK, cold_and_windy
from sklearn.metrics import average_precision_score, f1_score

from spanwatch import SpanwatchError
from spanwatch.galloping import evaluate, predict, train

READINGS = [
    "wind_speed_m_s",
    "humidity_pct",
    "air_temp_c",
    "precipitation_mm",
    "radial_ice_mm",
    "normal_wind_m_s",
    "wind_line_angle_deg",
]


@pytest.fixture(scope="module")
def scored(training, next_winter):
    return predict(training.model, next_winter).table


def test_the_alarm_follows_from_the_probability_as_written(training, scored, next_winter):
    assert scored.select(next_winter.columns).equals(next_winter)
    assert (scored["predicted"] == (scored["probability"] >= training.model.threshold)).all()
    assert (scored["reason"].is_not_null() == (scored["predicted"] == 1)).all()


def test_evaluate_scores_what_predict_writes(training, scored, next_winter):
    result = evaluate(training.model, next_winter)
    assert result.scores.f1 == pytest.approx(f1_score(scored["galloping"], scored["predicted"]))
    assert result.scores.pr_auc == pytest.approx(
        average_precision_score(scored["galloping"], scored["probability"])
    )
    assert not result.notes


def test_evaluating_on_training_rows_is_called_out(training, winter):
    assert "too good" in evaluate(training.model, winter).notes[0]


def test_a_quiet_table_can_be_evaluated(training, next_winter):
    result = evaluate(training.model, next_winter.filter(galloping=0))
    assert (result.scores.recall, result.events.events) == (None, 0)


@settings(max_examples=10)
@given(st.integers(1, 480), st.integers(0, 99))
def test_later_rows_change_no_earlier_prediction(training, next_winter, scored, hours, seed):
    is_early = pl.col("time") < next_winter["time"].min() + timedelta(hours=hours)
    jumbled = [
        pl.when(is_early).then(name).otherwise(pl.col(name).shuffle(seed)) for name in READINGS
    ]
    for table in next_winter.with_columns(jumbled), next_winter.filter(is_early):
        again = predict(training.model, table).table.filter(is_early)
        assert again["probability"].equals(scored.filter(is_early)["probability"])


def test_neither_row_order_nor_other_sites_matter(training, next_winter, scored):
    shuffled = next_winter.filter(site="T02").sample(fraction=1, shuffle=True, seed=0)
    again = predict(training.model, shuffled).table
    assert again["time"].equals(shuffled["time"])
    assert again.sort("time")["probability"].equals(scored.filter(site="T02")["probability"])


def test_history_goes_by_time_and_not_by_rows(training, next_winter):
    site = next_winter.filter(site="T01")
    after_a_gap = predict(training.model, pl.concat([site[:100], site[300:301]])).table[-1]
    alone = predict(training.model, site[300:301]).table
    assert after_a_gap["flags"].item() == "judged without history"
    assert after_a_gap["probability"].item() == alone["probability"].item()


def test_rows_without_times_stay_calibrated(training, winter):
    table = predict(training.model, winter.drop("time", "site")).table
    assert (table["flags"] == "judged without history").all()
    assert table["probability"].mean() == pytest.approx(winter["galloping"].mean(), abs=0.03)


def test_missing_readings_never_read_as_safe(training, scored):
    storm = scored.sort("probability")[-20:].select(READINGS)
    blank = storm.with_columns(pl.lit(None, pl.Float64).alias(name) for name in READINGS)
    assert predict(training.model, blank).table["predicted"].null_count() == 20
    no_ice = storm.with_columns(radial_ice_mm=None, precipitation_mm=None)
    table = predict(training.model, no_ice).table
    assert 0 not in table["predicted"]
    assert table.filter(pl.col("predicted").is_null())["reason"].str.contains("radial_ice_mm").all()


def test_a_short_gap_takes_the_last_reading(training, next_winter):
    holed = next_winter.with_columns(pl.when(pl.int_range(pl.len()) != 50).then("air_temp_c"))
    row = predict(training.model, holed).table.row(50, named=True)
    assert row["flags"] == "air_temp_c taken from an earlier row"
    assert row["probability"] is not None


def test_wild_and_impossible_readings_are_flagged(paper_training):
    table = pl.DataFrame(
        {"wind_speed_m_s": [8.0, 90, 400], "air_temp_c": -2.0, "precipitation_mm": 1.0}
    )
    result = predict(paper_training.model, table).table
    assert result["flags"].to_list() == [
        None,
        "wind_speed_m_s far outside the training range",
        "wind_speed_m_s out of range",
    ]
    assert result["probability"].is_null().to_list() == [False, False, True]


def test_reasons_name_the_cause_and_not_the_bystander():
    table = cold_and_windy(2000, 300).select(
        "galloping", cold="air_temp_c", breeze="wind_speed_m_s", noise="precipitation_mm"
    )
    result = train(table, settings=QUICK | {"gamma": 0.3})
    reasons = predict(result.model, table).table["reason"].drop_nulls()
    assert reasons.str.starts_with("noise").mean() < 0.02
    assert result.drivers[-1].name == "noise"
    assert np.isclose(result.drivers[-1].pr_auc_lost, 0, atol=0.03)


def test_an_earlier_result_keeps_its_columns(training, scored):
    again = predict(training.model, scored).table
    assert again["probability #2"].equals(again["probability"])


def test_every_absent_feature_is_named_at_once(paper_training, winter):
    with pytest.raises(SpanwatchError, match=r"(?s)2 problems.*wind_speed_m_s.*air_temp_c"):
        predict(paper_training.model, winter.drop("wind_speed_m_s", "air_temp_c"))


def test_an_iced_anemometer_does_not_read_as_calm(training, next_winter):
    storm = next_winter.filter(site="T01").with_columns(
        radial_ice_mm=pl.col("radial_ice_mm") + 4, air_temp_c=-pl.col("air_temp_c").abs()
    )
    iced = storm[:60].with_columns(
        pl.when(pl.int_range(60) < 40).then(name).otherwise(0.0)
        for name in ("wind_speed_m_s", "normal_wind_m_s")
    )
    last = predict(training.model, iced).table[-12:]
    assert last["predicted"].null_count() == 12
    assert last["flags"].str.contains("wind_speed_m_s stuck").all()
