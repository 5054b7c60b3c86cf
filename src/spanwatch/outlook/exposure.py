"""Moves the weather from where it was measured to each wire."""

from collections.abc import Mapping

import numpy as np

from spanwatch.arrays import Amounts, Floats
from spanwatch.physics import wind
from spanwatch.physics.forcing import Conditions

LAPSE_K_PER_KM = 6.5


def at_wires(
    weather: Mapping[str, Floats],
    *,
    height_m: Amounts = 10.0,
    above_weather_m: Amounts = 0.0,
    azimuth_deg: Amounts = np.nan,
    shear_exponent: Amounts = wind.SHEAR_EXPONENTS["farmland"],
    wind_factor: Amounts = 1.0,
    lapse_k_per_km: float = LAPSE_K_PER_KM,
) -> tuple[Conditions, dict[str, Floats]]:
    """Return the conditions, gust and angle at wires. With no direction, all wind crosses."""

    def raised(to_m: Amounts) -> Floats:
        return wind.wind_at_height_m_s(
            wind_speed_m_s=wind_factor,
            height_m=to_m,
            measured_at_m=measured_at,
            shear_exponent=shear_exponent,
        )

    heights = weather["wind_height_m"]
    measured_at = heights if np.ptp(heights) else float(heights.flat[0])
    speed, cooling = weather["wind_speed_m_s"], lapse_k_per_km * above_weather_m / 1000
    angle = np.nan_to_num(
        wind.wind_line_angle_deg(
            wind_from_deg=weather["wind_from_deg"], span_azimuth_deg=azimuth_deg
        ),
        nan=90,
    )
    crossing, at_height = (
        wind.normal_wind_m_s(wind_speed_m_s=1, wind_line_angle_deg=angle),
        raised(height_m),
    )
    gust = np.fmax(weather["wind_gust_m_s"], speed) * at_height
    conditions = Conditions(
        air_temp_c=weather["air_temp_c"] - cooling,
        wet_bulb_c=weather["wet_bulb_c"] - cooling,
        pressure_hpa=weather["pressure_hpa"],
        precipitation_mm_h=weather["precipitation_mm_h"],
        wind_speed_m_s=speed * at_height,
        normal_wind_m_s=speed * at_height * crossing,
        wind_10m_m_s=speed * raised(10.0),
        humidity_pct=weather["humidity_pct"],
        falling=weather["falling"],
        mixed=weather["mixed"] > 0,
        warmest_aloft_c=weather["warmest_aloft_c"],
        visibility_m=weather["visibility_m"],
        in_cloud=weather["cloud_base_m"] < height_m + above_weather_m,
    )
    return conditions, {
        "wind_gust_m_s": gust,
        "normal_gust_m_s": gust * crossing,
        "wind_line_angle_deg": angle,
    }
