"""The catalogue of conductors, and users' own."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources

import polars as pl

from spanwatch.errors import raise_problems
from spanwatch.tables.cells import CellError, quoted, trimmed
from spanwatch.tables.headers import plain
from spanwatch.tables.numbers import decimal_mark_of, parse_numbers
from spanwatch.tables.read import TableSource, open_table

_RANGES = frozendict(
    diameter_mm=(3, 100), area_mm2=(5, 5000), mass_kg_m=(0.03, 15), rated_strength_kn=(2, 3000),
    modulus_gpa=(20, 250), expansion_ppm_k=(0.5, 30), resistance_ohm_km=(0.005, 30),
)  # fmt: skip


@dataclass(frozen=True)
class Conductor:
    """One subconductor. Resistance is for direct current at 20 °C."""

    name: str
    diameter_mm: float
    area_mm2: float
    mass_kg_m: float
    rated_strength_kn: float
    modulus_gpa: float
    expansion_ppm_k: float
    resistance_ohm_km: float
    also_called: str | None = None
    unconfirmed: str | None = None
    """The figures for which we found no published source."""


@dataclass(frozen=True)
class Catalogue:
    """The conductors that can be named in a line."""

    table: pl.DataFrame = field(repr=False)
    conductors: Sequence[Conductor]
    simulated: bool = False

    def by_name(self) -> Mapping[str, Conductor]:
        """Return the conductors by the plain form of each of their names. A later one wins."""
        return {
            plain(name): each
            for each in self.conductors
            for name in (each.name, each.also_called)
            if name
        }

    def not_found(self, name: str) -> str:
        """Return what to tell a user whose conductor is not here."""
        names = {plain(each.name): each.name for each in self.conductors}
        near = [names[each] for each in difflib.get_close_matches(plain(name), names, 1)]
        hint = f" Did you mean {near[0]}?" if near else ""
        return (
            f'unknown conductor {quoted(name)}.{hint} See "spanwatch conductors", or add it with'
            " --conductors FILE."
        )


def list_conductors(own: TableSource | None = None) -> Catalogue:
    """Return the catalogue. A user's `own` table adds to it, and overrules it."""
    table = pl.read_csv(resources.files(__package__).joinpath("conductors.csv").read_bytes())
    if own is not None:
        added = _read_own(own)
        overruled = [plain(name) in set(map(plain, added["name"])) for name in table["name"]]
        table = pl.concat([table.filter(~pl.Series(overruled)), added], how="diagonal")
    return Catalogue(table, [Conductor(**row) for row in table.iter_rows(named=True)])


def _read_own(source: TableSource) -> pl.DataFrame:
    table = open_table(source)
    cells, problems, columns = table.cells, [], {}
    headers = {plain(header): header for header in cells.frame.columns}
    for name in "name", *_RANGES:
        if (
            header := headers.get(plain(name), headers.get("conductor") if name == "name" else None)
        ) is None:
            problems.append(
                f'there is no column {name}. "spanwatch conductors --out FILE" writes a table to'
                " copy."
            )
            continue
        given = cells.frame[header]
        try:
            columns[name] = (
                trimmed(given)
                if name == "name"
                else parse_numbers(given, decimal_mark_of(cells.frame))
            )
            sound = (
                columns[name].is_between(*_RANGES[name])
                if name in _RANGES
                else columns[name].is_unique()
            )
            if (bad := ~sound.fill_null(False) | columns[name].is_null()).any():
                wanted = (
                    "from {:g} to {:g}".format(*_RANGES[name])
                    if name in _RANGES
                    else "a name of its own"
                )
                raise CellError.among(
                    given.fill_null(""), bad, f"is not {wanted}", "Correct it, or its unit."
                )
        except CellError as error:
            problems.append(cells.describe(error, header))
    raise_problems(table.source, problems)
    return pl.DataFrame(columns)
