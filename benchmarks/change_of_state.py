"""Times the change of state beside mechaphlowers, on sections of level 300 m spans of Drake.

mechaphlowers also solves the swing of every string, which a ruling span takes to be even.
"""

import numpy as np
from common import on_one_core, print_row
from contender import best_time

from spanwatch.physics import cable, ice

SPAN_M, TENSION_N, STRUNG_C, ICED_C = 300.0, 28_000.0, 15.0, -5.0
DRAKE = {
    "diameter_mm": 28.14, "area_mm2": 468.6, "mass_kg_m": 1.628, "modulus_gpa": 69.6,
    "expansion_per_k": 18.8e-6,
}  # fmt: skip
ICE_MM = np.linspace(0, 20, 168)  # a week of hours


def our_tensions(spans: int) -> np.ndarray:
    """Solve every span and hour on its own, as an outlook does."""
    ice_kg_m = ice.ice_mass_kg_m(
        radial_ice_mm=np.tile(ICE_MM, (spans, 1)), diameter_m=DRAKE["diameter_mm"] / 1000
    )
    return cable.changed_tension_n(
        tension_n=TENSION_N,
        load_n_m=cable.weight_n_m(mass_kg_m=DRAKE["mass_kg_m"]),
        new_load_n_m=cable.weight_n_m(mass_kg_m=DRAKE["mass_kg_m"] + ice_kg_m),
        warming_k=ICED_C - STRUNG_C,
        ruling_span_m=SPAN_M,
        stiffness_n=DRAKE["modulus_gpa"] * DRAKE["area_mm2"] * 1000,
        expansion_per_k=DRAKE["expansion_per_k"],
    )


if __name__ == "__main__":
    print_row("Spans, by 168 h", "ms", "× mechaphlowers", "Greatest difference", header=True)
    for spans in 3, 30:
        job = DRAKE | {
            "spans": spans, "span_m": SPAN_M, "tension_n": TENSION_N, "strung_c": STRUNG_C,
            "iced_c": ICED_C, "ice_mm": ICE_MM.tolist(),
        }  # fmt: skip
        theirs = on_one_core("mechaphlowers", job)
        seconds, tensions = best_time(lambda spans=spans: our_tensions(spans))
        difference = np.abs(tensions.T / theirs["tensions"] - 1).max()
        print_row(
            spans, f"{seconds * 1000:.2f}", f"{theirs['solve'] / seconds:,.0f}", f"{difference:.2%}"
        )
