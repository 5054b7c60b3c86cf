"""Works out every hour of a block of wires."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.line.mechanics import Wires, bare, strain
from spanwatch.outlook import motion
from spanwatch.outlook.exposure import at_wires
from spanwatch.outlook.places import NOWHERE
from spanwatch.outlook.readings import NEEDED
from spanwatch.outlook.weather import Weather
from spanwatch.physics import air, cable, heat
from spanwatch.physics.accretion import CENTRAL, HIGH, LOW, Forcing, Ice, accrete
from spanwatch.physics.drizzle import LightIcing
from spanwatch.physics.forcing import Conditions, icing
from spanwatch.physics.galloping import galloping_index
from spanwatch.physics.ice import ice_mass_kg_m, radial_ice_mm
from spanwatch.physics.levels import level_of
lazy from spanwatch.outlook import learned

if TYPE_CHECKING:
    from spanwatch.galloping.model import Model

FLAGS = ("bridged", "type unknown", "shedding likely", "wind stuck", "no wind direction")
SHEDDING_MM = 5
_LEAST_HEIGHT_M = 5
_LEAST_GALLOPING_ICE_MM = 0.1
_LOW_MEMBER, _HIGH_MEMBER = 0.1, 0.9

type Hours = dict[str, Floats]
"""Figures by name, each ``[wire, hour]``."""


@dataclass(frozen=True)
class Start:
    """The first ice as ``[bound, wire]``, the hours unseen since then, and later restarts.

    A restart is a wire, an hour, and the radial ice at that hour's end.
    """

    ice: Ice
    unseen_h: Floats
    restarts: tuple[Integers, Integers, Floats]


@dataclass(frozen=True)
class Job:
    """All that an outlook needs in order to work out any of its wires."""

    wires: Wires
    is_earth: Booleans
    place: Integers
    weather: Weather
    start: Start
    thresholds: Sequence[float]
    lapse_k_per_km: float
    model: Model | None

    def hours(self, rows: Integers) -> Hours:
        """Return the figures of these wires, whose numbers must rise."""
        members = self.weather.members
        figures = self._each_member(
            np.repeat(rows, members), np.tile(np.arange(members), len(rows))
        )
        if members > 1:
            figures = _over_members(
                {name: each.reshape(len(rows), members, -1) for name, each in figures.items()},
                self.thresholds,
            )
        return figures

    def _each_member(self, rows: Integers, member: Integers) -> Hours:
        wires, place = self.wires[rows][:, None], self.place[rows]
        weather = {name: values[place, member] for name, values in self.weather.columns.items()}
        is_sound = ((place != NOWHERE) & ~np.isnan(self.wires.length_m[rows]))[:, None]
        known = weather["known"] * is_sound
        own_weight = cable.weight_n_m(mass_kg_m=wires.mass_kg_m)
        altitude = self.weather.readings.places["elevation_m"].to_numpy()[place, None]
        conditions, more = at_wires(
            weather,
            height_m=np.maximum(
                wires.attachment_height_m - 2 / 3 * wires.sag(own_weight, wires.tension_n),
                np.minimum(wires.attachment_height_m, _LEAST_HEIGHT_M),
            ),
            above_weather_m=np.nan_to_num(wires.elevation_m - altitude),
            azimuth_deg=wires.azimuth_deg,
            shear_exponent=wires.shear_exponent,
            wind_factor=wires.wind_factor,
            lapse_k_per_km=self.lapse_k_per_km,
        )
        doubt = weather["in_doubt"] * is_sound
        doubt[:, 0] += self.start.unseen_h[rows]
        forcing, _, type_unknown = icing(conditions, known, doubt, LightIcing())
        needed = _heat(forcing, conditions, wires)
        start = Ice(*(each[:, rows] for each in self.start.ice))
        ice, melting = accrete(
            forcing, self.wires.diameter_m[rows], start, self._restarts(rows, wires)
        )
        mass, diameter = (each * np.where(is_sound, 1, np.nan) for each in ice)
        mass[LOW], mass[HIGH] = (
            np.minimum(mass[LOW], mass[CENTRAL]),
            np.maximum(mass[HIGH], mass[CENTRAL]),
        )

        unknown = np.where(known > 0, 0, np.nan)
        unloaded = bare(wires, conditions.air_temp_c + unknown)
        density = air.density_kg_m3(
            temp_c=conditions.air_temp_c, pressure_hpa=conditions.pressure_hpa
        )
        pressure = cable.wind_load_n_m(
            normal_wind_m_s=more["normal_gust_m_s"], diameter_m=1, air_density_kg_m3=density
        )
        state = high = strain(wires, unloaded, mass[CENTRAL], pressure * diameter[CENTRAL])
        if (mass[HIGH] > mass[CENTRAL]).any():
            high = strain(wires, unloaded, mass[HIGH], pressure * diameter[HIGH])
        # An iced anemometer reads zero just when the wind matters.
        is_still = (weather["wind_stuck"] > 0) & (weather["wind_speed_m_s"] == 0)
        blind = is_still & (state.radial_ice_mm > _LEAST_GALLOPING_ICE_MM)
        crosswind = np.where(blind, np.nan, conditions.normal_wind_m_s + unknown)
        index = galloping_index(radial_ice_mm=state.radial_ice_mm, normal_wind_m_s=crosswind)
        amplitude, gap = motion.amplitude_and_gap(wires, state, mass[CENTRAL], crosswind, index)
        marks = (
            weather["bridged"] * is_sound > 0,
            type_unknown,
            melting & (state.radial_ice_mm > SHEDDING_MM),
            weather["wind_stuck"] * known > 0,
            np.isnan(weather["wind_from_deg"]) & (weather["wind_speed_m_s"] * known > 0),
        )
        figures = {
            "radial_ice_mm": state.radial_ice_mm,
            "radial_ice_low_mm": radial_ice_mm(
                ice_mass_kg_m=mass[LOW], diameter_m=wires.diameter_m
            ),
            "radial_ice_high_mm": high.radial_ice_mm,
            "horizontal_tension_n": state.tension_n,
            "share_of_strength": state.share_of_strength,
            "sag_m": state.sag_m,
            "ratio": state.ratio,
            "ratio_high": np.maximum(high.ratio, state.ratio),
            "cause": state.cause,
            "normal_wind_m_s": conditions.normal_wind_m_s + unknown,
            "galloping_index": index,
            "galloping_index_high": index
            if high is state
            else galloping_index(radial_ice_mm=high.radial_ice_mm, normal_wind_m_s=crosswind),
            "galloping_alert": motion.alerts(index, gap, wires.voltage_kv),
            "amplitude_m": amplitude,
            "phase_gap_m": gap,
            "anti_icing_current_a": needed
            + unknown
            + np.where(self.is_earth[rows, None], np.nan, 0),
            "flags": sum(marked * np.uint8(1 << bit) for bit, marked in enumerate(marks)),
            "lacking": sum(
                np.isnan(weather[name]) * np.uint8(1 << bit) for bit, name in enumerate(NEEDED)
            ),
            "after_gap": np.maximum.accumulate(doubt > 0, axis=1),
            **{f"mass_{bound}": each for bound, each in enumerate(mass)},
            **{f"diameter_{bound}": each for bound, each in enumerate(diameter)},
        }
        if self.model:
            supplied = (
                weather
                | conditions._asdict()
                | more
                | {
                    "precipitation_mm": conditions.precipitation_mm_h,
                    "precipitation_type": conditions.falling,
                    "radial_ice_mm": state.radial_ice_mm,
                    "diameter_mm": 1000 * wires.diameter_m,
                    "bundle": wires.bundle,
                }
            )
            figures["galloping_probability"] = learned.probabilities(
                self.model, supplied, self.weather.time, known
            )
        return figures

    def _restarts(self, rows: Integers, wires: Wires) -> Floats | None:
        wire, hour, thickness = self.start.restarts
        if not (own := np.isin(wire, rows)).any():
            return None
        distinct, places = np.unique(rows, return_inverse=True)
        restarts = np.full((len(distinct), len(self.weather.time)), np.nan)
        restarts[np.searchsorted(distinct, wire[own]), hour[own]] = thickness[own]
        return ice_mass_kg_m(radial_ice_mm=restarts[places], diameter_m=wires.diameter_m)


def _heat(forcing: Forcing, conditions: Conditions, wires: Wires) -> Floats:
    """Return the phase current that would keep ice off, and let the real one act on `forcing`."""
    water = forcing.glaze_mm_h[CENTRAL] + forcing.wet_snow_mm_h[CENTRAL]
    cells = (water > 0) | (forcing.cloud_kg_m2_s > 0)
    resistance = heat.resistance_ohm_m(at_20_c_ohm_m=wires.resistance_ohm_m, temp_c=heat.ICE_FREE_C)
    diameter, own_resistance, bundle = (
        np.broadcast_to(each, cells.shape)[cells]
        for each in (wires.diameter_m, resistance, wires.bundle)
    )
    needed = np.zeros(cells.shape)
    needed[cells] = bundle * heat.anti_icing_current_a(
        air_temp_c=conditions.air_temp_c[cells],
        normal_wind_m_s=conditions.normal_wind_m_s[cells],
        water_flux_mm_h=np.maximum(water[cells], 1e-9),
        diameter_m=diameter,
        resistance_ohm_m=own_resistance,
        pressure_hpa=conditions.pressure_hpa[cells],
    )
    if (wires.current_a > 0).any():
        forcing.joule_w_m[:] = (wires.current_a / wires.bundle) ** 2 * resistance
        forcing.current_share[:] = wires.current_a / np.where(needed > 0, needed, np.inf)
    return needed


def _over_members(figures: Mapping[str, Floats], thresholds: Sequence[float]) -> Hours:
    """Take the middle member as the estimate, outer ones as bounds, and count the chances."""
    members = figures["ratio"].shape[1]

    def member_at(name: str, share: float) -> Integers:
        known = np.count_nonzero(~np.isnan(figures[name]), axis=1, keepdims=True)
        rank = np.where(
            known < members / 2,
            members - 1,
            np.ceil((known - 1) * share) if share >= 0.5 else (known - 1) * share,
        )
        return np.take_along_axis(np.argsort(figures[name], axis=1), rank.astype(np.int64), axis=1)

    by_strain, by_motion = member_at("ratio", 0.5), member_at("galloping_index", 0.5)
    chosen = dict.fromkeys(
        ("galloping_index", "amplitude_m", "phase_gap_m", "normal_wind_m_s"), by_motion
    )
    chosen |= dict.fromkeys(
        ("radial_ice_low_mm", f"mass_{LOW}", f"diameter_{LOW}"),
        member_at("radial_ice_low_mm", _LOW_MEMBER),
    )
    chosen |= dict.fromkeys(
        ("radial_ice_high_mm", f"mass_{HIGH}", f"diameter_{HIGH}"),
        member_at("radial_ice_high_mm", _HIGH_MEMBER),
    )
    chosen |= {
        name: member_at(name, _HIGH_MEMBER) for name in ("ratio_high", "galloping_index_high")
    }
    chosen |= {
        name: member_at(name, 0.5)
        for name in ("galloping_alert", "anti_icing_current_a", "galloping_probability")
        if name in figures
    }
    reduced = {
        name: np.take_along_axis(values, chosen.get(name, by_strain), axis=1)[:, 0]
        for name, values in figures.items()
    }
    reduced["radial_ice_low_mm"] = np.minimum(
        reduced["radial_ice_low_mm"], reduced["radial_ice_mm"]
    )
    reduced["radial_ice_high_mm"] = np.maximum(
        reduced["radial_ice_high_mm"], reduced["radial_ice_mm"]
    )
    known = np.where(
        np.isnan(reduced["ratio"]), np.nan, np.count_nonzero(~np.isnan(figures["ratio"]), axis=1)
    )
    levels = level_of(ratio=figures["ratio"], thresholds=thresholds)
    reduced |= {
        f"chance_level_{level}": (levels >= level).sum(axis=1) / known
        for level in range(1, len(thresholds) + 1)
    }
    reduced["chance_galloping_warning"] = np.minimum(
        (figures["galloping_alert"] == motion.WARNING).sum(axis=1) / known, 1
    )
    return reduced
