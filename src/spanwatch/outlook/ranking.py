"""Ranks wires and lines, and says what to do."""

from dataclasses import fields
from typing import Any

import polars as pl

from spanwatch.outlook.motion import ALERTS, WARNING, WATCH
from spanwatch.outlook.result import Exposure, LineOutlook, Period, Status, WorstSpan
from spanwatch.physics.levels import GALLOPING_ACTION, LEVELS, UNKNOWN, WARNING_RANK

_EXPOSED_LISTED = 100
_LEVEL = pl.col("level")
_IS_UNSURE = pl.col("unknown_hours") > 0


def ranked(summaries: pl.DataFrame) -> pl.DataFrame:
    """Return the wires, worst first, each with its number in `row`. Unknown ranks above clear."""
    wires = summaries.with_row_index("row").with_columns(
        pl.when((pl.col(name) <= 0) & _IS_UNSURE)
        .then(UNKNOWN)
        .otherwise(name)
        .cast(pl.Int8)
        .alias(name)
        for name in ("level", "level_high", "alert")
    )
    rank = pl.max_horizontal(
        _LEVEL,
        WARNING_RANK * (pl.col("alert") == WARNING),
        0.5 * (_IS_UNSURE | (pl.col("alert") == WATCH)),
    )
    return wires.sort(
        rank, "level", "level_high", "ratio", descending=True, nulls_last=True, maintain_order=True
    )


def line_outlooks(wires: pl.DataFrame, is_ensemble: bool) -> list[LineOutlook]:
    """Return the lines in the order of their worst wires."""
    at_strongest = (pl.col("alert") == pl.col("alert").max()) & (pl.col("alert") > 0)
    need = pl.col("anti_icing_current_a")
    chances = [
        name
        for name in wires.columns
        if name.startswith("chance_") or name == "galloping_probability"
    ]
    by_ice = pl.struct(pl.all().exclude("line")).sort_by(
        pl.max_horizontal(_LEVEL, 0.5 * _IS_UNSURE),
        "level_high",
        "ratio",
        descending=True,
        nulls_last=True,
        maintain_order=True,
    )
    lines = wires.group_by("line", maintain_order=True).agg(
        pl.col("amplitude_m", "unknown_hours", *chances).max(),
        pl.col("phase_gap_m", "current_from", "rating_a").min(),
        need.max(),
        worst=by_ice.first(),
        spans=pl.col("span").n_unique(),
        alert=pl.when((pl.col("alert").max() <= 0) & _IS_UNSURE.any())
        .then(UNKNOWN)
        .otherwise(pl.col("alert").max()),
        galloping_spans=pl.col("span").filter(at_strongest).n_unique(),
        galloping_from=pl.col("galloping_from").filter(at_strongest).min(),
        galloping_to=pl.col("galloping_to").filter(at_strongest).max(),
        shedding_likely=(pl.col("shedding_hours") > 0).any(),
        unknown_spans=pl.col("span").filter(_IS_UNSURE).n_unique(),
    )
    outlooks = []
    for line in lines.iter_rows(named=True):
        worst = _worst_span(line["worst"], is_ensemble)
        line |= {
            "worst": worst,
            "galloping_alert": None if line["alert"] == UNKNOWN else ALERTS[line["alert"]],
            "chances": {name: line[name] for name in chances if line[name] is not None},
            "action": _action(worst, line),
        }
        outlooks.append(LineOutlook(**{each.name: line[each.name] for each in fields(LineOutlook)}))
    return outlooks


def most_exposed(wires: pl.DataFrame) -> list[Exposure]:
    """Return the wires with the most hours of galloping, and then of ice."""
    order = "warning_hours", "watch_hours", "heavy_hours", "iced_hours"
    exposed = wires.filter(pl.sum_horizontal(order) > 0).sort(
        order, descending=True, maintain_order=True
    )
    return [
        Exposure(*row)
        for row in exposed.select(each.name for each in fields(Exposure))
        .head(_EXPOSED_LISTED)
        .iter_rows()
    ]


def status_at(level: int, wires: pl.DataFrame, period: Period) -> tuple[Status, str]:
    """Tell whether a level or a galloping warning is reached, cannot be ruled out, or is not."""
    checks: list[tuple[Status, pl.Expr, str]] = [
        ("reached", level <= _LEVEL, f"level {level} is reached"),
        ("reached", pl.col("alert") == WARNING, "there is a galloping warning"),
        ("not ruled out", pl.col("level_high") >= level, f"the high bound reaches level {level}"),
        (
            "not ruled out",
            pl.col("warning_possible"),
            "the high bound would give a galloping warning",
        ),
        ("not ruled out", _IS_UNSURE, "some hours are unknown"),
    ]
    for status, holds, reason in checks:
        if (found := wires.filter(holds)).height:
            return status, f"{reason} on {found['line'][0]}, span {found['span'][0]}"
    if not period.hours_ahead:
        return "not ruled out", "the weather is wholly in the past"
    return "clear", f"neither level {level} nor a galloping warning is reached"


def _worst_span(wire: dict[str, Any], is_ensemble: bool) -> WorstSpan:
    reasons = {
        "possible ice, type unknown": wire["untyped_hours"],
        "hours with no weather": wire["after_gap"],
        "the ensemble's spread": is_ensemble,
    }
    higher = (
        "; ".join(text for text, holds in reasons.items() if holds)
        or "doubt in earlier ice, in a mixture, or in the current"
    )
    is_unknown = wire["level"] == UNKNOWN
    figures: dict[str, Any] = wire | {
        "level": None if is_unknown else wire["level"],
        "level_high": None if wire["level_high"] == UNKNOWN else wire["level_high"],
        "cause": (wire["problem"] or f"no weather for {wire['unknown_hours']:,} h")
        if is_unknown
        else wire["cause"],
        "why_higher": higher if wire["level_high"] > max(wire["level"], 0) else None,
    }
    return WorstSpan(**{each.name: figures[each.name] for each in fields(WorstSpan)})


def _action(worst: WorstSpan, line: dict[str, Any]) -> str:
    actions = {
        LEVELS[worst.level or 0].action: worst.level,
        GALLOPING_ACTION: line["alert"] == WARNING,
        "Watch for galloping": line["alert"] == WATCH,
        "Check what is falling": (worst.why_higher or "").startswith("possible ice"),
        "Warn crews of falling ice": line["shedding_likely"],
        "Supply what is missing; do not take it as clear": line["unknown_hours"],
    }
    return ". ".join(action for action, is_due in actions.items() if is_due) or "None"
