"""The paper's future work: each site, and each winter, held out in turn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spanwatch.arrays import Integers
from spanwatch.episodes import winters_of
from spanwatch.galloping.examples import Examples, rarer_count
from spanwatch.galloping.holdout import FEWEST_TO_VALIDATE
from spanwatch.galloping.studies.bench import Bench, Estimate, Jury
from spanwatch.galloping.studies.subsets import fair_features
from spanwatch.learn.splits import as_split, with_gap
from spanwatch.parallel import map_jobs

FITTING_ROWS = 20_000
_MOST_GROUPS = 40


@dataclass(frozen=True)
class HeldOutGroup:
    """Scores on one site or winter, from an SVM fitted on all the others."""

    name: str
    rows: int
    positives: int
    precision: Estimate
    recall: Estimate
    f1: Estimate


def by_site(
    bench: Bench, examples: Examples, sites: Integers, names: Sequence[str]
) -> list[HeldOutGroup]:
    """Hold out each site or, where there are very many, each run of sites by name."""
    size = -(-len(names) // _MOST_GROUPS)
    runs = [names[start : start + size] for start in range(0, len(names), size)]
    titles = [run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs]
    return _hold_out_each(bench, examples, sites // size, titles, "Holding out each site", gap=0)


def by_winter(bench: Bench, examples: Examples) -> list[HeldOutGroup]:
    """Hold out each year from July to June, or each calendar year if it gallops around July."""
    if examples.time is None:
        return []
    months = examples.time.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
    southern = np.isin(months[examples.positive] % 12, (4, 5, 6, 7)).mean() > 0.5
    winters, titles = winters_of(examples.time, southern=bool(southern))
    return _hold_out_each(
        bench, examples, winters, titles, "Holding out each winter", gap=bench.recipe.horizon_s
    )


def _hold_out_each(
    bench: Bench, examples: Examples, groups: Integers, titles: Sequence[str], task: str, gap: float
) -> list[HeldOutGroup]:
    """Use all the features: a chosen subset would owe something to the rows held out."""

    def hold_out(group: int) -> HeldOutGroup | None:
        split = as_split(groups == group)
        if examples.time is not None:
            split = with_gap(split, examples.time, gap)
        training, test = (examples[rows] for rows in split)
        if rarer_count(training.positive) < FEWEST_TO_VALIDATE:
            return None
        fitting, choosing = bench.set_aside(training, min(bench.most_rows, FITTING_ROWS))
        _, predicted = bench.alarms(
            fair_features(bench), fitting, choosing.thinned(FITTING_ROWS, 0), test
        )
        scores = {
            name: Estimate.of(figure) for name, figure in Jury(test).scores(predicted).items()
        }
        if not test.positive.any():
            scores["f1"] = Estimate(None, None)
        return HeldOutGroup(titles[group], len(test), int(test.positive.sum()), **scores)

    return list(filter(None, map_jobs(hold_out, range(len(titles)), task=task, portable=True)))
