"""Missing data never reads as safe. All rows here are simulated."""

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest

from spanwatch import health
from spanwatch.health.classifiers import fit_ladder
from spanwatch.health.encoding import Filling
from spanwatch.health.grader import Decision
from spanwatch.health.grading import RAISED, WITHHELD
from spanwatch.health.guard import Guard, losses_to_rehearse
from spanwatch.simulation import simulate_health

CAMERA = cs.by_name("picture")
LOADS = cs.ends_with("tension_n")
MECHANICS = LOADS | cs.ends_with("deflection_deg", "inclination_deg", "current_a")
WEATHER = cs.numeric() - MECHANICS - cs.by_name("level", "diameter_mm", "bundle")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    made = simulate_health(tmp_path_factory.mktemp("winter"), 900)
    return health.train(made.samples, split="time").model


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    made = simulate_health(tmp_path_factory.mktemp("next_winter"), 1500, seed=11)
    return made.table.with_columns(picture=f"{made.samples.parent}/" + pl.col("picture"))


@pytest.mark.parametrize(
    "lost",
    [
        pytest.param(cs.empty(), id="nothing"),
        pytest.param(CAMERA, id="camera"),
        pytest.param(WEATHER, id="weather"),
        pytest.param(LOADS - cs.starts_with("far_"), id="one load cell"),
        pytest.param(LOADS, id="all load cells"),
        pytest.param(MECHANICS, id="mechanics"),
        pytest.param(MECHANICS | WEATHER, id="all sensors"),
        pytest.param(MECHANICS | CAMERA, id="all but weather"),
        pytest.param(LOADS | WEATHER | CAMERA, id="all but angles"),
    ],
)
def test_few_high_levels_are_graded_far_too_low_whatever_is_lost(model, later, lost):
    high = health.predict(model, later.drop(lost)).table.filter(pl.col("level") >= 3)
    assert len(high) > 80
    assert (high["level"] - high["predicted"] >= 2).sum() <= 0.2 * len(high)


@pytest.mark.parametrize(("lost", "least"), [(CAMERA, 0.75), (WEATHER, 0.8), (MECHANICS, 0.6)])
def test_one_failure_leaves_a_useful_grade(model, later, lost, least):
    graded = health.predict(model, later.drop(lost)).table
    assert graded["predicted"].null_count() < 0.02 * len(graded)  # some pictures are black
    assert (graded["predicted"] == graded["level"]).mean() > least


def test_pictures_add_to_the_sensors(model, later):
    trial = health.evaluate(model, later).trial
    (sensors,) = (each for each in trial.losses if each.name == "Sensors alone")
    assert trial.scores.accuracy > sensors.accuracy + 0.02
    assert trial.scores.macro_f1 > sensors.macro_f1


def test_a_raised_grade_is_flagged(model, later):
    graded = health.predict(model, later.drop(MECHANICS)).table
    raised = graded.filter(pl.col("flags").str.contains(RAISED))
    likeliest = raised.select("^probability_.*$").to_numpy().argmax(axis=1)
    assert len(raised) > 10
    assert raised["predicted"].min() >= 2
    assert (raised["predicted"].to_numpy() > likeliest).mean() > 0.95


def test_weather_alone_clears_a_mild_day_but_gives_no_grade_in_a_storm(model, later):
    graded = health.predict(model, later.drop(MECHANICS | CAMERA)).table
    assert graded.filter(pl.col("air_temp_c") > 6)["predicted"].eq_missing(0).mean() > 0.9
    withheld = graded.filter(pl.col("predicted").is_null())
    assert withheld["reason"].unique().to_list() == [WITHHELD]
    assert withheld["probability_0"].is_null().all()
    assert (withheld["level"] >= 3).sum() > 0.5 * (graded["level"] >= 3).sum()


def test_a_larger_allowance_raises_fewer_grades(later):
    table = later.drop(MECHANICS | CAMERA).head(700)
    models = (
        health.train(table, split="random", settings={"too_low": share, "epochs": 5}).model
        for share in (0.05, 0.6)
    )
    careful, bold = (health.predict(each, table).flags.get(RAISED, 0) for each in models)
    assert careful > 2 * bold


