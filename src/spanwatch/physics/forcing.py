"""Decides, from the weather at a wire, which kinds of ice form and how fast, for three bounds.

The low bound is FRAM's glaze and the older law of wet snow. The central estimate is Jones's glaze,
the newer law, mist and rime. The high bound also freezes whatever could be freezing rain.
"""

from typing import NamedTuple

import numpy as np

from spanwatch.arrays import Booleans, Floats
from spanwatch.physics import air, drizzle, glaze, heat, rime
from spanwatch.physics.accretion import CENTRAL, HIGH, LOW, Forcing
from spanwatch.physics.drizzle import LightIcing
from spanwatch.physics.ice import GLAZE_KG_M3
from spanwatch.physics.phase import WET_SNOW_WET_BULB_C, Falling, Phase, phase_from_temperatures
from spanwatch.physics.wet_snow import wet_snow_flux_mm_h

FOG_VISIBILITY_M = 1000
UNSEEN_FOG_M = 200
"""The visibility taken in cloud or reported fog where none is given, and the least in cloud."""
_LEAST_VISIBILITY_M = 30
_WARMEST_WET_SNOW_C = 3
_FLUX_PER_FLAT = glaze.RADIAL_PER_FLAT * np.pi * GLAZE_KG_M3 / 1000


class Conditions(NamedTuple):
    """The weather at wires, in arrays of one shape. All but the first six may be NaN."""

    air_temp_c: Floats
    wet_bulb_c: Floats
    pressure_hpa: Floats
    precipitation_mm_h: Floats
    wind_speed_m_s: Floats
    normal_wind_m_s: Floats
    wind_10m_m_s: Floats
    humidity_pct: Floats
    falling: Floats
    mixed: Booleans
    warmest_aloft_c: Floats
    visibility_m: Floats
    in_cloud: Booleans


class Icing(NamedTuple):
    """The forcing, the ice that a flat surface gains an hour, and where the type is in doubt."""

    forcing: Forcing
    flat_ice_mm_h: Floats
    type_unknown: Booleans


def icing(weather: Conditions, hours: Floats, doubt_hours: Floats, fitted: LightIcing) -> Icing:
    """Return what the weather does to a wire that carries no current."""
    shape = hours.shape
    glazes, snows, flat, unknown = (
        np.zeros((3, *shape)),
        np.zeros((3, *shape)),
        np.zeros(shape),
        np.zeros(shape, np.bool_),
    )
    reported = (weather.falling <= Falling.FREEZING_DRIZZLE) | (weather.falling == Falling.RAIN)
    wet = (hours > 0) & ((weather.precipitation_mm_h > 0) | reported)
    if (cells := wet & (weather.air_temp_c <= _WARMEST_WET_SNOW_C)).any():
        glazes[:, cells], snows[:, cells], flat[cells], unknown[cells] = _from_precipitation(
            _at(weather, cells), fitted
        )

    cloud, inertia, droplet_reynolds = np.zeros((3, *shape))
    frosty = (hours > 0) & (weather.air_temp_c < 0)
    # Snow dims the air too, so only when nothing falls does a low visibility mean droplets.
    nothing_falls = ~wet & ~np.isin(
        weather.falling, (Falling.WET_SNOW, Falling.SNOW, Falling.ICE_PELLETS)
    )
    unseen_fog = (weather.falling == Falling.FREEZING_FOG) & np.isnan(weather.visibility_m)
    visibility = np.where(unseen_fog, UNSEEN_FOG_M, weather.visibility_m)
    if (cells := frosty & nothing_falls & (visibility < drizzle.MIST_VISIBILITY_M)).any():
        here = _at(weather, cells)
        humidity = np.nan_to_num(here.humidity_pct, nan=100)
        per_wind = drizzle.mist_flat_ice_mm_h(
            visibility_m=visibility[cells], humidity_pct=humidity, wind_speed_m_s=1, fitted=fitted
        )
        flat[cells] = per_wind * here.wind_10m_m_s
        glazes[CENTRAL:, cells] = _FLUX_PER_FLAT * per_wind * here.normal_wind_m_s
    in_fog = nothing_falls & (visibility < FOG_VISIBILITY_M)
    if (cells := frosty & (in_fog | weather.in_cloud) & (weather.normal_wind_m_s > 0)).any():
        here = _at(weather, cells)
        seen = np.fmin(
            np.where(in_fog[cells], visibility[cells], np.nan),
            np.where(here.in_cloud, UNSEEN_FOG_M, np.nan),
        )
        cloud[cells] = (
            rime.cloud_water_g_m3(visibility_m=np.maximum(seen, _LEAST_VISIBILITY_M))
            / 1000
            * here.normal_wind_m_s
        )
        inertia[cells] = rime.droplet_inertia(
            normal_wind_m_s=here.normal_wind_m_s, diameter_m=1, air_temp_c=here.air_temp_c
        )
        droplet_reynolds[cells] = heat.reynolds(
            wind_m_s=here.normal_wind_m_s,
            diameter_m=rime.DROPLET_M,
            temp_c=here.air_temp_c,
            pressure_hpa=here.pressure_hpa,
        )

    around = {"air_temp_c": weather.air_temp_c, "pressure_hpa": weather.pressure_hpa}
    conductance = heat.iced_conductance_w_m_k(
        normal_wind_m_s=weather.normal_wind_m_s, diameter_m=1, **around
    )
    # With no humidity the air is taken as saturated, so that no ice dries away on a guess.
    vapour = (
        np.fmin(weather.humidity_pct, 100)
        / 100
        * air.saturation_pressure_pa(temp_c=weather.air_temp_c)
    )
    forcing = Forcing(
        glazes,
        snows,
        cloud,
        inertia,
        droplet_reynolds,
        weather.air_temp_c,
        warming_w_m=conductance * heat.wet_warming_k(vapour_pa=vapour, surface_c=0, **around),
        sublimation_kg_m_s=heat.sublimation_kg_m_s(
            conductance_w_m_k=conductance, vapour_pa=vapour, **around
        ),
        joule_w_m=np.zeros(shape),
        current_share=np.zeros(shape),
        hours=hours,
        doubt_hours=doubt_hours,
    )
    return Icing(forcing, np.where(hours > 0, flat, np.nan), unknown)


