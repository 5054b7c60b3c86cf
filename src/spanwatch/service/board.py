"""Every span's state now and ahead, from its sensors and the outlook.

The watcher stores the evidence, and a reader draws the verdict from it by its own clock, so that
nothing stays clear because the watcher has stopped.
"""

from typing import Any, Literal

import polars as pl

from spanwatch.health.assessing import CHECK_THE_SENSOR
from spanwatch.learn.splits import HOUR
from spanwatch.outlook.motion import ALERTS
from spanwatch.physics.levels import GALLOPING_ACTION, LEVELS, WARNING_RANK
from spanwatch.service.grid import Grid

type View = Literal["now", "ahead"]

PICTURE_FRESH_S = 3 * HOUR
_SPAN = ["line", "span"]
_ALERT = pl.Enum(ALERTS)
_NO_OUTLOOK = pl.DataFrame(
    schema={
        **dict.fromkeys(("line", "span", "cause", "cause_now"), pl.String),
        **dict.fromkeys(("galloping_alert", "galloping_alert_now"), pl.String),
        **dict.fromkeys(("level", "level_high", "level_now", "block"), pl.Int64),
        **dict.fromkeys(("ratio", "radial_ice_mm", "radial_ice_mm_now"), pl.Float64),
        **dict.fromkeys(("first_hour", "galloping_from"), pl.Datetime("us", "UTC")),
    }
)


def evidence(
    grid: Grid, sensors: pl.DataFrame, outlook: pl.DataFrame | None, now: float
) -> pl.DataFrame:
    """Return one row a span, with the worst of its sensors and the worst of its wires' outlook."""
    spans = grid.spans.select(*_SPAN, "from_tower", "to_tower", "problem")
    ends = spans.unpivot(["from_tower", "to_tower"], index=_SPAN, value_name="tower")
    on_spans = sensors.filter(~pl.col("retired")).join(ends, "tower", suffix="_of_span")
    on_spans = on_spans.with_columns(line="line_of_span")
    found = spans.select(*_SPAN, "problem")
    for part in _measured(on_spans), _pictured(on_spans, now), _foreseen(outlook):
        found = found.join(part, _SPAN, how="left", maintain_order="left")
    return found


def _measured(sensors: pl.DataFrame) -> pl.DataFrame:
    weighs = pl.col("weighs").fill_null(pl.col("silent"))
    trouble = pl.when("silent").then(pl.lit("it is silent")).otherwise("reason")
    moving = pl.col("galloping").cast(_ALERT)
    rows = sensors.with_columns(
        weighs=weighs,
        held=pl.coalesce("level", "sound_level"),
        trouble=pl.when(weighs).then(pl.format("Sensor at {}: {}", "site", trouble)),
        moving=pl.when(~pl.col("silent") | (moving != "none")).then(moving),
    ).sort("held", "sound_ice_mm", "id", descending=True, nulls_last=True)
    return rows.group_by(_SPAN).agg(
        measured_level=pl.col("held").first(),
        measured_ice_mm=pl.col("sound_ice_mm").first(),
        measured_cause=pl.col("cause").first(),
        measured_at=pl.when(pl.col("held").is_not_null()).then("sound_at").first(),
        measured_galloping=pl.col("moving").max(),
        sensor_trouble=pl.col("trouble").drop_nulls().first(),
        is_weighed=(pl.col("weighs") & pl.col("trouble").is_null()).any(),
    )


def _pictured(sensors: pl.DataFrame, now: float) -> pl.DataFrame:
    rows = sensors.drop_nulls("camera_level").with_columns(
        old=pl.col("camera_at") < now - PICTURE_FRESH_S
    )
    return (
        rows.sort("old", -pl.col("camera_level"))
        .group_by(_SPAN)
        .agg(pl.col("camera_level").first(), camera_is_old=pl.col("old").first())
    )


def _foreseen(outlook: pl.DataFrame | None) -> pl.DataFrame:
    def worst(name: str) -> pl.Expr:
        """Of a span's wires, one that is unknown keeps it from being clear."""
        given = pl.col(name).cast(_ALERT) if "alert" in name else pl.col(name).cast(pl.Int64)
        return pl.when((given.max().to_physical() > 0) | ~given.has_nulls()).then(given.max())

    wires = (_NO_OUTLOOK if outlook is None else outlook).sort(
        "ratio", descending=True, nulls_last=True
    )
    return wires.group_by(_SPAN).agg(
        forecast_level=worst("level_now"),
        forecast_ice_mm=pl.max("radial_ice_mm_now"),
        forecast_cause=pl.col("cause_now").sort_by("level_now", nulls_last=False).last(),
        forecast_galloping=worst("galloping_alert_now"),
        peak_level=worst("level"),
        peak_level_high=worst("level_high"),
        peak_health=pl.max("ratio"),
        peak_ice_mm=pl.max("radial_ice_mm"),
        peak_cause=pl.first("cause"),
        peak_at=pl.first("first_hour").dt.epoch("s").cast(pl.Float64),
        peak_galloping=worst("galloping_alert"),
        galloping_at=pl.min("galloping_from").dt.epoch("s").cast(pl.Float64),
        blocks=pl.col("block").unique(),
    )