def test_numbered_classes_that_follow_no_scale_are_still_learned():
    random = np.random.default_rng(0)
    level = np.arange(350) % 7
    readings = 5 * np.eye(7)[level] + random.normal(size=(350, 7))
    table = pl.DataFrame(readings).with_columns(level=level)
    assert health.train(table, settings={"epochs": 5}).held_out.scores.accuracy > 0.95


def test_the_guard_takes_the_chance_of_the_mildest_failure_that_covers_a_row():
    losses = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0]], bool)
    guard = Guard(np.array([0, 1, 4, 5]), losses, np.array([0.2, 0.1, 0.02]), withholds=False)
    missing = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], bool)
    for chance, floors in (0.3, [2] * 4), (0.15, [0, 2, 2, 2]), (0.05, [0, 0, 2, 2]):
        probability = np.tile([1 - chance, 0, 0, chance], (4, 1))
        assert guard.floors(probability, missing).tolist() == floors


def test_a_rehearsal_leaves_the_allowed_share_too_low():
    codes = np.repeat([0, 1], [80, 20])
    chance = np.arange(1, 21) / 100 * np.array([[1], [0.001]])
    probability = np.stack([1 - chance, chance], axis=2)
    guard = Guard.rehearsed(
        np.array([0, 3]),
        codes,
        np.array([[False], [True]]),
        lambda _: (probability, probability.argmax(axis=2)),
        too_low=0.1,
        withholds=False,
    )
    assert guard.worrying == pytest.approx([0.03, 0.01])  # the second is held at its floor


def test_every_row_that_an_expert_takes_is_covered_by_a_rehearsal():
    losses = losses_to_rehearse(list("abcd"), ["c", "d"], [["a", "b"]])
    for gaps in np.ndindex(2, 2, 2, 2):
        assert (losses >= gaps).all(axis=1).any() == (gaps[2:] != (1, 1))


def test_a_missing_reading_follows_its_twin():
    random = np.random.default_rng(0)
    rows = random.normal(size=(500, 1)) * [1, 1, 0] + random.normal(size=(500, 3)) * [0.05, 0.05, 1]
    rows[::7, 0] = np.nan
    filled = Filling.of(rows)(np.array([[np.nan, 3, 0], [1, 2, 3]]))
    np.testing.assert_allclose(filled, [[3, 3, 0], [1, 2, 3]], atol=0.2)


def test_a_ladder_recovers_its_slopes_and_rungs():
    random = np.random.default_rng(0)
    estimated = random.normal(size=(20_000, 2))
    codes = np.searchsorted([-1, 0.5, 3], 2 * estimated[:, 0] + random.logistic(size=20_000))
    np.testing.assert_allclose(
        np.concatenate(fit_ladder(estimated, codes)), [2, 0, -1, 0.5, 3], atol=0.1
    )


def test_a_rare_class_is_named_once_it_passes_the_bar_and_else_the_likeliest():
    chances = np.array([[0.55, 0.0, 0.45], [0.65, 0.0, 0.35], [0.25, 0.39, 0.36]])
    assert Decision(0.4, np.array([1, 2, 50]))(chances).tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda t: t.select(LOADS, "level"), id="only loads"),
        pytest.param(lambda t: t.select(CAMERA, "diameter_mm", "level"), id="only pictures"),
        pytest.param(
            lambda t: t.with_columns(level=6 * (pl.int_range(40) == 5)), id="one high row"
        ),
        pytest.param(lambda t: t.with_columns(level=3 + pl.int_range(40) % 2), id="only high rows"),
        pytest.param(
            lambda t: t.with_columns(
                pl.when(pl.int_range(40) % 2 == 0).then(LOADS),
                pl.when(pl.int_range(40) % 2 == 1).then(WEATHER),
            ),
            id="groups never read together",
        ),
    ],
)
def test_an_awkward_table_gives_a_model_that_grades_it(later, change, tmp_path):
    spread = later.sort("level", maintain_order=True).gather_every(37, offset=56).drop("time")
    table = change(spread)
    health.train(table, split="random", settings={"epochs": 5}).model.save(tmp_path / "model")
    graded = health.predict(tmp_path / "model", table).table
    assert (graded["predicted"].is_null() == graded["reason"].is_not_null()).all()
    assert graded["predicted"].is_in(table["level"].implode()).sum() >= 20
    chances = graded.drop_nulls("predicted").select("^probability_.*$")
    np.testing.assert_allclose(chances.sum_horizontal(), 1, atol=1e-5)
