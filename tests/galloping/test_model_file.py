import json
import pickle

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from spanwatch import modelfile
from spanwatch.errors import ModelFileError
from spanwatch.galloping import Model, predict


@pytest.fixture(scope="module")
def saved(training, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "模型.spanwatch"
    training.model.save(path)
    return path


def test_a_saved_model_predicts_and_saves_the_same(training, saved, next_winter, tmp_path):
    assert predict(saved, next_winter).table.equals(predict(training.model, next_winter).table)
    Model.load(saved).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


def test_it_holds_plain_arrays_and_json_but_no_site_name(saved, winter):
    with safetensors.safe_open(saved, "numpy") as stored:
        entry = json.loads(stored.metadata()["spanwatch"])
    assert entry["format_version"] == 1
    wind = {
        "name": "wind_speed_m_s",
        "unit": "m/s",
        "low": winter["wind_speed_m_s"].min(),
        "high": winter["wind_speed_m_s"].max(),
    }
    assert wind in entry["model"]["features"]
    assert [each["held_out"] for each in entry["model"]["scores"]] == ["time", "random"]
    assert "T01" not in json.dumps(entry)


@given(share=st.floats(0, 0.9999), cut=st.booleans())
def test_any_cut_or_changed_byte_is_refused_or_harmless(saved, share, cut):
    content = bytearray(saved.read_bytes())
    place = int(share**4 * len(content))  # most often in the description
    content[place:] = b"" if cut else bytes([content[place] ^ 1]) + content[place + 1 :]
    (damaged := saved.with_name("damaged")).write_bytes(content)
    with pytest.raises(ModelFileError):
        Model.load(damaged)


@pytest.mark.parametrize(
    "content", [b"", b"time,wind\n", pickle.dumps({}), safetensors.numpy.save({"a": np.ones(3)})]
)
def test_foreign_files_are_refused(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(ModelFileError, match="not a spanwatch model"):
        Model.load(tmp_path / "file")


def test_a_newer_format_asks_for_an_upgrade(training, tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(modelfile, "FORMAT_VERSION", 2)
        training.model.save(tmp_path / "model")
    with pytest.raises(ModelFileError, match="Upgrade spanwatch"):
        Model.load(tmp_path / "model")
