"""Monitor records of the same shape as paper 1's: its size, its eight features, its label share."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from spanwatch.arrays import Floats
from spanwatch.errors import InputError
from spanwatch.physics import galloping, glaze, wind
from spanwatch.physics.ice import ice_mass_kg_m
from spanwatch.simulation import PAPER_ROWS
from spanwatch.simulation.winter import Weather, local_weather, regional_weather, wander

MAX_ROWS = 20_000_000
_PAPER_GALLOPING_SHARE = 25_414 / PAPER_ROWS
_WINTER_START = np.datetime64(datetime(2017, 10, 1), "us")
_WINTER_HOURS = 123 * 24
_TOWERS_PER_REGION = 4
_MOST_DRAWS = 20
_DAMPING_RATIOS = (0.005, 0.02)  # the usual range for conductors
_MELT_MM_PER_KELVIN_HOUR = 0.5
_SUBLIMATION_MM_H = 0.25  # in wholly dry air
_DRAKE_DIAMETER_M, _DRAKE_MASS_KG_M, _TENSION_N = 0.02814, 1.628, 28_000


@dataclass(frozen=True)
class _Span:
    weather: Weather
    angle_deg: Floats
    normal_wind_m_s: Floats
    radial_ice_mm: Floats
    frequency_hz: Floats
    critical_damping: Floats
    """The span gallops in the hours when its damping ratio is below this."""


def simulate_galloping(rows: int = PAPER_ROWS, seed: int = 0) -> pl.DataFrame:
    """Return hourly records from a number of towers, each row marked ``simulated``.

    Ice grows by Jones's model, and a span gallops when its crosswind passes Den Hartog's onset.
    That depends on the ice's shape, which no column shows. The conductors' damping is set, within
    its usual range, so that about 31% of the rows gallop; nothing else is matched to the paper.
    """
    if not 1 <= rows <= MAX_ROWS:
        raise InputError(f"--rows must be from 1 to {MAX_ROWS:,}; got {rows:,}.")
    random = np.random.default_rng(seed)
    towers = max(_TOWERS_PER_REGION, -(-rows // _WINTER_HOURS))
    hours = -(-rows // towers)
    for _ in range(_MOST_DRAWS):  # a short winter can be too calm, or too wild, for any damping
        spans = _winter(random, towers, hours)
        critical = np.concatenate([span.critical_damping for span in spans])[:rows]
        needed = np.quantile(critical, 1 - _PAPER_GALLOPING_SHARE)
        if (damping := float(np.clip(needed, *_DAMPING_RATIOS))) == needed:
            break
    digits = max(2, len(str(towers)))
    records = [_record(random, span, damping, f"T{n:0{digits}}") for n, span in enumerate(spans, 1)]
    return pl.concat(records, rechunk=True).head(rows)


def _winter(random: np.random.Generator, towers: int, hours: int) -> list[_Span]:
    spans = []
    for tower in range(towers):
        if tower % _TOWERS_PER_REGION == 0:
            region = regional_weather(random, hours)
        spans.append(_ice_up(random, local_weather(random, region)))
    return spans


def _ice_up(random: np.random.Generator, weather: Weather) -> _Span:
    hours = len(weather.air_temp_c)
    angle = wind.wind_line_angle_deg(
        wind_from_deg=weather.wind_from_deg, span_azimuth_deg=random.normal(45, 25)
    )
    normal = wind.normal_wind_m_s(wind_speed_m_s=weather.wind_speed_m_s, wind_line_angle_deg=angle)
    freezing = weather.precipitation_mm * (weather.warm_aloft & (weather.air_temp_c <= 0))
    change = glaze.jones_radial_ice_mm_h(precipitation_mm_h=freezing, normal_wind_m_s=normal)
    change -= _MELT_MM_PER_KELVIN_HOUR * np.maximum(weather.air_temp_c, 0)
    change -= _SUBLIMATION_MM_H * (1 - weather.humidity_pct / 100)
    ice, lopsidedness = np.zeros((2, hours))
    thickness = shape = 0.0
    for hour, (step, chance) in enumerate(
        zip(change.tolist(), random.random(hours).tolist(), strict=True)
    ):
        if thickness == 0 and step > 0:
            shape = random.normal(1.75, 1)  # each new deposit has a shape of its own
        sheds = step < 0 and chance < thickness / 300  # heavy ice breaks off sooner
        thickness = 0.0 if sheds else max(0.0, thickness + step)
        ice[hour], lopsidedness[hour] = thickness, shape
    # Thin ice leaves the wire round, and so stable; the angle of attack drifts as it twists.
    instability = (lopsidedness + 0.4 * wander(random, hours, 8) + 1) * -np.expm1(-ice / 0.6) - 1
    mass = _DRAKE_MASS_KG_M + ice_mass_kg_m(radial_ice_mm=ice, diameter_m=_DRAKE_DIAMETER_M)
    frequency = galloping.loop_frequency_hz(
        span_m=random.uniform(250, 450), horizontal_tension_n=_TENSION_N, mass_kg_m=mass, loops=2
    )
    onset_per_damping = galloping.onset_wind_m_s(
        mass_kg_m=mass,
        diameter_m=_DRAKE_DIAMETER_M,
        frequency_hz=frequency,
        damping_ratio=1,
        instability=instability,
    )
    return _Span(weather, angle, normal, ice, frequency, normal / onset_per_damping)


def _record(random: np.random.Generator, span: _Span, damping: float, site: str) -> pl.DataFrame:
    """Return what noisy sensors would log."""
    weather, hours = span.weather, len(span.angle_deg)

    def noise(spread: float, bias: float = 0) -> Floats:
        return random.normal(random.normal(0, bias), spread, hours)

    gallops = span.critical_damping > damping
    growth = np.sqrt(1 - damping / np.maximum(span.critical_damping, damping))
    limit = galloping.wind_limited_amplitude_m(
        normal_wind_m_s=span.normal_wind_m_s, frequency_hz=span.frequency_hz
    )
    limit = np.minimum(limit, galloping.envelope_amplitude_m(sag_m=9, diameter_m=_DRAKE_DIAMETER_M))
    buffeting = 0.01 * span.normal_wind_m_s
    amplitude = (buffeting + gallops * limit * (0.1 + 0.5 * growth)) * np.exp(noise(0.2))
    speed = np.maximum(weather.wind_speed_m_s * (1 + noise(0.05, 0.03)) + noise(0.2), 0)
    angle = np.clip(span.angle_deg + noise(5), 0, 90)
    normal = wind.normal_wind_m_s(wind_speed_m_s=speed, wind_line_angle_deg=angle)
    ice = np.maximum(span.radial_ice_mm * (1 + noise(0.1, 0.05)) + noise(0.3), 0)
    return pl.DataFrame(
        {
            "time": _WINTER_START + np.arange(hours) * np.timedelta64(1, "h"),
            "site": site,
            "wind_speed_m_s": speed.round(1),
            "humidity_pct": np.clip(weather.humidity_pct + noise(2, 1.5), 0, 100).round(),
            "air_temp_c": (weather.air_temp_c + noise(0.2, 0.2)).round(1),
            "precipitation_mm": (weather.precipitation_mm * np.exp(noise(0.2))).round(1),
            "radial_ice_mm": ice.round(1),
            "wind_line_angle_deg": angle.round(),
            "normal_wind_m_s": normal.round(1),
            "amplitude_m": amplitude.round(2),
            "galloping": gallops.astype(np.int8),
            "simulated": True,
        }
    )
