import polars as pl
import pytest

from spanwatch.simulation import simulate_galloping


def test_the_default_table_has_the_papers_shape():
    table = simulate_galloping()
    assert table.height == 80_596
    assert table["galloping"].mean() == pytest.approx(0.315, abs=0.01)
    assert table.width == 8 + len(["time", "site", "galloping", "simulated"])
    assert not table.select("site", "time").is_duplicated().any()


def test_galloping_needs_ice_and_wind_and_lasts_hours(winter):
    galloping = winter.filter(galloping=1)
    assert galloping["radial_ice_mm"].quantile(0.05) > 0.2
    assert galloping["normal_wind_m_s"].mean() > winter["normal_wind_m_s"].mean()
    assert winter.filter(pl.col("galloping").shift() == 1)["galloping"].mean() > 0.8


@pytest.mark.parametrize("rows", [1, 7, 1001])
def test_a_seed_fixes_the_rows(rows):
    table = simulate_galloping(rows, seed=3)
    assert table.height == rows
    assert table.equals(simulate_galloping(rows, seed=3))
    assert not table.equals(simulate_galloping(rows, seed=4))
