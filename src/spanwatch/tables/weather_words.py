"""Wind directions as compass points, and weather as WMO codes, METAR groups or words."""

import re
from collections.abc import Iterable, Mapping

import polars as pl

from spanwatch.quantities import PRECIPITATION_TYPES
from spanwatch.tables.cells import MISSING_MARKS, CellError

_POINTS = "n nne ne ene e ese se sse s ssw sw wsw w wnw nw nnw"
_CHINESE_POINTS = (
    "北 北东北 东北 东东北 东 东东南 东南 南东南 南 南西南 西南 西西南 西 西西北 西北 北西北"
)
_BEARINGS: Mapping[str, str] = frozendict(
    {
        point: str(22.5 * step)
        for points in (_POINTS, _CHINESE_POINTS)
        for step, point in enumerate(points.split())
    },
    **dict.fromkeys(("vrb", "var", "variable", "calm", "c", "静"), ""),
)


def _codes(**types: Iterable[int]) -> Mapping[int, str]:
    return frozendict({code: name for name, codes in types.items() for code in codes})


_WMO_4677 = _codes(
    freezing_rain=(66, 67),
    freezing_drizzle=(56, 57),
    freezing_fog=(48, 49),
    wet_snow=(68, 69, 83, 84),
    snow=(*range(70, 79), 85, 86),
    ice_pellets=(79, 87, 88),
    rain=(*range(50, 56), *range(58, 66), 80, 81, 82, *range(89, 100)),
)
_WMO_4680 = _codes(
    freezing_rain=(47, 48, 64, 65, 66),
    freezing_drizzle=(54, 55, 56),
    freezing_fog=(35,),
    wet_snow=(67, 68),
    snow=(45, 46, 70, 71, 72, 73, 77, 78, 85, 86, 87),
    ice_pellets=(74, 75, 76),
    rain=(43, 44, 50, 51, 52, 53, 57, 58, 60, 61, 62, 63, 81, 82, 83, 84, 89),
)
_UNTYPED_4680 = frozenset({40, 41, 42, 80, 92, 93, 95, 96})
METAR_GROUP = re.compile(
    r"[-+]?(?:VC|RE)?(?:MI|PR|BC|DR|BL|SH|TS|FZ|DZ|RA|SN|SG|IC|PL|GR|GS|UP|BR|FG|FU|VA|DU|SA|HZ|PY"
    r"|PO|SQ|FC|SS|DS)+|NSW|CAVOK"
)
# Each phrase is taken out once found, so that "freezing rain" does not also count as rain.
_PHRASES = (
    ("", r"(blowing|drifting) snow|no (precipitation|rain|snow)"),
    ("freezing_drizzle", r"freezing drizzle|冻毛毛雨"),
    ("freezing_fog", r"freezing fog|(depositing )?rime( fog)?|ice fog|雾凇|冻雾"),
    ("freezing_rain", r"freezing (rain|precipitation)|glaze|ice storm|冻雨|雨凇"),
    ("wet_snow", r"wet snow|湿雪"),
    ("ice_pellets", r"(ice|snow) pellets?|graupel|冰粒|霰"),
    ("unknown", r"sleet|wintry mix|unknown|mixed"),  # sleet is wet snow, but pellets in the US
    ("snow", r"snow|flurries|雪"),
    ("rain", r"rain|drizzle|hail|雨|雹"),
    ("", r"none|dry|clear|fair|sun|cloud|overcast|fog|mist|haze|smoke|dust|sand|thunder|wind"
         r"|crystals|frost|spray|晴|云|阴|雾|霾"),
)  # fmt: skip


def compass_to_degrees(cells: pl.Series) -> pl.Series:
    """Write compass points as degrees, and empty the cells that say calm or variable."""
    if cells.dtype != pl.String:
        return cells
    words = cells.filter(cells.cast(pl.Float64, strict=False).is_null()).drop_nulls().unique()
    return cells.replace(
        {word: _BEARINGS.get(_compass_key(word), word.rstrip("° ")) for word in words}
    )


