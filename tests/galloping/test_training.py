import numpy as np
import polars as pl
import pytest
from samples import ICING_HOURS, QUICK, cold_and_windy, hourly, needs_real_data
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from spanwatch import ReadOptions, SpanwatchError
from spanwatch.galloping import evaluate, predict, train
from spanwatch.learn import SMOTE

THREE = ["wind_speed_m_s", "air_temp_c", "precipitation_mm"]


def probabilities(model, table, **named):
    return predict(model, table, **named).table["probability"].to_numpy()


def test_the_papers_recipe_is_standardising_smote_and_an_svm():
    table = cold_and_windy(900, 150)
    result = train(table, method="paper")
    rows = table.select(THREE).to_numpy()
    scaled = StandardScaler().fit_transform(rows.astype(np.float32).astype(float))
    peer = SVC(C=1, gamma=1 / 3).fit(*SMOTE(5, 0).fit_resample(scaled, table["galloping"]))
    assert (result.features, result.fit.svm_rows) == (THREE, 1800)
    assert result.model.classifier.main.scorer.svm(rows) == pytest.approx(
        peer.decision_function(scaled), abs=0.02
    )


def test_the_default_beats_the_papers_recipe_on_the_same_rows(training):
    rivals = {each.name: each.scores for each in training.comparisons}
    assert set(rivals) == {"the paper's recipe", "this model without history", "the physics index"}
    assert {each.rows for each in rivals.values()} == {training.held_out.scores.rows}
    assert training.held_out.scores.pr_auc > rivals["the paper's recipe"].pr_auc + 0.1
    assert set(training.fit.candidates) == {"svm", "trees", "blend"}


def test_tuning_finds_a_narrow_kernel_where_one_is_needed():
    rows = np.random.default_rng(0).uniform(0, 6, (3000, 2))
    table = pl.DataFrame(rows, ["a", "b"]).with_columns(galloping=rows.astype(int).sum(axis=1) % 2)
    tuned = train(table, method="svm")
    fixed = train(table, method="svm", settings={"c": 1, "GAMMA": 0.5})
    assert (fixed.fit.C, fixed.fit.gamma) == (1, 0.5)
    assert tuned.held_out.scores.f1 > 0.9 > fixed.held_out.scores.f1


@pytest.mark.parametrize("sampling", ["smote", "under", "none"])
@pytest.mark.parametrize("method", ["paper", "trees"])
def test_probabilities_keep_the_real_rate_whatever_the_sampling(method, sampling):
    model = train(
        cold_and_windy(2850, 150), method=method, sampling=sampling, settings={"folds": 3}
    ).model
    assert probabilities(model, cold_and_windy(9500, 500, seed=1)).mean() == pytest.approx(
        0.05, abs=0.008
    )


def test_held_out_rows_shape_nothing_that_scores_them(winter, training):
    start = pl.lit(training.held_out.events.sites[0].start)
    late = pl.col("time") >= start
    changed = winter.with_columns(
        pl.when(late).then(pl.col("air_temp_c") + 30).otherwise("air_temp_c")
    )
    again = train(changed, settings=QUICK)
    assert again.held_out.scores.pr_auc != training.held_out.scores.pr_auc
    assert (again.held_out.threshold, again.fit.candidates) == (
        training.held_out.threshold,
        training.fit.candidates,
    )


def test_test_rows_are_real_and_never_reach_smote(monkeypatch):
    sampled = []
    resample = SMOTE.fit_resample
    monkeypatch.setattr(
        SMOTE, "fit_resample", lambda self, X, y: sampled.append(len(X)) or resample(self, X, y)
    )
    result = train(
        cold_and_windy(90, 10), method="paper", split="random", settings={"test_share": 0.2}
    )
    assert (result.held_out.scores.rows, result.held_out.scores.positives) == (20, 2)
    assert max(sampled[:-1]) == 80
    assert sampled[-1] == 100


def test_few_rare_rows_reduce_k_and_say_so():
    result = train(cold_and_windy(96, 4), method="paper")
    assert any("k = 2" in note for note in result.notes)


@pytest.mark.parametrize("method", ["auto", "paper", "svm", "trees"])
def test_the_smallest_table_trains_and_one_rare_row_is_refused(method):
    assert train(cold_and_windy(4, 4), method=method).held_out.scores.rows == 2
    with pytest.raises(SpanwatchError, match="1 usable galloping row"):
        train(cold_and_windy(50, 1), method=method)


@pytest.mark.parametrize("method", ["svm", "auto"])
def test_changing_units_changes_no_prediction(method):
    table = cold_and_windy(300, 60).select("galloping", a="air_temp_c", b="wind_speed_m_s")
    rescaled = table.with_columns(pl.col("a") * 128 + 100_000, pl.col("b") / 1024)
    first, second = (
        probabilities(train(each, method=method).model, each) for each in (table, rescaled)
    )
    assert np.abs(first - second).mean() < 0.01
    assert first.max() > 0.5


