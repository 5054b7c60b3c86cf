"""Ice growth, heat, cables and ellipses, against worked values and other libraries' results."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from linerate.equations import ieee738, radiative_cooling

from spanwatch.physics import air, cable, ellipses, galloping, heat, ice, levels, rime

D, WEIGHT, STIFFNESS = 0.02814, 1.628 * 9.80665, 69.6e3 * 468.6
STRUNG = {
    "tension_n": 28_000,
    "load_n_m": WEIGHT,
    "stiffness_n": STIFFNESS,
    "expansion_per_k": 18.8e-6,
}


@given(st.floats(0, 200))
def test_thickness_and_mass_are_each_others_inverse(thickness):
    mass = ice.ice_mass_kg_m(radial_ice_mm=thickness, diameter_m=D)
    assert ice.radial_ice_mm(ice_mass_kg_m=mass, diameter_m=D) == pytest.approx(thickness, abs=1e-9)


def test_loads():
    assert ice.ice_mass_kg_m(radial_ice_mm=np.array([10, 15]), diameter_m=D) == pytest.approx(
        [1.0784, 1.8296], abs=1e-4
    )
    blown = cable.wind_load_n_m(normal_wind_m_s=15, diameter_m=D + 0.03, air_density_kg_m3=1.29)
    assert blown == pytest.approx(8.438, abs=1e-3)
    assert cable.swing_deg(
        wind_load_n_m=blown, weight_n_m=cable.weight_n_m(mass_kg_m=1.628 + 1.8296)
    ) == pytest.approx(13.97, abs=0.01)


@pytest.mark.parametrize(
    ("wind", "diameter", "temp", "water", "inertia", "hits", "grams_an_hour", "density"),
    [
        (10, 0.03, -5, 0.3, 0.876, 0.2583, 83.7, 689),
        (20, 0.03, -10, 0.2, 1.778, 0.4135, 178.6, 728),
        (10, 0.1, -5, 0.3, 0.263, 0.0301, 32.5, 354),
    ],
)
def test_rime(wind, diameter, temp, water, inertia, hits, grams_an_hour, density):
    here = {"normal_wind_m_s": wind, "air_temp_c": temp}
    stokes = rime.droplet_inertia(**here, diameter_m=diameter, droplet_m=20e-6)
    reynolds = heat.reynolds(wind_m_s=wind, diameter_m=20e-6, temp_c=temp)
    assert (stokes, share := rime.collision_efficiency(stokes, reynolds)) == pytest.approx(
        (inertia, hits), abs=6e-4
    )
    assert (grams_a_second := share * water * wind * diameter) * 3600 == pytest.approx(
        grams_an_hour, abs=0.1
    )
    warming = heat.wet_warming_k(air_temp_c=temp, vapour_pa=air.saturation_pressure_pa(temp_c=temp))
    assert (
        rime.frozen_fraction(
            -warming * heat.iced_conductance_w_m_k(**here, diameter_m=diameter),
            grams_a_second / 1000,
            temp,
        )
        == 1
    )
    assert rime.rime_density_kg_m3(
        **here, inertia=stokes, droplet_reynolds=reynolds, droplet_m=20e-6
    ) == pytest.approx(density, abs=1)


def test_fog_water_and_iso_classes():
    assert rime.cloud_water_g_m3(visibility_m=100) == pytest.approx(0.226, abs=1e-3)
    assert rime.iso_rime_class(ice_mass_kg_m=np.array([0.5, 0.6, 51])).tolist() == [1, 2, 10]


def test_melting_and_sublimation():
    warm, cold = (
        heat.iced_conductance_w_m_k(normal_wind_m_s=5, diameter_m=0.04814, air_temp_c=temp)
        for temp in (3, -5)
    )
    assert warm / (np.pi * 0.04814) == pytest.approx(66.6, abs=0.05)
    warming = heat.wet_warming_k(air_temp_c=3, vapour_pa=0.9 * air.saturation_pressure_pa(temp_c=3))
    assert warm * warming / rime.FUSION_J_KG * 3600 == pytest.approx(0.443, abs=1e-3)
    dried = heat.sublimation_kg_m_s(
        conductance_w_m_k=cold, air_temp_c=-5, vapour_pa=0.7 * air.saturation_pressure_pa(temp_c=-5)
    )
    assert dried * 3.6e6 == pytest.approx(24.0, abs=0.05)


def amperes(temp, wind, water=0):
    ohm_m = (0.07245 + (0.08637 - 0.07245) * (1 - 25) / 50) / 1000
    return heat.anti_icing_current_a(
        air_temp_c=temp,
        normal_wind_m_s=wind,
        water_flux_mm_h=water,
        diameter_m=D,
        resistance_ohm_m=ohm_m,
    ), ohm_m


def test_anti_icing_current():
    flux = np.hypot(2, 3.6 * 5 * 0.067 * 2**0.846)
    assert [amperes(*case)[0] for case in ((-2, 3), (-5, 5), (-5, 5, flux))] == pytest.approx(
        [417.7, 680.8, 855.7], abs=0.15
    )


@given(st.floats(-25, 0), st.floats(1, 25))
def test_dry_anti_icing_current_is_linerates(temp, wind):
    (current, ohm_m), film = amperes(temp, wind), (temp + 1) / 2
    cooling = ieee738.convective_cooling
    viscosity = cooling.compute_dynamic_viscosity_of_air(film) / cooling.compute_air_density(
        film, 0
    )
    forced = cooling.compute_forced_convection(
        1, wind * D / viscosity, cooling.compute_thermal_conductivity_of_air(film), 1, temp
    )
    assert current**2 * ohm_m == pytest.approx(
        forced + radiative_cooling.compute_radiative_cooling(1, temp, D, 0.8), rel=0.005
    )


def test_the_catenary_matches_otls_models():
    level = {"span_m": 1000, "tension_n": 1000, "load_n_m": 0.5}
    assert [
        each(**level) for each in (cable.sag_m, cable.length_m, cable.greatest_tension_n)
    ] == pytest.approx([62.83, 1010.45, 1031.41], abs=0.01)
    assert [
        each(**level, rise_m=-500) for each in (cable.length_m, cable.greatest_tension_n)
    ] == pytest.approx([1127.39, 1275.78], abs=0.01)


@pytest.mark.parametrize(
    ("temp", "ice_kg_m", "wind_n_m", "spans", "worked", "mechaphlowers"),
    [
        (-5, 0, 0, [300], 31_640, 31_638),
        (75, 0, 0, [300], 21_148, 21_154),
        (-5, 1.8296, 0, [300], 52_169, 52_158),
        (-5, 1.8296, 8.438, [300], 53_220, 53_236),
        (-5, 1.8296, 0, [250, 300, 400], 53_031, 52_789),
    ],
)
def test_change_of_state(temp, ice_kg_m, wind_n_m, spans, worked, mechaphlowers):
    ruling = cable.ruling_span_m(
        sum_of_cubes_m3=np.sum(np.power(spans, 3)), sum_of_spans_m=sum(spans)
    )
    load = np.hypot(WEIGHT + 9.80665 * ice_kg_m, wind_n_m)
    tension = cable.changed_tension_n(
        **STRUNG, new_load_n_m=load, warming_k=temp - 15, ruling_span_m=ruling
    )
    assert tension == pytest.approx(worked, abs=2)
    assert tension == pytest.approx(mechaphlowers, rel=0.005)


@given(st.floats(5, 3000), st.floats(0.2, 100), st.floats(-80, 150))
def test_a_change_of_state_undoes_itself(span, factor, warming):
    there = cable.changed_tension_n(
        **STRUNG, new_load_n_m=factor * WEIGHT, warming_k=warming, ruling_span_m=span
    )
    loaded = STRUNG | {"tension_n": there, "load_n_m": factor * WEIGHT}
    assert cable.changed_tension_n(
        **loaded, new_load_n_m=WEIGHT, warming_k=-warming, ruling_span_m=span
    ) == pytest.approx(28_000, rel=1e-5)


def test_a_failed_root_leaves_the_other_spans_alone():
    tension = cable.changed_tension_n(
        **STRUNG,
        new_load_n_m=np.array([WEIGHT, 0, WEIGHT]),
        warming_k=np.array([0, 200, 60]),
        ruling_span_m=300,
    )
    assert tension.dtype == np.float64
    assert tension == pytest.approx([28_000, np.nan, 21_148], abs=1, nan_ok=True)


def test_dead_ended_frequencies_match_slenderpy():
    found = galloping.dead_end_frequency_hz(
        span_m=np.array([150, 300, 450]),
        horizontal_tension_n=28_000,
        mass_kg_m=1.628,
        stiffness_n=STIFFNESS,
    )
    assert found == pytest.approx([0.5684, 0.4157, 0.3565], abs=5e-4)


def test_ellipses_and_flashover():
    assert ellipses.rus_one_loop(sag_m=6.42, swing_deg=10) == pytest.approx(
        (8.330, 3.332, 1.605, 5), abs=1e-3
    )
    assert ellipses.rus_two_loops(span_m=300, sag_m=6.42)[:3] == pytest.approx(
        (2.577, 1.664, 0.515), abs=1e-3
    )
    assert ellipses.rus_two_loops(span_m=400, sag_m=12)[:3] == pytest.approx(
        (4.557, 2.277, 0.911), abs=1e-3
    )
    gaps = ellipses.gap_m(
        ellipse=ellipses.cigre(amplitude_m=8.1),
        across_m=np.array([0, 4, 2, 2.5]),
        up_m=np.array([9, 0, 6, 6]),
    )
    assert gaps[:3] == pytest.approx([0.9, 0.76, 0])
    assert gaps[3] > 0
    assert ellipses.flashover_gap_m(voltage_kv=np.array([115, 345])) == pytest.approx([0.46, 1.07])


@given(st.floats(0.01, 15), st.floats(-15, 15), st.floats(-15, 15))
def test_the_gap_is_the_least_distance_between_two_outlines(amplitude, across, up):
    turn = np.linspace(0, 2 * np.pi, 720)
    outline = amplitude * (0.2 * np.cos(turn) + 0.5j * np.sin(turn))
    least = np.abs(outline[:, None] - outline - complex(across, up)).min()
    assert ellipses.gap_m(
        ellipse=ellipses.cigre(amplitude_m=amplitude), across_m=across, up_m=up
    ) == pytest.approx(least, abs=0.04)


def test_levels_include_their_lower_bounds():
    ratios = np.array([0, 0.0499, 0.05, 0.1 + 0.2, 0.5, 0.7, 0.85, 0.999, 1, np.inf, np.nan])
    assert levels.level_of(ratio=ratios).tolist() == [0, 0, 1, 2, 3, 4, 5, 5, 6, 6, levels.UNKNOWN]