def _compass_key(word: str) -> str:
    letters = re.sub(r"[\s\-风]", "", word.casefold())
    return re.sub(r"(north|south|east|west)(erly)?", lambda point: point[0][0], letters)


def parse_weather(cells: pl.Series, *, automatic: bool = False) -> tuple[pl.Series, pl.Series]:
    """Return each row's precipitation type, and whether it was a mixture.

    Bare codes are WMO 4677, or WMO 4680 if the station is `automatic`. An empty cell is unknown,
    except among METAR groups, which are left out when there is no weather.
    """
    text = cells.cast(pl.String).str.strip_chars().replace("", None)
    if text.count() and all(
        METAR_GROUP.fullmatch(group)
        for word in text.drop_nulls().unique()
        for group in word.split()
    ):
        text = text.fill_null("NSW")
    found = {word: _types_in(word, automatic) for word in text.drop_nulls().unique()}
    if unread := [word for word, types in found.items() if types is None]:
        raise CellError.among(
            text, text.is_in(unread), "is not weather that spanwatch knows",
            f'Use a WMO code, a METAR group or a word, or add --column "{cells.name}=ignore".',
        )  # fmt: skip
    winners = {word: _winner(types or set()) for word, types in found.items()}
    mixed = {word: _is_mixture(types or set()) for word, types in found.items()}
    return (
        text.replace_strict(winners, default=None, return_dtype=pl.String),
        text.replace_strict(mixed, default=None, return_dtype=pl.Boolean),
    )


def _is_mixture(types: set[str]) -> bool:
    """Rain with drizzle is all liquid, so it ices a wire as either alone would."""
    liquid = {"freezing_rain", "freezing_drizzle", "rain"}
    return len(types - liquid - {"freezing_fog"}) + bool(types & liquid) > 1


def _winner(types: set[str]) -> str | None:
    if {"rain", "snow"} <= types:
        types = types | {"wet_snow"}
    known = (name for name in PRECIPITATION_TYPES if name in types)
    return next(known, None if "unknown" in types else "none")


def _types_in(cell: str, automatic: bool) -> set[str] | None:
    text = cell.strip().casefold().replace("_", " ")
    if text != "none" and text in MISSING_MARKS:
        return {"unknown"}
    if re.fullmatch(r"\d{1,2}([.,]0*)?", text):
        code = int(re.split(r"[.,]", text)[0])
        if automatic and code in _UNTYPED_4680:
            return {"unknown"}
        return {name} if (name := (_WMO_4680 if automatic else _WMO_4677).get(code)) else set()
    # A descriptor may stand apart from what it describes, as in "FZ RA".
    groups = re.split(r"[\s,;|]+", re.sub(r"\b(FZ|BL|DR) (?=[A-Z])", r"\1", text.upper()))
    if all(map(METAR_GROUP.fullmatch, groups)):
        return {name for group in groups for name in _types_in_group(group)}
    types = set()
    for name, phrase in _PHRASES:
        text, count = re.subn(phrase, " ", text)
        if count:
            types.add(name)
    if not types and "shower" in text:
        return {"rain"}
    return types - {""} if types else None


def _types_in_group(group: str) -> set[str]:
    codes = re.findall("..", group.lstrip("+-"))
    if {"VC", "RE", "BL", "DR"} & set(codes):  # not falling here and now
        return set()
    names = {"SN": "snow", "SG": "snow", "PL": "ice_pellets", "GS": "ice_pellets", "GR": "rain"}
    if "FZ" in codes:
        names |= {
            "RA": "freezing_rain",
            "UP": "freezing_rain",
            "DZ": "freezing_drizzle",
            "FG": "freezing_fog",
        }
    else:
        names |= {"RA": "rain", "DZ": "rain", "UP": "unknown"}
    return {names[code] for code in codes if code in names}
