"""Chooses learners by blocked validation, then fits and calibrates them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers, Reals
from spanwatch.galloping.choices import Method
from spanwatch.galloping.classifier import Classifier, Predictor, Scorer
from spanwatch.galloping.examples import Examples, rarer_count
from spanwatch.galloping.inputs import Input
from spanwatch.galloping.learners import Svm, SvmPoint, train_svm, train_trees
from spanwatch.galloping.recipe import Recipe
from spanwatch.galloping.tuning import pooled, tune_svm, validation_folds
from spanwatch.learn.calibration import Calibration, best_threshold
from spanwatch.learn.forest import Forest
from spanwatch.learn.splits import Split
from spanwatch.parallel import map_jobs
from spanwatch.scoring import pr_auc

VALIDATION_ROWS = 60_000
_RARE_ROWS_FOR_HISTORY = 20
_BLEND_ALLOWANCE = 0.02  # of what is left to gain: a blend travels better than either part

type _Learner = Callable[[Reals], Floats]


@dataclass(frozen=True)
class View:
    """The inputs and rows of one predictor."""

    layout: list[Input]
    columns: Integers
    needs_history: bool

    @classmethod
    def of(cls, layout: Sequence[Input], *, history: bool) -> View:
        """Return the view with, or without, each site's past."""
        barred = "without history" if history else "with history"
        columns = [number for number, each in enumerate(layout) if each.used != barred]
        return cls([layout[number] for number in columns], np.array(columns), history)

    def rows_of(self, examples: Examples) -> Examples:
        """Return the examples that this view can judge."""
        return examples[examples.has_history] if self.needs_history else examples

    def __call__(self, examples: Examples) -> Examples:
        """Return what this view sees of the examples."""
        return self.rows_of(examples).with_columns(self.columns)


@dataclass(frozen=True)
class Trial:
    """One view's winning candidate, with its scores on rows that it had not seen."""

    view: View
    winner: str
    candidates: dict[str, float]
    """Each candidate's PR-AUC in blocked validation."""
    learner_weights: dict[str, float]
    scores: Floats
    positive: Booleans
    weights: Floats

    def extended(self, scorer: Scorer, unseen: Examples) -> Trial:
        """Add the scores of more rows that the scorer had not seen."""
        unseen = self.view.rows_of(unseen)
        return replace(
            self,
            scores=np.append(self.scores, scorer(unseen.matrix)),
            positive=np.append(self.positive, unseen.positive),
            weights=np.append(self.weights, unseen.weights),
        )


@dataclass(frozen=True)
class Validation:
    """All that blocked validation settled. The main view's trial is first."""

    recipe: Recipe
    point: SvmPoint
    trials: list[Trial]

    def extended(self, classifier: Classifier, unseen: Examples) -> Validation:
        """Let rows that were held out, once scored, also calibrate the final model."""
        predictors = filter(None, (classifier.with_history, classifier.without_history))
        pairs = zip(self.trials, predictors, strict=True)
        return replace(self, trials=[trial.extended(each.scorer, unseen) for trial, each in pairs])


def validate(examples: Examples, layout: Sequence[Input], recipe: Recipe) -> Validation:
    """Tune the SVM, and score every candidate on blocks of `examples` that it has not seen."""
    examples = examples.thinned(VALIDATION_ROWS, recipe.seed)
    views = [View.of(layout, history=False)]
    known = examples.has_history
    if known.mean() >= 0.5 and rarer_count(examples.positive[known]) >= _RARE_ROWS_FOR_HISTORY:
        views.insert(0, View.of(layout, history=True))
    names = {Method.AUTO: ("trees", "svm"), Method.TREES: ("trees",)}.get(recipe.method, ("svm",))
    point = tune_svm(views[0](examples), recipe) if "svm" in names else SvmPoint(1, 1)

    def unseen_scores(name: str, view: View, seen: Examples, fold: Split) -> Floats:
        training, test = fold
        return _train(name, view, seen[training], recipe, point)(seen.matrix[test])

    plans = [(view, seen := view(examples), validation_folds(seen, recipe)) for view in views]
    jobs = [
        partial(unseen_scores, name, view, seen, fold)
        for view, seen, folds in plans
        for name in names
        for fold in folds
    ]
    parts = iter(map_jobs(lambda job: job(), jobs, task="Validating"))
    trials = [
        _judge(view, seen, {name: pooled(folds, [next(parts) for _ in folds]) for name in names})
        for view, seen, folds in plans
    ]
    return Validation(recipe, point, trials)


def fit_classifier(examples: Examples, validation: Validation) -> Classifier:
    """Fit what `validation` chose on all of `examples`, and calibrate it on the unseen scores."""
    recipe = validation.recipe
    jobs = [(name, trial.view) for trial in validation.trials for name in trial.learner_weights]

    def train(job: tuple[str, View]) -> _Learner:
        name, view = job
        return _train(name, view, view(examples), recipe, validation.point)

    learners = iter(map_jobs(train, jobs, task="Fitting"))
    predictors = []
    for trial in validation.trials:
        own = [next(learners) for _ in trial.learner_weights]
        scorer = Scorer(
            trial.view.columns,
            svm=next((each for each in own if isinstance(each, Svm)), None),
            svm_weight=trial.learner_weights.get("svm", 0.0),
            forest=next((each for each in own if isinstance(each, Forest)), None),
            forest_weight=trial.learner_weights.get("trees", 0.0),
        )
        predictors.append(
            Predictor(scorer, Calibration.fit(trial.scores, trial.positive, trial.weights))
        )
    main = validation.trials[0]
    threshold = recipe.settings.threshold or best_threshold(
        predictors[0].calibration(main.scores), main.positive, main.weights
    )
    return Classifier(predictors[-1], predictors[0] if len(predictors) > 1 else None, threshold)


def _train(name: str, view: View, seen: Examples, recipe: Recipe, point: SvmPoint) -> _Learner:
    return (
        train_svm(seen, recipe, point) if name == "svm" else train_trees(seen, recipe, view.layout)
    )


def _judge(view: View, seen: Examples, scores: dict[str, Floats]) -> Trial:
    candidates = {name: {name: 1.0} for name in scores}
    if len(scores) > 1:
        candidates["blend"] = {
            name: 1 / (float(each.std()) or 1.0) for name, each in scores.items()
        }
    sums = {
        candidate: np.sum([weight * scores[name] for name, weight in weights.items()], axis=0)
        for candidate, weights in candidates.items()
    }
    areas = {name: pr_auc(seen.positive, each, seen.weights) for name, each in sums.items()}
    winner = max(areas, key=areas.__getitem__)
    if "blend" in areas and areas[winner] - areas["blend"] <= _BLEND_ALLOWANCE * (
        1 - areas["blend"]
    ):
        winner = "blend"
    return Trial(view, winner, areas, candidates[winner], sums[winner], seen.positive, seen.weights)
