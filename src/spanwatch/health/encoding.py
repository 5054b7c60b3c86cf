"""From sensors and pictures to a learner's matrix. The field names are part of the file format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers, Reals
from spanwatch.learn.scaling import Scaling

type View = Literal["both", "sensors", "pictures"]
VIEWS: tuple[View, ...] = ("both", "sensors", "pictures")
_OWN_NOISE = 0.01  # the least variance of a scaled reading that no other explains


@dataclass(frozen=True)
class Inputs:
    """Sensor columns with NaN for what is missing, and each picture descriptor's matrix."""

    names: Sequence[str]
    sensors: Floats
    sensed: Booleans
    pictures: Mapping[str, Reals]
    seen: Booleans

    def __len__(self) -> int:
        return len(self.seen)

    def __getitem__(self, rows: Integers | Booleans) -> Inputs:
        pictures = {name: matrix[rows] for name, matrix in self.pictures.items()}
        return Inputs(self.names, self.sensors[rows], self.sensed[rows], pictures, self.seen[rows])

    def columns(self, names: Sequence[str]) -> Floats:
        """Return the named sensor columns."""
        return self.sensors[:, [self.names.index(name) for name in names]]

    def having(self, view: View, one_of: Sequence[str] = ()) -> Booleans:
        """Mark the rows that have what a view needs, and one of these readings if any is named."""
        rows = (self.sensed | (view == "pictures")) & (self.seen | (view == "sensors"))
        return rows & ~np.isnan(self.columns(one_of)).all(axis=1) if one_of else rows


@dataclass(frozen=True)
class Projection:
    """Principal components of one picture descriptor."""

    descriptor: str
    rooted: bool
    mean: Floats
    axes: Floats

    def __call__(self, inputs: Inputs) -> Floats:
        """Return each row's components."""
        values = inputs.pictures[self.descriptor]
        return np.asarray(((np.sqrt(values) if self.rooted else values) - self.mean) @ self.axes)


@dataclass(frozen=True)
class Filling:
    """Gives a missing reading the value that its row's other readings imply, were all Gaussian.

    The middle of the scale would say that a dead load cell carries no ice.
    """

    mean: Floats
    precision: Floats

    @classmethod
    def of(cls, rows: Floats) -> Self:
        """Learn how the columns go together, from the rows where each pair is known."""
        known = (~np.isnan(rows)).astype(np.float64)
        mean = np.nansum(rows, axis=0) / np.maximum(known.sum(axis=0), 1)
        centred = np.nan_to_num(rows - mean)
        variances, axes = np.linalg.eigh(centred.T @ centred / np.maximum(known.T @ known, 1))
        # A negative variance shows how far pairs from different rows disagree.
        noise = _OWN_NOISE - min(variances.min(), 0)
        return cls(mean, axes / (np.maximum(variances, 0) + noise) @ axes.T)

    def __call__(self, rows: Floats) -> Floats:
        """Return the rows with no NaN."""
        centred, missing = np.nan_to_num(rows - self.mean), np.isnan(rows)
        alike: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(missing.any(axis=1)).tolist():
            alike.setdefault(missing[row].tobytes(), []).append(row)
        for members in alike.values():
            lost = missing[members[0]]
            ties = self.precision[lost]
            implied = np.linalg.solve(ties[:, lost], -ties @ centred[members].T)
            centred[np.ix_(members, np.flatnonzero(lost))] = implied.T
        return centred + self.mean


@dataclass(frozen=True)
class Encoding:
    """Picture components, and then scaled readings. With no `filling`, a gap takes the middle."""

    columns: Sequence[str]
    scaling: Scaling | None
    filling: Filling | None
    projections: Sequence[Projection]

    def __call__(self, inputs: Inputs) -> Floats:
        """Return the matrix."""
        parts = [projection(inputs) for projection in self.projections]
        return np.hstack([*parts, self.of_readings(inputs.columns(self.columns))])

    def of_readings(self, readings: Floats) -> Floats:
        """Return the matrix's last columns."""
        scaled = self.scaling(readings) if self.scaling else readings
        return (
            self.filling(np.where(np.isnan(readings), np.nan, scaled)) if self.filling else scaled
        )
