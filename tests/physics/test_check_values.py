"""Each equation against a worked value, and against a peer's where there is one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanwatch.physics import air, galloping, glaze, wind
from spanwatch.physics.phase import Phase, phase_from_temperatures

DRAKE = {"diameter_m": 0.02814, "mass_kg_m": 1.628}


def test_wind_across_the_span_and_aloft():
    angle = wind.wind_line_angle_deg(wind_from_deg=350, span_azimuth_deg=20)
    assert wind.normal_wind_m_s(wind_speed_m_s=10, wind_line_angle_deg=angle) == pytest.approx(5)
    assert wind.wind_at_height_m_s(wind_speed_m_s=10, height_m=30) == pytest.approx(
        11.922, abs=1e-3
    )


@pytest.mark.parametrize(
    ("temp", "humidity", "pressure", "worked", "metpy"),
    [
        (1, 90, 1013.25, 0.420, 0.407),
        (2, 70, 850, -0.049, -0.091),
        (-3, 85, 1013.25, -3.720, -3.732),
    ],
)
def test_wet_bulb(temp, humidity, pressure, worked, metpy):
    found = air.wet_bulb_c(air_temp_c=temp, humidity_pct=humidity, pressure_hpa=pressure)
    assert found == pytest.approx(worked, abs=1e-3)
    assert found == pytest.approx(metpy, abs=0.05)


@given(st.floats(-40, 45), st.floats(-30, 0))
def test_wet_bulb_lies_between_dew_point_and_air(temp, spread):
    humidity = air.humidity_pct(air_temp_c=temp, dew_point_c=temp + spread)
    assert (
        temp + spread - 1e-6
        <= air.wet_bulb_c(air_temp_c=temp, humidity_pct=humidity)
        <= temp + 1e-6
    )


def test_air_matches_the_standard_atmosphere():
    assert air.density_kg_m3(temp_c=15) == pytest.approx(1.225, abs=1e-3)
    assert air.viscosity_pa_s(temp_c=15) == pytest.approx(1.789e-5, rel=1e-3)
    assert air.conductivity_w_m_k(temp_c=15) == pytest.approx(0.0253, rel=0.01)
    assert air.ice_saturation_pressure_pa(temp_c=-10) == pytest.approx(259.9, rel=1e-3)


@pytest.mark.parametrize(
    ("rain", "wet_bulb", "speed", "jones", "fram"),
    [
        (1, -2, 0, 0.3537, 0.3298),
        (2.54, -2, 5, 1.2992, 0.5879),
        (2.54, -2, 10, 2.0809, 0.7123),
        (2.54, 0, 5, 1.2992, 0.5097),
    ],
)
def test_glaze(rain, wet_bulb, speed, jones, fram):
    assert glaze.jones_radial_ice_mm_h(
        precipitation_mm_h=rain, normal_wind_m_s=speed
    ) == pytest.approx(jones, abs=1e-4)
    flat = glaze.fram_flat_ice_mm_h(
        precipitation_mm_h=rain, wet_bulb_c=wet_bulb, wind_speed_m_s=speed
    )
    assert glaze.RADIAL_PER_FLAT * flat == pytest.approx(fram, abs=1e-4)


@pytest.mark.parametrize(
    ("wet_bulb", "aloft", "phase"),
    [
        (2, np.nan, Phase.RAIN),
        (0.42, np.nan, Phase.WET_SNOW),
        (-3.72, np.nan, Phase.AMBIGUOUS),
        (-3.72, 2, Phase.FREEZING_RAIN),
        (-3.72, -1, Phase.DRY_SNOW),
        (np.nan, 2, Phase.UNKNOWN),
    ],
)
def test_phase(wet_bulb, aloft, phase):
    assert phase_from_temperatures(wet_bulb_c=wet_bulb, warmest_aloft_c=aloft) == phase


def test_galloping_index_and_that_unknown_stays_unknown():
    index = galloping.galloping_index(
        radial_ice_mm=np.array([0.35, 2, 2, np.nan]), normal_wind_m_s=np.array([5.5, 10, 30, 10])
    )
    np.testing.assert_allclose(index, [0.25, 1, 0.5, np.nan])


def test_frequency_onset_and_amplitude():
    frequency = galloping.loop_frequency_hz(
        span_m=300, horizontal_tension_n=28_000, mass_kg_m=1.628
    )
    assert frequency == pytest.approx(0.2186, abs=1e-4)
    onset = galloping.onset_wind_m_s(
        **DRAKE, frequency_hz=frequency, damping_ratio=0.005, instability=np.array([1, -1])
    )
    assert onset == pytest.approx([1.232, np.inf], abs=1e-3)
    envelope = galloping.envelope_amplitude_m(
        sag_m=6.42, diameter_m=0.02814, bundle=np.array([1, 2])
    )
    assert envelope == pytest.approx([8.099, 6.194], abs=2e-3)
    assert galloping.wind_limited_amplitude_m(
        normal_wind_m_s=10, frequency_hz=0.25
    ) == pytest.approx(10.4)
