"""Ice as a state: its mass and diameter, carried through time. The loop over time is compiled."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spanwatch.arrays import Booleans, Floats
from spanwatch.learn.compiling import compiled, step
from spanwatch.physics import rime
from spanwatch.physics.heat import ICED_EXPONENT
from spanwatch.physics.ice import GLAZE_KG_M3
from spanwatch.physics.rime import FUSION_J_KG, RIME_KG_M3
from spanwatch.physics.wet_snow import WET_SNOW_KG_M3

LOW, CENTRAL, HIGH = range(3)
DOUBT_MM_H = 0.5
"""How fast the bounds part while the weather is unknown: a steady freezing rain."""
MOST_DOUBT_MM = 50.0
_SURE_CURRENT = 1.25  # the anti-icing current is good to about a quarter

_collision_efficiency = step(rime.collision_efficiency)
_frozen_fraction = step(rime.frozen_fraction)


class Forcing(NamedTuple):
    """What the weather does in each step, as ``[wire, step]``; the first two are for each bound.

    Fluxes are depths of water over the wire's width. Whatever depends on the iced diameter is
    given for a diameter of one metre.
    """

    glaze_mm_h: Floats
    wet_snow_mm_h: Floats
    cloud_kg_m2_s: Floats
    droplet_inertia: Floats
    droplet_reynolds: Floats
    air_temp_c: Floats
    warming_w_m: Floats
    """From the air, to a wet surface at 0 °C."""
    sublimation_kg_m_s: Floats
    joule_w_m: Floats
    current_share: Floats
    """The current over that which keeps a bare wire free of ice."""
    hours: Floats
    """The step's length, or zero if its weather is unknown."""
    doubt_hours: Floats
    """Time, up to the step's end, in which ice may have formed unseen."""


class Ice(NamedTuple):
    """The ice at the end of each step, as ``[bound, wire, step]``."""

    mass_kg_m: Floats
    diameter_m: Floats


def accrete(
    forcing: Forcing, diameter_m: Floats, start: Ice, restarts_kg_m: Floats | None = None
) -> tuple[Ice, Booleans]:
    """Return the ice on each wire, and the steps in which the central estimate melts.

    `start` is ``[bound, wire]``. Where `restarts_kg_m` is not NaN, a step ends with that glaze.
    """
    shape = forcing.hours.shape
    ice, melting = Ice(*np.empty((2, 3, *shape))), np.zeros(shape, np.bool_)
    restarts = np.empty((0, 0)) if restarts_kg_m is None else restarts_kg_m
    start = Ice(*(np.array(each, np.float64, order="C") for each in start))
    _accrete(
        Forcing(*(np.require(each, np.float64, ("C", "W")) for each in forcing)),
        np.array(diameter_m),
        start,
        restarts,
        ice,
        melting,
    )
    return ice, melting


@compiled
def _accrete(
    forcing: Forcing,
    bare: Floats,
    start: Ice,
    restarts: Floats,
    ice: Ice,
    melting: NDArray[np.bool_],
) -> None:
    for bound in range(3):
        for wire in range(len(bare)):
            mass, diameter = start.mass_kg_m[bound, wire], start.diameter_m[bound, wire]
            for now in range(forcing.hours.shape[1]):
                if forcing.doubt_hours[wire, now] and bound != CENTRAL:
                    change = DOUBT_MM_H * forcing.doubt_hours[wire, now] / 500 * (bound - CENTRAL)
                    mass, diameter = _in_doubt(mass, diameter, bare[wire], change)
                enough = _SURE_CURRENT if bound == HIGH else 1.0
                stays_bare = mass == 0 and forcing.current_share[wire, now] >= enough
                if forcing.hours[wire, now] and not stays_bare:
                    mass, diameter = _grown(forcing, bound, wire, now, mass, diameter)
                if forcing.hours[wire, now] and mass:
                    melted, dried = _losses(forcing, bound, wire, now, diameter)
                    mass, diameter = _shrunk(mass, diameter, bare[wire], melted + dried)
                    melting[wire, now] |= bound == CENTRAL and melted > 0
                if len(restarts) and not np.isnan(restarts[wire, now]):
                    mass = restarts[wire, now]
                    diameter = np.sqrt(bare[wire] ** 2 + 4 * mass / (np.pi * GLAZE_KG_M3))
                ice.mass_kg_m[bound, wire, now], ice.diameter_m[bound, wire, now] = mass, diameter


