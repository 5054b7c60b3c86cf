"""Reading a table to the vocabulary beside pandas, and each format at two sizes."""

import gzip
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl
from common import DATA, print_row, timed

from spanwatch import clean_table, read_table, write_table
from spanwatch.simulation import simulate_galloping

_USUAL_ROWS = 100_000
_PUBLISHED = {  # a file, and the lines of its heading
    "IEM ASOS": ("iem_asos_JFK_2019-2020.csv", 1),
    "NOAA LCD": ("noaa_lcd_v1_atlanta_2020.csv", 1),
    "Environment Canada": ("eccc_hourly_vancouver_2017-02.csv", 1),
    "Campbell TOA5": ("toa5_promice_kpc_u.dat", 4),
}


def as_exported(rows: int) -> pl.DataFrame:
    """Return simulated rows with the headers, units and dates of a monitor's export."""
    return simulate_galloping(rows, seed=5).select(
        pl.col("time").dt.to_string("%d.%m.%Y %H:%M").alias("Time"),
        pl.col("site").alias("Tower"),
        (pl.col("wind_speed_m_s") * 3.6).round(1).alias("Wind (km/h)"),
        (pl.col("air_temp_c") * 1.8 + 32).round(1).alias("Temp (°F)"),
        pl.col("humidity_pct").alias("RH (%)"),
        (pl.col("precipitation_mm") / 25.4).round(2).alias("Precip (in)"),
        pl.col("radial_ice_mm").alias("Ice (mm)"),
        "galloping",
    )


def with_pandas(path: Path, date_format: str, engine: str) -> pd.DataFrame:
    frame = pd.read_csv(path, engine=engine)
    frame["Time"] = pd.to_datetime(frame["Time"], format=date_format)
    frame["Wind (km/h)"] /= 3.6
    frame["Temp (°F)"] = (frame["Temp (°F)"] - 32) / 1.8
    frame["Precip (in)"] *= 25.4
    return frame


def best(work: Callable[[], object], runs: int = 3) -> float:
    return min(timed(work)[0] for _ in range(runs))


def beside_pandas(folder: Path) -> None:
    print_row(
        "A million rows of CSV", "spanwatch, s", "× pandas", "× pandas with PyArrow", header=True
    )
    table = as_exported(1_000_000)
    time = table["Time"].str.to_datetime("%d.%m.%Y %H:%M")
    for name, date_format in (
        ("ISO stamps", "%Y-%m-%d %H:%M:%S"),
        ("Day-first stamps", "%d.%m.%Y %H:%M"),
    ):
        table.with_columns(time.dt.to_string(date_format)).write_csv(path := folder / "million.csv")
        works = [
            partial(read_table, path),
            *(partial(with_pandas, path, date_format, each) for each in ("c", "pyarrow")),
        ]
        ours, *peers = map(
            min, zip(*([timed(work)[0] for work in works] for _ in range(5)), strict=True)
        )
        print_row(name, f"{ours:.2f}", *(f"{peer / ours:.1f}" for peer in peers))


def files(folder: Path, rows: int) -> Iterator[tuple[str, Callable[[], object]]]:
    table, path = as_exported(rows), folder / "table"
    writers = {
        "CSV": table.write_csv,
        "CSV with semicolons and decimal commas": partial(
            table.write_csv, separator=";", decimal_comma=True
        ),
        "gzip": lambda path: path.write_bytes(gzip.compress(table.write_csv().encode(), 1)),
        "Parquet": table.write_parquet,
        "JSON records": table.write_json,
    }
    for name, write in writers.items():
        write(path)
        yield name, partial(read_table, path)
    write_table(table, workbook := folder / "table.xlsx")
    yield "Excel", partial(read_table, workbook)
    for name, (file, heading) in _PUBLISHED.items() if DATA.is_dir() else ():
        lines = (DATA / "formats" / file).read_bytes().splitlines(keepends=True)
        body = lines[heading:] * (rows // len(lines) + 2)
        path.write_bytes(b"".join(lines[:heading] + body[:rows]))
        yield name, partial(read_table, path)
    path.write_text(
        "202501310554 KMSN 310554Z 27008KT 3SM -FZDZ OVC004 M01/M02 A2992 RMK AO2 P0000\n" * rows
    )
    yield "Raw METAR", partial(read_table, path)
    holed = simulate_galloping(rows).with_columns(
        pl.when(pl.int_range(pl.len()) % 17 > 0).then("air_temp_c")
    )
    for method in "past", "paper":
        yield f"Cleaning, `{method}`", partial(clean_table, holed, method)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        beside_pandas(Path(temporary))
        usual = {name: best(work) for name, work in files(Path(temporary), _USUAL_ROWS)}
        print()
        print_row("Seconds", "100,000 rows", "1,000,000 rows", header=True)
        for name, work in files(Path(temporary), 10 * _USUAL_ROWS):
            print_row(name, f"{usual[name]:.2f}", f"{best(work, 1):.2f}")
