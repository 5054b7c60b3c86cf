"""``spanwatch galloping update``: learn from new labelled rows, without the old file."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from spanwatch.errors import InputError
from spanwatch.galloping.assessment import assess
from spanwatch.galloping.drift import Drift, find_drift
from spanwatch.galloping.evaluation import read_for
from spanwatch.galloping.examples import Examples, rarer_count
from spanwatch.galloping.fitting import fit_classifier, validate
from spanwatch.galloping.holdout import FEWEST_TO_VALIDATE
from spanwatch.galloping.labelled import Labelled, TableSummary
from spanwatch.galloping.labelling import LabelSource
from spanwatch.galloping.model import Model, ModelSource, open_model
from spanwatch.galloping.prediction import mismatch_notes
from spanwatch.galloping.reasons import TypicalRows
from spanwatch.galloping.training import Fit, fitting_notes
from spanwatch.scoring import Scores
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import TableSource


@dataclass(frozen=True)
class Update:
    """The new model, and what the new rows showed of the old one.

    Attributes
    ----------
    before
        The old model's scores on the new rows.
    share_seen
        An estimate of the share of these rows that had been given before. They count once.
    rows_kept, rows_represented
        The rows in the model's sample, and about how many they stand for.
    fit
        What was fitted, or None if the rows changed nothing.
    """

    model: Model = field(repr=False)
    data: TableSummary
    simulated: bool
    before: Scores
    share_seen: float
    drift: Sequence[Drift]
    rows_kept: int
    rows_represented: int
    fit: Fit | None
    notes: Sequence[str]


def update(
    model: ModelSource,
    source: TableSource,
    *,
    label: str | None = None,
    positive: str | None = None,
    events: TableSource | None = None,
    options: ReadOptions | None = None,
) -> Update:
    """Add a table's rows to the sample that the model keeps, and fit its method again on that."""
    old = open_model(model)
    sample, recipe = old.kept.examples, old.recipe
    if rarer_count(sample.positive) < FEWEST_TO_VALIDATE:
        raise InputError(
            "The model keeps too few rows to be updated. Train it with a larger kept_rows."
        )
    source_of_labels = LabelSource(label, positive, events)
    labelled, new = read_for(old, source, source_of_labels, options, timed=sample.time is not None)
    _check_alike(old, labelled, new)
    kept = old.kept.with_more(new, recipe.settings.kept_rows)
    if rarer_count(kept.examples.positive) < FEWEST_TO_VALIDATE:
        raise InputError(
            f"{labelled.table.source}: its labels would leave the model with one class. Check them."
        )
    notes = [*labelled.labels.notes, *mismatch_notes(old, labelled.table, labelled.records)]
    updated, fit = old, None
    if not _same_rows(kept.examples, sample):
        validation = validate(kept.examples, old.layout, recipe)
        classifier = fit_classifier(kept.examples, validation)
        fit = Fit.of(classifier, validation)
        notes += fitting_notes(recipe, classifier)
        readings = labelled.records.readings
        updated = replace(
            old,
            origin=replace(
                old.origin, simulated=old.origin.simulated or labelled.table.is_simulated
            ),
            features=[each.widened(readings[each.name][labelled.rows]) for each in old.features],
            classifier=classifier,
            typical=TypicalRows.of(kept.examples, old.layout),
            kept=kept,
        )
    return Update(
        model=updated,
        data=labelled.summary(),
        simulated=old.origin.simulated or labelled.table.is_simulated,
        before=assess(old.classifier, labelled, new, "all", "the new rows").scores,
        share_seen=old.kept.share_seen(new),
        drift=find_drift(sample, new, old.layout),
        rows_kept=len(kept.examples),
        rows_represented=round(kept.examples.weights.sum()),
        fit=fit,
        notes=notes,
    )


def _check_alike(model: Model, labelled: Labelled, new: Examples) -> None:
    source = labelled.table.source
    if model.kept.examples.time is not None and new.time is None:
        raise InputError(
            f"{source}: the model learned from rows with times. Name the time column with --column"
            " HEADER=time."
        )
    if new.time is not None and labelled.records.zoned != model.origin.zoned:
        remedy = (
            "Add --timezone."
            if model.origin.zoned
            else "Give them on the training file's clock, with no zone."
        )
        raise InputError(
            f"{source}: of its stamps and the model's, only one set has a zone. {remedy}"
        )


def _same_rows(first: Examples, second: Examples) -> bool:
    return all(
        np.array_equal(
            np.sort(first.keys[first.positive == label]),
            np.sort(second.keys[second.positive == label]),
        )
        for label in (False, True)
    )
