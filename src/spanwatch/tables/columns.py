"""Decides what each column of a file becomes."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from spanwatch.quantities import BY_ANY_NAME, QUANTITIES, Quantity
from spanwatch.tables.cells import Cells, distinct_names, quoted
from spanwatch.tables.headers import Meaning, bracketed, plain, recognise
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.times import holds_only_clocks, time_part
from spanwatch.tables.units import Unit, find_unit, is_unit, symbols_like, unit_after_numbers

_TIME = QUANTITIES["time"]


@dataclass(frozen=True)
class Column:
    """One column's fate. With no `quantity` it passes through under its own header."""

    header: str
    name: str
    quantity: Quantity | None = None
    unit: Unit | None = None
    """The unit that the file has it in."""
    height_m: float | None = None


@dataclass(frozen=True)
class Plan:
    """Every column's fate, the headers that make up the time, and what could not be settled."""

    columns: list[Column]
    time_parts: Mapping[str, str]
    """Part, such as ``stamp``, ``date`` or ``hour``, to its header."""
    problems: Mapping[str, str]
    """A quantity's stem to what keeps it from being read."""


def find_header(wanted: str, headers: Iterable[str]) -> str | None:
    """Return the header that a user means, whatever its case, spacing or bracketed unit."""
    headers = list(headers)
    for key in str, plain, lambda header: plain(bracketed(header)[0]):
        matches = [header for header in headers if key(header) in (wanted, plain(wanted))]
        if len(matches) == 1:
            return matches[0]
    return None


def listing(wanted: str, headers: Iterable[str], encoding: str | None = None) -> str:
    """Return a hint for a name that was not found: its nearest match, and what there is."""
    headers = list(headers)
    near = difflib.get_close_matches(wanted, headers, 1)
    shown = ", ".join(map(quoted, headers[:30])) + (", …" if len(headers) > 30 else "")
    hint = (f"Did you mean {quoted(near[0])}? " if near else "") + f"The columns are {shown}."
    if encoding and not any(map(recognise, headers)):
        hint += f" The file was read as {encoding}; --encoding changes that."
    return hint


def check_options(headers: list[str], options: ReadOptions, encoding: str | None) -> list[str]:
    """Return the problems of options that name no column, or no quantity."""
    problems = [
        f"--{option} names {quoted(header)}, which is not a column. "
        + listing(header, headers, encoding)
        for option, given in (("column", options.column), ("unit", options.unit))
        for header in given
        if not any(find_header(header, [each]) for each in headers)
    ]
    for target in options.column.values():
        if plain(target) != "ignore" and not recognise(target) and not time_part(target):
            near = difflib.get_close_matches(target, QUANTITIES, 3, cutoff=0)
            problems.append(
                f"--column: {quoted(target)} is not in the vocabulary. Try {', '.join(near)}."
            )
    return problems


def plan_columns(cells: Cells, options: ReadOptions) -> Plan:
    """Match headers to quantities. The keys of `options` must be spelled as the headers are."""
    headers, units = cells.frame.columns, options.unit
    targets = {**cells.meanings, **options.column}
    candidates: defaultdict[Quantity, list[tuple[int, str, Meaning]]] = defaultdict(list)
    parts: dict[str, str] = {}
    for header in headers:
        spoken = re.sub(r" #\d+$", "", targets.get(header, header))
        meaning, part = recognise(spoken), time_part(spoken)
        if meaning and meaning.quantity is _TIME and holds_only_clocks(cells.frame[header]):
            meaning, part = (None, "hour") if _has_date(headers, targets) else (meaning, None)
        if part and (part not in parts or header in targets):
            parts[part] = header
        if meaning:
            unit = (
                units.get(header) or meaning.unit or _unit_in_file(header, cells, meaning.quantity)
            )
            is_exact = header == meaning.quantity.name and f"{header} #2" not in headers
            # An option beats a known format, which beats a vocabulary name, which beats an alias.
            rank = 4 if header in options.column else 3 if header in targets else 1 + is_exact
            rank -= _is_unknown(unit, meaning.quantity) and header not in targets
            candidates[meaning.quantity].append((rank, header, meaning._replace(unit=unit)))

    chosen, problems = {}, {}
    for quantity, entries in candidates.items():
        top = max(rank for rank, _, _ in entries)
        (header, meaning), *rivals = [(header, m) for rank, header, m in entries if rank == top]
        if rivals:
            both = " and ".join(quoted(each) for each, _ in [(header, meaning), *rivals])
            problems[quantity.stem] = (
                f"columns {both} could each be {quantity.stem}. Choose one, as in --column"
                f' "{header}={quantity.stem}".'
            )
        elif _is_unknown(meaning.unit, quantity):
            problems[quantity.stem] = (
                f"column {quoted(header)}: {quoted(meaning.unit)} is not a unit of"
                f" {quantity.stem}. {unit_remedy(header, quantity)}"
            )
        else:
            chosen[header] = _column(header, meaning, options)

    stamp = next((header for header, column in chosen.items() if column.quantity is _TIME), None)
    time_parts = {"stamp": stamp} if stamp else {} if "time" in problems else _whole_date(parts)
    columns = [chosen.get(header, Column(header, header)) for header in headers]
    return Plan(_without_clashes(columns), time_parts, problems)


def unit_remedy(header: str, quantity: Quantity) -> str:
    """Return the option that states a column's unit."""
    first, *others = symbols_like(quantity.unit)
    return f'Add --unit "{header}={first}" (or {", ".join(others)}).'


def _has_date(headers: list[str], targets: Mapping[str, str]) -> bool:
    return bool(_whole_date({time_part(targets.get(each, each)) or "": each for each in headers}))


def _whole_date(parts: Mapping[str, str]) -> dict[str, str]:
    for needed in ("date",), ("year", "month", "day"):
        if all(part in parts for part in needed):
            return {part: parts[part] for part in (*needed, "hour", "minute") if part in parts}
    return {}


def _unit_in_file(header: str, cells: Cells, quantity: Quantity) -> str:
    """Return the unit from a units row, or from a header that an option has renamed."""
    if unit := cells.units.get(header) or (
        not bracketed(header)[1] and unit_after_numbers(cells.frame[header], quantity.unit)
    ):
        return unit
    outside, inside = bracketed(header)
    words = re.split(r"[\s_]+", outside)
    endings = (" ".join(words[start:]) for start in range(1, len(words)))
    if (own := recognise(header)) and own.quantity is quantity:
        return own.unit
    return (
        inside if is_unit(inside) else next((e for e in endings if find_unit(e, quantity.unit)), "")
    )


def _is_unknown(unit: str, quantity: Quantity) -> bool:
    return bool(quantity.unit) and unit not in ("", "none") and not find_unit(unit, quantity.unit)


def _column(header: str, meaning: Meaning, options: ReadOptions) -> Column:
    quantity = meaning.quantity
    implied = quantity.unit if quantity.unit_goes_unsaid or options.units == "si" else ""
    unit = find_unit(meaning.unit or implied, quantity.unit)
    return Column(
        header, quantity.name if unit else quantity.stem, quantity, unit, meaning.height_m
    )


def _without_clashes(columns: list[Column]) -> list[Column]:
    """Rename any column that passes through under a name of the vocabulary."""
    reserved = list(BY_ANY_NAME)
    passing = [column for column in columns if not column.quantity]
    names = distinct_names([*reserved, *(column.name for column in passing)])[len(reserved) :]
    renamed = {c.header: replace(c, name=name) for c, name in zip(passing, names, strict=True)}
    return [renamed.get(column.header, column) for column in columns]
