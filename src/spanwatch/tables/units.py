"""Units as people spell them, and how each converts to the vocabulary's."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl


class Unit(NamedTuple):
    """A unit whose value in its dimension's base is ``(value + offset) * scale``."""

    symbol: str
    dimension: str
    scale: float
    spellings: str = ""
    offset: float = 0


UNITS = (
    Unit("m/s", "speed", 1, "ms, mps, m s-1, m/sec, meters/second, metres/second, m per s,"
         " meters per second, metres per second, 米/秒"),
    Unit("km/h", "speed", 1 / 3.6, "kph, kmph, km/hr, km h-1, km per h, 公里/小时"),
    Unit("kn", "speed", 1852 / 3600, "kt, kts, knot, knots"),
    Unit("mph", "speed", 0.44704, "mi/h, mp/h, miles/hour, miles per hour"),
    Unit("ft/s", "speed", 0.3048, "fps"),
    Unit("°C", "temperature", 1, "c, oc, celsius, deg celsius, centigrade, 摄氏度"),
    Unit("°F", "temperature", 5 / 9, "f, of, fahrenheit, deg fahrenheit", offset=-32),
    Unit("K", "temperature", 1, "kelvin, deg k", offset=-273.15),
    Unit("mm", "length", 0.001, "millimetres, millimeters, kg/m2, kg m-2, 毫米"),
    Unit("cm", "length", 0.01, "centimetres, centimeters, 厘米"),
    Unit("m", "length", 1, "metre, metres, meter, meters, 米"),
    Unit("10 m", "length", 10),
    Unit("100 m", "length", 100),
    Unit("km", "length", 1000, "kilometres, kilometers, 公里, 千米"),
    Unit("in", "length", 0.0254, "inch, inches"),
    Unit("ft", "length", 0.3048, "feet"),
    Unit("mi", "length", 1609.344, "mile, miles, sm"),
    Unit("hPa", "pressure", 100, "mb, mbar, millibar, millibars, 百帕"),
    Unit("Pa", "pressure", 1, "pascal"),
    Unit("kPa", "pressure", 1000),
    Unit("inHg", "pressure", 3386.38864),
    Unit("mmHg", "pressure", 133.322387),
    Unit("N", "force", 1, "newton, newtons, 牛"),
    Unit("daN", "force", 10),
    Unit("kN", "force", 1000, "千牛"),
    Unit("kgf", "force", 9.80665, "kg, 千克, 公斤"),
    Unit("lbf", "force", 4.4482216152605, "lb, lbs"),
    Unit("%", "share", 0.01, "percent, % rh, rh, perc"),
    Unit("fraction", "share", 1, "frac, 0-1"),
    Unit("°", "angle", 1, "deg true, deg n, deg from north, 度"),
    Unit("10°", "angle", 10, "10s deg, 10's deg, tens of deg"),
    Unit("rad", "angle", 57.29577951308232, "radians"),
    Unit("A", "current", 1, "amp, amps, amperes, 安"),
    Unit("kA", "current", 1000),
    Unit("kV", "voltage", 1000, "千伏"),
    Unit("V", "voltage", 1, "volt, volts"),
    Unit("lx", "illuminance", 1, "lux"),
    Unit("klx", "illuminance", 1000, "klux"),
)  # fmt: skip


def _key(spelling: str) -> str:
    text = unicodedata.normalize("NFKC", spelling.replace("º", "°").replace("˚", "°")).casefold()
    text = re.sub(r"°|degrees?", "deg", text).replace("%", "pct")
    return re.sub(r"[\W_]", "", text)


_BY_SYMBOL: Mapping[str, Unit] = frozendict({unit.symbol: unit for unit in UNITS})
_BY_SPELLING: Mapping[tuple[str, str], Unit] = frozendict(
    {
        (unit.dimension, _key(spelling)): unit
        for unit in UNITS
        for spelling in (unit.symbol, *unit.spellings.split(","))
        if spelling
    }
)
_ALL_SPELLINGS = frozenset(spelling for _, spelling in _BY_SPELLING)


def find_unit(spelling: str, like: str) -> Unit | None:
    """Return the unit that `spelling` means among those that convert to the unit `like`."""
    return _BY_SPELLING.get((_BY_SYMBOL[like].dimension, _key(spelling))) if like else None


def is_unit(spelling: str) -> bool:
    """Tell whether `spelling` is a unit of anything."""
    return _key(spelling) in _ALL_SPELLINGS


def symbols_like(symbol: str) -> list[str]:
    """Return the units that convert to `symbol`, itself first."""
    dimension = _BY_SYMBOL[symbol].dimension
    return [
        symbol,
        *(
            u.symbol
            for u in UNITS
            if u.dimension == dimension and u.symbol != symbol and " " not in u.symbol
        ),
    ]


def convert(values: pl.Series, unit: Unit, to: str) -> pl.Series:
    """Return `values` in the unit `to`."""
    if unit.symbol == to:
        return values
    # Rounding takes off the binary dust, so that 32 °F is 0 °C and not a hair above freezing.
    converted = ((pl.first() + unit.offset) * (unit.scale / _BY_SYMBOL[to].scale)).round(10)
    return values.to_frame().select(converted).to_series()


def unit_after_numbers(cells: pl.Series, like: str) -> str | None:
    """Return the unit that a column's first cell ends in, as in ``8 °C``, if it ends in one."""
    first = cells.head(200).drop_nulls().first() if cells.dtype == pl.String else None
    ending = re.fullmatch(r"[-+−]?[\d.,]++\s*+(\D+)", str(first).strip())
    return ending[1] if ending and find_unit(ending[1], like) else None
