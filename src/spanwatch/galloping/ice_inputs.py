"""Inputs from the physics of icing, wherever a table has the columns for them in known units."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from spanwatch.arrays import Floats
from spanwatch.galloping.history import Past
from spanwatch.physics import air, glaze, wind
from spanwatch.physics.galloping import galloping_index
from spanwatch.physics.phase import Phase, phase_from_temperatures
from spanwatch.quantities import PRECIPITATION_TYPES

GALLOPING_INDEX = "galloping_index"
_THAW_C = 1.0
_ICE_MEMORY_H = 72
_MIST_VISIBILITY_M, _MIST_MEMORY_H, _USUAL_IN_MIST_PCT = 3000, 60 * 24, 90.0
_USUAL_CEILING_PCT, _LOWEST_CEILING_PCT = 98.0, 90.0
_FREEZING_TYPES = [
    PRECIPITATION_TYPES.index(kind) for kind in ("freezing_rain", "freezing_drizzle", "wet_snow")
]


class Derived(NamedTuple):
    """A physical input, with the features that it comes from."""

    name: str
    driver: str
    sensors: tuple[str, ...]
    needs_past: bool
    values: Floats


def ice_inputs(readings: Mapping[str, Floats], past: Past) -> Iterator[Derived]:
    """Yield what the readings allow. Precipitation must already be a rate an hour."""
    if "wind_gust_m_s" in readings and "wind_speed_m_s" in readings:
        ratio = readings["wind_gust_m_s"] / (readings["wind_speed_m_s"] + 1)
        yield Derived(
            "gustiness", "wind_gust_m_s", ("wind_gust_m_s", "wind_speed_m_s"), False, ratio
        )
    crosswind = _crosswind(readings)
    ice = None
    if "air_temp_c" in readings:
        wet_bulb, cold_sensors = readings["air_temp_c"], ("air_temp_c",)
        if humidity := _humidity(readings):
            wet_bulb = air.wet_bulb_c(air_temp_c=wet_bulb, humidity_pct=humidity.values)
            yield from _damp_cold(readings["air_temp_c"], wet_bulb, humidity, past)
            if "visibility_m" in readings:
                yield _against_fog(readings, humidity, past)
            wet_bulb = np.where(np.isnan(wet_bulb), readings["air_temp_c"], wet_bulb)
        if "precipitation_mm" in readings and crosswind:
            sensors = (*cold_sensors, "precipitation_mm", *crosswind.sensors)
            *rates, ice = _glaze(readings, wet_bulb, crosswind.values, sensors, past)
            yield from (*rates, ice)
    if "radial_ice_mm" in readings:
        ice = Derived("", "", ("radial_ice_mm",), False, readings["radial_ice_mm"])
    if ice and crosswind:
        index = galloping_index(radial_ice_mm=ice.values, normal_wind_m_s=crosswind.values)
        sensors = (*ice.sensors, *crosswind.sensors)
        yield Derived(GALLOPING_INDEX, GALLOPING_INDEX, sensors, ice.needs_past, index)


def _crosswind(readings: Mapping[str, Floats]) -> Derived | None:
    if "normal_wind_m_s" in readings:
        return Derived("", "", ("normal_wind_m_s",), False, readings["normal_wind_m_s"])
    if "wind_speed_m_s" not in readings:
        return None
    # With no angle, all of the wind is taken to cross the span.
    angle = np.nan_to_num(readings.get("wind_line_angle_deg", 90.0), nan=90)
    normal = wind.normal_wind_m_s(
        wind_speed_m_s=readings["wind_speed_m_s"], wind_line_angle_deg=angle
    )
    return Derived("", "", ("wind_speed_m_s",), False, normal)


def _humidity(readings: Mapping[str, Floats]) -> Derived | None:
    if "humidity_pct" in readings:
        return Derived("", "humidity_pct", ("humidity_pct",), False, readings["humidity_pct"])
    if "dew_point_c" not in readings:
        return None
    humidity = air.humidity_pct(
        air_temp_c=readings["air_temp_c"], dew_point_c=readings["dew_point_c"]
    )
    return Derived(
        "", "dew_point_c", ("dew_point_c", "air_temp_c"), False, np.minimum(humidity, 105)
    )


def _damp_cold(temp: Floats, wet_bulb: Floats, humidity: Derived, past: Past) -> Iterator[Derived]:
    """Fog and drizzle too light for the gauge freeze when the air is near its sensor's ceiling."""
    sensors = (*humidity.sensors, "air_temp_c")
    yield Derived("wet_bulb_c", "air_temp_c", sensors, False, wet_bulb)
    frost = np.minimum(temp, 0)
    over_ice = air.saturation_pressure_pa(temp_c=frost) / air.ice_saturation_pressure_pa(
        temp_c=frost
    )
    yield Derived("humidity over ice", humidity.driver, sensors, False, humidity.values * over_ice)
    ceiling = np.maximum(past.ceiling(humidity.values, _USUAL_CEILING_PCT), _LOWEST_CEILING_PCT)
    shortfall = ceiling - humidity.values
    yield Derived("humidity below its ceiling", humidity.driver, humidity.sensors, True, shortfall)
    damp = np.interp(shortfall, [0, 12], [1, 0]) * np.interp(
        wet_bulb, [-20, -10, -1, 1], [0, 1, 1, 0]
    )
    yield from _with_means(Derived("damp_cold", "damp_cold", sensors, True, damp), past)


