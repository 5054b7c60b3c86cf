"""Raw METAR reports, one a line, each with or without a leading ``YYYYMMDDHHMM`` stamp."""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl
lazy from metar.Metar import Metar

from spanwatch.errors import InputError
from spanwatch.physics.air import humidity_pct
from spanwatch.tables.cells import Cells, quoted
from spanwatch.tables.formats import sea_level
from spanwatch.tables.formats.iem import CEILING_COVERS
from spanwatch.tables.formats.running_totals import shares_of_the_hour
from spanwatch.tables.formats.sheet import Sheet
from spanwatch.tables.options import ReadOptions

_REPORT = (
    r'[ \t]*"?(?:(\d{12})[ \t]+)?'
    r"((?:(METAR|SPECI) )?(?:COR )?([A-Z][A-Z\d]{3}) (\d\d)(\d\d)(\d\d)Z\b.*)"
)
OPENING = re.compile(rf"^(?!.*,\S*\d){_REPORT}", re.MULTILINE | re.IGNORECASE)
"""A report on a line of its own, and not one in the first column of a table."""
_WHOLE_REPORT = re.compile(_REPORT)
_DATE_LINE = re.compile(r"\s*(\d{4})[-/](\d\d)[-/](\d\d) (\d\d):(\d\d)\s*")
_USED_REMARKS = re.compile(r"(?<!\S)(?:P\d{4}|I1\d{3}|T[01]\d{3}(?:[01]\d{3})?)(?!\S)")
_LONGEST_REPORT = 2000
_UNITS = frozendict(
    wind_speed="kn", wind_gust="kn", wind_from="°", air_temp="°C", dew_point="°C", pressure="hPa",
    visibility="m", cloud_base="ft",
)  # fmt: skip


class _Report(NamedTuple):
    line: int
    station: str
    time: datetime
    kind: str | None
    text: str


def from_text(text: str, options: ReadOptions) -> Cells:
    """Decode each report. The month comes from a stamp or from ``--month``, never from today."""
    reports = list(_reports(text, options.month))
    with warnings.catch_warnings(record=True) as unread:
        warnings.simplefilter("always")
        values = pl.DataFrame(
            [_decoded(each.text) for each in reports],
            dict.fromkeys((*_UNITS, "rain", "ice"), pl.Float64) | {"weather": pl.String},
        )
    given = pl.DataFrame(
        reports, list(_Report._fields), orient="row", schema_overrides={"kind": pl.String}
    )
    derived = {stem: (values[stem], unit) for stem, unit in _UNITS.items()}
    humidity = humidity_pct(
        air_temp_c=values["air_temp"].to_numpy(), dew_point_c=values["dew_point"].to_numpy()
    )
    derived["humidity"] = pl.Series(humidity.round(1), nan_to_null=True), "%"
    derived["precipitation_type"] = values["weather"], ""
    routine = given["kind"].ne_missing("SPECI") if given["kind"].count() else None
    derived |= shares_of_the_hour(
        given["station"], given["time"], routine, "in",
        precipitation=(values["rain"], given["text"].str.contains(" P0000")),
        flat_ice_gain=(values["ice"], values["ice"] == 0),
    )  # fmt: skip
    cells = Cells(given.select("station", "time", report="text"), given["line"], "", "line")
    notes = [
        sea_level.NOTE,
        *([f"{len(unread):,} reports hold a group that could not be read."] if unread else []),
    ]
    return Sheet(cells, options).described("METAR", derived=derived, clock="utc", notes=notes)


def _reports(text: str, month: str | None) -> Iterator[_Report]:
    stated = _first_month(month)
    latest: dict[str, datetime] = {}
    for line, stamp, parts in _joined_lines(text):
        station, clock = parts[4], [int(each) for each in parts.group(5, 6, 7)]
        try:
            near = (
                datetime.fromisoformat(f"{stamp[:8]}T{stamp[8:]}") if stamp else latest.get(station)
            )
            if near is None and stated is None:
                raise InputError(
                    f"line {line}: the report gives no month or year. Add the first report's, as"
                    " in --month 2025-01."
                )
            time = _nearest(near, *clock) if near else datetime(*stated, *clock)  # type: ignore[misc]
        except InputError:
            raise
        except ValueError as error:
            raise InputError(
                f"line {line}: {quoted(parts[0].strip())} is not on a day and time of its month."
                " Check --month."
            ) from error
        latest[station] = time
        yield _Report(line, station, time, parts[3], parts[2].rstrip('=" '))


