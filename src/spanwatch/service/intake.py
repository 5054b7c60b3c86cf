"""Takes in readings and pictures: a batch is checked whole, and then stored whole."""

import io
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Any, Literal, Required, TypedDict

import polars as pl
import sqlalchemy as sa
from PIL import Image
from pydantic import (
    AwareDatetime,
    ConfigDict,
    FailFast,
    Field,
    TypeAdapter,
    ValidationError,
    with_config,
)
from pydantic_core import to_json

from spanwatch.errors import InputError
from spanwatch.pictures import FORMATS, small_jpeg
from spanwatch.quantities import BY_ANY_NAME, PRECIPITATION_TYPES, QUANTITIES, Kind, Role
from spanwatch.service.context import Context
from spanwatch.service.errors import NotAllowedError, TooLargeError
from spanwatch.service.grid import Named, Place
from spanwatch.service.store import pictures, readings
from spanwatch.service.store.tokens import Caller
from spanwatch.service.times import EARLIEST, LATEST
from spanwatch.tables.cells import quoted
from spanwatch.tables.flags import with_flags
from spanwatch.tables.headers import plain
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import Upload, open_table
from spanwatch.tables.table import Table

MAX_ROWS = 200_000
_PREVIEW_PIXELS = 640
_NAMES_REMEMBERED = 500_000
_UNKNOWN_LISTED = 20
_FIRST, _LAST = EARLIEST.timestamp(), LATEST.timestamp()


def _plain_fields() -> dict[str, Any]:
    """The values that the table reader would leave just as they are, in alphabetical order."""
    fields: dict[str, Any] = {"simulated": bool | None}
    for name, quantity in QUANTITIES.items():
        low, high = quantity.valid
        if quantity.role not in (Role.WEATHER, Role.LINE, Role.OUTCOME):
            continue
        if quantity.kind in (Kind.NUMBER, Kind.BEARING):
            low = 1.001 if quantity.unit == "%" else low  # less may be a fraction
            fields[name] = Annotated[float, Field(ge=low, le=high)] | None
        elif quantity.kind is Kind.YES_NO:
            fields[name] = bool | None
    fields["precipitation_type"] = Literal[PRECIPITATION_TYPES] | None
    return dict(sorted(fields.items()))


Reading = with_config(ConfigDict(extra="forbid", strict=True))(
    TypedDict(  # type: ignore[operator]
        "Reading",
        {"time": Required[AwareDatetime], "site": Required[str]}
        | dict.fromkeys(("line", "wire"), str | None)
        | _plain_fields(),
        total=False,
    )
)
PLAIN_ROWS: TypeAdapter[list[dict[str, Any]]] = TypeAdapter(
    Annotated[list[Reading], FailFast()]  # type: ignore[arg-type, valid-type]
)


@dataclass(frozen=True)
class Receipt:
    """What became of a batch. Readings at `unknown_sites` are kept, but grade no span."""

    received: int
    stored: int
    repeated: int
    unknown_sites: list[str]


def open_upload(context: Context, upload: Upload, options: ReadOptions | None) -> Table:
    """Read a posted table. The service's own reading options fill in what the post leaves out."""
    usual = context.settings.options
    return open_table(upload, options, usual and replace(usual.for_later_files(), encoding=None))


def check_rows(table: Table) -> None:
    """Refuse a table that is too long for one post."""
    if len(table) > MAX_ROWS:
        raise TooLargeError(f"{table.source}: a post may have {MAX_ROWS:,} rows. Split it.")


def require_zone(table: Table) -> None:
    """Refuse stamps that cannot be set beside the clock."""
    if not getattr(table["time"].dtype, "time_zone", None) and table["time"].count():
        raise InputError(
            f"{table.source}: its stamps have no zone. End them in Z or an offset, or add"
            " ?timezone=Europe/Oslo to the address."
        )


