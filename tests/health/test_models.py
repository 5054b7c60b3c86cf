import json
import shutil
from datetime import timedelta
from importlib.util import find_spec

import numpy as np
import polars as pl
import pytest
from PIL import ExifTags, Image
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from spanwatch import SpanwatchError, health, to_json
from spanwatch.health import descriptors, trials
from spanwatch.health.classifiers import Network
from spanwatch.health.columns import choose_sensors
from spanwatch.health.holdout import choose_holdout
from spanwatch.health.labels import of_levels
from spanwatch.health.scores import grades
from spanwatch.report.results import to_html
from spanwatch.simulation import simulate_health
from spanwatch.tables.read import open_table

QUICK = {"method": "paper", "split": "random", "settings": {"epochs": 60, "components": 10}}
FORCES = pl.selectors.ends_with("tension_n")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return simulate_health(tmp_path_factory.mktemp("health"), 450)


@pytest.fixture(scope="module")
def rows(made):
    return made.table.with_columns(picture=f"{made.samples.parent}/" + pl.col("picture"))


@pytest.fixture(scope="module")
def trained(made):
    return health.train(made.samples, split="random", settings=QUICK["settings"])


def test_the_simulator_has_the_papers_level_shares(made):
    shares = np.bincount(made.table["level"]) / 450
    np.testing.assert_allclose(shares, np.array([450, 359, 32, 17, 18, 10, 5]) / 891, atol=0.003)


def test_the_simulator_has_the_papers_twelve_and_twenty_four_columns(made):
    sensors, _ = choose_sensors(open_table(made.samples), "level", None, None, ())
    assert (len(sensors.weather), len(sensors.mechanical)) == (12, 24)


def test_the_physics_finds_the_simulated_levels_in_the_forces(made):
    weighed = health.assess(made.samples, made.line).table["level"]
    assert (weighed - made.table["level"]).abs().le(1).mean() > 0.95


def test_each_input_alone_beats_chance(trained):
    trial = trained.held_out
    alone = [each for each in trial.losses if each.name in ("Pictures alone", "Sensors alone")]
    assert [each.macro_recall > 0.25 for each in alone] == [True, True]  # 1/7 by chance
    assert trial.scores.accuracy > 0.8
    assert len(trial.rivals) == 5


def test_a_saved_model_grades_as_it_did(trained, rows, tmp_path):
    trained.model.save(tmp_path / "model")
    graded = health.predict(tmp_path / "model", rows).table
    assert graded.equals(health.predict(trained.model, rows).table)
    np.testing.assert_allclose(graded.select("^probability_.*$").sum_horizontal(), 1, atol=1e-5)
    assert health.evaluate(tmp_path / "model", rows).trial.scores.accuracy == pytest.approx(
        (graded["predicted"] == rows["level"]).mean()
    )


def test_a_row_is_graded_from_what_it_has_and_never_from_nothing(trained, rows, tmp_path):
    Image.new("L", (99, 99)).save(tmp_path / "black.jpg")
    Image.new("L", (99, 99), 180).save(tmp_path / "blank.jpg")
    (tmp_path / "broken.jpg").write_text("404")
    worst = rows.sort("level").tail(1).drop("time")
    bad = [str(tmp_path / f"{name}.jpg") for name in ("black", "blank", "broken", "gone")]
    keys = worst.select("line", "site", "picture", "diameter_mm")
    table = pl.concat(
        [
            *(worst.with_columns(picture=pl.lit(path)) for path in bad),
            worst.drop(FORCES),
            keys,
            keys.drop("picture"),
        ],
        how="diagonal",
    )
    graded = health.predict(trained.model, table).table
    causes = "black", "blank", "not a picture", "No such", *["without tension_n"] * 3
    assert all(cause in flags for cause, flags in zip(causes, graded["flags"], strict=True))
    assert graded["predicted"][:6].min() >= 2
    assert graded.select("predicted", "probability_0", "reason").row(6) == (
        None, None, "no picture and no reading"
    )  # fmt: skip


def test_later_rows_change_no_earlier_grade(trained, rows):
    early = pl.col("time") < rows["time"].median()
    whole = health.predict(trained.model, rows).table.filter(early)
    part = health.predict(trained.model, rows.filter(early)).table
    np.testing.assert_allclose(whole["probability_0"], part["probability_0"], atol=2e-6)