def _joined_lines(text: str) -> Iterator[tuple[int, str | None, re.Match[str]]]:
    """Yield each report with any stamp before it. An indented line continues the one above."""
    stamp, seen_one = None, False
    lines = enumerate(text.upper().replace("\r", "").split("\n"), 1)
    entries: list[tuple[int, list[str]]] = []
    for number, line in lines:
        if entries and line[:1] in (" ", "\t") and line.strip() and not _WHOLE_REPORT.match(line):
            entries[-1][1].append(line)
        elif line.strip(" \t,;") and not line.startswith("#"):
            entries.append((number, [line]))
    for number, pieces in entries:
        line = " ".join(" ".join(pieces).split())
        if dated := _DATE_LINE.fullmatch(line):
            stamp = "".join(dated.groups())
        elif (parts := _WHOLE_REPORT.match(line)) and len(line) <= _LONGEST_REPORT:
            yield number, parts[1] or stamp, parts
            stamp, seen_one = None, True
        elif seen_one and not re.search(r"\bNIL\b|^(\d{12} )?TAF\b", line):
            raise InputError(
                f"line {number}: {quoted(line)} is not a METAR report. Correct or remove it."
            )


def _first_month(month: str | None) -> tuple[int, int] | None:
    if month and not re.fullmatch(r"\d{4}-(0?[1-9]|1[012])", month):
        raise InputError(f"--month {quoted(month)} must be a year and a month, as in 2025-01.")
    return (int(month[:4]), int(month[5:])) if month else None


def _nearest(near: datetime, day: int, hour: int, minute: int) -> datetime:
    """Return that day and time in the month of `near`, or in the next or last across its end."""
    turn = (near.day - day > 20) - (day - near.day > 20)
    year, month = divmod(near.year * 12 + near.month - 1 + turn, 12)
    return datetime(year, month + 1, day, hour, minute)


def _decoded(text: str) -> dict[str, Any]:
    # The decoder spends most of its time on remarks, and can spend minutes on one of lightning.
    body, _, remarks = text.partition(" RMK ")
    needed = " ".join([body, "RMK", *_USED_REMARKS.findall(remarks)])
    report = Metar(needed, month=1, year=2000, strict=False)  # any month of 31 days will do

    def value(part: Any, *unit: str) -> float | None:
        return None if part is None else float(part.value(*unit))

    groups = ["".join(filter(None, group)) for group in report.weather]
    weather = " ".join(group for group in groups if "/" not in group)
    rain = value(report.precip_1hr, "IN")
    # A station with a gauge leaves the group out when nothing fell, and says PNO if it is broken.
    if (
        rain is None
        and re.search(r" A[O0]2\b", text)
        and " PNO" not in text
        and not re.search(r"(?<!BL)(RA|DZ|SN|PL|UP)", weather)
    ):
        rain = 0.0
    observed = (
        report.temp is not None and len(weather.split()) == len(groups) and " PWINO" not in text
    )
    return {
        "wind_speed": value(report.wind_speed, "KT"),
        "wind_gust": value(report.wind_gust, "KT"),
        "wind_from": value(report.wind_dir) or None,  # north is 360, and 0 is calm
        "air_temp": value(report.temp, "C"),
        "dew_point": value(report.dewpt, "C"),
        "pressure": value(report.press, "MB"),
        "visibility": value(report.vis, "M"),
        "cloud_base": next(
            (value(height, "FT") for cover, height, _ in report.sky if cover in CEILING_COVERS),
            None,
        ),
        "rain": rain,
        "ice": value(report.ice_accretion_1hr, "IN"),
        "weather": weather or ("NSW" if observed else "M"),
    }
