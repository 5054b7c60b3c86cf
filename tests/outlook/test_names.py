"""A tower is the same tower however another file spells it."""

from datetime import timedelta

import polars as pl
import pytest
from lines import RAIN, START, towers, weather

from spanwatch import health
from spanwatch.outlook import run_outlook

LINE = towers((300,) * 4, tower=["11", "12", "13", "14", "15"])
HOUR = [START + timedelta(hours=5)]
pytestmark = pytest.mark.parametrize("twelve", ["#012", "12#", "\uff11\uff12"])


def test_in_weather(twelve):
    sites = pl.concat(
        weather((6, kind)).with_columns(site=pl.lit(site))
        for kind, site in ((RAIN, twelve), ({}, "15"))
    )
    assert run_outlook(LINE, sites).spans.sort("span")["level"][0] == 3


def test_in_readings(twelve):
    readings = pl.DataFrame({"time": HOUR, "site": twelve, "radial_ice_mm": 9.0})
    assert health.assess(readings, LINE).table["level"].to_list() == [3]


def test_in_an_event_log(twelve):
    log = pl.DataFrame({"site": twelve, "start": HOUR, "end": HOUR})
    storm = weather((2, RAIN | {"wind_speed_m_s": 10.0}), (10, {"wind_speed_m_s": 10.0}))
    assert run_outlook(LINE, storm, events=log).replay.caught == 1
