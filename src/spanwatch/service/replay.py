"""``spanwatch serve --demo``: terminals and a forecast for a simulated storm, on a fast clock."""

import io
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from spanwatch.learn.splits import HOUR
from spanwatch.service.context import Context
from spanwatch.service.forecasts import store_forecast
from spanwatch.service.intake import Intake
from spanwatch.service.settings import Clock, Settings
from spanwatch.service.store.tokens import Caller
from spanwatch.service.times import SECONDS
from spanwatch.simulation.camera import draw_conductor
from spanwatch.simulation.line import simulate_line
from spanwatch.simulation.terminals import terminal_readings
from spanwatch.tables.read import Upload, open_table
from spanwatch.tables.write import write_table

SPEED = 120
_FIRST_HOUR, _FALLS_SILENT_HOUR = (
    46,
    42,
)  # of the forecast, in which the gale follows the rain at 48
_FORECAST_EVERY_S = 6 * HOUR
_TERMINAL = Caller("demo", "post")


class Replay:
    """All that it posts is marked as simulated. Its clock stops where the storm's data do."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self._storm = storm = simulate_line(
            seed=3, start=datetime.now(UTC).date() - timedelta(days=1)
        )
        write_table(storm.line, folder / "line.csv")
        begins, ends = storm.weather.select(a=SECONDS.min() - HOUR, b=SECONDS.max()).row(0)
        rows = terminal_readings(storm)
        is_last = pl.struct("line", "site") == pl.struct("line", "site").last()
        self._readings = rows.filter(~is_last | (begins + _FALLS_SILENT_HOUR * HOUR > SECONDS))
        clock = Clock(begins + _FIRST_HOUR * HOUR, time.time(), SPEED, ends - HOUR)
        own = replace(settings, line=folder / "line.csv", database=str(folder / "demo.db"))
        self.context = Context(replace(own, clock=clock, line_options=None, options=None))
        self._intake, self._random = Intake(self.context), np.random.default_rng(0)
        self._posted_to, self._forecast_at = 0.0, 0.0

    def run(self) -> None:
        """Post what is due, until the storm is over."""
        while self._posted_to < self.context.settings.clock.end:
            self.post()
            time.sleep(1)

    def post(self) -> None:
        """Post what the terminals and the weather service would have by now."""
        now = self.context.now()
        new = self._readings.filter(self._posted_to < SECONDS, now >= SECONDS)
        body = new.drop("true_ice_mm").with_columns(pl.col("time").dt.to_string("%+")).write_json()
        self._intake.readings(Upload("the demo", body.encode()), _TERMINAL, None)
        if now >= self._forecast_at:
            store_forecast(self.context, open_table(self._storm.weather), "the simulator")
            self._forecast_at = now + _FORECAST_EVERY_S
        on_the_hour = new.filter(pl.col("time").dt.minute() == 0).unique(
            ["line", "site"], keep="last"
        )
        for row in on_the_hour.iter_rows(named=True):
            pixels = draw_conductor(
                self._random,
                radial_ice_mm=row["true_ice_mm"],
                illuminance_lx=9000,
                visibility_m=4000,
            )
            Image.fromarray(pixels).save(picture := io.BytesIO(), "JPEG", quality=90)
            name = row["line"], row["site"], None
            self._intake.picture(picture.getvalue(), name, row["time"].timestamp(), _TERMINAL)
        self._posted_to = now
