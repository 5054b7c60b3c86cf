"""From towers to spans and their wires. A bad span is marked with its problem, and the rest run."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from spanwatch.errors import InputError, raise_problems
from spanwatch.line.conductors import Catalogue, list_conductors
from spanwatch.line.geometry import SWAPPED_HINT, azimuth_and_distance, distance_m
from spanwatch.line.options import LineOptions
from spanwatch.line.towers import COLUMNS, Towers, assumption, read_towers
from spanwatch.physics.cable import ruling_span_m
from spanwatch.physics.wind import SHEAR_EXPONENTS
from spanwatch.quantities import QUANTITIES, Kind
from spanwatch.tables.headers import plain
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import TableSource

LONGEST_SPAN_M = 3000
PHASE, EARTH = "phase", "earth"
_SHORTEST_SPAN_M = 1
_USUAL_TENSION, _USUAL_TEMP_C = 0.2, 15.0
_PROBLEMS_LISTED = 8
_KINDS = frozendict(
    suspension=r"^(suspension|tangent|s|直线塔?|悬垂塔?)$",
    tension=r"^(tension|strain|dead.?end|anchor|angle|terminal|t|耐张塔?|转角塔?|终端塔?)$",
    v_string=r"^v.?(string|suspension)?$",
)


@dataclass(frozen=True)
class Line:
    """One or more lines.

    Attributes
    ----------
    towers
        One row a tower.
    wires
        One row for each span's phase, followed by its earth wire if that can be graded. A span
        takes its data from its first tower, whose row is `tower`. `problem` is null if it is sound.
    """

    source: str
    simulated: bool
    headers: list[str]
    towers: pl.DataFrame
    wires: pl.DataFrame
    assumed: list[str]
    not_assessed: list[str]
    notes: list[str]


type LineSource = TableSource | Line


def read_line(
    source: LineSource, line: LineOptions | None = None, options: ReadOptions | None = None
) -> Line:
    """Read a tower list or GeoJSON, and work out each span's geometry and wires."""
    if isinstance(source, Line):
        return source
    line = line or LineOptions()
    towers, catalogue = read_towers(source, line, options), list_conductors(line.conductors)
    frame = towers.frame.with_columns(problem=_tower_problem(towers), kind=_kind())
    assumed = towers.assumed + assumption(
        "towers between the ends are suspension towers",
        towers.frame["kind"].null_count(),
        frame.height,
        "towers",
    )
    spans, notes = _spans(frame), list(towers.notes)
    if lone := frame["line"].n_unique() - spans["line"].n_unique():
        notes.append(f"Skipped {lone:,} lines with only one tower.")
    if spans.is_empty():
        raise InputError(
            f"{towers.table.source}: no line has two towers. Give one row for each tower, in order."
        )

    table = towers.table
    if line.only_places:
        return Line(
            table.source, table.is_simulated, table.cells.own_headers, frame, spans, [], [], notes
        )

    assumed += assumption(
        "spans are level, at the weather's own altitude",
        spans["elevation_m"].null_count(),
        spans.height,
        "spans",
    )
    indicative = "tension is 20% of rated strength at 15 °C, so tension and sag are only indicative"
    assumed += assumption(
        indicative, spans["horizontal_tension_n"].null_count(), spans.height, "spans"
    )
    untimed = spans["horizontal_tension_n"].is_not_null() & spans["reference_temp_c"].is_null()
    assumed += assumption(
        "the given tension is at 15 °C", int(untimed.sum()), spans.height, "spans"
    )
    wires = _with_conductors(_wires(spans), catalogue)
    assumed += assumption(
        "earth wires are at 20% of rated strength at 15 °C",
        wires.height - spans.height,
        wires.height - spans.height,
        "",
    )
    faults = (
        wires.filter(pl.col("problem").is_not_null())
        .group_by("problem", maintain_order=True)
        .agg(pl.col("line", "span").first(), pl.len())
    )
    problems = [
        f"{line_name}, span {span}{f' and {count - 1:,} more' if count > 1 else ''}: {problem}"
        for problem, line_name, span, count in faults.head(_PROBLEMS_LISTED).iter_rows()
    ]
    if not wires["problem"].has_nulls():
        raise_problems(towers.table.source, problems)
    notes += [f"Unknown: {problem}" for problem in problems]
    if faults.height > _PROBLEMS_LISTED:
        notes.append(
            f"{faults.height - _PROBLEMS_LISTED:,} more problems like these are given as each"
            " span's cause."
        )
    return Line(
        table.source,
        table.is_simulated,
        table.cells.own_headers,
        frame,
        wires,
        assumed,
        _not_assessed(spans),
        notes,
    )


