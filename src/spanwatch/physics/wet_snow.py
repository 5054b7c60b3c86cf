"""Wet snow, after Nygaard, Ágústsson and Somfalvi-Tóth, J. Appl. Meteor. Climatol. 52 (2013)."""

import numpy as np

from spanwatch.arrays import Amounts, Floats

WET_SNOW_KG_M3 = 500.0
"""Our choice: reported densities run from about 200 to 700."""


def wet_snow_flux_mm_h(
    *,
    precipitation_mm_h: Amounts,
    wind_speed_m_s: Amounts,
    normal_wind_m_s: Amounts,
    sticking_exponent: float = 0.5,
    fall_speed_m_s: float = 1.7,
) -> Floats:
    """Return the water that sticks to a wire, as a depth over its width.

    Notes
    -----
    An exponent of 1 is the older law, which falls far short of the loads seen in Münsterland in
    2005. The constants come from summaries of the paper.
    """
    sticking = np.maximum(wind_speed_m_s, 1) ** -sticking_exponent
    return np.asarray(sticking * precipitation_mm_h * np.hypot(1, normal_wind_m_s / fall_speed_m_s))
