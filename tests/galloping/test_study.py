import numpy as np
import polars as pl
import pytest
from samples import cold_and_windy, hourly
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from spanwatch import galloping
from spanwatch.galloping.labelling import LabelSource
from spanwatch.galloping.preparation import prepare
from spanwatch.galloping.recipe import make_recipe
from spanwatch.galloping.studies.bench import Bench
from spanwatch.galloping.studies.shapes import distribution


def planted(features, rows=3000):
    """The label depends on f0 and f1 alone, and f2 is a noisy copy of f0."""
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, features))
    values[:, 2] = values[:, 0] + random.normal(0, 0.02, rows)
    table = pl.DataFrame(values, [f"f{number}" for number in range(features)])
    return table.with_columns(
        galloping=values[:, 0] + values[:, 1] + random.normal(0, 0.3, rows) > 0.7
    )


def test_seven_features_give_127_subsets_and_every_figure(study):
    assert len({tuple(each.features) for each in study.subsets}) == 127
    assert list(study.skipped) == ["Each winter"]
    assert [each.name for each in study.sites] == ["T01", "T02", "T03", "T04"]
    assert "radial_ice_mm" in study.smallest.features
    verdicts = {each.claim: each.verdict for each in study.claims}
    assert verdicts["More quiet rows lower recall"] == "held"
    assert verdicts["Wind, temperature and precipitation reach an F1 of 98.4%"] == "not held"


def test_subset_scores_equal_scikit_learns(study, winter):
    recipe = make_recipe("svm", "none", None, 0, None)
    bench = Bench(prepare(winter, LabelSource(), None, None, recipe, None), recipe)
    fitting, test = bench.fitting, bench.test.examples
    within_range = test.matrix.clip(fitting.matrix.min(axis=0), fitting.matrix.max(axis=0))
    for subset in study.subsets[::16]:
        columns = bench.columns(subset.features)
        peer = make_pipeline(StandardScaler(), SVC(gamma="auto")).fit(
            fitting.matrix[:, columns], fitting.positive
        )
        expected = f1_score(test.positive, peer.predict(within_range[:, columns]))
        assert subset.f1 == pytest.approx(expected, abs=0.003)
    assert not set(test.keys) & {*fitting.keys, *bench.choosing.examples.keys}


@pytest.mark.parametrize("features", [4, 12])
def test_it_finds_the_planted_features_and_their_stand_in(features):
    result = galloping.study(planted(features, 6000))
    assert result.protocol.greedy == (features > 10)
    assert set(result.smallest.features) in ({"f0", "f1"}, {"f1", "f2"})
    assert [{each.dropped, each.added} for each in result.stand_ins if each.stands_in] == [
        {"f0", "f2"}
    ]
    assert [each.feature for each in result.spares if each.can_be_spared is False] == ["f1"]


def test_subsets_with_amplitude_are_marked_and_never_recommended(winter):
    result = galloping.study(
        winter, features="amplitude_m,wind_speed_m_s,air_temp_c", split="random"
    )
    assert all(each.holds_outcome == ("amplitude_m" in each.features) for each in result.subsets)
    assert "amplitude_m" not in result.best.features


def test_kl_divergence_of_two_normals_is_half_their_squared_distance():
    positive = np.arange(200_000) % 2 == 0
    values = np.random.default_rng(0).normal(positive * 1.0)
    assert distribution("x", values, positive).kl_divergence == pytest.approx(0.5, rel=0.05)


def test_a_tiny_table_shrinks_or_skips_its_figures():
    result = galloping.study(cold_and_windy(60, 6), features="air_temp_c")
    assert {"Figure 4", "Figure 8", "Each site", "Each winter"} <= set(result.skipped)
    assert len(result.subsets) == 1


def test_winters_run_from_july_to_june():
    table = cold_and_windy(2400, 300)
    times = pl.Series(hourly(900)).dt.offset_by("-20d")
    table = table.with_columns(
        time=pl.concat([times.dt.offset_by(f"{years}y") for years in range(3)])
    )
    winters = galloping.study(table).winters
    assert [(each.name, each.rows) for each in winters] == [
        ("2024/25", 900),
        ("2025/26", 900),
        ("2026/27", 900),
    ]


def test_a_large_table_is_scored_on_enough_of_its_rows():
    table = planted(3, 250_000).drop("f2")
    result = galloping.study(table, settings={"svm_rows": 2000})
    assert (result.protocol.choosing_rows, result.protocol.test_rows) == (40_000, 40_000)
    by_the_true_rule = f1_score(table["galloping"], table["f0"] + table["f1"] > 0.7)
    assert result.best.f1 == pytest.approx(by_the_true_rule, abs=0.01)
