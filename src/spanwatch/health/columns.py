"""Chooses a health model's sensors, and sorts them into the paper's two groups."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from spanwatch.errors import raise_problems
from spanwatch.health.samples import CROSSWIND, WEIGHED, Sensors
from spanwatch.health.settings import Recipe
from spanwatch.quantities import BY_ANY_NAME, Role
from spanwatch.tables.features import default_features, named_features
from spanwatch.tables.table import Table

type Names = str | Sequence[str] | None


def choose_sensors(
    table: Table, label: str | None, weather: Names, mechanical: Names, physics: Collection[str]
) -> tuple[Sensors, list[str]]:
    """Return the sensors, and those that were taken by default. ``none`` empties a group."""
    problems: list[str] = []
    named = [
        []
        if each is None
        or (isinstance(each, str) and each.strip().lower() in ("", "none"))
        or not each
        else named_features(table, label, each, problems, option)
        for each, option in ((weather, "--weather"), (mechanical, "--mechanical"))
    ]
    named[1] = [name for name in named[1] if name not in named[0]]
    raise_problems(table.source, problems)
    spare = [name for name in default_features(table, label) if name not in named[0] + named[1]]
    on_the_line = [n for n in spare if n in BY_ANY_NAME and BY_ANY_NAME[n].role is Role.LINE]
    defaults = (
        [name for name in spare if name not in on_the_line] if weather is None else [],
        on_the_line if mechanical is None else [],
    )
    groups = [
        [*own, *usual, *(name for name in derived if name in physics and (own or usual))]
        for own, usual, derived in zip(named, defaults, ([CROSSWIND], WEIGHED), strict=True)
    ]
    return Sensors(*groups), [*defaults[0], *defaults[1]]


def with_discrete_named(recipe: Recipe, table: Table) -> Recipe:
    """Return the recipe with its discrete features under the names that the model uses."""
    if not (given := recipe.settings.discrete):
        return recipe
    problems: list[str] = []
    names = named_features(table, None, given, problems, "--set discrete")
    raise_problems(table.source, problems)
    return replace(recipe, settings=replace(recipe.settings, discrete=",".join(names)))
