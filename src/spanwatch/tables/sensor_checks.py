"""Finds readings that a working sensor would not give. All arrays are in a timeline's order.

The limits are ours. Each lies beyond what weather does, so that a storm's peak is no fault.
"""

from collections.abc import Mapping

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.tables.timeline import Timeline, ticks_in

SPIKE_LIMITS: Mapping[str, float] = frozendict(
    wind_speed_m_s=15, wind_gust_m_s=10, normal_wind_m_s=15, air_temp_c=10, dew_point_c=12,
    humidity_pct=50, pressure_hpa=10, radial_ice_mm=20,
)  # fmt: skip
"""How far a reading must leap from both of its neighbours."""

STUCK_HOURS: Mapping[str, float] = frozendict(
    wind_speed=12, wind_gust=12, normal_wind=12, wind_from=24, air_temp=24, dew_point=24,
    humidity=24, pressure=72, tension=24,
)  # fmt: skip
"""How long a reading must stay exactly the same."""

ICED_HOURS = 6
_ANEMOMETERS = ("wind_speed", "wind_gust", "normal_wind")
_FEWEST_STUCK_ROWS = 6
_FEWEST_CHANGES = 4
_SATURATED_PCT = 90
_PIECE = 1 << 14
_SATURATED_SPREAD_K = 1.5
_DRIVING_WIND_M_S = 2
_WET_HOURS = 12
_THAW_C = 1
_WILDEST_GUST_FACTOR = 4


def spikes(name: str, readings: Mapping[str, Floats], timeline: Timeline) -> Integers:
    """Return the rows of one of the `readings` that leap from the row before, and straight back."""
    values, limit = readings[name], SPIKE_LIMITS.get(name)
    if limit is None or len(values) < 3:
        return np.empty(0, np.int64)
    leaps = np.concatenate(  # in pieces that stay in the processor's cache
        [
            start + np.flatnonzero(np.abs(np.diff(values[start : start + _PIECE + 1])) > limit)
            for start in range(0, len(values), _PIECE)
        ]
    )
    rows = leaps[1:][np.diff(leaps) == 1]
    near = timeline.has_neighbour[rows] & timeline.has_neighbour[rows + 1]
    rows = rows[near & ((values[rows] > values[rows - 1]) == (values[rows] > values[rows + 1]))]
    # A sound reading between two spikes leaps too, but is like the others around it.
    around = values[np.clip(rows[:, None] + np.arange(-4, 5), 0, len(values) - 1)]
    oddness = np.abs(values[rows] - np.nanmedian(around, axis=1))
    if name == "wind_gust_m_s":  # a squall leaps as far, but takes the mean wind with it
        wind = readings["wind_speed_m_s"][rows] if "wind_speed_m_s" in readings else np.nan
        oddness *= (values[rows] > _WILDEST_GUST_FACTOR * wind) | (oddness > 2.5 * limit)
    return np.asarray(rows[oddness > limit / 2])


def stuck(
    stem: str, readings: Mapping[str, Floats], timeline: Timeline, icing: Booleans
) -> tuple[Integers, Integers]:
    """Return the rows of each stuck run, and those by which it had lasted long enough to tell.

    `readings` holds every sensor by its stem. Real readings jitter and steady weather does not, so
    this one must have jittered before the run while another does so during it. For a wind of
    zero, either is enough.
    """
    values = readings[stem]
    same = (values[1:] == values[:-1]) & timeline.has_neighbour[1:]
    lasting = (
        same[: len(same) - _FEWEST_STUCK_ROWS + 2].copy()
        if len(same) >= _FEWEST_STUCK_ROWS - 1
        else same[:0]
    )
    for later in range(1, _FEWEST_STUCK_ROWS - 1):
        lasting &= same[later : later + len(lasting)]
    edges = np.flatnonzero(np.diff(lasting, prepend=False, append=False))
    starts, lengths = edges[::2], edges[1::2] - edges[::2] + _FEWEST_STUCK_ROWS - 1
    firsts = np.repeat(starts, lengths)
    rows = firsts + np.arange(len(firsts)) - np.repeat(np.cumsum(lengths) - lengths, lengths)

    def so_far(marked: Booleans) -> Integers:
        """Count the marked rows of each run, up to each row."""
        counts = np.cumsum(marked)
        return np.asarray(
            counts - np.repeat((counts - marked)[np.cumsum(lengths) - lengths], lengths)
        )

    before = np.maximum(starts[:, None] - np.arange(1, _FEWEST_STUCK_ROWS), 0)
    unbroken = (
        np.logical_and.accumulate(timeline.has_neighbour[before], axis=1)
        & timeline.has_neighbour[starts, None]
    )
    was_live = np.repeat(
        (unbroken & (np.abs(values[before] - values[before - 1]) > 0)).any(axis=1), lengths
    )
    others = [
        each
        for other, each in readings.items()
        if other != stem and not {other, stem} <= set(_ANEMOMETERS)
    ]
    changes = [
        so_far((np.abs(each[rows] - each[rows - 1]) > 0) & (rows > firsts)) for each in others
    ]
    others_live = np.max(changes, axis=0) >= _FEWEST_CHANGES if others else was_live

    hours, suspect = np.full(len(rows), STUCK_HOURS[stem]), was_live & others_live
    if stem in _ANEMOMETERS:
        still = values[rows] == 0
        hours[still] = np.where(icing[rows], ICED_HOURS, 2 * STUCK_HOURS[stem])[still]
        suspect |= still & (was_live | others_live)
    elif stem == "humidity":
        suspect &= values[rows] < _SATURATED_PCT
    lasted = timeline.ticks[rows] - timeline.ticks[firsts] + timeline.steps[
        firsts + 1
    ] >= hours * ticks_in(1)
    proof = suspect & lasted & (rows - firsts + 1 >= _FEWEST_STUCK_ROWS)
    return rows[np.isin(firsts, firsts[proof])], rows[so_far(proof) > 0]


def icing_weather(readings: Mapping[str, Floats], timeline: Timeline) -> Booleans:
    """Mark the rows in which an anemometer could be iced. What is not measured rules nothing out.

    That takes frost, and water in the hours before: precipitation, ice on the wire, or damp air
    that a wind drove onto the cups. A clear, still night has none of these.
    """

    def reading(name: str) -> Floats:
        return readings.get(name, np.full(len(timeline.ticks), np.nan))

    dry = reading("humidity_pct") < _SATURATED_PCT
    dry |= reading("air_temp_c") - reading("dew_point_c") > _SATURATED_SPREAD_K
    wet = ~dry & ~(reading("wind_speed_m_s") < _DRIVING_WIND_M_S)
    for name in "precipitation_mm", "precipitation", "radial_ice_mm", "radial_ice":
        wet |= reading(name) > 0
    wet |= ~timeline.has_neighbour  # nothing is known of the hours before
    last_wet = np.maximum.accumulate(np.where(wet, timeline.ticks, 0))
    return ~(reading("air_temp_c") > _THAW_C) & (timeline.ticks - last_wet <= ticks_in(_WET_HOURS))
