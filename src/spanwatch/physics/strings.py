"""Forces on one suspension string, from statics. Angles are projections from the vertical.

This does not hold for tension strings, V-strings, line angles, uplift or a galloping span.
"""

import numpy as np

from spanwatch.arrays import Amounts, Floats


def vertical_force_n(
    *, axial_force_n: Amounts, deflection_deg: Amounts, inclination_deg: Amounts
) -> Floats:
    """Return the vertical part of the force that a load cell at the top measures."""
    across, along = np.tan(np.radians(deflection_deg)), np.tan(np.radians(inclination_deg))
    return np.asarray(axial_force_n / np.sqrt(1 + across**2 + along**2))


def wind_load_from_swing_n_m(
    *,
    vertical_force_n: Amounts,
    deflection_deg: Amounts,
    string_weight_n: Amounts,
    carried_m: Amounts,
) -> Floats:
    """Return the wind's load. `carried_m` is half of both spans, times the subconductors."""
    return np.asarray(
        (vertical_force_n - string_weight_n / 2) * np.tan(np.radians(deflection_deg)) / carried_m
    )


def carried_force_n(
    *,
    weight_n_m: Amounts,
    tension_n: Amounts,
    string_weight_n: Amounts,
    carried_m: Amounts,
    slopes: Amounts,
) -> Floats:
    """Return the vertical force. `slopes` sums the falls to both sides, times the bundle."""
    return np.asarray(string_weight_n + weight_n_m * carried_m + tension_n * slopes)
