"""The size and mass of an even sleeve of ice."""

import numpy as np

from spanwatch.arrays import Amounts, Floats

GLAZE_KG_M3 = 900.0


def ice_mass_kg_m(*, radial_ice_mm: Amounts, diameter_m: Amounts) -> Floats:
    """Return the mass of a sleeve of glaze."""
    thickness = radial_ice_mm / 1000
    return np.asarray(GLAZE_KG_M3 * np.pi * thickness * (diameter_m + thickness))


def radial_ice_mm(*, ice_mass_kg_m: Amounts, diameter_m: Amounts) -> Floats:
    """Return the thickness of glaze that weighs as much, as line codes state any kind of ice.

    A mass below zero, which only a sensor gives, has a thickness below zero.
    """
    outer = np.sqrt(diameter_m**2 / 4 + np.abs(ice_mass_kg_m) / (GLAZE_KG_M3 * np.pi))
    return np.asarray(1000 * np.copysign(outer - diameter_m / 2, ice_mass_kg_m))
