"""Airport records from the Iowa Environmental Mesonet (IEM)."""

import os
import re
from dataclasses import replace
from datetime import timedelta

import polars as pl

from spanwatch.errors import InputError, ServiceError
from spanwatch.progress import announce
from spanwatch.sources.client import TIMEOUT_S, Service
from spanwatch.sources.fetched import Day, Fetched, by_years, checked_period, fresh_for_s, gathered
from spanwatch.tables.cells import quoted
from spanwatch.tables.formats.detect import read_content
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.table import Table

CREDIT = "NOAA ASOS reports, through the Iowa Environmental Mesonet of Iowa State University"
TERMS = "The reports are in the public domain. Please credit the Iowa Environmental Mesonet."
_NAME = "IEM"
_BASE_URL = "https://mesonet.agron.iastate.edu"
_ONE_A_SECOND = frozendict({1.05: 1.0})
_FORM = frozendict(
    data="all",
    tz="UTC",
    format="onlycomma",
    trace="T",
    missing="M",
    latlon="yes",
    elev="yes",
    report_type="3,4",
)


def fetch_asos(
    station: str,
    first: Day,
    last: Day,
    *,
    base_url: str | None = None,
    use_cache: bool = True,
    timeout_s: float = TIMEOUT_S,
) -> Fetched:
    """Fetch a station's routine and special reports, from the `first` day to the `last` in UTC.

    `base_url` defaults to ``SPANWATCH_IEM_URL``, and else to IEM's own.
    """
    if not re.fullmatch(r"[A-Z0-9]{3,4}", station := station.strip().upper()):
        raise InputError(f"{quoted(station)} is not a station. Give its code, such as KMSN or MSN.")
    base = (base_url or os.environ.get("SPANWATCH_IEM_URL") or _BASE_URL).rstrip("/")
    service = Service(
        _NAME, f"{base}/cgi-bin/request/asos.py", _ONE_A_SECOND, base, None, use_cache, timeout_s
    )
    years, answers = by_years(*checked_period(first, last)), []
    for done, (start, end) in enumerate(years):
        announce("Fetching", done, len(years))
        query = {
            "station": station,
            "sts": f"{start}T00:00Z",
            "ets": f"{end + timedelta(days=1)}T00:00Z",
            **_FORM,
        }
        answers.append(service.get(query, _checked, fresh_for_s=fresh_for_s(end)))
    # Read as one file, so that an hour's running totals carry over the new year.
    cells = read_content(
        b"\n".join(body for body, _ in answers), options := ReadOptions(timezone="UTC")
    )
    if cells.frame.is_empty():
        raise ServiceError(
            f"IEM has no reports from {station} on those days. Check the station's code."
        )
    table = Table(_NAME, replace(cells, clock="utc"), options)
    frame = table.in_vocabulary()
    frame = frame.select(
        "time", *(name for name in table.readable if name != "time"), pl.col("^metar$")
    ).sort("time", maintain_order=True)
    return gathered(
        frame, "IEM ASOS", CREDIT, TERMS, [fetched for _, fetched in answers], cells.notes
    )


def _checked(body: bytes) -> bytes:
    table = re.sub(rb"(?m)^#.*\n", b"", body)
    if not table.startswith(b"station,valid"):
        raise InputError(quoted(table[:200].decode(errors="replace")))
    return table
