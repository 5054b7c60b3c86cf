"""Figures 5 and 6: which features are needed, and which stand in for each other."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spanwatch.galloping.features import is_outcome
from spanwatch.galloping.studies.bench import Bench, Estimate, Subset
from spanwatch.scoring import Interval

MOST_FOR_ALL_SUBSETS = 10
SMALL_LOSS = 0.02
"""A loss of F1 that does not matter."""

_AS_GOOD = 0.01
_AS_GOOD_RANGE = (_AS_GOOD, 0.03)  # few rows must not make every subset as good as the best
_IDLE_STEPS = 2


@dataclass(frozen=True)
class SubsetScore:
    """One subset's `f1` on the test rows. `choosing_f1` is on the rows that rank the subsets."""

    features: Sequence[str]
    f1: float | None
    interval: Interval | None
    choosing_f1: float
    holds_outcome: bool
    """Whether it holds amplitude or another outcome, which gives the answer away."""


@dataclass(frozen=True)
class StandIn:
    """The chosen subset with one feature dropped, and another, or none, in its place."""

    dropped: str
    added: str | None
    f1: Estimate
    change: Estimate
    stands_in: bool | None
    """Whether it loses under 0.02 of F1; None if the interval allows both."""


@dataclass(frozen=True)
class Spare:
    """What dropping one sensor from the full set does to F1."""

    feature: str
    change: Estimate
    can_be_spared: bool | None


def search(bench: Bench) -> list[Subset]:
    """Try every subset or, of more than ten features, add the best one at a time."""
    names = bench.features
    if len(names) <= MOST_FOR_ALL_SUBSETS:
        sizes = range(1, len(names) + 1)
        subsets = [
            frozenset(each) for size in sizes for each in itertools.combinations(names, size)
        ]
        bench.try_all(subsets)
        return subsets
    chosen: Subset = frozenset()
    subsets = []
    record: list[float] = []
    while len(record) <= _IDLE_STEPS or record[-1] > record[-1 - _IDLE_STEPS] + _AS_GOOD:
        steps = [chosen | {name} for name in names if name not in chosen]
        bench.try_all(steps)
        subsets += steps
        if not (fair := [each for each in steps if not _holds_outcome(each)]):
            break
        chosen = max(fair, key=lambda each: _choosing_f1(bench, each))
        record.append(_choosing_f1(bench, chosen))
    subsets = list(dict.fromkeys([*subsets, frozenset(names), frozenset(fair_features(bench))]))
    bench.try_all(subsets)
    return subsets


def best_and_smallest(bench: Bench, subsets: Sequence[Subset]) -> tuple[Subset, Subset]:
    """Return the best subset, and the smallest within two standard errors of it.

    Both are chosen without the test rows, and hold no outcome if they can do without.
    """
    fair = [each for each in subsets if not _holds_outcome(each)] or subsets
    best = max(fair, key=lambda each: _choosing_f1(bench, each))

    def is_as_good(subset: Subset) -> bool:
        loss = np.nan_to_num(bench.outcomes[best].choosing_f1 - bench.outcomes[subset].choosing_f1)
        return bool(loss[0] <= np.clip(2 * loss.std(), *_AS_GOOD_RANGE))

    return best, min(
        filter(is_as_good, fair), key=lambda each: (len(each), -_choosing_f1(bench, each))
    )


def describe(bench: Bench, subset: Subset) -> SubsetScore:
    """Return a tried subset's scores."""
    f1 = Estimate.of(bench.f1(subset))
    return SubsetScore(
        bench.in_order(subset),
        f1.value,
        f1.interval,
        _choosing_f1(bench, subset),
        _holds_outcome(subset),
    )


def stand_ins(bench: Bench, chosen: Subset) -> list[StandIn]:
    """Replace each feature of the chosen subset with nothing, and with each other feature."""
    others = [name for name in fair_features(bench) if name not in chosen]
    swaps = {
        (dropped, added): subset
        for dropped in bench.in_order(chosen)
        for added in (None, *others)
        if (subset := chosen - {dropped} | ({added} if added else set()))
    }
    found = []
    for (dropped, added), outcome in zip(swaps, bench.try_all(list(swaps.values())), strict=True):
        change = Estimate.of(outcome.f1 - bench.f1(chosen))
        found.append(
            StandIn(dropped, added, Estimate.of(outcome.f1), change, at_least(change, -SMALL_LOSS))
        )
    return found


def spares(bench: Bench) -> list[Spare]:
    """Drop each feature in turn from the full set."""
    names = fair_features(bench)
    if len(names) < 2:
        return []
    outcomes = bench.try_all([frozenset(names) - {name} for name in names])
    changes = [Estimate.of(outcome.f1 - bench.f1(names)) for outcome in outcomes]
    return [
        Spare(name, change, at_least(change, -SMALL_LOSS))
        for name, change in zip(names, changes, strict=True)
    ]


def fair_features(bench: Bench) -> list[str]:
    """Return the features that are known before galloping starts, or all if none is."""
    return [name for name in bench.features if not is_outcome(name)] or bench.features


def at_least(estimate: Estimate, bound: float) -> bool | None:
    """Tell whether the whole interval is above `bound`; None if it lies on both sides."""
    if estimate.interval is None:
        return None
    low, high = estimate.interval
    return True if low > bound else False if high <= bound else None


def _choosing_f1(bench: Bench, subset: Subset) -> float:
    return float(np.nan_to_num(bench.outcomes[subset].choosing_f1[0]))


def _holds_outcome(subset: Subset) -> bool:
    return any(map(is_outcome, subset))
