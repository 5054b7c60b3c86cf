"""The ellipses that galloping wires sweep, and the gap that is left between two phases."""

from typing import NamedTuple

import numpy as np

from spanwatch.arrays import Amounts, Floats

_FOOT_M = 0.3048
_VOLTAGES_KV = (138, 230, 345, 500)
_FLASHOVER_M = frozendict(phase=(0.46, 0.76, 1.07, 1.83), earth=(0.30, 0.61, 0.76, 1.22))
_GAP_STEPS = 4


class Ellipse(NamedTuple):
    """Full axes, the reach below the resting wire, and the tilt from the vertical."""

    major_m: Amounts
    minor_m: Amounts
    drop_m: Amounts
    tilt_deg: Amounts = 0.0


def rus_one_loop(*, sag_m: Amounts, swing_deg: Amounts = 0.0) -> Ellipse:
    """Return the one-loop ellipse of RUS Bulletin 1724E-200."""
    major = 1.25 * sag_m + _FOOT_M
    return Ellipse(major, 0.4 * major, 0.25 * sag_m, swing_deg / 2)


def rus_two_loops(*, span_m: Amounts, sag_m: Amounts, swing_deg: Amounts = 0.0) -> Ellipse:
    """Return the two-loop ellipse of the same bulletin, which lies at the quarter span."""
    chord = np.sqrt(span_m**2 / 4 + sag_m**2)
    loop = np.sqrt(3 * chord / 8 * (span_m + 8 * sag_m**2 / (3 * span_m) - 2 * chord))
    return Ellipse(loop + _FOOT_M, 1.104 * np.sqrt(loop), 0.2 * (loop + _FOOT_M), swing_deg / 2)


def cigre(*, amplitude_m: Amounts) -> Ellipse:
    """Return CIGRE's upright ellipse for a peak-to-peak amplitude."""
    return Ellipse(amplitude_m, 0.4 * amplitude_m, 0.3 * amplitude_m)


def gap_m(
    *, ellipse: Ellipse, across_m: Amounts, up_m: Amounts, bundle_width_m: Amounts = 0.0
) -> Floats:
    """Return the least distance between two wires that sweep like upright ellipses; 0 if they meet.

    That is the distance from their offset to one ellipse of twice the size. The nearest point is
    found by stepping along the circle that fits the ellipse best at the last guess.
    """
    wide, tall = np.maximum(ellipse.minor_m, 1e-9), np.maximum(ellipse.major_m, 1e-9)
    across, up, stretch = np.abs(across_m), np.abs(up_m), tall**2 - wide**2
    cosine = sine = np.sqrt(0.5)
    with np.errstate(invalid="ignore", divide="ignore"):
        for _ in range(_GAP_STEPS):
            centre_across, centre_up = -stretch * cosine**3 / wide, stretch * sine**3 / tall
            to_across, to_up = across - centre_across, up - centre_up
            scale = np.sqrt(
                ((wide * cosine - centre_across) ** 2 + (tall * sine - centre_up) ** 2)
                / (to_across**2 + to_up**2)
            )
            cosine = np.clip((centre_across + scale * to_across) / wide, 0, 1)
            sine = np.clip((centre_up + scale * to_up) / tall, 0, 1)
            length = np.sqrt(cosine**2 + sine**2)
            cosine, sine = cosine / length, sine / length
    distance = np.sqrt((across - wide * cosine) ** 2 + (up - tall * sine) ** 2)
    return np.where(
        (across / wide) ** 2 + (up / tall) ** 2 < 1, 0, np.maximum(distance - bundle_width_m, 0)
    )


def flashover_gap_m(*, voltage_kv: Amounts, to: str = "phase") -> Floats:
    """Return the gap that flashes over to a ``phase`` or an ``earth`` wire.

    These are RUS design values that we could not confirm. Past 500 kV they grow with the voltage.
    """
    return np.asarray(
        np.interp(voltage_kv, _VOLTAGES_KV, _FLASHOVER_M[to])
        * np.maximum(voltage_kv / _VOLTAGES_KV[-1], 1)
    )
