"""Ice that a rain gauge misses: from drizzle too light to measure, and from freezing mist.

These terms are ours. They were fitted to the ice sensors of two airports in the US Midwest, where
two thirds of the ice came in hours with no measured precipitation.
"""

from dataclasses import dataclass

import numpy as np

from spanwatch.arrays import Amounts, Booleans, Floats

MIST_VISIBILITY_M = 11_000


@dataclass(frozen=True)
class LightIcing:
    """The fitted constants."""

    least_rate_mm_h: float = 0.46
    """Reported freezing precipitation is taken to fall at least this fast."""
    liquid_share: float = 0.30
    """Of what falls, when snow or pellets are mixed in."""
    mist_mm_h: float = 0.032
    """Flat ice in saturated fog, for each metre a second of wind."""


def freezing_rate_mm_h(
    *, precipitation_mm_h: Amounts, mixed: Booleans | bool, fitted: LightIcing
) -> Floats:
    """Return the liquid that falls while freezing precipitation is reported."""
    return np.asarray(
        np.maximum(precipitation_mm_h, fitted.least_rate_mm_h)
        * np.where(mixed, fitted.liquid_share, 1)
    )


def mist_flat_ice_mm_h(
    *, visibility_m: Amounts, humidity_pct: Amounts, wind_speed_m_s: Amounts, fitted: LightIcing
) -> Floats:
    """Return the flat ice from mist or fog below freezing, when nothing is falling."""
    thickness = np.sqrt(1000 / np.maximum(visibility_m, 1000)) * (visibility_m < MIST_VISIBILITY_M)
    return np.asarray(
        fitted.mist_mm_h * thickness * np.interp(humidity_pct, [80, 92], [0, 1]) * wind_speed_m_s
    )