def test_test_rows_change_nothing_that_is_fitted(rows, monkeypatch):
    graders, fit = [], trials.fit
    monkeypatch.setattr(trials, "fit", lambda *given: graders.append(fit(*given)) or graders[-1])
    late = pl.col("time") > rows["time"].quantile(0.8)
    holed = rows.with_columns(pl.when(pl.int_range(pl.len()) % 3 > 0).then("air_temp_c"))
    for table in (
        holed,
        holed.with_columns((pl.selectors.by_name("air_temp_c") | FORCES).as_expr() + 3 * late),
    ):
        health.train(table, **QUICK | {"split": "time"})
    first, second = (each.experts[0].classifiers[0].weights[0] for each in graders[::2])
    np.testing.assert_array_equal(first, second)


def test_the_papers_method_keeps_six_and_eight_or_those_over_a_threshold(rows):
    def kept(training, group):
        return [each.weight for each in training.weights if each.kept and each.group == group]

    usual = health.train(rows, **QUICK)
    assert (len(kept(usual, "weather")), len(kept(usual, "mechanical"))) == (6, 8)
    cut = kept(usual, "mechanical")[2]
    strict = health.train(rows, **QUICK | {"settings": QUICK["settings"] | {"threshold": cut}})
    assert kept(strict, "mechanical") == kept(usual, "mechanical")[:3]


def test_levels_from_the_physics_leave_out_the_columns_that_made_them(made, rows):
    training = health.train(rows.drop("level"), line=made.line, **QUICK)
    assert not [name for name in training.features if "tension" in name or "deflection" in name]
    assert "agreement with the physics" in to_html(training)
    assert training.with_label_columns.scores.rows == training.held_out.scores.rows
    assert (
        health.evaluate(training.model, rows.drop("level"), line=made.line).trial.scores.rows > 400
    )


def test_a_line_adds_the_weighed_ice_and_is_then_asked_for(made, rows):
    table = rows.drop("picture")
    model = health.train(table, line=made.line, split="random", settings=QUICK["settings"]).model
    assert {"ice_from_tension_mm", "wind_across_span_m_s"} <= set(model.sensors.names)
    assert health.evaluate(model, table, line=made.line).trial.scores.accuracy > 0.85
    unweighed = health.predict(model, table.drop(FORCES), line=made.line).table
    assert unweighed["flags"].str.contains("without ice_from_tension_mm").all()
    with pytest.raises(SpanwatchError, match="--line"):
        health.predict(model, table)


def test_a_label_may_be_a_health_value_or_a_name_in_any_case(rows):
    table, iced = rows.drop("level", "picture"), rows["level"] > 0
    values = health.train(table.with_columns(health=0.01 + 0.6 * iced), **QUICK)
    assert list(values.model.grader.classes) == ["0", "3"]
    names = ["<b>Iced</b>" if each else "bare" for each in iced]
    names[:2] = [f" {name.upper().replace('E', 'Ｅ')}. " for name in names[:2]]
    named = health.train(table.with_columns(state=pl.Series(names)), label="State", **QUICK)
    assert list(named.model.grader.classes) == ["<b>Iced</b>", "bare"]
    assert named.held_out.scores.accuracy > 0.7
    assert "<b>" not in to_html(named)


def test_a_column_that_gives_the_label_away_is_left_out_and_named(rows):
    training = health.train(rows.with_columns(radial_ice_mm=2.0 * pl.col("level")), **QUICK)
    assert "reproduces the label" in training.unused["radial_ice_mm"]


def test_a_folder_is_matched_by_site_and_time(trained, rows, tmp_path):
    table = rows.filter(pl.col("time") < pl.col("time").min() + timedelta(hours=9))
    for number, row in enumerate(table.iter_rows(named=True)):
        (folder := tmp_path / row["line"] / row["site"]).mkdir(parents=True, exist_ok=True)
        taken = row["time"] + timedelta(minutes=7)
        if number % 2:
            shutil.copy(row["picture"], folder / f"cam {taken:%Y-%m-%d_%H.%M}.JPG")
        else:
            (exif := Image.Exif())[ExifTags.Base.DateTime] = f"{taken:%Y:%m:%d %H:%M:%S}"
            with Image.open(row["picture"]) as picture:
                picture.save(folder / f"IMG_{number}.jpg", exif=exif, quality="keep")
    matched = health.predict(trained.model, table.drop("picture"), picture_folder=tmp_path).table
    named = health.predict(trained.model, table).table
    assert matched["flags"].equals(named["flags"])
    np.testing.assert_allclose(matched["probability_0"], named["probability_0"], atol=0.1)


