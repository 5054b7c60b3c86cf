import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import REAL_DATA, blobs, needs_real_data
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from spanwatch.learn import GaussianSVC
from spanwatch.learn.svm import solver
from spanwatch.learn.svm.kernel import KernelExpansion
from spanwatch.learn.svm.swapping import swapped_decisions


def kkt_gap(model, rows, labels):
    """Return the worst violation of the optimality conditions, in double precision."""
    signs = np.where(labels == model.classes_[1], 1.0, -1.0)
    coefficients = np.zeros(len(rows))
    coefficients[model.support_] = model.dual_coef_[0]
    kernel = rbf_kernel(rows, model.support_vectors_, gamma=model.gamma_)
    residuals = signs - kernel @ model.dual_coef_[0]
    assert abs(coefficients.sum()) < 1e-6 * model.C
    assert (signs * coefficients >= 0).all()
    assert (np.abs(coefficients) <= model.C * (1 + 1e-12)).all()
    can_rise = coefficients < np.maximum(signs * model.C, 0)
    can_fall = coefficients > np.minimum(signs * model.C, 0)
    return residuals[can_rise].max() - residuals[can_fall].min()


@parametrize_with_checks([GaussianSVC()])
def test_passes_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("C", "gamma"), [(1, "scale"), (0.01, "auto"), (100, 0.25), (10, 4), (1000, 0.1)]
)
def test_solves_the_same_problem_as_scikit_learn(C, gamma):
    rows, labels = blobs(6000)
    ours = GaussianSVC(C, gamma).fit(rows[:2000], labels[:2000])
    peer = SVC(C=C, gamma=gamma).fit(rows[:2000], labels[:2000])
    assert (ours.predict(rows) == peer.predict(rows)).mean() >= 0.999
    assert np.abs(ours.decision_function(rows) - peer.decision_function(rows)).max() < 0.05
    assert kkt_gap(ours, rows[:2000], labels[:2000]) < 2e-3


@given(
    st.integers(2, 700),
    st.integers(1, 40),
    st.floats(-2, 2.5),
    st.floats(-2, 1),
    st.integers(0, 99),
)
def test_any_shape_closes_the_kkt_gap(rows, features, log_c, log_gamma, seed):
    points, labels = blobs(rows, features, seed)
    model = GaussianSVC(10**log_c, 10**log_gamma / features).fit(points, labels)
    assert kkt_gap(model, points, labels) < 2e-3


@pytest.mark.parametrize(
    ("C", "gamma", "rare_share"),
    [(1, 0.25, 0.5), (0.001, 0.25, 0.15), (300, 0.25, 0.3), (10, 8, 0.5), (1, 0.25, 0.002)],
)
def test_a_start_from_a_sample_ends_at_the_same_solution(monkeypatch, C, gamma, rare_share):
    monkeypatch.setattr(solver, "_ROWS_WORTH_A_GUESS", 1000)
    rows, labels = blobs(4000)
    labels[int(2 * rare_share * len(rows)) :] = 0
    weights = np.random.default_rng(0).uniform(0.1, 5, len(rows))
    assert kkt_gap(GaussianSVC(C, gamma).fit(rows, labels), rows, labels) < 2e-3
    ours, peer = (kind(C=C, gamma=gamma).fit(rows, labels, weights) for kind in (GaussianSVC, SVC))
    assert np.abs(ours.decision_function(rows) - peer.decision_function(rows)).max() < 0.05


@needs_real_data
def test_agrees_with_scikit_learn_on_real_rows():
    table = pl.read_csv(REAL_DATA / "benchmarks" / "magic04.data", has_header=False)
    rows, labels = scale(table[:, :-1].to_numpy()), table[:, -1].to_numpy()
    ours, peer = (kind().fit(rows[::4], labels[::4]) for kind in (GaussianSVC, SVC))
    assert (ours.predict(rows[1::2]) == peer.predict(rows[1::2])).mean() >= 0.999


def test_many_classes_and_weights_match_scikit_learn():
    rows, labels = blobs(1500, classes=4)
    weights = np.random.default_rng(0).uniform(0.2, 3, len(rows))
    settings = {"gamma": 0.3, "class_weight": {0: 3, 2: 0.5}}
    ours, peer = (kind(**settings).fit(rows, labels, weights) for kind in (GaussianSVC, SVC))
    assert (ours.predict(rows) == peer.predict(rows)).mean() >= 0.998
    assert ours.intercept_ == pytest.approx(peer.intercept_, abs=0.01)


