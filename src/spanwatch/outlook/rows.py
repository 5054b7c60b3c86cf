"""A block's hours as rows of the outlook's table, and as one summary row for each wire."""

import itertools
from collections.abc import Sequence

import numpy as np
import polars as pl

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.line.mechanics import CAUSES
from spanwatch.outlook.hours import FLAGS, Hours
from spanwatch.outlook.motion import ALERTS, WARNING, WATCH
from spanwatch.outlook.readings import NEEDED
from spanwatch.physics.galloping import WARNING_INDEX
from spanwatch.physics.levels import UNKNOWN, WARNING_RANK, level_of

KEYS = ("line", "span", "wire")
_EXTRA_DECIMALS = 4


def _by_bits(names: Sequence[str], joint: str) -> list[str]:
    """Return the text for every combination of `names`, in the order of their bits."""
    return [
        joint.join(itertools.compress(names, reversed(bits)))
        for bits in itertools.product((0, 1), repeat=len(names))
    ]


_FLAG_TEXTS = pl.Series([text or None for text in _by_bits(FLAGS, "; ")])
_CAUSE_TEXTS = (
    *CAUSES,
    *(f"unknown: no {text or 'weather'}" for text in _by_bits(list(NEEDED.values()), ", ")),
)


def as_stamps(seconds: Floats, zoned: bool) -> pl.Series:
    """Return seconds since 1970 as times; NaN becomes null."""
    micro = pl.Series(np.round(seconds) * 1e6, nan_to_null=True).cast(pl.Int64)
    return micro.cast(pl.Datetime("us", "UTC" if zoned else None))


def table_rows(
    wires: pl.DataFrame, hours: Hours, stamps: pl.Series, thresholds: Sequence[float]
) -> pl.DataFrame:
    """Return one row for each wire and hour."""
    count = len(stamps)
    wire = np.repeat(np.arange(wires.height, dtype=np.uint32), count)

    def number(name: str, decimals: int) -> dict[str, pl.Series]:
        return {name: pl.Series(hours[name].ravel().round(decimals), nan_to_null=True)}

    def level(name: str) -> pl.Series:
        return pl.Series(level_of(ratio=hours[name].ravel(), thresholds=thresholds)).replace(
            UNKNOWN, None
        )

    causes = pl.concat([pl.Series(_CAUSE_TEXTS), "unknown: " + wires["problem"]])
    cause = np.where(
        np.isnan(hours["ratio"]), len(CAUSES) + hours["lacking"], hours["cause"]
    ).astype(np.uint32)
    if (bad := wires["problem"].is_not_null().to_numpy()).any():
        cause[bad] = len(_CAUSE_TEXTS) + np.flatnonzero(bad)[:, None]
    alert = np.nan_to_num(hours["galloping_alert"], nan=len(ALERTS)).astype(np.uint32)
    columns = {
        **{key: wires[key].gather(wire) for key in KEYS},
        "time": pl.Series(np.tile(stamps.to_physical().to_numpy(), wires.height)).cast(
            stamps.dtype
        ),
        **number("radial_ice_mm", 3),
        **number("radial_ice_low_mm", 3),
        **number("radial_ice_high_mm", 3),
        **number("horizontal_tension_n", 0),
        **number("sag_m", 3),
        "health": pl.Series(
            np.floor(np.clip(hours["ratio"].ravel(), 0, 1) * 1e4 + 1e-5) / 1e4, nan_to_null=True
        ),
        "level": level("ratio"),
        "level_high": level("ratio_high"),
        "cause": causes.gather(cause.ravel()),
        **number("galloping_index", 3),
        "galloping_alert": pl.Series([*ALERTS, None]).gather(alert.ravel()),
        **number("amplitude_m", 2),
        **number("phase_gap_m", 2),
        **number("anti_icing_current_a", 0),
        "flags": _FLAG_TEXTS.gather(hours["flags"].ravel().astype(np.uint32)),
    }
    for name in hours:
        if name.startswith("chance_") or name == "galloping_probability":
            columns |= number(name, _EXTRA_DECIMALS)
    return pl.DataFrame(columns)


def wire_summaries(
    wires: pl.DataFrame, hours: Hours, time: Floats, zoned: bool, thresholds: Sequence[float]
) -> pl.DataFrame:
    """Return each wire's worst over these hours, and its hours of exposure."""
    levels, alert = level_of(ratio=hours["ratio"], thresholds=thresholds), hours["galloping_alert"]
    peak = levels.max(axis=1)
    worst = np.nan_to_num(hours["ratio"], nan=-1).argmax(axis=1)

    def greatest(name: str) -> Floats:
        return np.asarray(np.fmax.reduce(hours[name], axis=1))

    def first(marked: Booleans, way: int = 1) -> pl.Series:
        return as_stamps(
            np.where(marked.any(axis=1), time[::way][marked[:, ::way].argmax(axis=1)], np.nan),
            zoned,
        )

    def flagged(flag: str) -> Integers:
        bits = hours["flags"].astype(np.uint8) & 1 << FLAGS.index(flag)
        return np.asarray(np.count_nonzero(bits, axis=1))

    strongest = greatest("galloping_alert")
    at_strongest = (alert == strongest[:, None]) & (alert > 0)
    figures = {
        "level": peak,
        "level_high": level_of(ratio=greatest("ratio_high"), thresholds=thresholds),
        "ratio": np.minimum(greatest("ratio"), 99),
        "cause": pl.Series(CAUSES).gather(
            hours["cause"][np.arange(wires.height), worst].astype(np.uint32)
        ),
        "first_hour": first((levels == peak[:, None]) & (levels > 0)),
        **{
            name: greatest(name)
            for name in (
                "radial_ice_mm",
                "radial_ice_low_mm",
                "radial_ice_high_mm",
                "share_of_strength",
                "sag_m",
                "amplitude_m",
                "anti_icing_current_a",
            )
        },
        "alert": np.nan_to_num(strongest, nan=UNKNOWN).astype(np.int8),
        "warning_possible": greatest("galloping_index_high") >= WARNING_INDEX,
        "galloping_from": first(at_strongest),
        "galloping_to": first(at_strongest, -1),
        "phase_gap_m": np.fmin.reduce(hours["phase_gap_m"], axis=1),
        "current_from": first(hours["anti_icing_current_a"] > 0),
        "unknown_hours": np.count_nonzero((levels == UNKNOWN) | np.isnan(alert), axis=1),
        "iced_hours": np.count_nonzero(levels >= 1, axis=1),
        "heavy_hours": np.count_nonzero(levels >= WARNING_RANK, axis=1),
        "watch_hours": np.count_nonzero(alert >= WATCH, axis=1),
        "warning_hours": np.count_nonzero(alert == WARNING, axis=1),
        "shedding_hours": flagged("shedding likely"),
        "bridged_hours": flagged("bridged"),
        "untyped_hours": flagged("type unknown"),
        "after_gap": hours["after_gap"].any(axis=1),
        **{
            name: greatest(name)
            for name in hours
            if name.startswith("chance_") or name == "galloping_probability"
        },
    }
    return wires.select(*KEYS, "problem", "indicative", "rating_a").hstack(
        pl.DataFrame(figures, nan_to_null=True)
    )
