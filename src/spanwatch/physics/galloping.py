"""When an iced span gallops, how fast and how far."""

import numpy as np

from spanwatch.arrays import Amounts, Floats
from spanwatch.physics.cable import GRAVITY_M_S2

WATCH_INDEX = 0.25
WARNING_INDEX = 0.5
_BISECTIONS = 50


def galloping_index(*, radial_ice_mm: Amounts, normal_wind_m_s: Amounts) -> Floats:
    """Return a score from 0 to 1 for enough ice in enough crosswind. It is not a probability.

    Notes
    -----
    The ramps are ours, from CIGRE's field experience: 1 to 2 mm of ice on one side is enough,
    and the usual crosswind is 7 to 18 m/s. Old ice gallops too, so temperature plays no part.
    """
    by_ice = np.interp(radial_ice_mm, [0.1, 0.6], [0, 1])
    return np.asarray(by_ice * np.interp(normal_wind_m_s, [4, 7, 18, 25], [0, 1, 1, 0.5]))


def loop_frequency_hz(
    *, span_m: Amounts, horizontal_tension_n: Amounts, mass_kg_m: Amounts, loops: int = 1
) -> Floats:
    """Return a taut string's frequency; right for suspension spans and for even loops."""
    return np.asarray(loops / (2 * span_m) * np.sqrt(horizontal_tension_n / mass_kg_m))


def onset_wind_m_s(
    *,
    mass_kg_m: Amounts,
    diameter_m: Amounts,
    frequency_hz: Amounts,
    damping_ratio: Amounts,
    instability: Amounts,
    air_density_kg_m3: Amounts = 1.29,
) -> Floats:
    """Return the crosswind above which a span gallops, by Den Hartog's criterion (1932).

    Notes
    -----
    `instability` is minus the sum of the lift slope and the drag; at or below zero the shape is
    stable and the onset is infinite. Nobody knows the ice's shape, so never use this to silence
    an alarm.
    """
    damping = 4 * mass_kg_m * damping_ratio * 2 * np.pi * frequency_hz
    with np.errstate(divide="ignore"):
        return np.asarray(damping / (air_density_kg_m3 * diameter_m * np.maximum(instability, 0)))


def wind_limited_amplitude_m(*, normal_wind_m_s: Amounts, frequency_hz: Amounts) -> Floats:
    """Return Hunt and Richards's peak-to-peak limit, which about 9% of observed cases exceed."""
    return np.asarray(0.26 * normal_wind_m_s / frequency_hz)


def envelope_amplitude_m(*, sag_m: Amounts, diameter_m: Amounts, bundle: Amounts = 1) -> Floats:
    """Return the greatest peak-to-peak amplitude observed, after Lilien and Havard (2000).

    Notes
    -----
    It is NaN for spans too taut for their fit, where the formula falls and would look safe.
    """
    bundled = np.asarray(bundle) > 1
    tautness = 100 * diameter_m / (8 * sag_m)
    diameters = np.where(bundled, 170 * np.log(0.2 / tautness), 80 * np.log(2 / tautness))
    return np.where(tautness <= np.where(bundled, 0.15, 1.1), diameters * diameter_m, np.nan)


def dead_end_frequency_hz(
    *, span_m: Amounts, horizontal_tension_n: Amounts, mass_kg_m: Amounts, stiffness_n: Amounts
) -> Floats:
    """Return the one-loop frequency of a span fixed at both ends (Irvine and Caughey, 1974)."""
    sag_ratio = mass_kg_m * GRAVITY_M_S2 * span_m / horizontal_tension_n
    irvine = sag_ratio**2 * stiffness_n / horizontal_tension_n / (1 + sag_ratio**2 / 8)

    # tan x = x - 4x³/λ², times cos x so that the bracket from π/2 to 3π/2 holds no pole.
    root = np.pi + 0 * irvine
    for halvings in range(2, _BISECTIONS):  # importing a root finder would take far longer
        mismatch = np.sin(root) - (root - 4 * root**3 / irvine) * np.cos(root)
        root += np.sign(mismatch) * np.pi / 2**halvings
    taut = loop_frequency_hz(
        span_m=span_m, horizontal_tension_n=horizontal_tension_n, mass_kg_m=mass_kg_m
    )
    return np.asarray(taut * 2 * root / np.pi)
