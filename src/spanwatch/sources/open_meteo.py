"""Forecasts, ensembles and history from Open-Meteo."""

import itertools
import os
import re
from collections.abc import Mapping, Sequence
from functools import partial

import polars as pl

from spanwatch.errors import InputError, ServiceError
from spanwatch.progress import announce
from spanwatch.sources.client import TIMEOUT_S, RefusedError, Service
from spanwatch.sources.fetched import Day, Fetched, by_years, checked_period, fresh_for_s, gathered
from spanwatch.tables.formats.detect import read_content
from spanwatch.tables.formats.open_meteo import place_name
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.table import Table

type Place = tuple[float, float] | str

CREDIT = "Weather data by Open-Meteo.com (https://open-meteo.com), CC BY 4.0"
FREE_TERMS = (
    "Open-Meteo's free service is for non-commercial use only, which a utility's is not."
    " Put a paid key in SPANWATCH_OPEN_METEO_KEY, or run your own server and give --base-url."
)
PAID_TERMS = "Show the credit beside the data. Ensembles and history need the Professional plan."
FREE_LIMITS: Mapping[float, float] = frozendict(
    {60: 600, 3600: 5000, 86_400: 10_000, 30 * 86_400: 300_000}
)
MAX_PLACES = 1000
DEFAULT_ENSEMBLE = "ecmwf_ifs025_ensemble"
_NAME = "Open-Meteo"
_HOSTS = frozendict(forecast="api", ensemble="ensemble-api", archive="archive-api")
_VARIABLES = (
    "temperature_2m", "dew_point_2m", "relative_humidity_2m", "precipitation", "weather_code",
    "surface_pressure", "wind_speed_10m", "wind_direction_10m", "wind_gusts_10m",
)  # fmt: skip
_WHERE_OFFERED = ("visibility", "temperature_925hPa", "temperature_850hPa", "temperature_700hPa")
_NO_FREEZING_RAIN = re.compile(r"/archive$|ecmwf")
_FORECAST_FRESH_S = 30 * 60
_MOST_PLACES_A_REQUEST = 50
_MOST_COST_A_REQUEST = 300


def fetch_forecast(
    places: Place | Sequence[Place],
    *,
    days: int = 7,
    past_days: int = 0,
    ensemble: bool = False,
    weather_model: str | None = None,
    base_url: str | None = None,
    key: str | None = None,
    use_cache: bool = True,
    timeout_s: float = TIMEOUT_S,
) -> Fetched:
    """Fetch the hourly forecast for places given as latitude and longitude.

    `base_url` and `key` default to ``SPANWATCH_OPEN_METEO_URL`` and ``SPANWATCH_OPEN_METEO_KEY``.
    """
    for option, value, least, most in (
        ("--days", days, 1, 35 if ensemble else 16),
        ("--past-days", past_days, 0, 92),
    ):
        if not least <= value <= most:
            raise InputError(f"{option} must be from {least} to {most}; got {value}.")
    model = weather_model or (DEFAULT_ENSEMBLE if ensemble else None)
    query = {"forecast_days": days, "past_days": past_days} | ({"models": model} if model else {})
    service = _service("ensemble" if ensemble else "forecast", base_url, key, use_cache, timeout_s)
    asks = [(query, days + past_days, _FORECAST_FRESH_S)]
    try:
        return _fetch(service, _checked(places), asks, (*_VARIABLES, *_WHERE_OFFERED))
    except RefusedError as refusal:
        if not any(name.lower() in str(refusal).lower() for name in _WHERE_OFFERED):
            raise
    return _fetch(
        service,
        _checked(places),
        asks,
        _VARIABLES,
        ["This model offers no visibility or temperatures aloft."],
    )


def fetch_history(
    places: Place | Sequence[Place],
    first: Day,
    last: Day,
    *,
    base_url: str | None = None,
    key: str | None = None,
    use_cache: bool = True,
    timeout_s: float = TIMEOUT_S,
) -> Fetched:
    """Fetch hourly reanalysis from the `first` day to the `last`, both included and in UTC."""
    asks = [
        ({"start_date": start, "end_date": end}, (end - start).days + 1, fresh_for_s(end))
        for start, end in by_years(*checked_period(first, last))
    ]
    note = "Reanalysis runs five days behind."
    return _fetch(
        _service("archive", base_url, key, use_cache, timeout_s),
        _checked(places),
        asks,
        _VARIABLES,
        [note],
    )


