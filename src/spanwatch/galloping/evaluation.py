"""``spanwatch galloping evaluate``: score a saved model on a labelled table."""

from collections.abc import Sequence
from dataclasses import dataclass

from spanwatch.episodes import EventScores
from spanwatch.galloping.assessment import Comparison, assess, simple_rivals
from spanwatch.galloping.examples import Examples
from spanwatch.galloping.labelled import Labelled, TableSummary, read_labelled
from spanwatch.galloping.labelling import LabelSource, read_labels
from spanwatch.galloping.model import Model, ModelSource, open_model
from spanwatch.galloping.prediction import mismatch_notes
from spanwatch.progress import announce
from spanwatch.scoring import Scores
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import TableSource, open_table


@dataclass(frozen=True)
class Evaluation:
    """A model's scores on a table. `share_seen` estimates how much of it the model learned from."""

    data: TableSummary
    simulated: bool
    threshold: float
    scores: Scores
    events: EventScores | None
    comparisons: Sequence[Comparison]
    share_seen: float
    notes: Sequence[str]


def evaluate(
    model: ModelSource,
    source: TableSource,
    *,
    label: str | None = None,
    positive: str | None = None,
    events: TableSource | None = None,
    options: ReadOptions | None = None,
) -> Evaluation:
    """Score a model against labels: its own label column, another one, or an event log."""
    model = open_model(model)
    labelled, examples = read_for(model, source, LabelSource(label, positive, events), options)
    announce("Scoring")
    assessment = assess(model.classifier, labelled, examples, "all", "the whole table")
    share_seen = model.kept.share_seen(examples)
    notes = [*labelled.labels.notes, *mismatch_notes(model, labelled.table, labelled.records)]
    if share_seen >= 0.01 and (examples.time is not None or share_seen > 0.5):
        notes.append(
            f"The model learned from about {share_seen:.0%} of these rows, so the scores are too"
            " good. Evaluate on later rows or on other sites."
        )
    if not examples.positive.any():
        notes.append("No row gallops, so only false alarms can be counted.")
    return Evaluation(
        data=labelled.summary(),
        simulated=labelled.table.is_simulated or model.origin.simulated,
        threshold=model.threshold,
        scores=assessment.scores,
        events=assessment.events,
        comparisons=simple_rivals(model.classifier, model.layout, labelled, examples),
        share_seen=share_seen,
        notes=notes,
    )


def read_for(
    model: Model,
    source: TableSource,
    label: LabelSource,
    options: ReadOptions | None,
    *,
    timed: bool = True,
) -> tuple[Labelled, Examples]:
    """Read a labelled table the way that the model's own was read."""
    announce("Reading")
    table = open_table(source, options, model.origin.read_options)
    labels = read_labels(table, label.or_as_trained(model.origin.label, model.origin.positive))
    labelled = read_labelled(
        table, labels, model.feature_names, model.recipe.horizon_s, timed=timed
    )
    inputs = model.inputs(labelled.records)
    labelled = labelled.judgeable(inputs, copes_with_gaps=model.recipe.method.derives_inputs)
    labelled.require_rows()
    return labelled, labelled.examples(inputs)
