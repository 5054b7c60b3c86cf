"""Scores a classifier on rows that it has not seen, alone and beside simpler rivals."""

from dataclasses import dataclass, replace

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.episodes import EventScores, score_events
from spanwatch.galloping.choices import Method, Sampling
from spanwatch.galloping.classifier import Classifier
from spanwatch.galloping.examples import Examples, rarer_count
from spanwatch.galloping.features import paper_features_among
from spanwatch.galloping.fitting import fit_classifier, validate
from spanwatch.galloping.holdout import FEWEST_TO_VALIDATE
from spanwatch.galloping.ice_inputs import GALLOPING_INDEX
from spanwatch.galloping.inputs import Input, plain_inputs
from spanwatch.galloping.labelled import Labelled
from spanwatch.galloping.learners import AUTO_SVM_ROWS
from spanwatch.galloping.preparation import Prepared
from spanwatch.galloping.recipe import Recipe, Settings
from spanwatch.physics.galloping import WATCH_INDEX
from spanwatch.scoring import Scores, score


@dataclass(frozen=True)
class Assessment:
    """Scores by row and, where rows follow each other in time, by event."""

    split: str
    description: str
    threshold: float
    scores: Scores
    events: EventScores | None


@dataclass(frozen=True)
class Comparison:
    """Another way to raise alarms, scored on the very same rows."""

    name: str
    scores: Scores


def assess(
    classifier: Classifier, labelled: Labelled, unseen: Examples, split: str, description: str
) -> Assessment:
    """Score `classifier` on `unseen`, which are the usable rows of `labelled`."""
    probability, predicted = classifier(unseen.matrix, unseen.has_history)
    events = None
    if unseen.time is not None and split != "random":
        records = labelled.records
        events = score_events(
            time=unseen.time,
            series=records.series[labelled.rows],
            names=records.series_names,
            positive=labelled.labels.values[labelled.rows] == 1,
            predicted=predicted,
            zoned=records.zoned,
            horizon=labelled.horizon_s,
        )
    scores = score(unseen.positive, probability, predicted, unseen.blocks())
    return Assessment(split, description, classifier.threshold, scores, events)


def simple_rivals(
    classifier: Classifier, layout: list[Input], labelled: Labelled, unseen: Examples
) -> list[Comparison]:
    """Score the rivals that need no training of their own."""
    rivals = []
    if classifier.with_history:
        alone = classifier(unseen.matrix, np.zeros(len(unseen), np.bool_))
        rivals.append(_compared("this model without history", unseen, *alone))
    if GALLOPING_INDEX in (names := [each.name for each in layout]):
        index = np.nan_to_num(unseen.matrix[:, names.index(GALLOPING_INDEX)].astype(np.float64))
        rivals.append(_compared("the physics index", unseen, index, index >= WATCH_INDEX))
    if labelled.horizon_s:
        present = labelled.labels.values[labelled.rows] == 1
        rivals.append(
            _compared("repeating the present label", unseen, present.astype(np.float64), present)
        )
    return rivals


def paper_rival(prepared: Prepared, recipe: Recipe) -> list[Comparison]:
    """Train and score the paper's recipe, on all the features if its three are not among them."""
    three = paper_features_among(prepared.features)
    inputs = plain_inputs(prepared.labelled.records, three or prepared.features)
    examples = prepared.labelled.examples(inputs)
    rows: Integers = prepared.holdout.training
    training = examples[rows[~np.isnan(examples.matrix[rows]).any(axis=1)]]
    if rarer_count(training.positive) < FEWEST_TO_VALIDATE:
        return []
    settings = Settings(svm_rows=AUTO_SVM_ROWS, folds=3)
    paper = replace(recipe, method=Method.PAPER, sampling=Sampling.SMOTE, settings=settings)
    classifier = fit_classifier(training, validate(training, inputs.layout, paper))
    unseen = examples[prepared.holdout.test]
    name = "the paper's recipe" + ("" if three else " on the same features")
    return [_compared(name, unseen, *classifier(unseen.matrix, unseen.has_history))]


def _compared(name: str, unseen: Examples, probability: Floats, predicted: Booleans) -> Comparison:
    return Comparison(name, score(unseen.positive, probability, predicted, unseen.blocks()))
