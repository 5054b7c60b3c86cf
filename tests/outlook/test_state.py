from datetime import timedelta

import polars as pl
import pytest
from lines import RAIN, START, towers, weather

from spanwatch import SpanwatchError
from spanwatch.outlook import run_outlook

STORM = weather(
    (4, {}),
    (8, RAIN),
    (6, {"air_temp_c": 0.5, "precipitation_mm": 2.0, "precipitation_type": "snow"}),
    (30, {"humidity_pct": 60.0}),
)
ICE = "radial_ice_mm", "radial_ice_low_mm", "radial_ice_high_mm"


@pytest.fixture
def run(tmp_path):
    return lambda rows, line=None, **named: (
        run_outlook(
            towers((300, 300)) if line is None else line, rows, state=tmp_path / "state", **named
        ).table
    )


def at(hour):
    return START + timedelta(hours=hour)


@pytest.mark.parametrize("resumed", [0, 2, 9, 16, 30])
def test_a_later_run_resumes_at_its_own_first_hour(run, resumed):
    whole = run_outlook(towers((300, 300)), STORM).table
    run(STORM[:30])
    for _ in range(2):
        assert (
            run(STORM[resumed:])
            .select(ICE)
            .equals(whole.filter(pl.col("time") > at(resumed)).select(ICE))
        )


def test_ice_that_an_old_forecast_only_predicted_is_not_carried(run):
    run(STORM)
    assert run(weather((20, {}), start=at(3)))["radial_ice_high_mm"].max() == 0


def test_time_between_runs_keeps_the_ice_and_widens_the_bounds(run):
    before = run(STORM[:12]).row(-1, named=True)
    after = run(weather((2, {}), start=at(22))).row(0, named=True)
    assert (after["radial_ice_mm"], after["radial_ice_high_mm"]) == pytest.approx(
        (before["radial_ice_mm"], before["radial_ice_mm"] + 5)
    )


def test_a_line_left_out_of_one_run_keeps_its_ice(run):
    run(STORM)
    run(STORM[14:], towers(name="Other"))
    assert run(STORM[20:])["radial_ice_mm"][0] > 10


@pytest.mark.parametrize("minutes", [0, -30])
def test_a_de_icing_is_remembered_by_later_runs(run, minutes):
    first = run(STORM, deiced=[f"north/T1-T2@{at(10) + timedelta(minutes=minutes)}"])
    assert first.filter(time=at(10))["radial_ice_mm"].to_list() == pytest.approx(
        [0, 6 * 1.299], abs=0.01
    )
    for resumed in 6, 12:
        assert run(STORM[resumed:])["radial_ice_mm"].to_list() == pytest.approx(
            first.filter(pl.col("time") > at(resumed))["radial_ice_mm"].to_list(), abs=2e-3
        )


def test_a_de_icing_recorded_afterwards_leaves_what_has_grown_since(run):
    run(STORM)
    assert run(weather((1, {}), start=at(12)), deiced=[f"North@{at(10)}"])[
        "radial_ice_mm"
    ].to_list() == pytest.approx([2.598] * 2, abs=2e-3)


def test_measured_ice_restarts_both_spans_of_its_tower(run):
    readings = pl.DataFrame({"time": [at(5), at(8)], "site": "T2", "radial_ice_mm": [9.0, 1.0]})
    table = run(STORM, towers((300,) * 3), readings=readings).filter(time=at(9))
    assert table["radial_ice_mm"].to_list() == pytest.approx([2.299, 2.299, 6.496], abs=2e-3)


def test_what_cannot_be_used_is_refused_and_the_state_kept(run, tmp_path):
    run(STORM)
    saved = (tmp_path / "state").read_bytes()
    with pytest.raises(SpanwatchError, match="must name a line"):
        run(STORM, deiced=["South@2025-01-10T06:00Z"])
    with pytest.raises(SpanwatchError, match="only one has stamps with a zone"):
        run(STORM.with_columns(pl.col("time").dt.replace_time_zone(None)))
    assert (tmp_path / "state").read_bytes() == saved
    (tmp_path / "state").write_bytes(saved[:-9])
    with pytest.raises(SpanwatchError, match="damaged"):
        run(STORM)


def test_one_wrong_bit_anywhere_is_refused(tmp_path):
    run_outlook(towers(), STORM, state=(path := tmp_path / "state"))
    saved = path.read_bytes()
    for place in range(0, len(saved), len(saved) // 25):
        path.write_bytes(saved[:place] + bytes([saved[place] ^ 1]) + saved[place + 1 :])
        with pytest.raises(SpanwatchError, match="damaged"):
            run_outlook(towers(), STORM, state=path)
