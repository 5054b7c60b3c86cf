"""LPR-MLP as published: LBP and PCA for pictures, ReliefF for sensors, and one hidden layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.health.classifiers import Network
from spanwatch.health.encoding import VIEWS, Encoding, Inputs, Projection, View
from spanwatch.health.grader import Expert, Grader
from spanwatch.health.lessons import Lessons, principal_axes
from spanwatch.learn import GaussianSVC, ReliefF
from spanwatch.learn.scaling import Scaling
from spanwatch.parallel import map_jobs
from spanwatch.physics.levels import UNKNOWN
from spanwatch.quantities import Kind
from spanwatch.tables.records import kind_of

LPR_MLP = "LPR-MLP"
_PICTURE_VARIANCE = 25  # of all components together, where each sensor has 1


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
        self.lessons = lessons
        sensed = lessons.for_view("sensors")
        self.weights = _weigh(lessons.fit_columns, sensed) if sensed else []

    def grader(self) -> Grader:
        """Fit the MLP on each view."""
        return Grader(self.lessons.labels.classes, map_jobs(_expert, self._views))

    def rivals(self, test: Inputs, *, with_mlp: bool) -> dict[str, Integers]:
        """Return the classes that the paper's models give to the test rows."""
        seed = self.lessons.recipe.seed
        models = {
            "Random forest": RandomForestClassifier(random_state=seed),
            "Naive Bayes": GaussianNB(),
            "SVM": GaussianSVC(),
            "Decision tree": DecisionTreeClassifier(random_state=seed),
        }
        waiting = np.ones(len(test), np.bool_)
        needed: list[tuple[_Encoded, Booleans]] = []
        for encoded in self._views:
            if (rows := test.having(encoded.view) & waiting).any():
                waiting &= ~rows
                needed.append((encoded, rows))

        def grade(model: Any) -> Integers:
            predicted = np.full(len(test), UNKNOWN)
            for (_, encoding, lessons), rows in needed:
                model.fit(encoding(lessons.inputs), lessons.labels.codes)
                predicted[rows] = model.predict(encoding(test[rows]))
            return predicted

        found = {}
        if with_mlp:  # not beside the forest, which resets every thread's warning filters
            experts = map_jobs(_expert, [encoded for encoded, _ in needed])
            found[LPR_MLP] = Grader(self.lessons.labels.classes, experts)(test).predicted
        return found | dict(zip(models, map_jobs(grade, list(models.values())), strict=True))

    @cached_property
    def _views(self) -> list[_Encoded]:
        kept = [each.name for each in self.weights if each.kept]
        pictured = self.lessons.for_view("pictures")
        projections = [_projection(pictured)] if pictured else []
        encoded = []
        for view in VIEWS:
            if (kept or view == "pictures") and (rows := self.lessons.for_view(view)):
                columns = [] if view == "pictures" else kept
                readings = _filled(rows.inputs.columns(columns))
                scaling = Scaling.standard(readings, np.ones(len(readings))) if columns else None
                encoding = Encoding(
                    columns, scaling, None, [] if view == "sensors" else projections
                )
                encoded.append(_Encoded(view, encoding, rows))
        return encoded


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


def _projection(lessons: Lessons) -> Projection:
    """The paper does not whiten, so all components share one scale."""
    settings, shares = lessons.recipe.settings, lessons.inputs.pictures["lbp"]
    rooted = settings.histograms == "root"
    mean, axes, spread = principal_axes(np.sqrt(shares) if rooted else shares, settings.components)
    scale = np.sqrt(_PICTURE_VARIANCE / (spread @ spread))
    return Projection("lbp", rooted, mean, np.ascontiguousarray(axes * scale))


def _expert(encoded: _Encoded) -> Expert:
    view, encoding, lessons = encoded
    settings = lessons.recipe.settings
    network = MLPClassifier(
        (settings.hidden,),
        alpha=settings.penalty,
        max_iter=settings.epochs,
        random_state=lessons.recipe.seed,
    ).fit(encoding(lessons.inputs), lessons.labels.codes)
    return Expert(view, view, [], encoding, "MLP", [Network.of(network)], [1], network.classes_)
