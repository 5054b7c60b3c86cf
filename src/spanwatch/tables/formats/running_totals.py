"""Airport stations report rain and ice as totals since their last hourly report."""

import polars as pl

from spanwatch.tables.formats.sheet import Derived

_USUAL_MINUTES = (51, 57)
_TYPICAL_MINUTE = 53
_SLACK_MINUTES = 5


def shares_of_the_hour(
    stations: pl.Series,
    stamps: pl.Series,
    routine: pl.Series | None,
    unit: str,
    **totals: tuple[pl.Series, pl.Series],
) -> Derived:
    """Give each report what fell since the one before, so that an hour adds up to its total.

    The routine report's total rules. An hour without one keeps its largest total, and is marked
    partial. `totals` holds each quantity's amounts and trace marks; `routine` marks the routine
    reports where the file says which they are.
    """
    hours = _hours(stations, stamps, routine)
    derived: Derived = {}
    for stem, (amounts, trace) in totals.items():
        if not amounts.count():
            continue
        amount = pl.col("amount")
        final = amount.filter("routine").drop_nulls().last().over("hour")
        so_far = amount.fill_null(0).cum_max().over("hour")
        closed = pl.col("routine").cum_max().over("hour")
        rows = (
            hours.with_columns(amount=amounts.gather(hours["index"]))
            .with_columns(final=final, so_far=so_far, closed=closed)
            .with_columns(
                so_far=pl.when(pl.col("closed") & pl.col("final").is_not_null())
                .then("final")
                .otherwise(pl.min_horizontal("so_far", "final"))
            )
            .with_columns(
                share=pl.when(pl.col("final").is_not_null() | amount.is_not_null()).then(
                    (pl.col("so_far") - pl.col("so_far").shift(fill_value=0).over("hour")).round(6)
                ),
                partial=pl.col("final").is_null() & amount.is_not_null(),
            )
            .sort("index")
        )
        derived[stem] = rows["share"], unit
        derived[f"{stem}_trace"] = (trace & (rows["share"] == 0)).fill_null(False), ""
        if stem == "precipitation":
            derived["precipitation_partial"] = rows["partial"], ""
    return derived


def _hours(stations: pl.Series, stamps: pl.Series, routine: pl.Series | None) -> pl.DataFrame:
    """Return the rows in time order, each with its station's hour and whether it closes that."""
    rows = pl.DataFrame(
        {"station": stations.fill_null("").str.to_uppercase(), "time": stamps}
    ).with_row_index()
    rows = rows.with_columns(
        minutes=pl.col("time").dt.epoch("s") // 60,
        month=pl.col("time").dt.truncate("1mo"),
        said=pl.lit(True) if routine is None else routine.fill_null(False),
    ).with_columns(minute=pl.col("minutes") % 60)
    usual = [
        (station, month, _routine_minute(own.filter("said")["minute"]))
        for (station, month), own in rows.group_by("station", "month")
    ]
    schema = pl.Schema({"station": pl.String(), "month": rows.schema["month"], "reset": pl.Int64()})
    rows = rows.join(
        pl.DataFrame(usual, schema, orient="row"), ["station", "month"], nulls_equal=True
    )
    since = pl.col("minutes") - pl.col("reset")
    slack = 0 if routine is None else _SLACK_MINUTES
    is_routine = (pl.col("said") & ((since + slack) % 60 <= 2 * slack)).fill_null(False)
    ending = pl.when(is_routine).then((since + slack) // 60).otherwise(-(-since // 60))
    return (
        rows.with_columns(routine=is_routine, ending=ending)
        .sort("station", "ending", "time", "index")
        .select("index", "routine", hour=pl.struct("station", "ending").rle_id())
    )


def _routine_minute(minutes: pl.Series) -> int:
    counts = dict(minutes.drop_nulls().value_counts().iter_rows())
    usual = {
        minute: count
        for minute, count in counts.items()
        if _USUAL_MINUTES[0] <= minute <= _USUAL_MINUTES[1]
    }
    if counts.get(50, 0) > usual.get(55, 0) / 2 > 0:  # five-minute reports, which close no hour
        del usual[55]
        return max(usual, key=lambda minute: (usual[minute], minute), default=_TYPICAL_MINUTE)
    commonest = max(counts, key=lambda minute: (counts[minute], minute), default=_TYPICAL_MINUTE)
    if usual and max(usual.values()) >= counts[commonest] / 2:
        return int(max(usual, key=lambda minute: (usual[minute], minute)))
    return int(commonest) if counts.get(commonest, 0) > 1 else _TYPICAL_MINUTE
