"""A damaged picture, model or file of zeros is refused by name, or gives a sound result."""

import io
import json

import numpy as np
import pytest
from damage import damaged_bytes, damaged_json, fuzzing, read_or_refused
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from spanwatch import galloping, health, read_picture
from spanwatch.pictures import FORMATS, small_jpeg, time_taken
from spanwatch.simulation import simulate_galloping, simulate_line


@pytest.fixture
def file(tmp_path):
    return tmp_path / "given"


@pytest.fixture(scope="module")
def models(tmp_path_factory, training):
    """Each kind's file, and how to score some rows with it."""
    folder, rows = tmp_path_factory.mktemp("models"), simulate_galloping(400, seed=2)
    training.model.save(folder / "galloping")
    health.train(rows, label="galloping", split="random").model.save(folder / "health")
    return {
        "galloping": (folder / "galloping", lambda path: galloping.predict(path, rows[:30]).table),
        "health": (folder / "health", lambda path: health.predict(path, rows[:30]).table),
    }


@pytest.mark.filterwarnings("ignore::UserWarning")  # Pillow's, on damaged metadata
@pytest.mark.parametrize("kind", FORMATS)
@fuzzing
@given(data=st.data())
def test_a_picture(file, kind, data):
    picture = Image.fromarray(np.arange(192, dtype=np.uint8).reshape(8, 8, 3))
    (exif := Image.Exif()).update({274: 6, 306: "2025:01:10 06:30:00"})
    picture.save(content := io.BytesIO(), kind, exif=exif)
    file.write_bytes(data.draw(damaged_bytes(content.getvalue())))
    time_taken(file)
    with read_or_refused(file.name):
        grey = read_picture(file)
        assert (grey.ndim, grey.dtype) == (2, np.uint8)
        assert small_jpeg(file).startswith(b"\xff\xd8")


@pytest.mark.parametrize("kind", ["galloping", "health"])
@fuzzing
@given(data=st.data())
def test_a_damaged_model_never_gives_another_answer(file, models, kind, data):
    path, predict = models[kind]
    content = path.read_bytes()
    end = data.draw(st.sampled_from([100, 8 + int.from_bytes(content[:8], "little"), len(content)]))
    file.write_bytes(data.draw(damaged_bytes(content[:end])) + content[end:])
    with read_or_refused(file.name):
        assert predict(file).equals(predict(path))


@fuzzing
@given(damaged_json({"format_version": 1, "zeros": {"Ridge / T3": {"first_n": 9, "latest_n": 8}}}))
def test_zeros(file, document):
    storm = simulate_line()
    file.write_text(json.dumps(document))
    with read_or_refused(file.name):
        table = health.assess(storm.readings.tail(40), storm.line, zeros=file).table
        assert table.drop_nulls("level")["radial_ice_mm"].is_finite().all()
