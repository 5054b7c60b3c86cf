"""Files that a release saved still open, and give the answers that they gave then."""

from pathlib import Path

import polars as pl
import pytest
from fixtures.make import FILES, answers
from polars.testing import assert_frame_equal

from spanwatch import galloping
from spanwatch.simulation import simulate_galloping

FIXTURES = Path(__file__).parent / "fixtures"
SAVED = sorted(
    path.with_name(path.name.removesuffix(".answers.parquet"))
    for path in FIXTURES.glob("*/*.answers.parquet")
)


def with_release(path):
    return f"{path.parent.name}/{path.name}"


def test_every_kind_of_file_is_kept():
    assert set(FILES) <= {path.name for path in SAVED}, "Run python tests/fixtures/make.py"


@pytest.mark.parametrize("path", SAVED, ids=with_release)
def test_a_saved_file_gives_the_same_answers(path):
    expected = pl.read_parquet(f"{path}.answers.parquet")
    found = answers(path.parent, path.name).select(expected.columns)
    assert_frame_equal(found, expected, check_dtypes=False, abs_tol=1e-3)


@pytest.mark.parametrize(
    "path", [path for path in SAVED if path.name.startswith("galloping")], ids=with_release
)
def test_a_saved_galloping_model_can_be_updated(path):
    before = galloping.Model.load(path)
    after = galloping.update(path, simulate_galloping(600, seed=2)).model
    assert (after.feature_names, after.recipe.method) == (
        before.feature_names,
        before.recipe.method,
    )
