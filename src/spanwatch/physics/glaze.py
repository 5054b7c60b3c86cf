"""Ice from freezing rain. Both models take all of the precipitation to be supercooled liquid."""

import numpy as np

from spanwatch.arrays import Amounts, Floats

RADIAL_PER_FLAT = 0.394
"""Radial ice on a wire for each unit of ice on a flat surface."""

_MM_PER_INCH = 25.4
_M_S_PER_KNOT = 1852 / 3600


def rain_flux_mm_h(*, precipitation_mm_h: Amounts, normal_wind_m_s: Amounts) -> Floats:
    """Return the water that falls and blows onto a wire, as a depth over its width."""
    water_g_m3 = 0.067 * np.power(precipitation_mm_h, 0.846)
    return np.asarray(np.hypot(precipitation_mm_h, 3.6 * normal_wind_m_s * water_g_m3))


def jones_radial_ice_mm_h(*, precipitation_mm_h: Amounts, normal_wind_m_s: Amounts) -> Floats:
    """Return the growth of radial glaze by Jones's simple model, Atmos. Res. 46 (1998).

    Notes
    -----
    Every drop freezes into a round sleeve, so it overestimates near 0 °C.
    """
    flux = rain_flux_mm_h(precipitation_mm_h=precipitation_mm_h, normal_wind_m_s=normal_wind_m_s)
    return flux / (0.9 * np.pi)


def fram_ice_to_liquid_ratio(
    *, precipitation_mm_h: Amounts, wet_bulb_c: Amounts, wind_speed_m_s: Amounts
) -> Floats:
    """Return flat ice over liquid depth by FRAM (Sanders and Barjenbruch, 2016).

    Notes
    -----
    A regression on US airport sensors, with the wind at 10 m. Its rate term diverges in
    drizzle, so we floor the rate at 0.02 in/h inside that term.
    """
    inches_h = np.maximum(precipitation_mm_h / _MM_PER_INCH, 0.02)
    wet_bulb, knots = np.maximum(wet_bulb_c, -7), wind_speed_m_s / _M_S_PER_KNOT
    by_rate = 0.1395 * inches_h**-0.541
    by_cold = -0.0071 * wet_bulb**3 - 0.1039 * wet_bulb**2 - 0.3904 * wet_bulb + 0.5545
    by_wind = 0.0014 * knots**2 + 0.0027 * knots + 0.7574
    ratio = np.select(
        [np.asarray(wet_bulb > -0.35), np.asarray(knots > 12)],
        [
            0.70 * by_rate + 0.29 * by_cold + 0.01 * by_wind,
            0.73 * by_rate + 0.01 * by_cold + 0.26 * by_wind,
        ],
        0.79 * by_rate + 0.20 * by_cold + 0.01 * by_wind,
    )
    return np.asarray(np.maximum(ratio, 0))


def fram_flat_ice_mm_h(
    *, precipitation_mm_h: Amounts, wet_bulb_c: Amounts, wind_speed_m_s: Amounts
) -> Floats:
    """Return the growth of ice on a flat surface by FRAM."""
    return precipitation_mm_h * fram_ice_to_liquid_ratio(
        precipitation_mm_h=precipitation_mm_h, wet_bulb_c=wet_bulb_c, wind_speed_m_s=wind_speed_m_s
    )
