"""Environment and Climate Change Canada's hourly data. Its headers state their own units."""

from spanwatch.tables.cells import Cells
from spanwatch.tables.formats.sheet import Sheet, unless


def read(sheet: Sheet) -> Cells | None:
    """Return the cells with the publisher's conventions, if they are its own."""
    if not all(name in sheet for name in ("Climate ID", "Date/Time", "Wind Dir")):
        return None
    tens = sheet.numbers("Wind Dir")
    direction = unless(tens == 0, tens), "10°"  # north is 36, and 0 is calm
    meanings = {"Station Name": ("site", ""), "Date/Time": ("time", "")}
    return sheet.described(
        "Environment Canada hourly", meanings, {"wind_from": direction}, clock="standard"
    )
