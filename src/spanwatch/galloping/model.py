"""A trained galloping model, and its file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from spanwatch.arrays import Booleans, Floats
from spanwatch.errors import ModelFileError
from spanwatch.files import PathLike
from spanwatch.galloping.classifier import Classifier
from spanwatch.galloping.inputs import Input, Inputs, derived_inputs, plain_inputs
from spanwatch.galloping.kept import KeptRows
from spanwatch.galloping.reasons import TypicalRows
from spanwatch.galloping.recipe import Recipe
from spanwatch.modelfile import read_model, write_model
from spanwatch.quantities import QUANTITIES
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.records import Records

_KIND = "galloping"
_FAR = 0.25  # of the training range


@dataclass(frozen=True)
class Feature:
    """A column that the model needs, with its unit if one was stated, and its training range."""

    name: str
    unit: str | None
    low: float
    high: float

    @classmethod
    def of(cls, name: str, values: Floats) -> Self:
        """Describe a feature by its training values."""
        known = values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1)
        unit = QUANTITIES[name].unit if name in QUANTITIES else ""
        return cls(name, unit or None, float(known.min()), float(known.max()))

    def widened(self, values: Floats) -> Self:
        """Return the feature once it has also been trained on `values`."""
        return self.of(self.name, np.append(values, [self.low, self.high]))

    def is_far(self, values: Floats) -> Booleans:
        """Mark the values that lie beyond the training range by over a quarter of its width."""
        margin = _FAR * (self.high - self.low)
        return (values < self.low - margin) | (values > self.high + margin)


@dataclass(frozen=True)
class StoredScore:
    """How the method fared on held-out rows when the model was first trained."""

    held_out: str
    precision: float | None
    recall: float | None
    f1: float | None
    pr_auc: float | None


@dataclass(frozen=True)
class Origin:
    """What the model needs to know of its training table in order to read another."""

    label: str | None
    positive: str | None
    read_options: ReadOptions
    step_s: float
    zoned: bool
    simulated: bool


@dataclass(frozen=True)
class Model:
    """A trained model. Get one from `train` or `Model.load`, and give it to `predict`."""

    recipe: Recipe
    origin: Origin
    features: Sequence[Feature]
    layout: list[Input]
    classifier: Classifier
    typical: TypicalRows
    kept: KeptRows
    scores: Sequence[StoredScore]

    def __post_init__(self) -> None:
        width = len(self.layout)
        shapes = (
            self.typical.quiet.shape,
            self.typical.galloping.shape,
            self.kept.examples.matrix.shape[1:],
        )
        if shapes != ((2, width), (width,), (width,)):
            raise ValueError("The model's arrays do not fit its inputs.")

    def __repr__(self) -> str:
        return f"Model(method={self.recipe.method.value!r}, features={self.feature_names})"

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a model file, or raise `ModelFileError` with the reason."""
        return read_model(path, _KIND, cls)

    def save(self, path: PathLike) -> None:
        """Write the model whole or not at all."""
        write_model(path, _KIND, self)

    @property
    def feature_names(self) -> list[str]:
        """The columns that the model needs."""
        return [feature.name for feature in self.features]

    @property
    def threshold(self) -> float:
        """The least probability that raises an alarm."""
        return self.classifier.threshold

    def inputs(self, records: Records) -> Inputs:
        """Return the model's inputs for a table's readings."""
        if self.recipe.method.derives_inputs:
            inputs = derived_inputs(records, self.feature_names, self.origin.step_s)
        else:
            inputs = plain_inputs(records, self.feature_names)
        if unknown := set(self.layout) - set(inputs.layout):
            raise ModelFileError(
                f"The model needs the input {min(each.name for each in unknown)!r}, which this"
                " spanwatch cannot compute. Upgrade spanwatch, or train the model again."
            )
        return inputs.only(self.layout)


type ModelSource = Model | PathLike


def open_model(source: ModelSource) -> Model:
    """Return a model that is given as itself or by its path."""
    return source if isinstance(source, Model) else Model.load(source)
