import json
import logging
import time
from pathlib import Path

import polars as pl
import pytest
from stand_in import error

from spanwatch import SpanwatchError, read_table
from spanwatch.sources import client, fetch_asos, fetch_forecast, fetch_history, open_meteo

DENVER = (39.74, -104.99)


class Clock:
    """Passes at once through any wait."""

    monotonic = staticmethod(time.monotonic)

    def __init__(self):
        self.now, self.waits = time.time(), []

    def time(self):
        return self.now

    def sleep(self, seconds):
        self.waits.append(seconds)
        self.now += seconds + 1e-3


@pytest.fixture(autouse=True)
def clock(stand_in, monkeypatch):
    monkeypatch.setattr(client, "time", fake := Clock())
    return fake


def test_a_forecast_is_saved_in_the_vocabulary_with_its_credit(spanwatch, stand_in):
    printed = spanwatch(
        "fetch", "forecast", "--at", "39.74,-104.99", "--days", 2, "--out", "wx.csv"
    ).out
    assert all(
        words in printed for words in ("47 of 48 hours covered", "CC BY 4.0", "non-commercial")
    )
    table = read_table("wx.csv")
    expected = {
        "site": "39.74N 104.99W",
        "wind_speed_m_s": 9,
        "precipitation_type": "freezing_rain",
        "visibility_m": 3000,
        "warmest_aloft_c": 3,
        "flags": None,
    }
    assert table.row(0, named=True).items() >= expected.items()
    assert table["air_temp_c"][-1] is None
    assert "Open-Meteo" in table["source"][0]
    assert stand_in.requests[0][1].items() >= {"timezone": "GMT", "timeformat": "unixtime"}.items()


def test_places_in_one_cell_and_members_stay_apart(stand_in):
    table = fetch_forecast([DENVER, "39.741, -104.99", (-33.9, 18.4)], days=1, ensemble=True).table
    assert table.group_by("site", "member").len()["len"].to_list() == [24] * 9
    assert table.filter(site="33.9S 18.4E")["latitude"].unique().to_list() == [-33.9]
    assert "visibility_m" not in table
    assert table["flags"].count() == 0
    assert [path for path, _ in stand_in.requests] == ["/v1/ensemble"]


def test_history_comes_a_year_at_a_time(stand_in):
    table = fetch_history(DENVER, "2023-12-30", "2024-01-02").table
    assert (table.height, table["time"].n_unique(), len(stand_in.requests)) == (96, 96, 2)


def test_asos_counts_each_hour_once_and_waits_between_requests(clock):
    table = fetch_asos("kmsn", "2023-12-31", "2024-01-01").table
    assert (
        table["precipitation_mm"].sum()
        == table["flat_ice_gain_mm"].sum()
        == pytest.approx(48 * 0.762)
    )
    assert table["time"].dtype == pl.Datetime("us", "UTC")
    assert sum(clock.waits) >= 1
    with pytest.raises(SpanwatchError, match="no reports from XXXX"):
        fetch_asos("XXXX", "2024-01-01", "2024-01-01")


def test_passing_trouble_is_retried_with_longer_waits(stand_in, clock):
    stand_in.troubles += [
        None,
        (503, "<html>busy</html>", {}),
        error(429, "Too many", Retry_After="30"),
    ]
    assert fetch_forecast(DENVER, timeout_s=0.3).table.height == 168
    assert 1 <= clock.waits[0] < 2 <= clock.waits[1] < clock.waits[2] == 30


@pytest.mark.parametrize(
    ("troubles", "words"),
    [
        ([error(400, "Latitude must be in range")], "Latitude must be in range"),
        ([error(429, "Daily API request limit exceeded")], "Daily API"),
        ([error(429, "Slow down", Retry_After="7200")], "120 minutes"),
        ([(503, "", {})] * 4, "4 tries"),
        ([(200, '{"hourly_units": {', {})], "cannot be read"),
        ([(200, "<html>Sign in to the network</html>", {})], "cannot be read"),
    ],
)
def test_lasting_trouble_is_explained_and_keeps_the_old_file(spanwatch, stand_in, troubles, words):
    Path("wx.csv").write_text("yesterday")
    stand_in.troubles += troubles
    command = "fetch", "forecast", "--at", "1,2", "--out", "wx.csv"
    done = spanwatch(*command)
    assert (done.status, len(stand_in.requests), Path("wx.csv").read_text()) == (
        2,
        len(troubles),
        "yesterday",
    )
    assert words in done.err
    assert spanwatch(*command).status == 0


def test_a_model_that_lacks_a_variable_is_asked_again_without(stand_in):
    stand_in.troubles.append(
        error(
            400, "Cannot initialize ForecastVariable from invalid String value temperature_925hPa"
        )
    )
    assert "warmest_aloft_c" not in fetch_forecast(DENVER).table


def test_the_cache_serves_for_half_an_hour_and_never_when_stale(stand_in, clock):
    first = fetch_forecast(DENVER)
    clock.now += 1700
    assert fetch_forecast(DENVER).fetched_at == first.fetched_at
    assert fetch_forecast(DENVER, use_cache=False).fetched_at > first.fetched_at
    assert len(stand_in.requests) == 2
    clock.now += 1900
    stand_in.troubles += [(503, "", {})] * 4
    with pytest.raises(SpanwatchError):
        fetch_forecast(DENVER)


def test_limits_count_places_and_hold_across_calls(stand_in, clock, monkeypatch):
    monkeypatch.setattr(open_meteo, "FREE_LIMITS", {60: 100, 3600: 150})
    for north in 1, 2:
        fetch_forecast([(north, east) for east in range(50)], days=1)
    assert clock.waits == [pytest.approx(60)]
    with pytest.raises(SpanwatchError, match="limit on calls"):
        fetch_forecast([(3, east) for east in range(50)], days=1)
    assert len(stand_in.requests) == 2


def test_the_key_reaches_only_the_service(spanwatch, stand_in, monkeypatch, caplog, tmp_path):
    monkeypatch.setenv("SPANWATCH_OPEN_METEO_KEY", "s3cret")
    caplog.set_level(logging.DEBUG)
    stand_in.troubles.append(error(400, "The key s3cret is invalid"))
    command = "fetch", "forecast", "--at", "1,2", "--out", "wx.csv", "--json"
    refused, served = spanwatch(*command), spanwatch(*command)
    assert stand_in.requests[1][1]["apikey"] == "s3cret"
    assert "non-commercial" not in json.loads(served.out)["terms"]
    assert "HTTP Request" in caplog.text
    assert "s3cret" not in refused.err + served.out + caplog.text
    assert not any(b"s3cret" in path.read_bytes() for path in tmp_path.rglob("*.*"))


@pytest.mark.parametrize(
    "arguments",
    [
        ("forecast", "--at", "104.99,39.74"),
        ("forecast", "--at", "Denver"),
        ("forecast", "--at", "1,2", "--days", 17),
        ("history", "--at", "1,2", "--from", "2024-02-01", "--to", "2024-01-01"),
        ("asos", "KMSN&x=1", "--from", "2024-01-01", "--to", "2024-01-01"),
        ("asos", "KMSN", "--from", "01/02/2024", "--to", "2024-03-01"),
    ],
)
def test_bad_requests_are_never_sent(spanwatch, stand_in, arguments):
    assert spanwatch("fetch", *arguments, "--out", "wx.csv").status == 2
    assert stand_in.requests == []