def _kind() -> pl.Expr:
    given = pl.col("kind").str.to_lowercase().fill_null("suspension")
    is_end = pl.col("line").is_first_distinct() | pl.col("line").is_last_distinct()
    named = (
        pl.when(given.str.contains(pattern)).then(pl.lit(kind)) for kind, pattern in _KINDS.items()
    )
    return pl.when(is_end).then(pl.lit("tension")).otherwise(pl.coalesce(*named))


def _tower_problem(towers: Towers) -> pl.Expr:
    """Return the first thing that is wrong with each tower."""
    tower = pl.col("site")
    closes_a_ring = (tower == tower.first()) & (tower == tower.last()) & (pl.len() > 3)
    checks = [
        (
            pl.struct("line", "site").is_duplicated() & ~closes_a_ring.over("line"),
            pl.format("tower {} is repeated. Give each tower one row.", tower),
        ),
        (
            pl.col("latitude").is_null() | pl.col("longitude").is_null(),
            pl.format("tower {} has no coordinates. Fill them in.", tower),
        ),
        (
            pl.col("latitude").abs() > 90,
            pl.format(f"tower {{}} has a latitude past 90°. {SWAPPED_HINT}", tower),
        ),
        (
            _kind().is_null(),
            pl.format('the kind "{}" is not suspension, tension or V-string.', "kind"),
        ),
        (
            ~pl.col("terrain").str.to_lowercase().is_in(list(SHEAR_EXPONENTS)),
            pl.format(f'the terrain "{{}}" is not one of {", ".join(SHEAR_EXPONENTS)}.', "terrain"),
        ),
    ]
    for name in COLUMNS:
        if (quantity := QUANTITIES[name]).kind is Kind.NUMBER:
            low, high = quantity.valid
            header = towers.table.header(name).replace("{", "(").replace("}", ")")
            checks.append(
                (
                    ~pl.col(name).is_between(low, high),
                    pl.format(
                        f'"{header}" is {{}}, not from {low:g} to {high:g}. Correct it, or its'
                        " unit.",
                        name,
                    ),
                )
            )
    return pl.coalesce(pl.when(wrong).then(message) for wrong, message in checks)


def _spans(towers: pl.DataFrame) -> pl.DataFrame:
    height = pl.col("attachment_height_m")
    rise = (height.shift(-1) - height) + (
        pl.col("elevation_m").shift(-1) - pl.col("elevation_m")
    ).fill_null(0)
    spans = (
        towers.with_row_index("tower")
        .with_columns(
            pl.col("site", "latitude", "longitude", "problem").shift(-1).name.prefix("to_"),
            elevation_m=pl.mean_horizontal("elevation_m", pl.col("elevation_m").shift(-1)),
            attachment_height_m=(height + height.shift(-1)) / 2,
            rise_m=rise,
            section=(pl.col("kind") == "tension").fill_null(False).cum_sum(),
            dead_ended=(pl.col("kind") == "tension") & (pl.col("kind").shift(-1) == "tension"),
            continues=pl.col("line") == pl.col("line").shift(-1),
        )
        .filter("continues")
    )
    north, east, to_north, to_east = (
        spans[name].to_numpy() for name in ("latitude", "longitude", "to_latitude", "to_longitude")
    )
    azimuth, length = azimuth_and_distance(north, east, to_north, to_east)
    mended = (
        np.fmin(
            distance_m(east, north, to_north, to_east), distance_m(north, east, to_east, to_north)
        )
        <= LONGEST_SPAN_M
    )
    span = pl.col("length_m")
    too_long = pl.format(
        f"it is {{}} km long, over the limit of {LONGEST_SPAN_M / 1000:g} km. {{}}",
        (span / 1000).round(1),
        pl.when(pl.Series(mended))
        .then(pl.lit(SWAPPED_HINT))
        .otherwise(pl.lit("Check for a missing tower, and the order of the rows.")),
    )
    spans = spans.with_columns(azimuth_deg=azimuth, length_m=length).with_columns(
        span=pl.format("{}-{}", "site", "to_site"),
        problem=pl.coalesce(
            "problem",
            "to_problem",
            pl.when(span < _SHORTEST_SPAN_M).then(
                pl.lit("its towers are at the same place. Remove the repeated one.")
            ),
            pl.when(span > LONGEST_SPAN_M).then(too_long),
        ),
    )
    sound = span.filter(pl.col("problem").is_null())
    sums = spans.select(
        cubes=(sound**3).sum().over("section"), spans=sound.sum().over("section").replace(0, None)
    )
    return spans.with_columns(
        ruling_span_m=ruling_span_m(
            sum_of_cubes_m3=sums["cubes"].to_numpy(), sum_of_spans_m=sums["spans"].to_numpy()
        )
    )


