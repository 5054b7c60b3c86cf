"""Properties of moist air."""

import numpy as np

from spanwatch.arrays import Amounts, Floats

FREEZING_K = 273.15
STANDARD_PRESSURE_HPA = 1013.25
_NEWTON_STEPS = 6  # the equation is convex, and this settles it to a millionth of a kelvin


def saturation_pressure_pa(*, temp_c: Amounts) -> Floats:
    """Return the vapour pressure over liquid water (Bolton, 1980)."""
    return np.asarray(611.2 * np.exp(17.67 * temp_c / (temp_c + 243.5)))


def ice_saturation_pressure_pa(*, temp_c: Amounts) -> Floats:
    """Return the vapour pressure over ice, by the Magnus form."""
    return np.asarray(611.2 * np.exp(22.46 * temp_c / (temp_c + 272.62)))


def humidity_pct(*, air_temp_c: Amounts, dew_point_c: Amounts) -> Floats:
    """Return the relative humidity over liquid water."""
    vapour = saturation_pressure_pa(temp_c=dew_point_c)
    return np.asarray(100 * vapour / saturation_pressure_pa(temp_c=air_temp_c))


def viscosity_pa_s(*, temp_c: Amounts) -> Floats:
    """Return the dynamic viscosity of air, by Sutherland's law."""
    kelvin = temp_c + FREEZING_K
    return np.asarray(1.458e-6 * np.power(kelvin, 1.5) / (kelvin + 110.4))


def conductivity_w_m_k(*, temp_c: Amounts) -> Floats:
    """Return the thermal conductivity of air."""
    return np.asarray(0.02424 + 7.477e-5 * temp_c)


def density_kg_m3(*, temp_c: Amounts, pressure_hpa: Amounts = STANDARD_PRESSURE_HPA) -> Floats:
    """Return the density of dry air."""
    return np.asarray(100 * pressure_hpa / (287.05 * (temp_c + FREEZING_K)))


def wet_bulb_c(
    *, air_temp_c: Amounts, humidity_pct: Amounts, pressure_hpa: Amounts = STANDARD_PRESSURE_HPA
) -> Floats:
    """Solve the psychrometer equation for the wet-bulb temperature.

    Notes
    -----
    Stull's closed fit is not used: near freezing it runs up to 0.5 K cold, which is over a
    quarter of the range in which snow is wet.
    """
    vapour = humidity_pct / 100 * saturation_pressure_pa(temp_c=air_temp_c)
    psychrometer = 6.6e-4 * 100 * pressure_hpa
    wet = np.asarray(air_temp_c, dtype=np.float64)
    for _ in range(_NEWTON_STEPS):
        saturated, depression = saturation_pressure_pa(temp_c=wet), air_temp_c - wet
        excess = saturated - psychrometer * (1 + 0.00115 * wet) * depression - vapour
        slope = saturated * 17.67 * 243.5 / (wet + 243.5) ** 2
        wet = wet - excess / (slope + psychrometer * (1 + 0.00115 * (wet - depression)))
    return np.asarray(wet)