def test_features_are_cached_by_content(trained, rows, tmp_path, monkeypatch):
    monkeypatch.setenv("SPANWATCH_CACHE", str(tmp_path))
    first, second = (shutil.copy(rows["picture"][n], tmp_path / f"{n}.jpg") for n in (0, 1))
    recipe = trained.model.recipe
    expected = descriptors.describe([first, second], recipe).matrices["lbp"]
    monkeypatch.delattr(descriptors, "read_picture")
    second.replace(first)
    np.testing.assert_array_equal(
        descriptors.describe([first], recipe).matrices["lbp"], expected[1:]
    )


@pytest.mark.parametrize("classes", [2, 4])
def test_a_stored_network_is_scikit_learns(classes):
    matrix = np.random.default_rng(0).normal(size=(80, 3))
    codes = np.argsort(np.argsort(matrix[:, 0])) * classes // 80
    for model in LogisticRegression(), MLPClassifier((5,), tol=1, random_state=0):
        expected = model.fit(matrix, codes).predict_proba(matrix)
        np.testing.assert_allclose(Network.of(model)(matrix), expected)


def test_scores_are_scikit_learns():
    true, given = np.random.default_rng(0).integers(0, [[7], [6]], (2, 300))
    scores = grades("", of_levels(true), given, np.arange(300) // 10)
    expected = metrics.precision_recall_fscore_support(
        true, given, average="macro", zero_division=0
    )
    assert (scores.macro_precision, scores.macro_recall, scores.macro_f1) == pytest.approx(
        expected[:3]
    )
    assert scores.confusion == metrics.confusion_matrix(true, given).tolist()
    assert scores.high_levels.too_low == ((true >= 3) & (given <= true - 2)).sum()


def test_a_class_that_the_last_rows_lack_gives_folds_of_whole_weeks():
    time = np.arange(200) * 86400.0 + 4 * 86400
    holdout = choose_holdout(None, (np.arange(200) < 30) * 1, time, np.zeros(200, int), 0)
    assert sorted(np.concatenate([test for _, test in holdout.splits])) == list(range(200))
    assert all(not set(train // 7) & set(test // 7) for train, test in holdout.splits)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.drop("level"), {}, "--label"),
        (lambda t: t.with_columns(level=9), {}, "levels from 0 to 6"),
        (lambda t: t.with_columns(level=1), {}, "two classes"),
        (lambda t: t.head(12), {}, "needs 20 rows"),
        (lambda t: t.select("level", picture=pl.lit("gone.jpg")), {}, "gone.jpg"),
        (lambda t: t.drop("time"), {"split": "time"}, "different times"),
        (lambda t: t, {"weather": "sunshine"}, "--weather"),
        (lambda t: t, {"settings": {"depth": 3}}, "no setting"),
    ],
)
def test_bad_input_is_named(rows, change, options, message):
    with pytest.raises(SpanwatchError, match=message):
        health.train(change(rows), **options)


@pytest.mark.skipif(find_spec("torch") is not None, reason="the deep extra is installed")
def test_without_the_extra_the_message_says_how_to_install_it(rows):
    with pytest.raises(SpanwatchError, match=r"spanwatch\[deep\]"):
        health.train(rows, pictures="deep")


@pytest.mark.skipif(find_spec("torch") is None, reason="needs the deep extra")
@pytest.mark.filterwarnings("ignore:type .* slots:DeprecationWarning")  # as Transformers loads
def test_deep_features_tell_ice_from_none(rows):
    table = rows.head(150).select("picture", label=pl.col("level").clip(0, 1))
    training = health.train(table, pictures="deep")
    model = training.model
    assert "deep" in [each.descriptor for each in model.grader.experts[0].encoding.projections]
    assert training.held_out.scores.accuracy > 0.8
    assert health.evaluate(model, table).trial.scores.accuracy > 0.8


def test_the_commands_run(spanwatch, made, trained):
    quick = "--method", "paper", "--split", "site", "--set", "epochs=20"
    assert spanwatch("health", "train", made.samples, "--out", "m", *quick).status == 0
    graded = spanwatch(
        "health", "predict", "m", made.samples, "--out", "g.csv", "--report", "g.html"
    )
    assert "Graded 450 of 450 rows" in graded.out
    scored = spanwatch("health", "evaluate", "m", made.samples, "--json", "--report", "e.html")
    assert json.loads(scored.out)["trial"]["scores"]["rows"] == 450
    assert json.loads(to_json(trained))["simulated"]
    refused = spanwatch("galloping", "predict", "m", made.samples, "--out", "g.csv")
    assert (refused.status, "is a health model" in refused.err) == (2, True)
