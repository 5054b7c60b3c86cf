"""Times mechaphlowers on a section from standard input. It runs in the peers' environment."""

import pickle
import sys
import time

import mechaphlowers
import pandas as pd
from mechaphlowers.data.catalog import sample_cable_catalog

GRAVITY_M_S2 = 9.81  # its own value
GLAZE_N_M3 = 900 * GRAVITY_M_S2


def strung_section(job):
    """Return its engine for the job's section, on weightless strings."""
    towers = job["spans"] + 1
    section = pd.DataFrame(
        {
            "name": [str(tower) for tower in range(towers)],
            "suspension": [False, *[True] * (towers - 2), False],
            "conductor_attachment_altitude": 50.0,
            "crossarm_length": 0.0,
            "line_angle": 0.0,
            "insulator_length": [0.01, *[3.0] * (towers - 2), 0.01],
            "span_length": [*[job["span_m"]] * job["spans"], float("nan")],
            "insulator_mass": 0.0,
        }
    )
    cable = sample_cable_catalog.get_as_object(["ASTER600"])
    cable._data = cable._data.assign(
        section=job["area_mm2"],
        diameter=job["diameter_mm"],
        linear_mass=job["mass_kg_m"],
        young_modulus=job["modulus_gpa"] * 1000,
        dilatation_coefficient=job["expansion_per_k"],
    )
    engine = mechaphlowers.BalanceEngine(
        cable,
        mechaphlowers.SectionArray(
            section,
            sagging_parameter=job["tension_n"] / job["mass_kg_m"] / GRAVITY_M_S2,
            sagging_temperature=job["strung_c"],
        ),
    )
    engine.solve_adjustment()
    engine.cable_loads.ice_density = GLAZE_N_M3
    return engine


def main():
    job = pickle.load(sys.stdin.buffer)
    engine = strung_section(job)
    tensions = []
    start = time.perf_counter()
    for ice_mm in job["ice_mm"]:
        engine.solve_change_state(ice_thickness=ice_mm / 1000, new_temperature=job["iced_c"])
        tensions.append(engine.span_model.T_h()[: job["spans"]].tolist())
    return {"solve": time.perf_counter() - start, "tensions": tensions}


if __name__ == "__main__":
    pickle.dump(main(), sys.stdout.buffer)