def _wires(spans: pl.DataFrame) -> pl.DataFrame:
    phase_only = (
        "horizontal_tension_n",
        "reference_temp_c",
        "spare_clearance_m",
        "phase_dx_m",
        "phase_dz_m",
        "rating_a",
    )
    earth = spans.drop_nulls(["earth_wire", "earth_wire_design_ice_mm"]).with_columns(
        *(pl.lit(None, pl.Float64).alias(name) for name in phase_only),
        conductor="earth_wire",
        design_ice_mm="earth_wire_design_ice_mm",
        bundle=1.0,
        current_a=0.0,
        wire=pl.lit(EARTH),
    )
    return pl.concat([spans.with_columns(wire=pl.lit(PHASE)), earth]).sort(
        "tower", maintain_order=True
    )


def _with_conductors(wires: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    known = catalogue.by_name()
    found = {
        name: known.get(plain(name).removeprefix("acsr").removesuffix("acsr"))
        or known.get(plain(name))
        for name in wires["conductor"].drop_nulls().unique()
    }
    problems = {
        name: catalogue.not_found(name) for name, conductor in found.items() if conductor is None
    }

    def figure(field: str, scale: float) -> pl.Expr:
        values = {name: getattr(each, field) * scale for name, each in found.items() if each}
        return pl.col("conductor").replace_strict(values, default=None, return_dtype=pl.Float64)

    strength, given = figure("rated_strength_kn", 1e3), pl.col("horizontal_tension_n")
    return wires.with_columns(
        diameter_m=figure("diameter_mm", 1e-3),
        mass_kg_m=figure("mass_kg_m", 1),
        strength_n=strength,
        stiffness_n=figure("modulus_gpa", 1e3) * figure("area_mm2", 1),
        expansion_per_k=figure("expansion_ppm_k", 1e-6),
        resistance_ohm_m=figure("resistance_ohm_km", 1e-3),
        shear_exponent=pl.col("terrain")
        .str.to_lowercase()
        .replace_strict(dict(SHEAR_EXPONENTS), default=None),
        indicative=given.is_null(),
        tension_n=given.fill_null(_USUAL_TENSION * strength),
        reference_temp_c=pl.when(given.is_not_null())
        .then("reference_temp_c")
        .fill_null(_USUAL_TEMP_C),
        problem=pl.coalesce(
            "problem",
            pl.when(pl.col("conductor").is_null() | pl.col("design_ice_mm").is_null()).then(
                pl.lit(
                    "it has no conductor or no design ice. Fill them in, or give --conductor and"
                    " --design-ice-mm."
                )
            ),
            pl.col("conductor").replace_strict(problems, default=None, return_dtype=pl.String),
            pl.when(~(given / strength).is_between(0.01, 1)).then(
                pl.lit(
                    "its tension is not from 1% to 100% of one subconductor's strength. Check its"
                    " unit."
                )
            ),
        ),
    )


def _not_assessed(spans: pl.DataFrame) -> list[str]:
    needs = {
        "ground clearance, for want of spare_clearance_m": pl.col("spare_clearance_m").is_null(),
        "the phase gap, for want of phase_dx_m and phase_dz_m": pl.col("phase_dx_m").is_null()
        & pl.col("phase_dz_m").is_null(),
        "flashover short of contact, for want of voltage_kv": pl.col("voltage_kv").is_null(),
        "current against the rating, for want of rating_a": pl.col("rating_a").is_null(),
        "earth wires, for want of earth_wire and earth_wire_design_ice_mm": pl.col(
            "earth_wire"
        ).is_null()
        | pl.col("earth_wire_design_ice_mm").is_null(),
    }
    return [
        words
        for what, lacking in needs.items()
        for words in assumption(what, spans.select(lacking.sum()).item(), spans.height, "spans")
    ]
