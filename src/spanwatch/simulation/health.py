"""Made-up samples with the LPR-MLP paper's size and level shares: sensors, pictures and a level."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image
from scipy.stats import rankdata

from spanwatch.arrays import Booleans, Floats
from spanwatch.errors import InputError
from spanwatch.files import PathLike, make_folder
from spanwatch.parallel import map_jobs
from spanwatch.physics import air, wind
from spanwatch.physics.levels import THRESHOLDS, level_of
from spanwatch.simulation import PAPER_SAMPLES
from spanwatch.simulation.camera import draw_conductor
from spanwatch.simulation.line import load_cells, simulate_line
from spanwatch.simulation.winter import wander
from spanwatch.tables.write import write_table

_PAPER_TEST_ROWS = (450, 359, 32, 17, 18, 10, 5)  # at each level, from its Table 3
_FEWEST, _MOST = 60, 1_000_000
_STEP_H = 4
_START = np.datetime64("2024-11-15T00:00", "us")
_WORST_RATIO = 1.15
_BLACK_SHARE = 0.01
# The wind at each moment as a share of the mean, and the wire's bounce in newtons.
_MOMENTS = frozendict({"": (1, 0), "max_": (1.4, 40), "min_": (0.6, -40), "median_": (1, 0)})
# The paper counts 24 mechanical columns but its text names only eight. A second string fills up.
_STRINGS = frozendict({"": tuple(_MOMENTS), "far_phase_": ("", "max_", "min_")})
_PHASES_DIFFER = 0.15  # the spread of the logarithm of one phase's ice over another's


@dataclass(frozen=True)
class SimulatedHealth:
    """The samples, and where they and their line were written."""

    table: pl.DataFrame = field(repr=False)
    samples: Path
    line: Path


def simulate_health(out: PathLike, rows: int = PAPER_SAMPLES, seed: int = 0) -> SimulatedHealth:
    """Write `samples.csv`, `line.csv` and `pictures` into a folder, or beside a named table.

    The ice is not grown from the weather. It wanders, and is scaled to the paper's level shares.
    """
    if not _FEWEST <= rows <= _MOST:
        raise InputError(f"--rows must be from {_FEWEST} to {_MOST:,}; got {rows:,}.")
    samples, prefix = Path(out), f"{Path(out).stem}_"
    if samples.suffix.lower() not in (".csv", ".parquet", ".xlsx"):
        samples, prefix = samples / "samples.csv", ""
    folder = make_folder(samples.parent / f"{prefix}pictures")
    towers = simulate_line().line  # the same for every seed, so that one's model suits another
    table, ice_mm = _samples(np.random.default_rng(seed), towers, rows)
    names = table.select(
        pl.format("{}_{}_{}.jpg", "line", "site", pl.col("time").dt.strftime("%Y%m%d%H%M"))
    )[:, 0]
    light, visibility = table["illuminance_lx"].to_list(), table["visibility_m"].to_list()

    def draw(row: int) -> None:
        random = np.random.default_rng([seed, row])
        picture = draw_conductor(
            random,
            radial_ice_mm=ice_mm[row],
            illuminance_lx=light[row],
            visibility_m=visibility[row],
        )
        Image.fromarray(picture * (random.random() > _BLACK_SHARE)).save(folder / names[row])

    map_jobs(draw, range(rows), task="Drawing pictures")
    table = table.with_columns(picture=f"{folder.name}/" + names, simulated=True)
    write_table(table, samples)
    write_table(towers, line := samples.with_name(f"{prefix}line.csv"))
    return SimulatedHealth(table, samples, line)


def _samples(
    random: np.random.Generator, towers: pl.DataFrame, rows: int
) -> tuple[pl.DataFrame, Floats]:
    cells = load_cells(towers)
    count = cells.spans.height
    steps = -(-rows // count)

    def field_of(memory_h: float) -> Floats:
        own = [wander(random, steps, memory_h / _STEP_H) for _ in range(count + 1)]
        return np.asarray(0.8 * own[0] + 0.6 * np.array(own[1:]))

    def noise(spread: float) -> Floats:
        return random.normal(0, spread, (count, steps))

    storm = field_of(24)
    kept = rows > np.arange(count * steps).reshape(steps, count).T
    rank = np.zeros(storm.shape)
    rank[kept] = (rankdata(storm[kept]) - 0.5) / rows
    shares = np.cumsum([0, *_PAPER_TEST_ROWS]) / sum(_PAPER_TEST_ROWS)
    ratio = np.interp(rank, shares, [-THRESHOLDS[0], *THRESHOLDS, _WORST_RATIO]).clip(0)
    ice_mm = ratio * cells.after.design_ice_mm
    weather = _weather(storm, ice_mm > 0, *map(field_of, (30, 12, 10, 24, 6, 48, 8, 8)))
    angle = np.degrees(np.arcsin(np.abs(np.sin(np.radians(
        weather["wind_from_deg"] - cells.spans["azimuth_deg"].to_numpy()[:, None]
    )))))  # fmt: skip
    crosswind = wind.normal_wind_m_s(
        wind_speed_m_s=weather["wind_speed_m_s"], wind_line_angle_deg=angle
    )
    columns = weather | {"normal_wind_m_s": crosswind, "wind_line_angle_deg": angle}
    for string, moments in _STRINGS.items():
        offset = random.normal(0, 100, (count, 1))
        own_ice_mm = ice_mm * np.exp(_PHASES_DIFFER * field_of(24)) if string else ice_mm
        for moment in moments:
            gust, bounce = _MOMENTS[moment]
            force, swing = cells.read(own_ice_mm, weather["air_temp_c"], gust * crosswind)
            columns |= {
                f"{string}{moment}tension_n": force + offset + bounce + noise(30),
                f"{string}{moment}deflection_deg": swing + noise(0.2),
                f"{string}{moment}inclination_deg": noise(0.3),
            }
    columns["current_a"] = 300 * np.exp(0.3 * field_of(8))
    columns |= {"diameter_mm": 1000 * cells.after.diameter_m + 0 * storm, "bundle": 1 + 0 * storm}
    keys = cells.spans.select("line", "site")[np.nonzero(kept)[0]]
    table = keys.with_columns(
        time=pl.Series(_START + np.nonzero(kept)[1] * np.timedelta64(_STEP_H, "h")),
        **{name: values[kept].round(1) for name, values in columns.items()},
        level=level_of(ratio=ratio[kept]),
    )
    return table, ice_mm[kept]


def _weather(storm: Floats, iced: Booleans, *noises: Floats) -> dict[str, Floats]:
    """Weather that leans towards icing when `storm` is high.

    Each reading has a noise of its own, or two of them together would give the ice away.
    """
    warmth, damp, air_flow, veer, cloud, front, haze, shower = noises
    sun = np.maximum(-np.cos(np.arange(storm.shape[1]) * _STEP_H / 24 * 2 * np.pi), 0)
    temp = -3 * np.tanh(storm + 0.3) + 2.5 * warmth + 2 * sun + np.where(iced, -1, 3)
    dew_point = temp - np.exp(0.7 - 0.6 * storm + 0.6 * damp)
    speed = 4 * np.exp(0.5 * air_flow)
    return {
        "air_temp_c": temp,
        "dew_point_c": dew_point,
        "humidity_pct": air.humidity_pct(air_temp_c=temp, dew_point_c=dew_point),
        "wind_speed_m_s": speed,
        "wind_gust_m_s": speed * (1.4 + 0.1 * cloud),
        "wind_from_deg": (250 + 70 * veer) % 360,
        "precipitation_mm": np.maximum(storm - 0.7 * (damp - shower) - 0.8, 0) * _STEP_H / 2,
        "pressure_hpa": 975 - 4 * storm - 3 * air_flow + 4 * front,
        "visibility_m": np.minimum(3000 * np.exp(0.7 * (damp + haze) - 0.5 * storm), 30_000),
        "illuminance_lx": 25_000 * sun * np.exp(0.4 * np.minimum(cloud - storm, 2)),
    }
