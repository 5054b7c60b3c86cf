"""Works out which quantity, in which unit, a header names."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from spanwatch.quantities import QUANTITIES, Kind, Quantity
from spanwatch.tables.units import find_unit

_BRACKETS = re.compile(r"[(\[【]([^()\[\]【】]*)[)\]】]")
_WORD = re.compile(r"%|°|[^\W_]+")
_HEIGHT = re.compile(r"(?<![^\W_])(?:at )?(\d+) ?m(?![^\W_]|/)")
_AVERAGING = re.compile(r"(?<![^\W_])\d+[ _-]?(?:min(?:ute)?s?(?![^\W_])|分钟)")
_IDLE_WORDS = frozenset({"avg", "average", "mean", "hourly", "tot", "smp"})
_CLOCKS = frozenset({"", "utc", "gmt", "z", "local", "lst", "iso8601", "unixtime"})


class Meaning(NamedTuple):
    """What a header says. `unit` is as it was spelled, and may be one that we do not know."""

    quantity: Quantity
    unit: str = ""
    height_m: float | None = None


def plain(header: str) -> str:
    """Return a header without its case, spaces and punctuation, for comparing."""
    folded = unicodedata.normalize("NFKC", header).casefold()
    return "".join(_WORD.findall(folded)) or folded


_BY_ALIAS: Mapping[str, Quantity] = frozendict(
    {
        plain(alias): quantity
        for quantity in QUANTITIES.values()
        for alias in (quantity.stem, *quantity.aliases.split(","))
        if alias
    }
)


def bracketed(header: str) -> tuple[str, str]:
    """Split a header into its text outside brackets and the text in its last pair."""
    text = unicodedata.normalize("NFKC", header.replace("º", "°"))
    inside = _BRACKETS.findall(text)
    return _BRACKETS.sub(" ", text).strip(), inside[-1].strip() if inside else ""


def recognise(header: str) -> Meaning | None:
    """Return what a header such as ``Wind (km/h)``, ``wind_kmh`` or ``tempC`` means."""
    outside, inside = bracketed(header[:200])
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[一-鿿])(?=[A-Za-z])", " ", outside).casefold()
    spaced = _AVERAGING.sub("", spaced) if re.search("wind|风", spaced) else spaced
    height = _HEIGHT.search(spaced)
    words = [word for word in _WORD.findall(_HEIGHT.sub(" ", spaced)) if word not in _IDLE_WORDS]
    for split in range(len(words), 0, -1):
        quantity = _BY_ALIAS.get("".join(words[:split]))
        if quantity is None:
            continue
        rest = words[split:]
        suffix = "".join(rest[1:] if len(rest) > 1 and rest[0] == "in" else rest)
        if _fits(suffix, quantity) or _fits(suffix := "".join(rest), quantity):
            if _HEIGHT.fullmatch(inside) and not find_unit("m", quantity.unit):  # Wind (10 m)
                height, inside = _HEIGHT.fullmatch(inside), ""
            return Meaning(quantity, inside or suffix, float(height[1]) if height else None)
    return None


def _fits(suffix: str, quantity: Quantity) -> bool:
    if quantity.kind is Kind.TIME:
        return suffix in _CLOCKS
    if quantity.stem in ("latitude", "longitude"):
        return not suffix or find_unit(suffix, "°") == find_unit("°", "°")
    return not suffix or find_unit(suffix, quantity.unit) is not None
