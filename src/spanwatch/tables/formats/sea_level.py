"""Takes a pressure that was reduced to sea level back to the station's own height."""

import polars as pl

from spanwatch.tables.formats.sheet import Derived

NOTE = (
    "The file gives pressure at sea level and no elevation, so it stands in for the station's. It"
    " is 12% too high for each kilometre of altitude."
)
_EXPONENT = 0.190263
_FALL_PER_M = 8.417286e-5


def station_pressure(sea_level_hpa: pl.Series, elevation_m: pl.Series) -> Derived:
    """Undo the reduction through the standard atmosphere, by which an altimeter is set."""
    pressure = (sea_level_hpa**_EXPONENT - _FALL_PER_M * elevation_m) ** (1 / _EXPONENT)
    return {"pressure": (pressure.round(1), "hPa")}
