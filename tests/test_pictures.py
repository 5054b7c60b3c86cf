import numpy as np
import pytest
from PIL import ExifTags, Image

import spanwatch

GREY = np.add.outer(np.arange(40) * 2, np.arange(60) * 3).astype(np.uint8)


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        ("RGB", "覆冰 Mast-Ö7.JPG"), ("CMYK", "a.jpg"), ("L", "a.jpg"), ("RGBA", "a.png"),
        ("LA", "a.png"), ("P", "a.gif"), ("RGB", "a.bmp"), ("RGB", "a.webp"), ("RGB", "a.avif"),
        ("F", "a.tif"), ("L", "a.pgm"),
    ],
)  # fmt: skip
def test_every_form_gives_the_same_grey(tmp_path, mode, name):
    Image.fromarray(GREY).convert(mode).save(tmp_path / name, quality=98)
    read = spanwatch.read_picture(tmp_path / name)
    assert read.dtype == np.uint8
    np.testing.assert_allclose(read, GREY, atol=3)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path, name):
    Image.fromarray(GREY.astype(np.uint16) * 257).save(tmp_path / name)
    np.testing.assert_array_equal(spanwatch.read_picture(tmp_path / name), GREY)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_a_turned_camera_gives_an_upright_picture(tmp_path, name, orientation, turns):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(np.rot90(GREY, turns)).convert("RGB").save(tmp_path / name, exif=exif)
    np.testing.assert_allclose(spanwatch.read_picture(tmp_path / name), GREY, atol=4)


def test_colours_weigh_as_in_bt_601_and_transparency_is_white(tmp_path):
    pixels = [[[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [9, 9, 9, 0]]]
    Image.fromarray(np.array(pixels, np.uint8)).save(tmp_path / "a.png")
    assert spanwatch.read_picture(tmp_path / "a.png").tolist() == [[76, 150, 29, 255]]


def test_a_picture_that_cannot_be_read_is_named_with_the_cause(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "cut.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "cut.jpg").read_bytes()[:-100])
    (tmp_path / "page.jpg").write_text("<html>404</html>")
    causes = {"cut.jpg": "damaged", "page.jpg": "not a picture", "gone.jpg": "No such file"}
    for name, cause in causes.items():
        with pytest.raises(spanwatch.SpanwatchError, match=f"{name}.*{cause}"):
            spanwatch.read_picture(tmp_path / name)


@pytest.mark.parametrize("side", [9000, 10_000, 60_000])
def test_a_huge_picture_is_refused_by_its_header(tmp_path, side):
    (tmp_path / "huge.pgm").write_text(f"P5 {side} {side} 255 ")
    with pytest.raises(spanwatch.SpanwatchError, match="over 80 megapixels"):
        spanwatch.read_picture(tmp_path / "huge.pgm")
