"""Galloping at each wire and hour: the index, how far it swings, the gap left, and the alert."""

import numpy as np

from spanwatch.arrays import Booleans, Floats
from spanwatch.line.mechanics import Strain, Wires
from spanwatch.physics import ellipses, galloping

ALERTS = ("none", "watch", "warning")
NO_ALERT, WATCH, WARNING = range(3)
BUNDLE_WIDTH_M = 0.45


def amplitude_and_gap(
    wires: Wires, state: Strain, ice_kg_m: Floats, normal_wind_m_s: Floats, index: Floats
) -> tuple[Floats, Floats]:
    """Return the greatest peak-to-peak amplitude, and the gap if two phases both reach it."""
    across, up = np.nan_to_num(wires.phase_dx_m), np.nan_to_num(wires.phase_dz_m)
    width = np.where(
        np.isnan(wires.phase_dx_m) & np.isnan(wires.phase_dz_m),
        np.nan,
        BUNDLE_WIDTH_M * (wires.bundle > 1),
    )
    amplitude = 0 * index
    gap = amplitude + np.maximum(np.hypot(across, up) - width, 0)
    cells = index > 0

    def there(values: Floats) -> Floats:
        return np.broadcast_to(values, index.shape)[cells]

    sag = there(state.sag_m)
    envelope = galloping.envelope_amplitude_m(
        sag_m=sag, diameter_m=there(wires.diameter_m), bundle=there(wires.bundle)
    )
    envelope = np.where(np.isnan(envelope), ellipses.rus_one_loop(sag_m=sag).major_m, envelope)
    frequency = galloping.loop_frequency_hz(
        span_m=there(wires.length_m),
        horizontal_tension_n=there(state.tension_n),
        mass_kg_m=there(wires.mass_kg_m + ice_kg_m),
    )
    amplitude[cells] = np.minimum(
        envelope,
        galloping.wind_limited_amplitude_m(
            normal_wind_m_s=there(normal_wind_m_s), frequency_hz=frequency
        ),
    )
    cells &= ~np.isnan(width)
    gap[cells] = ellipses.gap_m(
        ellipse=ellipses.cigre(amplitude_m=amplitude[cells]),
        across_m=there(across),
        up_m=there(up),
        bundle_width_m=there(width),
    )
    return amplitude, gap


def alerts(index: Floats, gap_m: Floats, voltage_kv: Floats) -> Floats:
    """Return each hour's alert, along the last axis; NaN where it is unknown and none is held."""
    can_flash_over = gap_m <= np.nan_to_num(ellipses.flashover_gap_m(voltage_kv=voltage_kv))
    watch = index >= galloping.WATCH_INDEX
    warning = (index >= galloping.WARNING_INDEX) | (watch & can_flash_over)
    alert = _held(watch).astype(np.float64) + _held(warning)
    return np.where(np.isnan(index) & (alert == 0), np.nan, alert)


def _held(reached: Booleans) -> Booleans:
    """An alert ends with the second hour below its threshold, so that it does not flicker."""
    held = reached.copy()
    held[..., 1:] |= reached[..., :-1]
    return held