def _against_fog(readings: Mapping[str, Floats], humidity: Derived, past: Past) -> Derived:
    """Mist near freezing is close to saturation, so it shows how far a hygrometer has drifted."""
    temp = readings["air_temp_c"]
    misty = (readings["visibility_m"] < _MIST_VISIBILITY_M) & (temp > -12) & (temp < 2)
    (in_mist,) = past.means(np.where(misty, humidity.values, np.nan), [_MIST_MEMORY_H]).values()
    shortfall = np.nan_to_num(in_mist, nan=_USUAL_IN_MIST_PCT) - humidity.values
    return Derived(
        "humidity below that in mist", humidity.driver, humidity.sensors, True, shortfall
    )


def _glaze(
    readings: Mapping[str, Floats],
    wet_bulb: Floats,
    crosswind: Floats,
    sensors: tuple[str, ...],
    past: Past,
) -> Iterator[Derived]:
    """Yield the icing rates, and last the ice that they add up to.

    What could be snow or freezing rain counts as freezing rain; the learner finds its worth.
    """
    temp, aloft = readings["air_temp_c"], readings.get("warmest_aloft_c", np.nan)
    phase = phase_from_temperatures(wet_bulb_c=wet_bulb, warmest_aloft_c=aloft)
    sticks = np.isin(phase, (Phase.FREEZING_RAIN, Phase.AMBIGUOUS)) | (
        (phase == Phase.WET_SNOW) & (temp <= _THAW_C)
    )
    if "precipitation_type" in readings:
        kind = readings["precipitation_type"]
        cold_rain = (kind == PRECIPITATION_TYPES.index("rain")) & (temp <= 0)
        sticks = np.where(np.isnan(kind), sticks, np.isin(kind, _FREEZING_TYPES) | cold_rain)
    freezing = np.where(np.isnan(temp), np.nan, readings["precipitation_mm"] * sticks)
    jones = glaze.jones_radial_ice_mm_h(precipitation_mm_h=freezing, normal_wind_m_s=crosswind)
    yield from _with_means(
        Derived("icing_rate_mm_h", "icing_rate_mm_h", sensors, False, jones), past
    )
    fram = glaze.fram_flat_ice_mm_h(
        precipitation_mm_h=freezing, wet_bulb_c=wet_bulb, wind_speed_m_s=crosswind
    )
    yield Derived("flat icing rate", "icing_rate_mm_h", sensors, False, fram)
    ice = past.total_since(jones * past.interval_h, temp > _THAW_C, _ICE_MEMORY_H)
    yield Derived(
        "ice since the thaw",
        "icing_rate_mm_h",
        sensors,
        True,
        np.where(np.isnan(jones) & (ice == 0), np.nan, ice),
    )


def _with_means(present: Derived, past: Past) -> Iterator[Derived]:
    yield present
    for hours, mean in past.means(present.values, (3, 12)).items():
        yield present._replace(name=f"{present.name}, {hours} h mean", needs_past=True, values=mean)
