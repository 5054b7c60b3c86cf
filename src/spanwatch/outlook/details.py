"""Gathers the numbers behind an outlook's charts, thinned to a size that a page can hold."""

import numpy as np
import polars as pl

from spanwatch.arrays import Floats
from spanwatch.episodes import as_datetime
from spanwatch.line.spans import PHASE, Line
from spanwatch.outlook.hours import Hours, Job
from spanwatch.outlook.result import Details, Swing
from spanwatch.physics import ellipses, galloping
from spanwatch.physics.accretion import CENTRAL
from spanwatch.physics.levels import UNKNOWN, level_of

_MOST_ROWS = 30
_MOST_COLUMNS = 400
_MOST_SEGMENTS = 4000
_TRACED = (
    "radial_ice_mm",
    "radial_ice_low_mm",
    "radial_ice_high_mm",
    "horizontal_tension_n",
    "normal_wind_m_s",
)
_PLAUSIBLE = ((0.005, 3.0), (0.02, 0.5))  # damping ratio and instability, at each extreme


def gather_details(job: Job, line: Line, wires: pl.DataFrame) -> Details:
    """Work the worst wires out again. `wires` is ranked; each line's worst is shown first."""
    in_line = pl.int_range(pl.len()).over("line")
    shown = (
        wires.with_row_index("rank")
        .sort(in_line, maintain_order=True)
        .head(_MOST_ROWS)
        .sort("rank")
    )
    numbers = shown["row"].to_numpy().astype(np.int64)
    figures = [job.hours(np.array([number])) for number in numbers]
    time, zoned = job.weather.time, job.weather.readings.zoned
    starts = np.arange(0, len(time), -(-len(time) // _MOST_COLUMNS))

    def worst(values: Floats) -> Floats:
        return np.fmax.reduceat(values[0], starts)

    def codes(values: Floats) -> list[int]:
        """A clear stretch with an unknown hour in it is unknown."""
        unsure = np.add.reduceat(np.isnan(values[0]), starts) > 0
        return list(
            np.where(unsure & ~(worst(values) > 0), UNKNOWN, worst(values)).astype(int).tolist()
        )

    levels = (
        np.where(
            np.isnan(each["ratio"]),
            np.nan,
            level_of(ratio=each["ratio"], thresholds=job.thresholds),
        )
        for each in figures
    )
    swinging = wires.filter(pl.col("amplitude_m") > 0, wire=PHASE).sort(
        -pl.col("alert"), "phase_gap_m", -pl.col("amplitude_m"), nulls_last=True
    )
    return Details(
        segments=_segments(line, wires),
        time=[as_datetime(each, zoned) for each in time[np.append(starts[1:], len(time)) - 1]],
        rows=[
            f"{name} {span}{'' if wire == PHASE else f' ({wire})'}"
            for name, span, wire in shown.select("line", "span", "wire").iter_rows()
        ],
        levels=list(map(codes, levels)),
        alerts=[codes(each["galloping_alert"]) for each in figures],
        worst={
            name: pl.Series(worst(figures[0][name]).round(3), nan_to_null=True).to_list()
            for name in _TRACED
        },
        design_ice_mm=line.wires["design_ice_mm"][int(numbers[0])],
        swing=_swing(job, line, int(swinging["row"][0])) if swinging.height else None,
    )


def _segments(line: Line, wires: pl.DataFrame) -> list[tuple[float, float, float, float, int, int]]:
    """Join neighbouring spans, at their worst, until few enough are left."""
    ends = "longitude", "latitude", "to_longitude", "to_latitude"
    spans = line.wires.select("line", "tower", *ends).hstack(
        wires.sort("row").select("level", "alert")
    )
    spans = spans.filter(line.wires["length_m"] < 50_000).filter(pl.col("latitude").is_not_nan())
    size = -(-spans["tower"].n_unique() // _MOST_SEGMENTS) or 1
    worst = (
        pl.when((pl.col(name).max() == 0) & (pl.col(name).min() < 0))
        .then(UNKNOWN)
        .otherwise(pl.col(name).max())
        .alias(name)
        for name in ("level", "alert")
    )
    stretches = spans.group_by("line", pl.col("tower") // size, maintain_order=True).agg(
        pl.col(ends[:2]).first().round(5), pl.col(ends[2:]).last().round(5), *worst
    )
    return stretches.sort("level", "alert").tail(2 * _MOST_SEGMENTS).drop("line", "tower").rows()


def _swing(job: Job, line: Line, number: int) -> Swing:
    hours: Hours = job.hours(np.array([number]))
    hour = int(np.nanargmax(hours["amplitude_m"][0]))
    now = {name: float(values[0, hour]) for name, values in hours.items()}
    wire = line.wires.row(number, named=True)
    mass = wire["mass_kg_m"] + now[f"mass_{CENTRAL}"]
    taut = {
        "span_m": wire["length_m"],
        "horizontal_tension_n": now["horizontal_tension_n"],
        "mass_kg_m": mass,
    }
    frequency = (
        galloping.dead_end_frequency_hz(**taut, stiffness_n=wire["stiffness_n"])
        if wire["dead_ended"]
        else galloping.loop_frequency_hz(**taut)
    )
    least, most = (
        float(
            galloping.onset_wind_m_s(
                mass_kg_m=mass,
                diameter_m=wire["diameter_m"],
                frequency_hz=frequency,
                damping_ratio=damping,
                instability=instability,
            )
        )
        for damping, instability in _PLAUSIBLE
    )
    has_gap = not np.isnan(now["phase_gap_m"])
    return Swing(
        line=wire["line"],
        span=wire["span"],
        time=as_datetime(job.weather.time[hour], job.weather.readings.zoned),
        ellipse=ellipses.cigre(amplitude_m=now["amplitude_m"]),
        design_ellipse=ellipses.rus_one_loop(sag_m=now["sag_m"]),
        offset_m=(wire["phase_dx_m"] or 0.0, wire["phase_dz_m"] or 0.0) if has_gap else None,
        gap_m=now["phase_gap_m"] if has_gap else None,
        frequency_hz=float(frequency),
        onset_wind_m_s=(least, most),
    )
