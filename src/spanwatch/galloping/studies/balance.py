"""Figures 7, 8 and 9: what the balance and the volume of the training rows do."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from spanwatch.arrays import Floats
from spanwatch.galloping.choices import Sampling
from spanwatch.galloping.examples import Examples
from spanwatch.galloping.studies.bench import Bench, Estimate, Subset
from spanwatch.parallel import map_jobs

PAPER_GALLOPING_ROWS = 2000
PAPER_VOLUMES = (2000, 5000, 10_000, 20_000)
_QUIET_PER_GALLOPING = (0.25, 0.5, 1, 2, 4, 8)
_GALLOPING_SHARES = (0.1, 0.2, 0.35, 0.5, 0.65, 0.8)
_FEWEST_OF_A_CLASS = 3
_DRAWS = 3


@dataclass(frozen=True)
class Run:
    """Test scores of the SVM, cut at zero as in the paper, for one make-up of training rows."""

    galloping_rows: int
    quiet_rows: int
    sampling: Sampling
    precision: Estimate
    recall: Estimate
    f1: Estimate
    resamples: dict[str, Floats] = field(repr=False, compare=False)


def growing_quiet(bench: Bench, subset: Subset) -> list[Run]:
    """Hold the galloping rows fixed, and add quiet ones. Empty if there are too few."""
    galloping, quiet = _class_sizes(bench.training)
    fixed = min(PAPER_GALLOPING_ROWS, galloping, quiet // 2)
    mixes = [
        (fixed, round(fixed * ratio)) for ratio in _QUIET_PER_GALLOPING if fixed * ratio <= quiet
    ]
    return _run_mixes(bench, subset, mixes, "Adding quiet rows")


def balance_by_volume(bench: Bench, subset: Subset) -> list[list[Run]]:
    """Vary the balance at each of the paper's volumes, shrunk alike to fit. Empty if too few."""
    galloping, quiet = _class_sizes(bench.training)
    largest = min(
        PAPER_VOLUMES[-1], galloping / _GALLOPING_SHARES[-1], quiet / (1 - _GALLOPING_SHARES[0])
    )
    volumes = [2 * int(volume * largest / PAPER_VOLUMES[-1] / 2) for volume in PAPER_VOLUMES]
    volumes = [each for each in volumes if each * _GALLOPING_SHARES[0] >= _FEWEST_OF_A_CLASS]
    mixes = [
        (rows := round(volume * share), volume - rows)
        for volume in volumes
        for share in _GALLOPING_SHARES
    ]
    runs = (
        _run_mixes(bench, subset, mixes, "Varying balance and volume") if len(volumes) > 1 else []
    )
    return [
        runs[start : start + len(_GALLOPING_SHARES)]
        for start in range(0, len(runs), len(_GALLOPING_SHARES))
    ]


def compare_sampling(bench: Bench, subset: Subset, ways: Sequence[Sampling]) -> list[Run]:
    """Fit all training rows with each way of sampling."""
    columns = bench.columns(subset)
    training = bench.training.with_columns(columns).thinned(bench.most_rows, bench.recipe.seed)
    test = bench.test.examples.matrix.take(columns, axis=1)

    def run(sampling: Sampling) -> Run:
        scores = bench.test.scores(bench.fit(training, sampling)(test) > 0)
        return _run(*_class_sizes(training), sampling, [scores])

    return map_jobs(run, ways, task="Comparing sampling", portable=True)


def _run_mixes(
    bench: Bench, subset: Subset, mixes: Sequence[tuple[int, int]], task: str
) -> list[Run]:
    """Average a few draws of each mix. Within a draw the larger mixes hold the smaller ones."""
    if min(map(min, mixes), default=0) < _FEWEST_OF_A_CLASS:
        return []
    columns, random = bench.columns(subset), np.random.default_rng(bench.recipe.seed)
    training, test = (
        bench.training.with_columns(columns),
        bench.test.examples.matrix.take(columns, axis=1),
    )
    classes = np.flatnonzero(training.positive), np.flatnonzero(~training.positive)
    draws = [[random.permutation(rows) for rows in classes] for _ in range(_DRAWS)]

    def run(mix: tuple[int, int]) -> Run:
        samples = (np.append(galloping[: mix[0]], quiet[: mix[1]]) for galloping, quiet in draws)
        scores = [bench.test.scores(bench.fit(training[rows])(test) > 0) for rows in samples]
        return _run(*mix, Sampling.NONE, scores)

    return map_jobs(run, mixes, task=task, portable=True)


def _run(galloping: int, quiet: int, sampling: Sampling, draws: list[dict[str, Floats]]) -> Run:
    means = {name: np.mean([draw[name] for draw in draws], axis=0) for name in draws[0]}
    estimates = {name: Estimate.of(figure) for name, figure in means.items()}
    return Run(galloping, quiet, sampling, **estimates, resamples=means)


def _class_sizes(examples: Examples) -> tuple[int, int]:
    return int(examples.positive.sum()), int((~examples.positive).sum())
