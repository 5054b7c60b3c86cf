"""Hourly weather of a winter far stormier than any real one."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from spanwatch.arrays import Booleans, Floats


@dataclass(frozen=True)
class Weather:
    """True values at one place, before any sensor reads them."""

    air_temp_c: Floats
    humidity_pct: Floats
    precipitation_mm: Floats
    wind_speed_m_s: Floats
    wind_from_deg: Floats
    warm_aloft: Booleans
    """Whether precipitation below freezing is rain, not snow. No sensor shows this."""


def wander(random: np.random.Generator, hours: int, memory_h: float) -> Floats:
    """Return noise of unit variance that forgets its past over about `memory_h` hours."""
    kept = np.exp(-1 / memory_h)
    steps = random.normal(scale=np.sqrt(1 - kept**2), size=hours)
    steps[0] = random.normal()
    return np.asarray(lfilter([1], [1, -kept], steps), dtype=np.float64)


def regional_weather(random: np.random.Generator, hours: int) -> Weather:
    """Return a run of storms, each some hours to a day and a half long, with thaws between."""
    storminess, rain, storm_temp = np.zeros((3, hours))
    warm_aloft = np.zeros(hours, np.bool_)
    start = int(random.integers(6))
    while start < hours:
        length = int(random.integers(6, 36))
        during = slice(start, start + length)
        rise_and_fall = np.sin(np.linspace(0.15, np.pi - 0.15, length))[: hours - start]
        storminess[during] = np.minimum(1, 2 * rise_and_fall)
        rain[during] = random.lognormal(-0.4, 0.45) * rise_and_fall
        storm_temp[during] = random.normal(-2.5, 2)
        warm_aloft[during] = random.random() < 0.85
        start += length + int(random.gamma(3, 8)) + 3
    daylight = np.sin(2 * np.pi * (np.arange(hours) - 9) / 24)
    fair_temp = -1.5 + 4 * wander(random, hours, 60) + 2.5 * daylight
    fair_humidity = 66 + 11 * wander(random, hours, 20) - 8 * daylight
    return Weather(
        air_temp_c=fair_temp + storminess * (storm_temp - fair_temp),
        humidity_pct=fair_humidity + storminess * (96 - fair_humidity),
        precipitation_mm=rain,
        wind_speed_m_s=(6 + 3.5 * storminess) * np.exp(0.35 * wander(random, hours, 14)),
        wind_from_deg=(315 + 50 * wander(random, hours, 30)) % 360,
        warm_aloft=warm_aloft,
    )


def local_weather(random: np.random.Generator, region: Weather) -> Weather:
    """Return one tower's share of a region's weather, with its own height and exposure."""
    hours = len(region.air_temp_c)

    def factor(spread: float) -> Floats:
        return np.exp(spread * (random.normal() + wander(random, hours, 3)))

    return Weather(
        air_temp_c=region.air_temp_c + random.normal(0, 0.7) + 0.5 * wander(random, hours, 6),
        humidity_pct=np.clip(region.humidity_pct + 2 * wander(random, hours, 4), 15, 100),
        precipitation_mm=region.precipitation_mm * factor(0.25),
        wind_speed_m_s=region.wind_speed_m_s * factor(0.1),
        wind_from_deg=(region.wind_from_deg + 8 * wander(random, hours, 3)) % 360,
        warm_aloft=region.warm_aloft,
    )
