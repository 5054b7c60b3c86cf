"""The paper's claims, each put as a figure that must pass a bound."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from spanwatch.arrays import Floats
from spanwatch.galloping.choices import Sampling
from spanwatch.galloping.features import named_by_stem, paper_features_among
from spanwatch.galloping.studies.balance import Run, compare_sampling
from spanwatch.galloping.studies.bench import Bench, Estimate
from spanwatch.galloping.studies.subsets import SMALL_LOSS, at_least, fair_features
from spanwatch.scoring import Interval

_THREE = ("wind_speed", "air_temp", "precipitation")
_WITHIN = 0.01  # of a score that the paper states
_SHARP_GAIN = 0.05
_UNTESTED = np.array([np.nan])

type Verdict = Literal["held", "not held", "undecided"]


@dataclass(frozen=True)
class Claim:
    """A claim holds if the interval of its measure lies above `bound`, and fails if below."""

    claim: str
    measure: str
    bound: float
    value: float | None
    interval: Interval | None
    verdict: Verdict


def judge_claims(
    bench: Bench, growing: Sequence[Run], volumes: Sequence[Sequence[Run]], sampling: Sequence[Run]
) -> list[Claim]:
    """Return every claim. One that the table cannot test is undecided, with no value."""
    return [
        *_on_features(bench),
        *_on_balance(growing),
        *_on_volume(volumes),
        *_on_sampling(bench, sampling),
    ]


def _on_features(bench: Bench) -> Iterator[Claim]:
    names = named_by_stem(bench.features)

    def f1(*stems: str) -> Floats:
        return bench.f1(names[stem] for stem in stems) if set(stems) <= set(names) else _UNTESTED

    three, two = f1(*_THREE), f1(*_THREE[:2])
    yield _claim(
        "Wind, temperature and precipitation reach an F1 of 98.4%",
        "their F1",
        three,
        0.984 - _WITHIN,
    )
    more = bench.f1(fair_features(bench)) if len(fair_features(bench)) > len(_THREE) else _UNTESTED
    yield _claim(
        "More features add little to those three",
        "their F1 less that of all",
        three - more,
        -SMALL_LOSS,
    )
    yield _claim(
        "Precipitation adds much to wind and temperature", "F1 gained", three - two, _SHARP_GAIN
    )
    for words, stem in ("Ice thickness", "radial_ice"), ("Humidity", "humidity"):
        yield _claim(
            f"{words} stands in for precipitation",
            "F1 gained by the swap",
            f1(*_THREE[:2], stem) - three,
            -SMALL_LOSS,
        )
    crosswind = f1("normal_wind", *_THREE[1:])
    yield _claim(
        "Wind speed serves better than its part across the line",
        "F1 lost by the swap",
        three - crosswind,
    )


def _on_balance(growing: Sequence[Run]) -> Iterator[Claim]:
    ends = "from the fewest quiet rows to the most"
    balanced = next((run for run in growing if run.galloping_rows == run.quiet_rows), None)
    last = next((run for run in reversed(growing) if run.precision.value is not None), None)
    first = growing[0] if growing else None
    yield _claim(
        "More quiet rows raise precision",
        f"precision gained {ends}",
        _lead(last, first, "precision"),
    )
    yield _claim(
        "More quiet rows lower recall", f"recall lost {ends}", _lead(first, last, "recall")
    )
    rival = _best([run for run in growing if run is not balanced])
    yield _claim(
        "F1 peaks where the classes balance",
        "F1 at balance less the best other",
        _lead(balanced, rival, "f1"),
        -_WITHIN,
    )


def _on_volume(volumes: Sequence[Sequence[Run]]) -> Iterator[Claim]:
    small = large = _UNTESTED[None]
    if volumes:
        small, large = (np.array([run.resamples["f1"] for run in volumes[end]]) for end in (0, -1))
    ends = "from the smallest volume to the largest"
    yield _claim(
        "More rows do better at the same balance",
        f"mean F1 gained {ends}",
        (large - small).mean(axis=0),
    )
    yield _claim(
        "More rows withstand imbalance better",
        f"fall in F1's range {ends}",
        np.ptp(small, axis=0) - np.ptp(large, axis=0),
    )


def _on_sampling(bench: Bench, runs: Sequence[Run]) -> Iterator[Claim]:
    by_name = {run.sampling: run for run in runs}
    plain, under, smote = (
        by_name[each] for each in (Sampling.NONE, Sampling.UNDER, Sampling.SMOTE)
    )
    recall = np.minimum(_lead(under, plain, "recall"), _lead(smote, plain, "recall"))
    yield _claim("Both kinds of sampling raise recall", "the smaller gain", recall)
    precision = np.minimum(_lead(plain, under, "precision"), _lead(plain, smote, "precision"))
    yield _claim("Both kinds of sampling lower precision", "the smaller loss", precision)
    yield _claim(
        "SMOTE gives the best F1",
        "its lead over the next",
        _lead(smote, _best([plain, under]), "f1"),
    )
    recipe = _UNTESTED
    if three := paper_features_among(bench.features):
        recipe = compare_sampling(bench, frozenset(three), [Sampling.SMOTE])[0].resamples["f1"]
    yield _claim(
        "The three features with SMOTE reach an F1 of 98.9%", "their F1", recipe, 0.989 - _WITHIN
    )


def _lead(run: Run | None, other: Run | None, score: str) -> Floats:
    return run.resamples[score] - other.resamples[score] if run and other else _UNTESTED


def _best(runs: Sequence[Run]) -> Run | None:
    return max(runs, key=lambda run: run.f1.value or 0, default=None)


def _claim(claim: str, measure: str, figure: Floats, bound: float = 0) -> Claim:
    estimate = Estimate.of(figure)
    held = at_least(estimate, bound)
    verdict: Verdict = "undecided" if held is None else "held" if held else "not held"
    return Claim(claim, measure, round(bound, 3), estimate.value, estimate.interval, verdict)
