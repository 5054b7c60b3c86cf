"""What a user can say about a file that the file does not say itself."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Literal, Self

lazy import pydantic

from spanwatch.errors import InputError
from spanwatch.files import PathLike
from spanwatch.tables.headers import plain


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table. Each field has a command-line option and a key in a mapping file.

    Attributes
    ----------
    column
        Header to vocabulary name, with or without its unit. ``"ignore"`` passes a column through.
    unit
        Header to unit. ``"none"`` takes the values as they stand, in no stated unit.
    units
        ``"si"`` gives every column that states no unit the vocabulary's own.
    timezone
        The zone of stamps that carry none: a name such as ``Europe/Oslo``, or ``+01:00``.
    date_format
        The stamps' layout in Polars' codes, such as ``%d.%m.%Y %H:%M``.
    encoding
        The text encoding, if it is not recognised.
    decimal
        The decimal mark, if the numbers leave it open.
    sheet
        The sheet of a workbook that has several tables.
    month
        The year and month of the first raw METAR report, such as ``2025-01``, if it has no stamp.
    power
        The kinds of OpenStreetMap way to take, with commas between them, if not ``line``.
    """

    column: Mapping[str, str] = field(default_factory=dict)
    unit: Mapping[str, str] = field(default_factory=dict)
    units: Literal["si"] | None = None
    timezone: str | None = None
    date_format: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    month: str | None = None
    power: str | None = None

    @classmethod
    def from_toml(cls, path: PathLike) -> Self:
        """Read a mapping file."""
        try:
            given = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(f"{path} cannot be read as a mapping file: {error}") from error
        given = {key.lower().replace("-", "_"): value for key, value in given.items()}
        known = [each.name for each in fields(cls)]
        if unknown := [key for key in given if key not in known]:
            raise InputError(f'{path}: "{unknown[0]}" is not a key. Use {", ".join(known)}.')
        try:
            return pydantic.TypeAdapter(cls).validate_python(given)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}."
            ) from None

    def over(self, earlier: ReadOptions) -> ReadOptions:
        """Return these options, with `earlier` filling in whatever they leave unsaid."""
        said = {name: value for name, value in vars(self).items() if value is not None}
        said |= {"column": {**earlier.column, **self.column}, "unit": {**earlier.unit, **self.unit}}
        return replace(earlier, **said)

    def for_headers(self, headers: Iterable[str]) -> ReadOptions:
        """Drop what concerns other headers: the unit of ``Wind`` is not that of ``Wind (kn)``."""
        present = set(map(plain, headers))
        column, unit = (
            {header: said for header, said in each.items() if plain(header) in present}
            for each in (self.column, self.unit)
        )
        return replace(self, column=column, unit=unit)

    def for_later_files(self) -> ReadOptions:
        """Return what a model remembers. A month or a sheet belongs to one file."""
        return replace(self, month=None, sheet=None)
