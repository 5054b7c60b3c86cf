"""Loads, sag and tension of one subconductor."""

import numpy as np

from spanwatch.arrays import Amounts, Floats

GRAVITY_M_S2 = 9.80665
_NEWTON_STEPS = 5  # from the bound that we start at, this settles to about one part in a billion


def weight_n_m(*, mass_kg_m: Amounts) -> Floats:
    """Return the weight of wire and ice."""
    return np.asarray(mass_kg_m * GRAVITY_M_S2)


def wind_load_n_m(
    *, normal_wind_m_s: Amounts, diameter_m: Amounts, air_density_kg_m3: Amounts, drag: float = 1.0
) -> Floats:
    """Return the wind's load across a wire. An iced wire's drag is often taken as 1.2."""
    return np.asarray(0.5 * air_density_kg_m3 * drag * normal_wind_m_s**2 * diameter_m)


def swing_deg(*, wind_load_n_m: Amounts, weight_n_m: Amounts) -> Floats:
    """Return how far the wind blows a span from the vertical."""
    return np.asarray(np.degrees(np.arctan2(wind_load_n_m, weight_n_m)))


def sag_m(
    *, span_m: Amounts, tension_n: Amounts, load_n_m: Amounts, rise_m: Amounts = 0.0
) -> Floats:
    """Return a catenary's sag. `tension_n` is the horizontal one, and `rise_m` is end to end."""
    parameter = tension_n / load_n_m
    return np.asarray(
        parameter * (np.cosh(span_m / (2 * parameter)) - 1) * np.hypot(1, rise_m / span_m)
    )


def length_m(
    *, span_m: Amounts, tension_n: Amounts, load_n_m: Amounts, rise_m: Amounts = 0.0
) -> Floats:
    """Return a catenary's length."""
    parameter = tension_n / load_n_m
    return np.asarray(np.hypot(rise_m, 2 * parameter * np.sinh(span_m / (2 * parameter))))


def greatest_tension_n(
    *, span_m: Amounts, tension_n: Amounts, load_n_m: Amounts, rise_m: Amounts = 0.0
) -> Floats:
    """Return the tension at the upper end, which lies farthest from the low point."""
    half = span_m * load_n_m / (2 * tension_n)
    beyond = np.arcsinh(np.abs(rise_m) / span_m * half / np.sinh(half)) if np.any(rise_m) else 0
    return np.asarray(tension_n * np.cosh(half + beyond))


def ruling_span_m(*, sum_of_cubes_m3: Amounts, sum_of_spans_m: Amounts) -> Floats:
    """Return the one span that behaves like a whole section between tension towers."""
    return np.asarray(np.sqrt(sum_of_cubes_m3 / sum_of_spans_m))


def changed_tension_n(
    *,
    tension_n: Amounts,
    load_n_m: Amounts,
    new_load_n_m: Amounts,
    warming_k: Amounts,
    ruling_span_m: Amounts,
    stiffness_n: Amounts,
    expansion_per_k: Amounts,
) -> Floats:
    """Solve the change of state for the new horizontal tension. `stiffness_n` is E times A.

    Notes
    -----
    It holds while the sag is under a tenth of the span, and ignores creep and permanent stretch.
    An entry with no positive root is NaN, and leaves the others as they are.
    """
    with np.errstate(all="ignore"):
        slack = stiffness_n * ruling_span_m**2 / 24
        offset = (
            slack * (load_n_m / tension_n) ** 2
            - tension_n
            + stiffness_n * expansion_per_k * warming_k
        )
        product = slack * new_load_n_m**2
        # The root of H²(H + offset) = product, by Newton's method from above, where it is convex.
        near = np.where(offset > 0, np.sqrt(product / offset), product / offset**2)
        tension = np.fmin(np.cbrt(product), near) + np.maximum(-offset, 0)
        for _ in range(_NEWTON_STEPS):
            tension = (tension * (2 * tension + offset) + product / tension) / (
                3 * tension + 2 * offset
            )
    return np.where((tension > 0) & (stiffness_n > 0) & (tension_n > 0), tension, np.nan)