def _from_precipitation(
    weather: Conditions, fitted: LightIcing
) -> tuple[Floats, Floats, Floats, Booleans]:
    falling, amount = weather.falling, weather.precipitation_mm_h
    phase = phase_from_temperatures(
        wet_bulb_c=weather.wet_bulb_c, warmest_aloft_c=weather.warmest_aloft_c
    )
    untyped = np.isnan(falling) | (falling == Falling.NONE) | (falling == Falling.FREEZING_FOG)
    reported = (falling <= Falling.FREEZING_DRIZZLE) | (
        (falling == Falling.RAIN) & (weather.air_temp_c <= 0)
    )
    liquid = np.where(
        reported,
        drizzle.freezing_rate_mm_h(precipitation_mm_h=amount, mixed=weather.mixed, fitted=fitted),
        amount * (untyped & (phase == Phase.FREEZING_RAIN)),
    )
    type_unknown = untyped & (phase == Phase.AMBIGUOUS)
    most_liquid = np.where(type_unknown | reported, np.maximum(amount, liquid), liquid)
    flat = glaze.fram_flat_ice_mm_h(
        precipitation_mm_h=liquid,
        wet_bulb_c=weather.wet_bulb_c,
        wind_speed_m_s=weather.wind_10m_m_s,
    )
    glazes = np.empty((3, len(amount)))
    for bound, rate in (CENTRAL, liquid), (HIGH, most_liquid):
        glazes[bound] = glaze.rain_flux_mm_h(
            precipitation_mm_h=rate, normal_wind_m_s=weather.normal_wind_m_s
        )
    glazes[LOW] = np.minimum(glazes[CENTRAL], _FLUX_PER_FLAT * flat)

    is_sticky = (falling == Falling.WET_SNOW) | (untyped & (phase == Phase.WET_SNOW))
    is_sticky |= (falling == Falling.SNOW) & (weather.wet_bulb_c >= WET_SNOW_WET_BULB_C[0])
    snows = np.zeros((3, len(amount)))
    for bounds, exponent in (slice(LOW, CENTRAL), 1.0), (slice(CENTRAL, None), 0.5):
        snows[bounds, is_sticky] = wet_snow_flux_mm_h(
            precipitation_mm_h=amount[is_sticky],
            wind_speed_m_s=weather.wind_speed_m_s[is_sticky],
            normal_wind_m_s=weather.normal_wind_m_s[is_sticky],
            sticking_exponent=exponent,
        )
    return glazes, snows, flat, type_unknown


def _at(weather: Conditions, cells: Booleans) -> Conditions:
    return Conditions._make(each[cells] for each in weather)
