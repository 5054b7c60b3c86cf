"""Automatic stations of INMET, Brazil's weather service."""

import re

from spanwatch.tables.cells import Cells
from spanwatch.tables.formats.sheet import Sheet
from spanwatch.tables.headers import bracketed

_MEANINGS = frozendict(
    {
        r"PRECIPITA\w+ TOTAL": ("precipitation", "mm"),
        r"PRESS\w+ ATMOSF\w+ AO N": ("pressure", "hPa"),
        r"TEMPERATURA DO AR": ("air_temp", "°C"),
        r"TEMPERATURA DO PONTO DE ORVALHO": ("dew_point", "°C"),
        r"UMIDADE RELATIVA DO AR": ("humidity", "%"),
        r"VENTO\W+DIRE": ("wind_from", "°"),
        r"VENTO\W+RAJADA": ("wind_gust", "m/s"),
        r"VENTO\W+VELOCIDADE": ("wind_speed", "m/s"),
    }
)


def read(sheet: Sheet) -> Cells | None:
    """Return the cells with their Portuguese headers understood, if they are INMET's."""
    meanings = {
        bracketed(header)[0]: meaning
        for header in sheet.cells.frame.columns
        for opening, meaning in _MEANINGS.items()
        if re.match(opening, header, re.IGNORECASE)
    }
    return sheet.described("INMET", meanings) if len(meanings) > len(_MEANINGS) / 2 else None
