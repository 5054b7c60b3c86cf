"""Turns text into times. The order of day and month is one decision for the whole column."""

import re
from datetime import datetime, timedelta

import polars as pl

from spanwatch.tables.cells import CellError, quoted, trimmed

_NAIVE = pl.Datetime("us")
_MOST_LAYOUTS = 12
_SAMPLE_ROWS = 2000
_REMEDY = 'Correct it, or give the layout, such as --date-format "%d.%m.%Y %H:%M".'
_MONTH = r"([A-Za-z]{3,9})"
_CLOCK = re.compile(
    r"(?:(?P<gap>[Tt_,\s]\s*(?:at )?)\d{1,2}(?P<minutes>(?P<mark>[:.h]?)\d\d)?"
    r"(?P<seconds>[:.]?\d\d(?P<fraction>\.\d+)?)?(?P<half>\s?[AaPp][Mm])?)?"
    r"(?P<zone>\s?(?:[Zz]|UTC|GMT)?(?P<offset>[-+]\d\d(?::?\d\d)?)?)"
)
_COMPACT = frozendict({8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"})
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


def parse_stamps(cells: pl.Series, date_format: str | None) -> tuple[pl.Series, pl.Series]:
    """Return the stamps, and which of them named a zone. Those are given on the UTC clock."""
    text = cells.cast(pl.String)
    if date_format:
        return _in_stated_format(trimmed(text), date_format)
    if layout := _sure_layout(text):
        stamps, zoned = _parse(text, layout)
        if stamps.null_count() == text.null_count():  # the usual clean column, in one pass
            return stamps, pl.repeat(zoned, len(text), eager=True)
    text = trimmed(text)
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if numbers.count() == text.count() > 0:
        return _from_numbers(text, numbers)
    return _in_the_order_that_fits(
        text.str.replace_all(r"\s+", " ").str.replace(r"^[A-Za-z]{3,6}(day)?, ", "")
    )


def _sure_layout(text: pl.Series) -> str | None:
    """Return the first stamp's layout, if a sample rules out the other order of day and month."""
    sample = text.gather_every(len(text) // _SAMPLE_ROWS + 1).drop_nulls()
    if sample.is_empty():
        return None
    if layout := _layout_of(sample[0], "iso"):
        return layout
    layouts = [
        each for order in ("dmy", "mdy") if "%Y" in (each := _layout_of(sample[0], order) or "")
    ]
    fitting = [each for each in layouts if not _parse(sample, each)[0].has_nulls()]
    return fitting[0] if len(fitting) == 1 else None


def _in_stated_format(text: pl.Series, date_format: str) -> tuple[pl.Series, pl.Series]:
    try:
        stamps, zoned = _parse(text, date_format)
    except pl.exceptions.PolarsError as error:
        raise CellError(f"--date-format {quoted(date_format)} is not a layout of dates.") from error
    bad = stamps.is_null() & text.is_not_null()
    if not bad.any():
        return stamps, pl.repeat(zoned, len(text), eager=True)
    # The stated order of day and month still settles stamps whose clock is written another way.
    order = "".join(
        dict.fromkeys(
            re.findall(
                r"[dmy]", "".join(re.findall(r"%-?(\w)", date_format.replace("%M", ""))).lower()
            )
        )
    )
    if order in ("dmy", "mdy", "ymd"):
        others, zones = _parse_in_order(text, order)
        if others.null_count() == text.null_count():
            return others, zones
    raise CellError.among(
        text, bad, f"does not fit --date-format {quoted(date_format)}", "Correct one or the other."
    )


def _in_the_order_that_fits(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    orders = ["dmy"]
    if text.str.contains(r"^\d\d?[-/.]\d\d?[-/.]").any():
        orders += (
            ["mdy", "ymd"] if text.str.contains(r"^\d\d[-/.]\d\d?[-/.]\d\d?\b").any() else ["mdy"]
        )
    readings = {order: _parse_in_order(text, order) for order in orders}
    fitting = {o: each for o, each in readings.items() if each[0].null_count() == text.null_count()}
    if not fitting:
        nearest = min((stamps for stamps, _ in readings.values()), key=pl.Series.null_count)
        raise CellError.among(
            text, nearest.is_null() & text.is_not_null(), "is not a date and time", _REMEDY
        )
    (order, chosen), *rivals = fitting.items()
    for rival_order, (rival, _) in rivals:
        # Read year first, 14/02/25 and 15/02/25 lie a year apart; that is no real rival.
        if rival.equals(chosen[0]) or (rival_order == "ymd" and _span(rival) > _span(chosen[0])):
            continue
        row = (rival != chosen[0]).arg_true()[0]
        first, second = _layout_of(text[row], order), _layout_of(text[row], rival_order)
        raise CellError(
            f"{quoted(text[row])} could be {chosen[0][row]:%d %B %Y} or {rival[row]:%d %B %Y}."
            f' Add --date-format "{first}" or --date-format "{second}".',
            row,
        )
    return chosen


def _span(stamps: pl.Series) -> int:
    ticks = stamps.drop_nulls().dt.epoch().to_numpy()
    return int(ticks.max() - ticks.min())


def _parse_in_order(text: pl.Series, order: str) -> tuple[pl.Series, pl.Series]:
    """Parse with each layout met in turn: spreadsheets, for one, drop the clock at midnight."""
    end_of_day = text.str.contains(r"[T ]24(:?00){0,2}($|[^:\d])").fill_null(False)
    if end_of_day.any():
        text = text.str.replace(r"([T ])24", "${1}00").zip_with(end_of_day, text)
    stamps = pl.repeat(None, len(text), dtype=_NAIVE, eager=True)
    zones = pl.repeat(False, len(text), eager=True)
    untried = text.is_not_null()
    for _ in range(_MOST_LAYOUTS):
        if not untried.any():
            break
        rows = untried.arg_true()
        if layout := _layout_of(text[rows[0]], order):
            parsed, zoned = _parse(text.gather(rows), layout)
            done = rows.filter(parsed.is_not_null())
            stamps.scatter(done, parsed.drop_nulls())
            zones.scatter(done, zoned)
            untried.scatter(done, False)
        untried.scatter(rows[0], False)
    return (stamps + timedelta(days=1)).zip_with(end_of_day, stamps), zones


def _layout_of(stamp: str, order: str) -> str | None:
    """Return the format of one stamp, taking an all-figure date to be in `order`."""
    date, rest = _date_layout(stamp, order)
    if date is None or not (clock := _CLOCK.fullmatch(rest)):
        return None
    layout = date
    if clock["gap"]:
        mark = clock["mark"] or ""
        layout += clock["gap"] + ("%I" if clock["half"] else "%H")
        layout += f"{mark}%M" if clock["minutes"] else ""
        layout += f"{mark}%S" if clock["seconds"] else ""
        layout += "%.f" if clock["fraction"] else ""
        layout += clock["half"][:-2] + "%p" if clock["half"] else ""
    return layout + (
        clock["zone"].replace(clock["offset"], "%#z") if clock["offset"] else clock["zone"]
    )


def _date_layout(stamp: str, order: str) -> tuple[str | None, str]:
    def year(digits: str) -> str:
        return "%Y" if len(digits) == 4 else "%y"

    def month(word: str) -> str:
        return "%b" if len(word) == 3 else "%B"

    if date := re.match(r"\d{4}([-/.年])\d\d?([-/.月])\d\d?(日?)", stamp):
        layout = f"%Y{date[1]}%m{date[2]}%d{date[3]}"
    elif date := re.match(r"\d{8}(?=[T _])", stamp):
        layout = "%Y%m%d"
    elif date := re.match(rf"\d\d?(\.? |[-/]?){_MONTH}(,? |[-/]?)(\d{{4}}|\d\d)", stamp):
        layout = f"%d{date[1]}{month(date[2])}{date[3]}{year(date[4])}"
    elif date := re.match(rf"{_MONTH}(\.? |-)\d\d?(,? |-)\d{{4}}", stamp):
        layout = f"{month(date[1])}{date[2]}%d{date[3]}%Y"
    elif order != "iso" and (date := re.match(r"\d\d?([-/.])\d\d?\1(\d{4}|\d\d?)", stamp)):
        layout = date[1].join(year(date[2]) if part == "y" else f"%{part}" for part in order)
    else:
        return None, ""
    return layout, stamp[date.end() :]


def _parse(text: pl.Series, layout: str) -> tuple[pl.Series, bool]:
    says_utc = layout.endswith(("Z", "z", "UTC", "GMT")) and not layout.endswith("%Z")
    if re.search("%[HI]", layout) and "%M" not in layout:  # Polars wants minutes with hours
        text, layout = text + "|00", layout + "|%M"
    stamps = (
        pl.first()
        .str.to_datetime(layout, time_unit="us", strict=False, cache=False)
        .dt.replace_time_zone(None)
    )
    # "%Y" also takes a year of two figures, as the first century.
    believable = pl.when(pl.first().is_between(datetime(1800, 1, 1), datetime(2200, 1, 1))).then(
        pl.first()
    )
    parsed = text.to_frame().lazy().select(stamps).select(believable).collect(engine="streaming")
    return parsed.to_series(), says_utc or layout.endswith(("%+", "%s"))


def _from_numbers(text: pl.Series, numbers: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Read figures such as 202501100600, seconds since 1970 or a spreadsheet's day numbers."""

    def all_zoned(zoned: bool) -> pl.Series:
        return pl.repeat(zoned, len(text), eager=True)

    digits = numbers.cast(pl.Int64, strict=False).cast(pl.String)
    if layout := _COMPACT.get(len(str(digits.drop_nulls().first()))):
        stamps, _ = _parse(digits, layout)
        if stamps.null_count() == text.null_count():
            return stamps, all_zoned(False)
    for per_second in 1, 1000:
        if numbers.is_between(3e8 * per_second, 1.9e9 * per_second).all():
            return (numbers * (1e6 / per_second)).round().cast(pl.Int64).cast(_NAIVE), all_zoned(
                True
            )
    if numbers.is_between(25_569, 73_050).all():
        seconds = (numbers * 86_400).round().cast(pl.Int64)
        return _SPREADSHEET_EPOCH + (seconds * 1_000_000).cast(pl.Duration("us")), all_zoned(False)
    raise CellError.among(
        text, text.is_not_null(), "is a number, not a date and time",
        f'Give --date-format, or add --column "{text.name}=ignore" to go without times.',
    )  # fmt: skip