@step
def _grown(
    forcing: Forcing, bound: int, wire: int, now: int, mass: float, diameter: float
) -> tuple[float, float]:
    """A steady flux widens the sleeve at a steady rate, so this is exact for any length of step."""
    wet_rime, dry_rime = _rime_mm_h(forcing, wire, now, diameter) if bound != LOW else (0.0, 0.0)
    glaze = forcing.glaze_mm_h[bound, wire, now] + wet_rime
    snow = forcing.wet_snow_mm_h[bound, wire, now]
    depth = glaze / GLAZE_KG_M3 + snow / WET_SNOW_KG_M3 + dry_rime / RIME_KG_M3
    if depth == 0:
        return mass, diameter
    widening = 2 * depth * forcing.hours[wire, now] / np.pi
    return mass + (glaze + snow + dry_rime) * forcing.hours[wire, now] * (
        diameter + widening / 2
    ), diameter + widening


@step
def _rime_mm_h(forcing: Forcing, wire: int, now: int, diameter: float) -> tuple[float, float]:
    """Return what cloud leaves: as glaze if not all of it can freeze, and else as rime."""
    if forcing.cloud_kg_m2_s[wire, now] == 0:
        return 0.0, 0.0
    hits = _collision_efficiency(
        forcing.droplet_inertia[wire, now] / diameter, forcing.droplet_reynolds[wire, now]
    )
    water = hits * forcing.cloud_kg_m2_s[wire, now]
    if water == 0:
        return 0.0, 0.0
    cooling = max(-forcing.warming_w_m[wire, now], 0.0) * diameter**ICED_EXPONENT
    frozen = _frozen_fraction(cooling, water * diameter, forcing.air_temp_c[wire, now])
    return (3600 * water * frozen, 0.0) if frozen < 1 else (0.0, 3600 * water)


@step
def _losses(
    forcing: Forcing, bound: int, wire: int, now: int, diameter: float
) -> tuple[float, float]:
    """Return the mass that melts and that sublimes. Nothing melts while wet snow is sticking."""
    if forcing.wet_snow_mm_h[bound, wire, now]:
        return 0.0, 0.0
    surface, seconds = diameter**ICED_EXPONENT, 3600 * forcing.hours[wire, now]
    heat = max(forcing.warming_w_m[wire, now] * surface + forcing.joule_w_m[wire, now], 0)
    is_wet = forcing.glaze_mm_h[bound, wire, now] > 0
    return heat * seconds / FUSION_J_KG, 0.0 if is_wet else forcing.sublimation_kg_m_s[
        wire, now
    ] * surface * seconds


@step
def _shrunk(mass: float, diameter: float, bare: float, lost: float) -> tuple[float, float]:
    left = max(1 - lost / mass, 0.0)
    return mass * left, np.sqrt(bare**2 + left * (diameter**2 - bare**2))


@step
def _in_doubt(mass: float, diameter: float, bare: float, widening: float) -> tuple[float, float]:
    changed = max(bare, min(diameter + widening, max(diameter, bare + MOST_DOUBT_MM / 500)))
    gained = np.pi / 4 * (changed**2 - diameter**2) * GLAZE_KG_M3
    return (
        _shrunk(mass, diameter, bare, -gained)
        if gained < 0 < mass
        else (max(mass + gained, 0.0), changed)
    )
