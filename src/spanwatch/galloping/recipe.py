"""Everything that a user chooses about how a model is fitted."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from spanwatch.errors import InputError
from spanwatch.galloping.choices import Method, Sampling
from spanwatch.learn.splits import DAY, HOUR
from spanwatch.tables.cells import quoted
from spanwatch.tables.settings import checked_seed, one_of, read_settings

type _Positive = Annotated[float, Field(gt=0, le=1e9)]

_SVM_SETTINGS = ("C", "gamma", "tol", "max_iter", "svm_rows")
_TREE_SETTINGS = ("trees", "leaves", "learning_rate", "leaf_rows")
_SECONDS_IN = frozendict(m=60.0, min=60.0, h=HOUR, hr=HOUR, hour=HOUR, d=DAY, day=DAY)


@dataclass(frozen=True)
class Settings:
    """What ``--set`` fixes. Where None stands, the method chooses."""

    C: _Positive | None = None
    gamma: _Positive | None = None
    tol: Annotated[float, Field(ge=1e-9, le=1)] = 1e-3
    max_iter: Annotated[int, Field(ge=1, le=10**15)] = 50_000_000
    svm_rows: Annotated[int, Field(ge=100)] | None = None
    k_neighbors: Annotated[int, Field(ge=1, le=1000)] = 5
    trees: Annotated[int, Field(ge=1, le=10_000)] = 250
    leaves: Annotated[int, Field(ge=2, le=255)] | None = None
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.08
    leaf_rows: Annotated[int, Field(ge=1, le=10**6)] | None = None
    folds: Annotated[int, Field(ge=2, le=20)] | None = None
    test_share: Annotated[float, Field(ge=0.05, le=0.5)] = 0.25
    threshold: Annotated[float, Field(gt=0, lt=1)] | None = None
    kept_rows: Annotated[int, Field(ge=0, le=10**7)] = 40_000


@dataclass(frozen=True)
class Recipe:
    """A method with its sampling, settings and seed."""

    method: Method
    sampling: Sampling
    settings: Settings
    seed: int = 0
    horizon_s: float = 0.0


def make_recipe(
    method: str,
    sampling: str | None,
    settings: Mapping[str, object] | None,
    seed: int,
    horizon: str | timedelta | None,
) -> Recipe:
    """Check a user's choices, and fill in the method's own sampling."""
    chosen = one_of(list(Method), method, "--method")
    usual = Sampling.NONE if chosen.derives_inputs else Sampling.SMOTE
    return Recipe(
        chosen,
        one_of(list(Sampling), sampling or usual, "--sampling"),
        _settings(settings or {}, chosen),
        checked_seed(seed),
        _seconds(horizon),
    )


def _settings(given: Mapping[str, object], method: Method) -> Settings:
    idle = {Method.AUTO: (), Method.TREES: _SVM_SETTINGS}.get(method, _TREE_SETTINGS)
    usable = [each.name for each in fields(Settings) if each.name not in idle]
    return read_settings(Settings, given, usable, f"method {method}")


def _seconds(horizon: str | timedelta | None) -> float:
    if horizon is None:
        return 0.0
    if isinstance(horizon, timedelta):
        seconds = horizon.total_seconds()
    else:
        given = re.fullmatch(r"(\d+\.?\d*)\s*([a-z]+?)(?:ute)?s?", str(horizon).strip().lower())
        if not given or given[2] not in _SECONDS_IN:
            raise InputError(f"--horizon {quoted(horizon)} needs a unit, as in 30min, 6h or 2d.")
        seconds = float(given[1]) * _SECONDS_IN[given[2]]
    if not 0 <= seconds <= 30 * DAY:
        raise InputError(f"--horizon must be from 0 to 30 days; got {horizon}.")
    return seconds
