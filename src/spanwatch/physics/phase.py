"""What is falling: as reported, or else as the temperatures suggest."""

from enum import IntEnum

import numpy as np

from spanwatch.arrays import Amounts, Integers

WET_SNOW_WET_BULB_C = (-0.2, 1.5)
COLDEST_GLAZE_WET_BULB_C = -8.0


class Falling(IntEnum):
    """What an observer or a forecast reports. In a mixture the first of these wins."""

    FREEZING_RAIN = 0
    FREEZING_DRIZZLE = 1
    FREEZING_FOG = 2
    WET_SNOW = 3
    SNOW = 4
    ICE_PELLETS = 5
    RAIN = 6
    NONE = 7


class Phase(IntEnum):
    """The state of precipitation as it reaches the wire."""

    UNKNOWN = 0
    RAIN = 1
    WET_SNOW = 2
    FREEZING_RAIN = 3
    DRY_SNOW = 4
    AMBIGUOUS = 5
    """Dry snow or freezing rain: readings at the ground cannot tell them apart."""


def phase_from_temperatures(*, wet_bulb_c: Amounts, warmest_aloft_c: Amounts = np.nan) -> Integers:
    """Return each row's `Phase`. Freezing rain needs a layer above 0 °C aloft."""
    coldest_wet, warmest_wet = WET_SNOW_WET_BULB_C
    wet_bulb, aloft = np.broadcast_arrays(wet_bulb_c, warmest_aloft_c)
    cases = {
        Phase.UNKNOWN: np.isnan(wet_bulb),
        Phase.RAIN: wet_bulb > warmest_wet,
        Phase.WET_SNOW: wet_bulb >= coldest_wet,
        Phase.FREEZING_RAIN: aloft > 0,
        Phase.DRY_SNOW: (aloft <= 0) | (wet_bulb <= COLDEST_GLAZE_WET_BULB_C),
    }
    return np.select(list(cases.values()), list(cases), Phase.AMBIGUOUS).astype(np.int64)