def test_a_model_reads_other_units_orders_and_headers(winter, paper_training):
    other = winter.select(
        (pl.col("air_temp_c") * 1.8 + 32).alias("Temperature (°F)"),
        "precipitation_mm",
        (pl.col("wind_speed_m_s") * 3.6).alias("Wind (km/h)"),
    )
    model = paper_training.model
    assert probabilities(model, other) == pytest.approx(probabilities(model, winter), abs=1e-5)


def test_a_model_remembers_its_mapping():
    table = cold_and_windy(200, 40).rename({"wind_speed_m_s": "Spd80m"})
    options = ReadOptions(column={"Spd80m": "wind_speed"}, unit={"Spd80m": "kn"})
    model = train(table, method="paper", options=options).model
    assert model.features[0].high == pytest.approx(table["Spd80m"].max() * 1852 / 3600)
    assert predict(model, table).unjudged == 0


@pytest.mark.parametrize(
    ("yes", "no"), [(1, -1), ("Yes", "no"), (True, False), ("TRUE", "FALSE"), (1.0, 0.0)]
)
def test_every_spelling_of_the_label_gives_the_same_model(yes, no):
    table = cold_and_windy(100, 30)
    spelled = table.with_columns(pl.col("galloping").replace_strict({1: yes, 0: no}))
    assert train(spelled, method="paper").held_out == train(table, method="paper").held_out


def test_amplitude_and_giveaways_are_used_only_when_named(winter):
    leaky = winter.with_columns(current_a=pl.col("galloping") * 100 + pl.int_range(pl.len()) % 7)
    result = train(leaky, method="svm", settings={"C": 1, "gamma": 0.1})
    assert "outcome" in result.unused["amplitude_m"]
    assert "reproduces the label" in result.unused["current_a"]
    named = train(winter, method="paper", features="amplitude_m")
    assert named.held_out.scores.f1 > 0.95
    assert "outcome" in named.notes[0]


def test_rows_in_any_order_and_repeats_give_the_same_model(winter, paper_training):
    jumbled = pl.concat([winter, winter[:500]]).sample(fraction=1, shuffle=True, seed=0)
    result = train(jumbled, method="paper")
    assert result.held_out == paper_training.held_out
    assert [each.rows for each in result.data.left_out] == [500]


def test_whole_sites_can_be_held_out(winter):
    held_out = train(winter, method="paper", split="site").held_out
    assert [site.site for site in held_out.events.sites] == [held_out.description.split()[-1]]
    assert held_out.scores.rows == 1000


def test_a_horizon_predicts_ahead_beside_persistence(winter):
    result = train(winter, horizon="6h", method="trees", settings={"trees": 30, "folds": 2})
    ahead = pl.max_horizontal(
        pl.col("galloping").shift(-hours).over("site") for hours in range(1, 7)
    )
    assert result.data.positives == winter.select(ahead.sum()).item()
    assert "repeating the present label" in [each.name for each in result.comparisons]


def test_an_event_log_gives_the_same_labels_as_a_column(winter, paper_training):
    spell = pl.col("galloping").rle_id().over("site").alias("spell")
    log = (
        winter.with_columns(spell)
        .filter(galloping=1)
        .group_by("site", "spell")
        .agg(start=pl.col("time").min(), end=pl.col("time").max())
        .with_columns(pl.col("site").str.replace("T", "\uff54"))  # a wide, small t
    )
    result = train(winter.drop("galloping"), events=log, method="paper")
    assert result.held_out == paper_training.held_out
    assert (
        evaluate(result.model, winter.drop("galloping"), events=log).scores.positives
        == winter["galloping"].sum()
    )


def test_one_storm_cannot_be_split_by_time_and_the_result_says_so():
    table = cold_and_windy(300, 12).sort("galloping").with_columns(time=pl.Series(hourly(312)))
    assert "may be too good" in train(table, method="paper").notes[0]
    with pytest.raises(SpanwatchError, match="another --split"):
        train(table, method="paper", split="time")


def test_pandas_tables_give_the_same_model(winter, paper_training):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(winter.to_dict(as_series=False)).set_index("time")
    assert train(frame, method="paper").held_out == paper_training.held_out


@needs_real_data
def test_real_icing_carries_over_to_another_station():
    hours = pl.read_csv(ICING_HOURS)
    model = train(hours.filter(station="KMSN"), label="icing", split="random").model
    result = evaluate(model, hours.filter(station="KSTC"))
    assert result.scores.pr_auc > 0.43
    assert result.scores.f1 > 0.42
    assert result.share_seen == 0