def test_repeated_rows_count_as_weight():
    rows, labels = blobs(300)
    copies = np.random.default_rng(0).integers(1, 5, len(rows))
    repeated = GaussianSVC().fit(rows.repeat(copies, axis=0), labels.repeat(copies))
    peer = SVC(gamma=repeated.gamma_).fit(rows, labels, copies)
    assert repeated.decision_function(rows) == pytest.approx(peer.decision_function(rows), abs=0.01)


def test_data_far_from_the_origin_keeps_its_precision():
    rows, labels = blobs(800)
    near = GaussianSVC(gamma=0.25).fit(rows, labels).decision_function(rows)
    far = GaussianSVC(gamma=0.25).fit(rows + 1e7, labels).decision_function(rows + 1e7)
    assert far == pytest.approx(near, abs=0.01)


def test_no_result_depends_on_the_threads():
    rows, labels = blobs(9000, classes=3)
    one, four = (GaussianSVC(n_jobs=n).fit(rows, labels).decision_function(rows) for n in (1, 4))
    assert np.array_equal(one, four)


def test_memory_is_linear_in_the_rows():
    GaussianSVC().fit(*blobs())
    peaks = []
    for size in 5000, 20_000:
        rows, labels = blobs(size)
        tracemalloc.start()
        GaussianSVC().fit(rows, labels).predict(rows)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 4.4 * peaks[0]


def test_the_cap_on_steps_warns():
    with pytest.warns(ConvergenceWarning):
        model = GaussianSVC(C=100, max_iter=50).fit(*blobs())
    assert model.n_iter_[0] <= 50


@pytest.mark.parametrize(
    "bad", [{"C": 0}, {"C": np.inf}, {"gamma": "wide"}, {"gamma": -1}, {"max_iter": 0}]
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        GaussianSVC(**bad).fit(*blobs(20))


def test_a_grid_search_scores_it_as_it_scores_svc():
    grid = {"C": [0.1, 10], "gamma": [0.05, 2]}
    ours, peer = (GridSearchCV(kind(), grid, cv=3).fit(*blobs()) for kind in (GaussianSVC, SVC))
    scores = (search.cv_results_["mean_test_score"] for search in (ours, peer))
    assert next(scores) == pytest.approx(next(scores), abs=0.004)


def fit_in_a_new_process(preamble="", **environment):
    script = f"""{preamble}
from samples import blobs
from spanwatch.learn import GaussianSVC
rows, labels = blobs(1500)
print(*GaussianSVC().fit(rows, labels).decision_function(rows))"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | environment
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    rows, labels = blobs(1500)
    return np.array(done.stdout.split(), float), SVC().fit(rows, labels).decision_function(rows)


def test_code_for_a_processor_without_vector_extensions_is_right(tmp_path):
    ours, peer = fit_in_a_new_process(NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path))
    assert ours == pytest.approx(peer, abs=0.01)
    assert list(tmp_path.rglob("*.nbc")), "compiled code is cached"


@pytest.mark.skipif(
    not Path("/proc/cpuinfo").exists() or " avx2" not in Path("/proc/cpuinfo").read_text(),
    reason="this processor cannot run AVX2 code",
)
def test_code_for_avx2_is_right_where_no_cache_can_be_written():
    # Permissions do not bind root, so refuse the very call by which Numba tries a folder.
    read_only = """
import tempfile
def refuse(*_, **__): raise PermissionError
tempfile.TemporaryFile = refuse"""
    ours, peer = fit_in_a_new_process(read_only, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="")
    assert ours == pytest.approx(peer, abs=0.01)


@pytest.mark.parametrize("size", [1, 1e6], ids=["single precision", "double precision"])
def test_swapping_groups_at_once_equals_swapping_each(size):
    random = np.random.default_rng(0)
    vectors, rows, stand_ins = (random.normal(size=(count, 5)) for count in (300, 70, 2))
    expansion = KernelExpansion(vectors, size * random.normal(size=300), bias=0.5, gamma=0.2)
    groups = np.arange(4)[:, None] == [2, 1, 2, 3, 1]
    expected = [[expansion(np.where(group, each, rows)) for each in stand_ins] for group in groups]
    found = swapped_decisions(expansion, rows, groups, stand_ins)
    np.testing.assert_allclose(found, expected, atol=1e-4)
