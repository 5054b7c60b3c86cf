"""Chooses a health model's sensors, and sorts them into the paper's two groups."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from spanwatch.errors import raise_problems
from spanwatch.health.samples import CROSSWIND, WEIGHED, Sensors, is_string_reading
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
    strings = sorted(
        name
        for name, column in table.columns.items()
        if not column.quantity and is_string_reading(name) and table.looks_numeric(name)
    )
    offered = dict.fromkeys([*default_features(table, label), *strings])
    spare = [name for name in offered if name not in (*named[0], *named[1], label)]
    on_the_line = [
        name
        for name in spare
        if name in strings or (name in BY_ANY_NAME and BY_ANY_NAME[name].role is Role.LINE)
    ]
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
