import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from spanwatch.learn import lbp_features
from spanwatch.learn.lbp import lbp_codes, median_filtered, stretched


@st.composite
def pictures(draw):
    shape = draw(st.integers(5, 40)), draw(st.integers(5, 150))
    shades = draw(st.sampled_from([2, 5, 256]))  # few shades give many ties
    return np.random.default_rng(shape).integers(0, shades, shape).astype(np.uint8)


def codes_by_interpolation(grey):
    rows, columns = np.indices(grey.shape)[:, 1:-1, 1:-1]
    codes = 0
    for bit, angle in enumerate(np.arange(8) * np.pi / 4):
        places = rows - np.sin(angle), columns + np.cos(angle)
        sample = ndimage.map_coordinates(grey.astype(float), places, order=1, mode="nearest")
        codes = codes + ((sample >= grey[1:-1, 1:-1] - 1e-9) << bit)
    return codes


def medians_by_scipy(grey):
    filtered = grey.copy()
    filtered[1:-1, 1:-1] = ndimage.median_filter(grey, 3)[1:-1, 1:-1]
    return filtered


@given(pictures())
def test_each_stage_is_scipys(grey):
    np.testing.assert_array_equal(median_filtered(grey), medians_by_scipy(grey))
    np.testing.assert_array_equal(lbp_codes(grey), codes_by_interpolation(grey))


def test_the_whole_chain_counts_each_regions_uniform_patterns():
    grey = np.random.default_rng(0).integers(60, 112, (32, 47)).astype(np.uint8)
    codes = codes_by_interpolation(medians_by_scipy((grey - 60) * 5))
    uniform = [code for code in range(256) if (f"{code:08b}" * 2)[:9].count("01") <= 1]
    expected = [
        [*(np.mean(region == code) for code in uniform), np.mean(~np.isin(region, uniform))]
        for band in np.vsplit(codes, 3)
        for region in np.hsplit(band, 3)
    ]
    assert np.shape(expected) == (9, 59)
    np.testing.assert_allclose(lbp_features(grey), np.ravel(expected))
    np.testing.assert_allclose(lbp_features(np.asfortranarray(grey) / 300), np.ravel(expected))


def test_rounding_invents_no_texture():
    assert (lbp_codes(stretched(np.full((9, 9), 0.3))) == 255).all()
    assert (lbp_features(np.full((9, 9), 0.3)).reshape(9, 59)[:, 57] == 1).all()


def test_a_sample_that_equals_the_centre_counts_as_one():
    ramp = np.add.outer(np.arange(9), np.arange(9)).astype(np.uint8) * 7
    assert (lbp_codes(ramp) == 0b11100011).all()  # north-east and south-west are ties


@given(pictures())
def test_rotation_invariant_patterns_survive_a_quarter_turn(grey):
    upright, turned = (
        lbp_features(each, regions=1, patterns="rotation_invariant")
        for each in (grey, np.rot90(grey))
    )
    assert len(upright) == 36
    np.testing.assert_array_equal(upright, turned)


@pytest.mark.parametrize(
    ("picture", "message"),
    [(np.zeros((9, 9, 3)), "2-D"), (np.zeros((4, 90)), "cut"), (np.full((9, 9), np.nan), "NaN")],
)
def test_what_is_no_grey_picture_is_refused(picture, message):
    with pytest.raises(ValueError, match=message):
        lbp_features(picture)
