"""The short account of ``inspect`` and of ``fetch``."""

from spanwatch.report.document import Block, Grid, Note
from spanwatch.report.wording import counted, moment
lazy from spanwatch.sources import Fetched
lazy from spanwatch.tables.inspection import ColumnReading, Coverage, Inspection

_HEADERS_SHOWN = 12
_TIME_UNITS = ((86_400, "d"), (3600, "h"), (60, "min"))


def of_inspection(result: Inspection) -> list[Block]:
    """Summarise ``inspect``."""
    facts = [
        ("Format", ", ".join(filter(None, (result.format, result.encoding)))),
        *row_facts(result),
    ]
    if passing := [each.header for each in result.columns if not each.name and each.header]:
        more = (
            f" and {len(passing) - _HEADERS_SHOWN:,} more" if len(passing) > _HEADERS_SHOWN else ""
        )
        facts.append(("Passed through", ", ".join(passing[:_HEADERS_SHOWN]) + more))
    known = [
        [each.header or "(worked out)", each.name, _unit(each), f"{each.missing:,}", _range(each)]
        for each in result.columns
        if each.name
        and (each.header or each.low is not None or each.name in ("site", "precipitation_type"))
    ]
    columns = [Grid(["Column", "Became", "Unit", "Missing", "Range"], known)] if known else []
    return [Grid([], facts), *columns, *map(Note, result.notes)]


def of_fetched(result: Fetched) -> list[Block]:
    """Summarise ``fetch``."""
    facts = [
        *row_facts(result.inspection),
        ("Fetched", moment(result.fetched_at)),
        ("Credit", result.credit),
    ]
    return [Grid([], facts), *map(Note, (result.terms, *result.inspection.notes))]


def row_facts(result: Inspection) -> list[tuple[str, str]]:
    """Return how many rows there are, when, and which are doubtful."""
    facts = [("Rows", f"{result.rows:,}, at {counted(result.sites, 'site')}")]
    facts += (
        _time_facts(result.coverage, result.rows)
        if result.coverage
        else [("Period", "the rows have no times")]
    )
    if result.daily_precipitation_mm:
        day, total = max(result.daily_precipitation_mm, key=lambda each: each[1])
        facts.append(
            ("Wettest day", f"{day}, with {total:g} mm" if total else "none: every day is dry")
        )
    flagged = [
        ("Flagged", f"{counted(each.rows, 'row')}: {each.flag}; first at {each.first}")
        for each in result.flagged
    ]
    return facts + (flagged or [("Flagged", "nothing")])


def duration(seconds: float) -> str:
    """Return a length of time in the largest unit that suits it."""
    size, unit = next((each for each in _TIME_UNITS if seconds >= each[0]), (1, "s"))
    return f"{round(seconds / size, 1):,g} {unit}"


def _time_facts(coverage: Coverage, rows: int) -> list[tuple[str, str]]:
    clock = "" if coverage.start.tzinfo else ", on the file's own clock"
    step = f", every {duration(coverage.step_s)}" if coverage.step_s else ""
    noun = (
        "hours"
        if coverage.step_s == 3600
        and round((coverage.end - coverage.start).total_seconds() / 3600) + 1 >= rows
        else "rows"
    )
    gaps = "none"
    if coverage.longest_gaps:
        longest = coverage.longest_gaps[0]
        where = f" at {longest.site}" if longest.site else ""
        gaps = (
            f"{coverage.gaps:,}, {duration(coverage.gap_hours * 3600)} in all; the longest is"
            f" {duration(longest.hours * 3600)} after {moment(longest.after)}{where}"
        )
    return [
        ("Period", f"{moment(coverage.start)} to {moment(coverage.end)}{step}{clock}"),
        ("Complete", f"{coverage.covered_rows:,} of {rows:,} {noun} covered"),
        ("Gaps", gaps),
    ]


def _unit(column: ColumnReading) -> str:
    return (
        f"{column.given_unit} to {column.unit}"
        if column.given_unit != column.unit
        else column.unit or ""
    )


def _range(column: ColumnReading) -> str:
    return "" if column.low is None else f"{column.low:z.6g} to {column.high:z.6g}"
