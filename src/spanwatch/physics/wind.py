"""The wind that a span feels."""

from collections.abc import Mapping

import numpy as np

from spanwatch.arrays import Amounts, Floats

SHEAR_EXPONENTS: Mapping[str, float] = frozendict(
    open=0.12, farmland=0.16, suburban=0.22, urban=0.30
)
"""By terrain, after the EPRI Orange Book (2006)."""


def wind_line_angle_deg(*, wind_from_deg: Amounts, span_azimuth_deg: Amounts) -> Floats:
    """Return the angle between wind and span, from 0 (along it) to 90 (across it)."""
    return np.asarray(np.abs((wind_from_deg - span_azimuth_deg + 90) % 180 - 90))


def normal_wind_m_s(*, wind_speed_m_s: Amounts, wind_line_angle_deg: Amounts) -> Floats:
    """Return the part of the wind that blows across the span."""
    return np.asarray(wind_speed_m_s * np.abs(np.sin(np.radians(wind_line_angle_deg))))


def wind_at_height_m_s(
    *,
    wind_speed_m_s: Amounts,
    height_m: Amounts,
    measured_at_m: Amounts = 10.0,
    shear_exponent: Amounts = SHEAR_EXPONENTS["farmland"],
) -> Floats:
    """Move a wind speed to another height by the power law; valid over flat ground to 100 m."""
    return np.asarray(wind_speed_m_s * np.power(height_m / measured_at_m, shear_exponent))
