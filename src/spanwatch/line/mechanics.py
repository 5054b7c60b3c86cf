"""A line's wires as arrays, and their tension, sag and health under a given ice and wind."""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from spanwatch.arrays import Amounts, Floats, Integers
from spanwatch.physics import cable, ice
from spanwatch.physics.levels import TENSION_LIMIT, margin_used

CAUSES = ("ice", "tension", "clearance")


@dataclass(frozen=True)
class Wires:
    """Columns of a line's wires. Every figure of a bad span is NaN."""

    length_m: Floats
    rise_m: Floats
    ruling_span_m: Floats
    azimuth_deg: Floats
    elevation_m: Floats
    attachment_height_m: Floats
    shear_exponent: Floats
    wind_factor: Floats
    diameter_m: Floats
    mass_kg_m: Floats
    strength_n: Floats
    stiffness_n: Floats
    expansion_per_k: Floats
    resistance_ohm_m: Floats
    bundle: Floats
    tension_n: Floats
    reference_temp_c: Floats
    design_ice_mm: Floats
    spare_clearance_m: Floats
    phase_dx_m: Floats
    phase_dz_m: Floats
    voltage_kv: Floats
    current_a: Floats

    @classmethod
    def of(cls, wires: pl.DataFrame) -> Self:
        """Take the columns of `Line.wires`."""
        sound = wires.select(
            pl.when(pl.col("problem").is_null()).then(pl.col(each.name for each in fields(cls)))
        )
        return cls(*(column.to_numpy() for column in sound))

    def __getitem__(self, rows: Integers | tuple[slice, None]) -> Self:
        return replace(self, **{name: values[rows] for name, values in vars(self).items()})

    def tension(self, load_n_m: Amounts, temp_c: Amounts) -> Floats:
        """Return the horizontal tension, as if the whole section bore this load."""
        return cable.changed_tension_n(
            tension_n=self.tension_n,
            load_n_m=cable.weight_n_m(mass_kg_m=self.mass_kg_m),
            new_load_n_m=load_n_m,
            warming_k=temp_c - self.reference_temp_c,
            ruling_span_m=self.ruling_span_m,
            stiffness_n=self.stiffness_n,
            expansion_per_k=self.expansion_per_k,
        )

    def sag(self, load_n_m: Amounts, tension_n: Amounts) -> Floats:
        """Return the sag."""
        return cable.sag_m(
            span_m=self.length_m, tension_n=tension_n, load_n_m=load_n_m, rise_m=self.rise_m
        )

    def greatest_tension(self, load_n_m: Amounts, tension_n: Amounts) -> Floats:
        """Return the tension at the upper end."""
        return cable.greatest_tension_n(
            span_m=self.length_m, tension_n=tension_n, load_n_m=load_n_m, rise_m=self.rise_m
        )


class Bare(NamedTuple):
    """The sag and greatest tension at the same temperature, with no ice or wind."""

    temp_c: Amounts
    sag_m: Floats
    greatest_tension_n: Floats


class Strain(NamedTuple):
    """The state of loaded wires. `ratio` is the unclipped health, and `cause` indexes `CAUSES`."""

    radial_ice_mm: Floats
    tension_n: Floats
    share_of_strength: Floats
    sag_m: Floats
    """In calm air, which is the worst case for the ground."""
    ratio: Floats
    cause: Integers


def bare(wires: Wires, temp_c: Amounts) -> Bare:
    """Return the state that ice and wind are measured from."""
    weight = cable.weight_n_m(mass_kg_m=wires.mass_kg_m)
    tension = wires.tension(weight, temp_c)
    return Bare(temp_c, wires.sag(weight, tension), wires.greatest_tension(weight, tension))


def strain(wires: Wires, unloaded: Bare, ice_kg_m: Floats, wind_load_n_m: Amounts) -> Strain:
    """Grade wires by the most used of three margins: design ice, tension and ground clearance."""
    weight = cable.weight_n_m(mass_kg_m=wires.mass_kg_m + ice_kg_m)
    load = np.sqrt(weight**2 + wind_load_n_m**2)
    tension = wires.tension(load, unloaded.temp_c)
    greatest = wires.greatest_tension(load, tension)
    sag = wires.sag(weight, wires.tension(weight, unloaded.temp_c))
    thickness = ice.radial_ice_mm(ice_mass_kg_m=ice_kg_m, diameter_m=wires.diameter_m)
    by_ice = thickness / wires.design_ice_mm
    by_tension = margin_used(
        rise=greatest - unloaded.greatest_tension_n,
        margin=TENSION_LIMIT * wires.strength_n - unloaded.greatest_tension_n,
    )
    by_clearance = margin_used(rise=sag - unloaded.sag_m, margin=wires.spare_clearance_m)
    loaded = np.maximum(by_ice, by_tension)
    is_clearance = by_clearance > loaded  # never, where the clearance is not known
    cause = np.where(is_clearance, np.int8(2), by_tension > by_ice)
    return Strain(
        thickness,
        tension,
        greatest / wires.strength_n,
        sag,
        np.where(is_clearance, by_clearance, loaded),
        cause,
    )
