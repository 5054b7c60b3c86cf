"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, cast

from typer import Argument, Option

from spanwatch.errors import InputError
lazy from spanwatch.line.options import LineOptions
lazy from spanwatch.tables.options import ReadOptions

SPLIT_HELP = "What is held out; by default the first that the table allows."

Files = Annotated[
    list[Path],
    Argument(metavar="FILE", help="A table, or several to read as one.", show_default=False),
]
_TABLE_OUT = Option(metavar="TABLE", help="A .csv, .parquet or .xlsx to write.")
TableOut = Annotated[Path, _TABLE_OUT]
OptionalTableOut = Annotated[Path | None, _TABLE_OUT]
AsJson = Annotated[bool, Option("--json", help="Print the result for a program.")]
Seed = Annotated[
    int, Option(min=0, metavar="N", help="The same input and seed give the same result.")
]
Conductors = Annotated[Path | None, Option(metavar="FILE", help="A table of your own conductors.")]
Zeros = Annotated[
    Path | None, Option(metavar="FILE", help="Keep the load cells' zeros here from run to run.")
]
Levels = Annotated[
    str | None, Option(metavar="A,B,C,D,E,F", help="The health at which levels 1 to 6 begin.")
]
Settings = Annotated[
    list[str] | None,
    Option(
        "--set", metavar="NAME=VALUE", help="Fix one of the method's settings; repeat for more."
    ),
]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Send the heavy work, with its data, to this Dask scheduler."),
]
BaseUrl = Annotated[
    str | None, Option(metavar="URL", help="Another server that offers the same weather service.")
]
ModelIn = Annotated[Path, Argument(metavar="MODEL", help="A model file.", show_default=False)]
ModelOut = Annotated[Path, Option(metavar="MODEL", help="The model file to write.")]

type Command = Callable[..., Any]
type Keywords = dict[str, Any]


class Units(StrEnum):
    """Systems of units for columns that state none."""

    SI = "si"


class Output(NamedTuple):
    """How a result is shown."""

    as_json: bool
    report: Path | None


def output_options(
    as_json: AsJson = False,
    report: Annotated[
        Path | None, Option(metavar="PAGE.html", help="Write one page that opens offline.")
    ] = None,
) -> Output:
    """Gather the options that say how to show a result."""
    return Output(as_json, report)


def pairs(given: list[str] | None, option: str, shape: str) -> dict[str, str]:
    """Split each NAME=VALUE at its last equals sign."""
    found = {}
    for pair in given or []:
        name, _, value = map(str.strip, pair.rpartition("="))
        if not name or not value:
            raise InputError(f'{option} "{pair}" must have the form {shape}.')
        found[name] = value
    return found


def read_options(
    column: Annotated[
        list[str] | None,
        Option(metavar="HEADER=NAME", help="Say which quantity a column is, or 'ignore'."),
    ] = None,
    unit: Annotated[
        list[str] | None, Option(metavar="HEADER=UNIT", help="Say which unit a column is in.")
    ] = None,
    units: Annotated[
        Units | None,
        Option(
            case_sensitive=False,
            metavar="si",
            help="°C, m/s, mm and N for columns that state no unit.",
        ),
    ] = None,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="The zone of stamps that have none.")
    ] = None,
    date_format: Annotated[
        str | None, Option(metavar="CODES", help="The stamps' layout, as in '%d.%m.%Y %H:%M'.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The file's text encoding.")
    ] = None,
    decimal: Annotated[
        str | None, Option(metavar="MARK", help="The decimal mark, '.' or ','.")
    ] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    month: Annotated[
        str | None, Option(metavar="YYYY-MM", help="The month of raw METAR with no stamps.")
    ] = None,
    power: Annotated[
        str | None, Option(metavar="KINDS", help="OpenStreetMap ways to take, if not 'line'.")
    ] = None,
    mapping: Annotated[
        Path | None, Option(metavar="FILE.toml", help="A file of these reading options.")
    ] = None,
) -> Any:
    """Gather the options that say how to read a table."""
    if decimal not in (None, ".", ","):
        raise InputError(f'--decimal must be "." or ","; got "{decimal}".')
    given = ReadOptions(
        column=pairs(column, "--column", "HEADER=NAME"),
        unit=pairs(unit, "--unit", "HEADER=UNIT"),
        units="si" if units else None,
        timezone=timezone,
        date_format=date_format,
        encoding=encoding,
        decimal=cast(Literal[".", ","] | None, decimal),
        sheet=sheet,
        month=month,
        power=power,
    )
    return given.over(ReadOptions.from_toml(mapping)) if mapping else given


def line_options(
    conductor: Annotated[
        str | None, Option(metavar="NAME", help="The conductor of towers that name none.")
    ] = None,
    design_ice_mm: Annotated[
        float | None, Option(metavar="MM", help="The design ice of towers that give none.")
    ] = None,
    fill: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=VALUE", help="Any other value for towers that give none."),
    ] = None,
    conductors: Conductors = None,
    line_sheet: Annotated[
        str | None, Option(metavar="NAME", help="The line's sheet in a workbook.")
    ] = None,
) -> Any:
    """Gather the options that complete a line."""
    named = {"conductor": conductor, "design_ice_mm": design_ice_mm}
    values = pairs(fill, "--fill", "COLUMN=VALUE") | {
        name: each for name, each in named.items() if each is not None
    }
    return LineOptions(fill=values, conductors=conductors, sheet=line_sheet)


def sharing(gather: Callable[..., Any], name: str) -> Callable[[Command], Command]:
    """Return a decorator that gives a command all of `gather`'s options, together under `name`."""

    def decorate(command: Command) -> Command:
        shared = inspect.signature(gather).parameters
        own = [each for each in inspect.signature(command).parameters.values() if each.name != name]

        @functools.wraps(command)
        def with_options(**given: Any) -> Any:
            gathered = gather(**{each: given.pop(each) for each in shared})
            return command(**given, **{name: gathered})

        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_options

    return decorate


shows_result = sharing(output_options, "output")
reads_tables = sharing(read_options, "options")
reads_lines = sharing(line_options, "line_options")
