"""Rime from cloud droplets, after Makkonen, Phil. Trans. R. Soc. A 358 (2000), and ISO 12494.

The two efficiencies take plain arguments, since the compiled ice model calls them too.
"""

from typing import Any

import numpy as np

from spanwatch.arrays import Amounts, Floats, Integers
from spanwatch.physics import air

DROPLET_M = 15e-6
"""Our choice of median droplet diameter, which no forecast gives."""
RIME_KG_M3 = 500.0
FUSION_J_KG = 334_000.0
WATER_J_KG_K = 4186.0
_ISO_CLASS_ENDS_KG_M = (0.5, 0.9, 1.6, 2.8, 5, 8.9, 16, 28, 50)


def cloud_water_g_m3(*, visibility_m: Amounts) -> Floats:
    """Return the liquid water in fog (Kunkel, 1984)."""
    return np.asarray(np.power(27 / visibility_m, 1 / 0.88))


def droplet_inertia(
    *,
    normal_wind_m_s: Amounts,
    diameter_m: Amounts,
    air_temp_c: Amounts,
    droplet_m: float = DROPLET_M,
) -> Floats:
    """Return K, the droplets' Stokes number."""
    return np.asarray(
        1000
        * droplet_m**2
        * normal_wind_m_s
        / (9 * air.viscosity_pa_s(temp_c=air_temp_c) * diameter_m)
    )


def collision_efficiency(inertia: Any, droplet_reynolds: Any) -> Any:
    """Return the share of droplets that hit (Finstad, Lozowski and Gates, 1988).

    Below about 0.1 the fit is thought to underestimate real growth.
    """
    a = 1.066 * inertia**-0.00616 * np.exp(-1.103 * inertia**-0.688)
    b = 3.641 * inertia**-0.498 * np.exp(-1.497 * inertia**-0.694)
    c = 0.00637 * np.maximum(droplet_reynolds**2 / inertia - 100, 0) ** 0.381
    return np.minimum(np.maximum(a - 0.028 - c * (b - 0.0454), 0), 1)


def frozen_fraction(cooling_w_m: Any, water_kg_m_s: Any, air_temp_c: Any) -> Any:
    """Return the share of water that freezes, given the heat that a wet surface at 0 °C loses."""
    return np.minimum(1, (cooling_w_m / water_kg_m_s - WATER_J_KG_K * air_temp_c) / FUSION_J_KG)


def rime_density_kg_m3(
    *,
    inertia: Amounts,
    droplet_reynolds: Amounts,
    normal_wind_m_s: Amounts,
    air_temp_c: Amounts,
    droplet_m: float = DROPLET_M,
) -> Floats:
    """Return Makkonen and Stallabrass's density. We could not confirm it, so outlooks use 500."""
    k0 = inertia / (
        1 + 0.087 * np.power(droplet_reynolds, 0.76 * np.power(droplet_reynolds, -0.027))
    )
    slowing = np.where(
        k0 <= 0.55,
        -0.174 + 1.464 * k0 - 0.816 * k0**2,
        0.561 + 0.592 * np.log10(k0) - 0.26 * np.log10(k0) ** 2,
    )
    macklin = np.log10(
        np.maximum(-slowing * normal_wind_m_s * droplet_m * 1e6 / (2 * air_temp_c), 1e-3)
    )
    return np.asarray(np.clip(378 + 425 * macklin - 82.3 * macklin**2, 100, 900))


def iso_rime_class(*, ice_mass_kg_m: Amounts) -> Integers:
    """Return the number of ISO 12494's class, from R1 to R10."""
    return np.asarray(np.searchsorted(_ISO_CLASS_ENDS_KG_M, ice_mass_kg_m) + 1)
