"""Heat that an iced or a bare wire gains and loses: melting, sublimation and anti-icing."""

import numpy as np

from spanwatch.arrays import Amounts, Floats
from spanwatch.physics import air
from spanwatch.physics.rime import WATER_J_KG_K

LEAST_WIND_M_S = 0.6
"""Stands for free convection in calm air."""
ICED_EXPONENT = 0.85
"""An iced wire's exchange with the air grows as this power of its diameter."""
ICE_FREE_C = 1.0
_AIR_J_KG_K = 1005.0
_VAPOUR_RATIO = 0.622
_VAPORISATION_J_KG = 2.501e6
_RADIATION_W_M2_K4 = 0.8 * 5.67e-8


def reynolds(
    *,
    wind_m_s: Amounts,
    diameter_m: Amounts,
    temp_c: Amounts,
    pressure_hpa: Amounts = air.STANDARD_PRESSURE_HPA,
) -> Floats:
    """Return the Reynolds number of a wire or a droplet."""
    density = air.density_kg_m3(temp_c=temp_c, pressure_hpa=pressure_hpa)
    return np.asarray(density * wind_m_s * diameter_m / air.viscosity_pa_s(temp_c=temp_c))


def iced_conductance_w_m_k(
    *,
    normal_wind_m_s: Amounts,
    diameter_m: Amounts,
    air_temp_c: Amounts,
    pressure_hpa: Amounts = air.STANDARD_PRESSURE_HPA,
) -> Floats:
    """Return the heat that a rough sleeve exchanges with the air, for each metre and kelvin."""
    number = reynolds(
        wind_m_s=np.maximum(normal_wind_m_s, LEAST_WIND_M_S),
        diameter_m=diameter_m,
        temp_c=air_temp_c,
        pressure_hpa=pressure_hpa,
    )
    return np.asarray(
        np.pi * 0.032 * number**ICED_EXPONENT * air.conductivity_w_m_k(temp_c=air_temp_c)
    )


def wet_warming_k(
    *,
    air_temp_c: Amounts,
    vapour_pa: Amounts,
    surface_c: float = 0,
    pressure_hpa: Amounts = air.STANDARD_PRESSURE_HPA,
) -> Floats:
    """Return how much warmer the air is than a wet surface, counting condensation as warmth."""
    latent_k_pa = _VAPOUR_RATIO * _VAPORISATION_J_KG / (_AIR_J_KG_K * 100 * pressure_hpa)
    return np.asarray(
        air_temp_c
        - surface_c
        + latent_k_pa * (vapour_pa - air.saturation_pressure_pa(temp_c=surface_c))
    )


def sublimation_kg_m_s(
    *,
    conductance_w_m_k: Amounts,
    air_temp_c: Amounts,
    vapour_pa: Amounts,
    pressure_hpa: Amounts = air.STANDARD_PRESSURE_HPA,
) -> Floats:
    """Return the ice lost to dry air below freezing."""
    dryness = np.maximum(air.ice_saturation_pressure_pa(temp_c=air_temp_c) - vapour_pa, 0) * (
        air_temp_c < 0
    )
    return np.asarray(
        conductance_w_m_k * _VAPOUR_RATIO * dryness / (_AIR_J_KG_K * 100 * pressure_hpa)
    )


def resistance_ohm_m(*, at_20_c_ohm_m: Amounts, temp_c: Amounts) -> Floats:
    """Return an aluminium conductor's resistance."""
    return np.asarray(at_20_c_ohm_m * (1 + 0.004 * (temp_c - 20)))


def anti_icing_current_a(
    *,
    air_temp_c: Amounts,
    normal_wind_m_s: Amounts,
    water_flux_mm_h: Amounts,
    diameter_m: Amounts,
    resistance_ohm_m: Amounts,
    pressure_hpa: Amounts = air.STANDARD_PRESSURE_HPA,
) -> Floats:
    """Return the current that holds one bare subconductor at +1 °C, without sun.

    Notes
    -----
    Convection is IEEE 738's. The terms for a wet surface are ours, so take the result as good to
    about 25%. It prevents ice; melting ice that is there takes more.
    """
    film_c, cooling_k = (air_temp_c + ICE_FREE_C) / 2, np.maximum(ICE_FREE_C - air_temp_c, 0)
    number = reynolds(
        wind_m_s=np.maximum(normal_wind_m_s, LEAST_WIND_M_S),
        diameter_m=diameter_m,
        temp_c=film_c,
        pressure_hpa=pressure_hpa,
    )
    conductance = np.maximum(
        1.01 + 1.35 * number**0.52, 0.754 * number**0.6
    ) * air.conductivity_w_m_k(temp_c=film_c)
    saturated = air.saturation_pressure_pa(temp_c=air_temp_c)
    wet_cooling_k = -wet_warming_k(
        air_temp_c=air_temp_c, vapour_pa=saturated, surface_c=ICE_FREE_C, pressure_hpa=pressure_hpa
    )
    to_air = conductance * np.where(water_flux_mm_h > 0, wet_cooling_k, cooling_k)
    radiated = (
        np.pi
        * diameter_m
        * _RADIATION_W_M2_K4
        * ((ICE_FREE_C + air.FREEZING_K) ** 4 - (air_temp_c + air.FREEZING_K) ** 4)
    )
    to_water = WATER_J_KG_K * water_flux_mm_h * diameter_m / 3600 * cooling_k
    return np.asarray(np.sqrt(np.maximum(to_air + radiated + to_water, 0) / resistance_ohm_m))
