"""``spanwatch galloping train``: score a method on held-out rows, then fit it on all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from spanwatch.galloping.assessment import (
    Assessment,
    Comparison,
    assess,
    paper_rival,
    simple_rivals,
)
from spanwatch.galloping.choices import Method, Sampling, SplitBy
from spanwatch.galloping.classifier import Classifier
from spanwatch.galloping.examples import Examples
from spanwatch.galloping.fitting import Validation, fit_classifier, validate
from spanwatch.galloping.holdout import Holdout
from spanwatch.galloping.kept import KeptRows
from spanwatch.galloping.labelled import Labelled, TableSummary
from spanwatch.galloping.labelling import LabelSource
from spanwatch.galloping.model import Feature, Model, Origin, StoredScore
from spanwatch.galloping.preparation import Prepared, prepare
from spanwatch.galloping.reasons import Driver, TypicalRows, rank_drivers
from spanwatch.galloping.recipe import Recipe, make_recipe
from spanwatch.progress import stage
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import TableSource


@dataclass(frozen=True)
class Fit:
    """What was fitted. `candidates` gives each one's PR-AUC in validation on training rows."""

    method: Method
    sampling: Sampling
    winner: str
    candidates: Mapping[str, float]
    uses_history: bool
    threshold: float
    C: float | None
    gamma: float | None
    svm_rows: int | None
    k_neighbors: int | None

    @classmethod
    def of(cls, classifier: Classifier, validation: Validation) -> Fit:
        """Describe a classifier's main predictor."""
        svm, trial = classifier.main.scorer.svm, validation.trials[0]
        return cls(
            method=validation.recipe.method,
            sampling=validation.recipe.sampling,
            winner=trial.winner,
            candidates=trial.candidates,
            uses_history=classifier.with_history is not None,
            threshold=classifier.threshold,
            C=svm.C if svm else None,
            gamma=svm.expansion.gamma if svm else None,
            svm_rows=svm.rows if svm else None,
            k_neighbors=svm.k_neighbors if svm else None,
        )


@dataclass(frozen=True)
class Training:
    """A model fitted on all rows, and how its method fared on rows that were held out.

    Attributes
    ----------
    unused
        Each header that is not a feature, with the reason.
    held_out
        The headline scores.
    random_split
        The paper's random split, for comparison. None if that is the headline.
    comparisons
        Rivals on the headline's rows.
    """

    model: Model = field(repr=False)
    data: TableSummary
    simulated: bool
    features: Sequence[str]
    unused: Mapping[str, str]
    fit: Fit
    held_out: Assessment
    random_split: Assessment | None
    comparisons: Sequence[Comparison]
    drivers: Sequence[Driver]
    notes: Sequence[str]


@dataclass(frozen=True)
class _Tested:
    validation: Validation
    classifier: Classifier
    labelled: Labelled
    unseen: Examples
    assessment: Assessment


def train(
    source: TableSource,
    *,
    label: str | None = None,
    positive: str | None = None,
    events: TableSource | None = None,
    features: str | Sequence[str] | None = None,
    method: str = "auto",
    sampling: str | None = None,
    split: str | None = None,
    horizon: str | timedelta | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    options: ReadOptions | None = None,
) -> Training:
    """Train a galloping model on a labelled table.

    Parameters
    ----------
    source
        A path, a Polars table or a pandas table.
    label, positive, events
        The label's column (``galloping`` if None) and, if it holds names, the one that means
        galloping; or else an event log.
    features
        Headers or vocabulary names. If None, the weather and line columns.
    method
        ``auto``, ``paper``, ``svm`` or ``trees``.
    sampling
        ``smote``, ``under`` or ``none``. If None, SMOTE for ``paper`` and ``svm``, else none.
    split
        ``time``, ``site`` or ``random``. If None, the first of these that the table allows.
    horizon
        Predict galloping within this time, such as ``"6h"``, instead of now.
    settings
        What ``--set`` fixes, such as ``{"C": 10}``.
    """
    recipe = make_recipe(method, sampling, settings, seed, horizon)
    prepared = prepare(
        source, LabelSource(label, positive, events), features, split, recipe, options
    )
    with stage("Held-out score"):
        tested = _test(prepared, prepared.holdout, recipe)
        classifier, layout = tested.classifier, prepared.layout
        drivers = rank_drivers(classifier, layout, tested.unseen, seed)
    with stage("Rivals"):
        comparisons = paper_rival(prepared, recipe) if recipe.method is not Method.PAPER else []
        comparisons += simple_rivals(classifier, layout, tested.labelled, tested.unseen)
    random_split = None
    if prepared.holdout.by != SplitBy.RANDOM and prepared.random.is_usable(
        prepared.examples.positive
    ):
        with stage("Random split"):
            random_split = _test(prepared, prepared.random, recipe).assessment
    with stage("Final model"):
        validation = tested.validation.extended(classifier, tested.unseen)
        final = fit_classifier(prepared.examples, validation)
    assessments = list(filter(None, (tested.assessment, random_split)))
    return Training(
        model=_model(prepared, recipe, final, positive, assessments),
        data=prepared.labelled.summary(),
        simulated=prepared.labelled.table.is_simulated,
        features=prepared.features,
        unused=prepared.unused,
        fit=Fit.of(final, validation),
        held_out=tested.assessment,
        random_split=random_split,
        comparisons=comparisons,
        drivers=drivers,
        notes=[*prepared.notes, *fitting_notes(recipe, classifier, final)],
    )


def fitting_notes(recipe: Recipe, *classifiers: Classifier) -> list[str]:
    """Say where a fit departed from its settings."""
    svms = [svm for each in classifiers if (svm := each.main.scorer.svm)]
    notes = []
    asked = recipe.settings.k_neighbors
    if (used := min((svm.k_neighbors or asked for svm in svms), default=asked)) < asked:
        notes.append(
            f"SMOTE used k = {used}, not {asked}, as the rarer class has so few training rows."
        )
    if not all(svm.converged for svm in svms):
        notes.append("The SVM stopped at max_iter before it converged. Raise that, or lower C.")
    return notes


def _test(prepared: Prepared, holdout: Holdout, recipe: Recipe) -> _Tested:
    training, unseen = prepared.examples[holdout.training], prepared.examples[holdout.test]
    validation = validate(training, prepared.layout, recipe)
    classifier = fit_classifier(training, validation)
    labelled = replace(prepared.labelled, rows=prepared.labelled.rows[holdout.test])
    assessment = assess(classifier, labelled, unseen, holdout.by, holdout.description)
    return _Tested(validation, classifier, labelled, unseen, assessment)


def _model(
    prepared: Prepared,
    recipe: Recipe,
    classifier: Classifier,
    positive: str | None,
    assessments: list[Assessment],
) -> Model:
    labelled, examples = prepared.labelled, prepared.examples
    table, records = labelled.table, labelled.records
    return Model(
        recipe=recipe,
        origin=Origin(
            labelled.labels.column,
            positive,
            table.options.for_later_files(),
            prepared.step_s,
            records.zoned,
            table.is_simulated,
        ),
        features=[
            Feature.of(name, records.readings[name][labelled.rows]) for name in prepared.features
        ],
        layout=prepared.layout,
        classifier=classifier,
        typical=TypicalRows.of(examples, prepared.layout),
        kept=KeptRows.of(examples, recipe.settings.kept_rows),
        scores=[
            StoredScore(
                each.split,
                each.scores.precision,
                each.scores.recall,
                each.scores.f1,
                each.scores.pr_auc,
            )
            for each in assessments
        ],
    )