def verdicts(found: pl.DataFrame, forecast: dict[str, Any], stalled: bool) -> pl.DataFrame:
    """Return the spans as users see them. In doubt, a level stands if it is above 0; 0 does not."""
    of_now, ahead = pl.col("^forecast_.*$"), pl.col("^peak_.*$", "galloping_at")
    is_weighed, is_old = pl.col("is_weighed").fill_null(False), pl.col("camera_is_old")
    found = found.with_columns(
        pl.when(forecast["covers_now"]).then(of_now),
        pl.when(forecast["looks_ahead"]).then(ahead),
        camera_level=pl.when(~(is_old & is_weighed)).then("camera_level"),
    )
    is_forecast_old = pl.lit(forecast["stale"]) & pl.col("forecast_level").is_not_null()
    has_fresh = is_weighed | ~is_old.fill_null(True)
    doubt = pl.coalesce(
        pl.when(stalled).then(pl.lit("The service has stopped assessing")),
        "sensor_trouble",
        pl.when(is_old & ~is_weighed).then(pl.lit("Its camera has no recent graded picture")),
        pl.when(is_forecast_old & ~has_fresh).then(pl.lit("The forecast is old")),
    )
    level = pl.max_horizontal("measured_level", "camera_level", "forecast_level")
    basis = pl.coalesce(
        pl.when(is_weighed, pl.col("measured_level") == level).then(pl.lit("measured")),
        pl.when(pl.col("camera_level") == level).then(pl.lit("picture")),
        pl.when(pl.col("forecast_level") == level).then(pl.lit("forecast")),
        pl.lit("measured"),
    )
    is_unsure_ahead = pl.lit(stalled or forecast["stale"])
    found = found.with_columns(
        _unless_doubted(pl.col("peak_level", "peak_level_high"), is_unsure_ahead),
        _unless_doubted(pl.col("peak_galloping"), is_unsure_ahead),
        level=_unless_doubted(level, doubt.is_not_null()),
        basis=basis,
        stale=doubt.is_not_null(),
        reason=pl.coalesce(
            doubt,
            pl.when(level.is_null()).then(
                pl.coalesce("problem", "forecast_cause", pl.lit("It has no sensor and no forecast"))
            ),
        ),
        galloping=_unless_doubted(
            pl.max_horizontal(
                pl.col("measured_galloping").to_physical(),
                _unless_doubted(pl.col("forecast_galloping"), is_unsure_ahead).to_physical(),
            ),
            doubt.is_not_null(),
        ).replace_strict(dict(enumerate(ALERTS)), default=None),
    )
    is_known = pl.col("level").is_not_null()
    return found.select(
        *_SPAN,
        "level",
        pl.when(is_known).then("basis"),
        pl.when(is_known).then(_by_basis("ice_mm")).alias("radial_ice_mm"),
        pl.when(pl.col("level") > 0).then(_by_basis("cause")).alias("cause"),
        "galloping",
        _action().alias("action"),
        *("stale", "reason", "measured_level", "measured_at", "camera_level", "forecast_level"),
        *("peak_level", "peak_level_high", "peak_health", "peak_ice_mm", "peak_cause", "peak_at"),
        pl.col("peak_galloping").cast(pl.String),
        "galloping_at",
        "blocks",
    )


def ranked(spans: pl.DataFrame, view: View) -> pl.DataFrame:
    """Return the worst first. As in an outlook, unknown ranks above clear."""
    now, ahead = _rank("level", "galloping"), _rank("peak_level", "peak_galloping")
    order = (
        (now, "level", "radial_ice_mm", ahead)
        if view == "now"
        else (ahead, "peak_level", "peak_health")
    )
    return spans.sort(order, descending=True, nulls_last=True, maintain_order=True)


def _unless_doubted(value: pl.Expr, doubted: pl.Expr) -> pl.Expr:
    return pl.when((value.to_physical() > 0) | ~doubted).then(value)


def _by_basis(name: str) -> pl.Expr:
    return pl.coalesce(
        pl.when(pl.col("basis") == basis).then(f"{basis}_{name}")
        for basis in ("measured", "forecast")
    )


def _rank(level: str, galloping: str) -> pl.Expr:
    by_alert = {"warning": float(WARNING_RANK), "watch": 0.5}
    return pl.max_horizontal(
        pl.col(level).cast(pl.Float64).fill_null(0.5),
        pl.col(galloping).replace_strict(by_alert, default=0.0, return_dtype=pl.Float64),
    ).alias(f"rank of {level}")


def _action() -> pl.Expr:
    level, galloping = pl.col("level"), pl.col("galloping")
    by_level = {number: each.action for number, each in enumerate(LEVELS) if number}
    has_sensor_trouble = pl.col("sensor_trouble").is_not_null()
    steps = pl.concat_str(
        level.replace_strict(by_level, default=None, return_dtype=pl.String),
        pl.when(galloping == "warning").then(pl.lit(GALLOPING_ACTION)),
        pl.when(galloping == "watch").then(pl.lit("Watch for galloping")),
        pl.when(has_sensor_trouble)
        .then(pl.lit(CHECK_THE_SENSOR))
        .when(level.is_null() | pl.col("stale"))
        .then(pl.lit("Supply what is missing; do not take it as clear")),
        pl.when(pl.col("peak_level") > level.fill_null(0).clip(1)).then(
            pl.format("Prepare for level {}", "peak_level")
        ),
        separator=". ",
        ignore_nulls=True,
    )
    return steps.replace("", "None")
