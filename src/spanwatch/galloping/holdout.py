"""Chooses the rows that are held out for scoring."""

from dataclasses import dataclass, replace

import numpy as np

from spanwatch.arrays import Booleans, Integers
from spanwatch.episodes import as_datetime
from spanwatch.errors import InputError, TooFewRowsError
from spanwatch.galloping.choices import SplitBy
from spanwatch.galloping.examples import FEWEST_TO_FIT, rarer_count
from spanwatch.galloping.labelled import Labelled
from spanwatch.galloping.recipe import Recipe
from spanwatch.learn import splits
from spanwatch.learn.splits import Split

FEWEST_TO_VALIDATE = FEWEST_TO_FIT + 1
FEWEST_TO_TRAIN = FEWEST_TO_VALIDATE + 1
_SITES_NAMED = 4


@dataclass(frozen=True)
class Holdout:
    """Training and test rows, as places among the usable rows."""

    by: str
    """``time``, ``site``, ``random``, or ``order`` for the last rows of each class."""
    description: str
    training: Integers
    test: Integers
    note: str | None = None

    def among(self, kept: Booleans) -> Holdout:
        """Return the same split once only the `kept` rows remain."""
        places = np.cumsum(kept) - 1
        training, test = (places[rows[kept[rows]]] for rows in (self.training, self.test))
        return replace(self, training=training, test=test)

    def is_usable(self, positive: Booleans) -> bool:
        """Tell whether each side has enough rows of both classes."""
        enough_to_learn = rarer_count(positive[self.training]) >= FEWEST_TO_VALIDATE
        return enough_to_learn and rarer_count(positive[self.test]) > 0

    def shortage(self, labelled: Labelled) -> TooFewRowsError:
        """Return the error for a split that is not usable."""
        training, test = labelled.positive[self.training], labelled.positive[self.test]
        return TooFewRowsError(
            f"{labelled.table.source}: holding out {self.description} leaves {training.sum():,}"
            f" galloping rows of {len(training):,} to train on, and {test.sum():,} of {len(test):,}"
            f" to test on. Training needs {FEWEST_TO_VALIDATE} of each class, and testing 1."
            " Add rows, or choose another --split."
        )


def choose_holdout(labelled: Labelled, asked: SplitBy | None, recipe: Recipe) -> Holdout:
    """Return the split that was asked for, or else the strictest that the table allows."""
    ways = {SplitBy.TIME: _by_time, SplitBy.SITE: _by_site, SplitBy.RANDOM: at_random}
    if asked:
        if (holdout := ways[asked](labelled, recipe)) is None:
            raise InputError(
                f"{labelled.table.source}: --split {asked} needs a {asked} column with more than"
                " one"
                f" value. Name it with --column HEADER={asked}, or choose another --split."
            )
        return holdout
    possible = [each for way in (_by_time, _by_site) if (each := way(labelled, recipe))]
    for holdout in possible:
        if holdout.is_usable(labelled.positive):
            return holdout
    why = (
        "The rarer class lies in too few periods and sites"
        if possible
        else "There are too few times or sites"
    )
    note = (
        f"{why} to hold whole ones out. Held-out rows may be near copies of training rows,"
        " so the scores may be too good."
    )
    share = recipe.settings.test_share
    split = _kept_apart(splits.share_of_each_class(labelled.positive, share, None), labelled)
    return Holdout("order", f"the last {share:.0%} of each class", *split, note)


def at_random(labelled: Labelled, recipe: Recipe) -> Holdout:
    """Return paper 1's split. It can leave no gap for a horizon."""
    share = recipe.settings.test_share
    split = splits.share_of_each_class(labelled.positive, share, recipe.seed)
    return Holdout(SplitBy.RANDOM, f"a random {share:.0%}, as in the paper", *split)


def _by_time(labelled: Labelled, recipe: Recipe) -> Holdout | None:
    records = labelled.records
    if records.time is None or np.ptp(time := records.time[labelled.rows]) == 0:
        return None
    share = recipe.settings.test_share
    training, test = splits.latest_rows(time, labelled.positive, share, recipe.horizon_s)
    start = as_datetime(time[test[0]], records.zoned)
    return Holdout(SplitBy.TIME, f"all rows from {start:%Y-%m-%d %H:%M %Z}".strip(), training, test)


def _by_site(labelled: Labelled, recipe: Recipe) -> Holdout | None:
    sites, names = site_codes(labelled)
    if len(names) < 2:
        return None
    share = recipe.settings.test_share
    training, test = splits.whole_groups(sites, labelled.positive, share, recipe.seed)
    held = [names[site] for site in np.unique(sites[test])]
    listed = ", ".join(held) if len(held) <= _SITES_NAMED else f"{len(held)} of {len(names)} sites"
    return Holdout(SplitBy.SITE, f"all rows of {listed}", training, test)


def site_codes(labelled: Labelled) -> tuple[Integers, list[str]]:
    """Return each usable row's site, and the sites' names. A tower's wires stay together."""
    places = labelled.table.places.gather(labelled.rows)
    return places.rank("dense").to_numpy().astype(np.int64) - 1, places.unique().sort().to_list()


def _kept_apart(split: Split, labelled: Labelled) -> Split:
    time = labelled.records.time
    return (
        split if time is None else splits.with_gap(split, time[labelled.rows], labelled.horizon_s)
    )
