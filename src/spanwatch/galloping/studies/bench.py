"""The rows and the SVM that all of the experiments share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.galloping.choices import Sampling
from spanwatch.galloping.examples import Examples, rarer_count
from spanwatch.galloping.learners import Svm, SvmPoint, balanced_weights, train_svm
from spanwatch.galloping.preparation import Prepared
from spanwatch.galloping.recipe import Recipe
from spanwatch.learn.calibration import best_cut
from spanwatch.parallel import map_jobs
from spanwatch.scoring import BlockBootstrap, Interval, interval_of, value_of

MOST_ROWS = 80_000
RARE_SHARE = 0.2
"""Below this share of rare rows an unweighted SVM calls nearly every row quiet."""

_FEWEST_ROWS_WHEN_RARE = 8000
_ENOUGH_TO_SCORE, _ENOUGH_RARE_TO_SCORE = 40_000, 5000

type Subset = frozenset[str]


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. Either is None where the rows leave it undefined."""

    value: float | None
    interval: Interval | None

    @classmethod
    def of(cls, figure: Floats) -> Estimate:
        """Summarise a bootstrapped figure."""
        return cls(value_of(figure), interval_of(figure))


class Jury:
    """Rows that score predictions, always with the same resamples so that scores are paired."""

    def __init__(self, examples: Examples) -> None:
        self.examples = examples
        self._bootstrap = BlockBootstrap(examples.blocks())

    def scores(self, predicted: Booleans) -> dict[str, Floats]:
        """Return precision, recall and F1."""
        return self._bootstrap.precision_recall_f1(self.examples.positive, predicted)


@dataclass(frozen=True)
class Outcome:
    """One subset's F1 on the rows that choose among subsets, and on the test rows."""

    choosing_f1: Floats
    f1: Floats
    predicted: Booleans


class Bench:
    """Fits the paper's SVM on any subset of the features, each at most once.

    Attributes
    ----------
    training
        All training rows. Subsets are fitted on three quarters of them, and chosen on the rest.
    test_rows
        Where the rows that `test` scores lie among all the examples.
    weighs_classes
        Whether one class is so rare that the SVM weighs both equally, and has its cut chosen.
    """

    def __init__(self, prepared: Prepared, recipe: Recipe) -> None:
        self.features, self._layout = prepared.features, prepared.layout
        self.most_rows = recipe.settings.svm_rows or MOST_ROWS
        self.recipe = replace(recipe, settings=replace(recipe.settings, svm_rows=None))
        self.training = prepared.examples[prepared.holdout.training]
        test = prepared.holdout.test
        self.test_rows = test[_enough_to_score(prepared.examples.positive[test], recipe.seed)]
        self.test = Jury(prepared.examples[self.test_rows])
        self.weighs_classes = rarer_count(self.training.positive) < RARE_SHARE * len(self.training)
        self.fitting, choosing = self.set_aside(self.training, self.most_rows)
        self.choosing = Jury(choosing[_enough_to_score(choosing.positive, recipe.seed)])
        self.outcomes: dict[Subset, Outcome] = {}

    def columns(self, subset: Iterable[str]) -> Integers:
        """Return the inputs that are made from these features."""
        names = set(subset)
        return np.flatnonzero([each.driver in names for each in self._layout])

    def in_order(self, subset: Iterable[str]) -> list[str]:
        """Return a subset's features in the table's order."""
        return sorted(subset, key=self.features.index)

    def fit(self, examples: Examples, sampling: Sampling = Sampling.NONE) -> Svm:
        """Fit the paper's SVM on the rows as they are."""
        point = SvmPoint(self.recipe.settings.C or 1.0, 1.0)
        return train_svm(examples, replace(self.recipe, sampling=sampling), point)

    def set_aside(self, examples: Examples, most: int) -> tuple[Examples, Examples]:
        """Return at most `most` rows to fit on, and a quarter of all blocks to choose on."""
        training, choosing = examples.folds(4, self.recipe.horizon_s)[0]
        fitting = examples[training]
        if not self.weighs_classes:
            return fitting.thinned(most, self.recipe.seed), examples[choosing]
        most = min(most, max(_FEWEST_ROWS_WHEN_RARE, 4 * rarer_count(fitting.positive)))
        fitting = fitting.thinned(most, self.recipe.seed)
        return replace(fitting, weights=balanced_weights(fitting.positive)), examples[choosing]

    def alarms(
        self, subset: Iterable[str], fitting: Examples, choosing: Examples, test: Examples
    ) -> tuple[Booleans, Booleans]:
        """Fit one subset, and return its alarms on the choosing rows and on the test rows."""
        columns = self.columns(subset)
        svm = self.fit(fitting.with_columns(columns))
        margins = svm(choosing.matrix.take(columns, axis=1))
        cut = best_cut(margins, choosing.positive, choosing.weights) if self.weighs_classes else 0
        return margins > cut, svm(test.matrix.take(columns, axis=1)) > cut

    def try_all(self, subsets: Sequence[Subset], task: str = "Trying subsets") -> list[Outcome]:
        """Return each subset's outcome, fitting those that are new."""

        def attempt(subset: Subset) -> Outcome:
            choosing, predicted = self.alarms(
                subset, self.fitting, self.choosing.examples, self.test.examples
            )
            return Outcome(
                self.choosing.scores(choosing)["f1"], self.test.scores(predicted)["f1"], predicted
            )

        new = [subset for subset in dict.fromkeys(subsets) if subset not in self.outcomes]
        outcomes = map_jobs(attempt, new, task=task if new else None, portable=True)
        self.outcomes |= zip(new, outcomes, strict=True)
        return [self.outcomes[subset] for subset in subsets]

    def f1(self, subset: Iterable[str]) -> Floats:
        """Return a subset's bootstrapped F1 on the test rows."""
        return self.try_all([frozenset(subset)])[0].f1


def _enough_to_score(positive: Booleans, seed: int) -> Integers:
    """Draw rows with equal chances. Hundreds of fits score them, and more would tell no more."""
    rows = len(positive)
    for_the_rare = rows * _ENOUGH_RARE_TO_SCORE // max(rarer_count(positive), 1)
    drawn = np.random.default_rng(seed).permutation(rows)[: max(_ENOUGH_TO_SCORE, for_the_rare)]
    return np.sort(drawn)