def _service(
    kind: str, base_url: str | None, key: str | None, use_cache: bool, timeout_s: float
) -> Service:
    key = (key or os.environ.get("SPANWATCH_OPEN_METEO_KEY", "")).strip() or None
    own = base_url or os.environ.get("SPANWATCH_OPEN_METEO_URL")
    base = (
        own.rstrip("/")
        if own
        else f"https://{'customer-' if key else ''}{_HOSTS[kind]}.open-meteo.com"
    )
    limits = {} if key else FREE_LIMITS
    return Service(
        _NAME,
        f"{base.removesuffix('/v1')}/v1/{kind}",
        limits,
        own or _NAME,
        key,
        use_cache,
        timeout_s,
    )


def _fetch(
    service: Service,
    places: list[tuple[float, float]],
    asks: Sequence[tuple[Mapping[str, object], int, float]],
    variables: Sequence[str],
    notes: Sequence[str] = (),
) -> Fetched:
    """Each ask is a query, the days that it covers, and the seconds for which it stays fresh."""
    requests = []
    for query, days, fresh_s in asks:
        cost = max(1, len(variables) / 10) * max(1, days / 14)  # as the service counts calls
        size = max(1, min(_MOST_PLACES_A_REQUEST, int(_MOST_COST_A_REQUEST / cost)))
        requests += [
            (query, batch, cost * len(batch), fresh_s)
            for batch in itertools.batched(places, size, strict=False)
        ]
    answers = []
    for done, (query, batch, cost, fresh_s) in enumerate(requests):
        announce("Fetching", done, len(requests))
        where = {
            name: ",".join(f"{each:.4f}" for each in values)
            for name, values in zip(
                ("latitude", "longitude"), zip(*batch, strict=True), strict=True
            )
        }
        # In UTC and as seconds, since a named zone gets one offset for the whole answer.
        form = {
            "hourly": ",".join(variables),
            "wind_speed_unit": "ms",
            "timezone": "GMT",
            "timeformat": "unixtime",
        }
        answers.append(
            service.get(
                {**where, **form, **query}, partial(_read, batch), fresh_for_s=fresh_s, cost=cost
            )
        )
    frame = pl.concat([frame for frame, _ in answers], how="diagonal_relaxed")
    frame = frame.sort([name for name in ("site", "member", "time") if name in frame])
    if not frame["air_temp_c"].count():
        raise ServiceError(f"{_NAME} has no values for those places and days.")
    if "precipitation_type" in frame and any(
        _NO_FREEZING_RAIN.search(str(each)) for each in (service.url, asks[0][0])
    ):
        frame = frame.with_columns(pl.col("precipitation_type").replace("snow", None))
        notes = [
            *notes,
            "This source cannot report freezing rain, so its snow is left as of unknown type.",
        ]
    offered = [
        each
        for each in frame
        if each.count() or each.name in ("wind_speed_m_s", "precipitation_mm")
    ]
    terms = PAID_TERMS if service.key else FREE_TERMS
    return gathered(
        pl.DataFrame(offered), _NAME, CREDIT, terms, [fetched for _, fetched in answers], notes
    )


def _read(places: Sequence[tuple[float, float]], body: bytes) -> pl.DataFrame:
    """Name rows by the places asked for, since two of them may share one cell of the grid."""
    table = Table(_NAME, read_content(body, ReadOptions()), ReadOptions())
    if not table.cells.format.startswith(_NAME):
        raise InputError("it is not weather. Check the base URL.")
    table.require(["time", "air_temp_c"])
    frame = table.in_vocabulary().select(name for name in table.readable if name != "site")
    starts_again = (pl.col("time") <= pl.col("time").shift()).fill_null(False).cum_sum()
    numbers = frame.select(
        starts_again.over("member") if "member" in frame else starts_again
    ).to_series()
    if numbers.n_unique() != len(places):
        raise InputError(f"it holds {numbers.n_unique()} places, not {len(places)}.")
    names = pl.Series("site", [place_name(*place) for place in places])
    return frame.select("time", names.gather(numbers), pl.exclude("time"))


def _checked(places: Place | Sequence[Place]) -> list[tuple[float, float]]:
    is_one = isinstance(places, str) or (len(places) > 0 and isinstance(places[0], int | float))
    found = []
    for place in [places] if is_one else places:
        parts = re.split(r"\s*[,;\s]\s*", place.strip()) if isinstance(place, str) else place
        try:
            latitude, longitude = (round(float(each), 4) for each in parts)  # type: ignore[union-attr, arg-type]
        except TypeError, ValueError:
            latitude = longitude = float("nan")
        if not (abs(latitude) <= 90 and abs(longitude) <= 180):
            raise InputError(
                f'--at "{place}" must be a latitude and a longitude in degrees, as in 43.7,-79.4.'
            )
        found.append((latitude, longitude))
    if not 1 <= len(found) <= MAX_PLACES:
        raise InputError(f"Give from 1 to {MAX_PLACES:,} places with --at; got {len(found):,}.")
    return list(dict.fromkeys(found))
