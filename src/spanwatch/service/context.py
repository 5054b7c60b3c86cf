"""What every part of one running process shares: its settings, line, models and database."""

from collections.abc import Iterator
from contextlib import contextmanager

from spanwatch.errors import InputError
from spanwatch.line.spans import read_line
from spanwatch.physics.levels import checked_thresholds
from spanwatch.service.grid import Grid
from spanwatch.service.settings import Settings
from spanwatch.service.store.alerts import Ledger
from spanwatch.service.store.database import Database
lazy from spanwatch.galloping.model import open_model as open_galloping_model
lazy from spanwatch.health.model import open_model as open_health_model
lazy from spanwatch.health.samples import FROM_THE_LINE


class Context:
    """Reading the line and the models happens once, here, and fails before anything is served."""

    def __init__(self, settings: Settings) -> None:
        if not 1 <= settings.alert_at <= 6:
            raise InputError(f"--alert-at must be a level from 1 to 6; got {settings.alert_at}.")
        self.settings = settings
        self.now = settings.clock.now
        self.thresholds = checked_thresholds(settings.levels)
        self.grid = Grid(read_line(settings.line, settings.line_options, settings.options))
        self.model = open_galloping_model(settings.model) if settings.model else None
        self.health_model = (
            open_health_model(settings.health_model) if settings.health_model else None
        )
        self.database = Database(settings.database)

    @property
    def grades_with_line(self) -> bool:
        """Whether the health model takes inputs from the line's physics."""
        return bool(self.health_model and {*FROM_THE_LINE} & {*self.health_model.sensors.names})

    @contextmanager
    def ledger(self) -> Iterator[Ledger]:
        """Yield a transaction in which alerts can change."""
        with self.database.writing() as connection:
            yield Ledger(connection, self.now(), self.settings.webhooks)
