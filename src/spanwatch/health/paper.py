"""LPR-MLP as published: LBP and PCA for pictures, ReliefF for sensors, and one hidden layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from spanwatch.arrays import Floats, Integers
from spanwatch.health.grader import Encoding, Expert, Grader, Inputs, Network, Projection, View
from spanwatch.health.lessons import Lessons, principal_axes
from spanwatch.learn import GaussianSVC, ReliefF
from spanwatch.learn.scaling import Scaling
from spanwatch.parallel import map_jobs
from spanwatch.physics.levels import UNKNOWN
from spanwatch.quantities import Kind
from spanwatch.tables.records import kind_of


@dataclass(frozen=True)
class Weight:
    """A sensor's ReliefF weight within its group."""

    name: str
    group: str
    weight: float
    kept: bool


class _Encoded(NamedTuple):
    view: View
    encoding: Encoding
    lessons: Lessons


class PaperFeatures:
    """The paper's features for each view, fitted on training rows."""

    def __init__(self, lessons: Lessons) -> None:
        self.lessons, views = lessons, list(lessons.by_view())
        sensed = [(columns, rows) for view, columns, rows in views if view == "sensors"]
        self.weights = _weigh(*sensed[0]) if sensed else []
        kept = [each.name for each in self.weights if each.kept]
        self.views = [
            _Encoded(view, _encoding(rows, kept if columns else [], view), rows)
            for view, columns, rows in views
        ]

    def grader(self) -> Grader:
        """Fit the MLP on each view."""
        return Grader(self.lessons.labels.classes, False, map_jobs(_expert, self.views))

    def rivals(self, test: Inputs) -> dict[str, Integers]:
        """Return the classes that the paper's four other models give to the test rows."""
        seed = self.lessons.recipe.seed
        models = {
            "Random forest": RandomForestClassifier(random_state=seed),
            "Naive Bayes": GaussianNB(),
            "SVM": GaussianSVC(),
            "Decision tree": DecisionTreeClassifier(random_state=seed),
        }

        def grade(model: Any) -> Integers:
            predicted = np.full(len(test), UNKNOWN)
            for view, encoding, lessons in self.views:
                if (rows := test.having(view) & (predicted == UNKNOWN)).any():
                    model.fit(encoding(lessons.inputs), lessons.labels.codes)
                    predicted[rows] = model.predict(encoding(test[rows]))
            return predicted

        return dict(zip(models, map_jobs(grade, list(models.values())), strict=True))


def _weigh(columns: Sequence[str], lessons: Lessons) -> list[Weight]:
    settings, sensors, weights = lessons.recipe.settings, lessons.sensors, []
    for group, members, count in (
        ("weather", sensors.weather, settings.weather_kept),
        ("mechanical", sensors.mechanical, settings.mechanical_kept),
    ):
        if not (names := [name for name in members if name in columns]):
            continue
        relief = ReliefF(
            settings.neighbours,
            [
                name in settings.discrete.split(",") or kind_of(name) is Kind.PRECIPITATION_TYPE
                for name in names
            ],
            n_features_to_select=count if settings.threshold is None else None,
            threshold=settings.threshold,
        ).fit(_filled(lessons.inputs.columns(names)), lessons.labels.codes)
        found = relief.feature_importances_
        kept = relief.get_support()
        kept[found.argmax()] = True
        weights += [
            Weight(names[n], group, float(found[n]), bool(kept[n])) for n in np.argsort(-found)
        ]
    return weights


def _filled(readings: Floats) -> Floats:
    """What the cleaning could not fill takes the column's mean."""
    known = ~np.isnan(readings)
    means = np.nansum(readings, axis=0) / np.maximum(known.sum(axis=0), 1)
    return np.where(known, readings, means)


def _encoding(lessons: Lessons, columns: Sequence[str], view: View) -> Encoding:
    inputs, projections = lessons.inputs, []
    if view != "sensors":
        mean, axes, spread = principal_axes(
            inputs.pictures["lbp"], lessons.recipe.settings.components
        )
        projections.append(Projection("lbp", False, mean, np.ascontiguousarray(axes / spread)))
    readings = _filled(inputs.columns(columns))
    scaling = Scaling.standard(readings, np.ones(len(inputs))) if columns else None
    return Encoding(columns, scaling, False, projections)


def _expert(encoded: _Encoded) -> Expert:
    view, encoding, lessons = encoded
    settings = lessons.recipe.settings
    network = MLPClassifier(
        (settings.hidden,),
        alpha=settings.penalty,
        max_iter=settings.epochs,
        random_state=lessons.recipe.seed,
    ).fit(encoding(lessons.inputs), lessons.labels.codes)
    classes = network.classes_
    return Expert(view, encoding, "MLP", [Network.of(network)], classes, 1.0, np.ones(len(classes)))