class Intake:
    """It remembers each spelling's sensor, so that a usual post asks the database nothing."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._sensors: dict[Named, int] = {}
        self._places: dict[int, Place] = {}
        usual = context.settings.options or ReadOptions()
        remapped = set(map(plain, (*usual.column, *usual.unit)))
        self._takes_plain = not remapped & set(map(plain, BY_ANY_NAME))

    def readings(self, upload: Upload, caller: Caller, options: ReadOptions | None) -> Receipt:
        """Store a JSON list or a file. When this returns, the rows are on the disk."""
        rows, table = self._rows(upload, options)
        names = [(row.pop("line", None), row.pop("site"), row.pop("wire", None)) for row in rows]
        times = [when.timestamp() if (when := row.pop("time")) else -1.0 for row in rows]

        def refuse(row: int, problem: str) -> InputError:
            place = table.cells.place(row) if table else f"record {row + 1}"
            return InputError(f"{upload.name}: {place}: {problem} Nothing was stored.")

        if not rows:
            return Receipt(0, 0, 0, [])
        if min(times) < _FIRST or max(times) >= _LAST:
            row = next(row for row, time in enumerate(times) if not _FIRST <= time < _LAST)
            raise refuse(row, f"it needs a time from {EARLIEST.year} to {LATEST.year - 1}.")
        try:
            sensors = self._sensors_of(names, caller)
        except _NameError as error:
            raise refuse(names.index(error.args[0]), error.args[1]) from None
        contents = [
            to_json(
                {k: v for k, v in row.items() if v is not None} if None in row.values() else row
            )
            for row in rows
        ]
        batch = [
            (
                sensor,
                time,
                int.from_bytes(blake2b(content, digest_size=8).digest(), signed=True),
                content.decode(),
            )
            for sensor, time, content in zip(sensors, times, contents, strict=True)
        ]
        with self._context.database.writing() as connection:
            stored = readings.add(connection, batch)
        towers = self._context.grid.towers
        places = map(self._places.__getitem__, set(sensors))
        unknown = sorted(place.name for place in places if place.tower not in towers)
        return Receipt(len(rows), stored, len(rows) - stored, unknown[:_UNKNOWN_LISTED])

    def picture(self, content: bytes, name: Named, time: float, caller: Caller) -> sa.Row[Any]:
        """Store a picture, if it can be read."""
        _check_allowed(caller, [self._context.grid.place(*name)])
        with tempfile.TemporaryDirectory() as scratch:
            (path := Path(scratch, "upload")).write_bytes(content)
            try:
                preview = small_jpeg(path, _PREVIEW_PIXELS)
            except InputError as error:
                raise InputError(str(error).replace(str(path), "that was posted")) from None
        with Image.open(io.BytesIO(content), formats=FORMATS) as opened:
            media_type = opened.get_format_mimetype() or "application/octet-stream"
        (sensor,) = self._sensors_of([name], caller)
        with self._context.database.writing() as connection:
            return pictures.add(connection, sensor, time, content, media_type, preview)

    def _rows(
        self, upload: Upload, options: ReadOptions | None
    ) -> tuple[list[dict[str, Any]], Table | None]:
        if self._takes_plain and options is None and upload.content.count(b"{") <= MAX_ROWS:
            try:
                return PLAIN_ROWS.validate_json(upload.content), None
            except ValidationError:
                pass  # the table reader takes more, and says more about what it cannot take
        table = open_upload(self._context, upload, options)
        return rows_of(table), table

    def _sensors_of(self, names: Sequence[Named], caller: Caller) -> list[int]:
        if len(self._sensors) > _NAMES_REMEMBERED:
            self._sensors = {}
        known = self._sensors
        if new := [name for name in dict.fromkeys(names) if name not in known]:
            places = {}
            for name, place in zip(new, self._context.grid.places(new), strict=True):
                if isinstance(place, str):
                    raise _NameError(name, place)
                places[name] = place
            _check_allowed(caller, list(places.values()))
            with self._context.database.writing() as connection:
                ids = readings.sensor_ids(connection, places.values())
            self._places.update({ids[place.key]: place for place in places.values()})
            known.update({name: ids[place.key] for name, place in places.items()})
        sensors = [known[name] for name in names]
        if caller.towers:
            _check_allowed(caller, [self._places[sensor] for sensor in set(sensors)])
        return sensors


class _NameError(Exception):
    """A name, and why it has no place."""


def _check_allowed(caller: Caller, places: Sequence[Place]) -> None:
    if caller.towers and (others := [each for each in places if each.tower not in caller.towers]):
        raise NotAllowedError(
            f"This token may not post for {quoted(others[0].name)}. Nothing was stored."
        )


def rows_of(table: Table) -> list[dict[str, Any]]:
    """Return a table's rows in the same form as `PLAIN_ROWS` gives."""
    check_rows(table)
    # A value with no unit could never be used, and nobody would be told.
    sensed = [
        name
        for name, quantity in QUANTITIES.items()
        if quantity.role in (Role.WEATHER, Role.LINE) and table.name_of(quantity)
    ]
    table.require(["time", "site", *sensed, *(key for key in ("line", "wire") if key in table)])
    require_zone(table)
    frame = with_flags(table, ()).drop("flags")
    if "mixed_precipitation" in frame:
        frame = frame.with_columns(pl.when("mixed_precipitation").then("mixed_precipitation"))
    if (mark := table.find("simulated")) and not isinstance(said := table.read_yes_no(mark), str):
        frame = frame.drop(mark).with_columns(simulated=said)
    frame = frame.with_columns(
        pl.selectors.numeric().cast(pl.Float64).fill_nan(None),
        (pl.selectors.temporal() - pl.selectors.by_name("time")).cast(pl.String),
    )
    in_range = pl.col("time").dt.year().is_between(EARLIEST.year - 1, LATEST.year)
    frame = frame.with_columns(
        pl.when(in_range).then("time"),
        pl.when(pl.col(pl.Float64).is_finite()).then(pl.col(pl.Float64)),
    )
    return frame.select(sorted(frame.columns)).to_dicts()
