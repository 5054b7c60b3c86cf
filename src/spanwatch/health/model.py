"""A trained health model and its file."""

from dataclasses import dataclass

from spanwatch.files import PathLike
from spanwatch.health.grader import Grader
from spanwatch.health.samples import Sensors
from spanwatch.health.settings import Recipe
from spanwatch.modelfile import read_model, write_model
from spanwatch.tables.options import ReadOptions

_KIND = "health"


@dataclass(frozen=True)
class Model:
    """It holds no training row and no picture.

    Attributes
    ----------
    label
        The header that it learned, or None if its levels came from the physics.
    macro_f1
        On the rows that were held out in training.
    """

    recipe: Recipe
    sensors: Sensors
    grader: Grader
    label: str | None
    ordered: bool
    macro_f1: float | None
    simulated: bool
    read_options: ReadOptions

    def save(self, path: PathLike) -> None:
        """Write the model whole or not at all."""
        write_model(path, _KIND, self)


type ModelSource = Model | PathLike


def open_model(source: ModelSource) -> Model:
    """Return a model, reading it if it is a path."""
    return source if isinstance(source, Model) else read_model(source, _KIND, Model)
