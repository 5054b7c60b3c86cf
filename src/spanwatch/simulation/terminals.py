"""What monitored towers would report, every ten minutes, as a simulated line's storm passes."""

import numpy as np
import polars as pl

from spanwatch.arrays import Floats
from spanwatch.physics import glaze, wind
from spanwatch.simulation.line import SimulatedLine, load_cells

_STEPS_AN_HOUR = 6
_MELT_MM_H_K = 0.25


def terminal_readings(storm: SimulatedLine, seed: int = 0) -> pl.DataFrame:
    """Return readings for the forecast's hours, with the `true_ice_mm` behind each.

    Each tower gets somewhat more or less rain than was forecast.
    """
    random, cells = np.random.default_rng(seed), load_cells(storm.line)
    weather = storm.weather.unique("time", keep="first", maintain_order=True)
    hour = np.arange((weather.height - 1) * _STEPS_AN_HOUR + 1) / _STEPS_AN_HOUR
    shape = cells.spans.height, len(hour)

    def between_hours(values: Floats, noise: float) -> Floats:
        return np.interp(hour, np.arange(weather.height), values) + random.normal(0, noise, shape)

    temp, speed, humidity, rain = (
        between_hours(weather[name].to_numpy(), noise)
        for name, noise in (
            ("air_temp_c", 0.15),
            ("wind_speed_m_s", 0.3),
            ("humidity_pct", 0.7),
            ("precipitation_mm", 0),
        )
    )
    speed, rain = np.abs(speed), rain * random.uniform(0.8, 1.5, (shape[0], 1))
    bearing = between_hours(np.unwrap(weather["wind_from_deg"].to_numpy(), period=360), 4) % 360
    crosswind = wind.normal_wind_m_s(
        wind_speed_m_s=speed,
        wind_line_angle_deg=bearing - cells.spans["azimuth_deg"].to_numpy()[:, None],
    )
    gain = glaze.jones_radial_ice_mm_h(precipitation_mm_h=rain, normal_wind_m_s=crosswind)
    ice = np.cumsum(gain - _MELT_MM_H_K * np.maximum(temp, 0), axis=1).clip(0) / _STEPS_AN_HOUR
    force, swing = cells.read(ice, temp, crosswind)
    columns = {
        "air_temp_c": temp,
        "humidity_pct": humidity.clip(0, 100),
        "wind_speed_m_s": speed,
        "wind_from_deg": bearing,
        "tension_n": force + random.normal(0, 15, shape),
        "deflection_deg": swing + random.normal(0, 0.1, shape),
        "inclination_deg": random.normal(0, 0.2, shape),
        "true_ice_mm": ice,
    }
    minutes = np.tile(np.round(hour * 60).astype(np.int64), shape[0])
    return cells.spans.select("line", "site")[
        np.repeat(np.arange(shape[0]), shape[1])
    ].with_columns(
        time=pl.lit(weather["time"][0]) + pl.duration(minutes=pl.lit(pl.Series(minutes))),
        **{name: values.ravel().round(1) for name, values in columns.items()},
        simulated=True,
    )
