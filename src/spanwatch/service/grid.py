"""The lines that the service watches, and how a posted name finds its tower or span."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import polars as pl

from spanwatch.errors import InputError
from spanwatch.line.spans import PHASE, Line
from spanwatch.service.errors import NotFoundError
from spanwatch.tables.cells import quoted
from spanwatch.tables.names import fold_name

LONGEST_NAME = 200
_BEARS_ON_A_ZERO = (
    "length_m", "rise_m", "ruling_span_m", "mass_kg_m", "tension_n", "reference_temp_c", "bundle",
    "string_weight_n", "kind", "problem",
)  # fmt: skip

type Named = tuple[str | None, str | None, str | None]
"""A line, a site and a wire, as somebody spelled them."""


class Place(NamedTuple):
    """Where a sensor is, in the line file's spelling. `tower` and `key` ignore spelling."""

    line: str | None
    site: str
    wire: str | None
    tower: str
    key: str

    @property
    def name(self) -> str:
        """The sensor's name, as ``health assess`` gives it."""
        return sensor_name(self.line, self.site, self.wire)


class Span(NamedTuple):
    """A span and the keys of its two towers."""

    line: str
    span: str
    towers: tuple[str, str]


def sensor_name(line: str | None, site: str, wire: str | None) -> str:
    """Join a sensor's names."""
    return " / ".join(filter(None, (line, site, wire)))


def folded(names: Sequence[str | None] | pl.Series) -> list[str]:
    """Return names without what their spellings differ in."""
    tidy = pl.col("name").str.replace_all(r"\s+", " ").str.strip_chars()
    frame = pl.DataFrame({"name": names}, {"name": pl.String}).select(tidy)
    return frame.select(fold_name("name").fill_null("")).to_series().to_list()


def _key(*parts: str) -> str:
    return json.dumps(parts, ensure_ascii=False)


class Grid:
    """A line file, with its towers and spans by name."""

    def __init__(self, line: Line) -> None:
        self.line = line
        names = line.towers["line"], line.towers["site"]
        self._lines_at: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
        towers = []
        for line_key, site_key, *own in zip(*map(folded, names), *names, strict=True):
            self._lines_at[site_key][line_key] = (own[0], own[1])
            towers.append(_key(line_key, site_key))
        self.towers = frozenset(towers)
        rows, keys = pl.col("tower").cast(pl.Int64), pl.lit(pl.Series(towers))
        self.wires = line.wires.with_columns(
            from_tower=keys.gather(rows), to_tower=keys.gather(rows + 1)
        )
        self.spans = self.wires.filter(wire=PHASE).unique(["line", "span"], maintain_order=True)

    def places(self, names: Sequence[Named]) -> list[Place | str]:
        """Return each name's place, or its problem. A tower that the line lacks has a place too."""
        keys = zip(*(folded(each) for each in zip(*names, strict=True)), strict=True)
        return [self._place(given, *key) for given, key in zip(names, keys, strict=True)]

    def place(self, line: str | None, site: str | None, wire: str | None = None) -> Place:
        """Return one place, or refuse its name."""
        if isinstance(found := self.places([(line, site, wire)])[0], str):
            raise InputError(found[0].upper() + found[1:])
        return found

    def tower(self, line: str | None, site: str) -> Place:
        """Return a tower of the line."""
        if (place := self.place(line, site)).tower not in self.towers:
            raise InputError(f"The line file has no tower {quoted(place.name)}.")
        return place

    def has_site(self, site: str) -> bool:
        """Tell whether any line has a tower of this name."""
        return folded([site])[0] in self._lines_at

    def span(self, line: str | None, span: str) -> Span:
        """Return a span. Its line is needed only if several have a span of that name."""
        found = [
            each
            for each in self._spans_named.get(span.casefold(), ())
            if not line or each.line.casefold() == line.casefold()
        ]
        if not found:
            raise NotFoundError(f"There is no span {quoted(sensor_name(line, span, None))}.")
        if len(found) > 1:
            raise InputError(f"Several lines have a span {quoted(span)}. Give line too.")
        return found[0]

    def line_named(self, line: str) -> str:
        """Return a line's name as the line file spells it."""
        if found := self._lines.get(line.casefold()):
            return found
        raise NotFoundError(f"There is no line {quoted(line)}.")

    @cached_property
    def span_at(self) -> dict[str, str]:
        """For each tower, the span that begins there, or else the one that ends there."""
        ends = (self.spans.select(end, "span").iter_rows() for end in ("to_tower", "from_tower"))
        return {tower: span for rows in ends for tower, span in rows}

    @cached_property
    def bases(self) -> dict[str, str]:
        """For each tower, a digest of all that its load cells' zeros rest on."""
        found: dict[str, list[object]] = defaultdict(list)
        figures = self.wires.select("from_tower", "to_tower", *_BEARS_ON_A_ZERO)
        for start, end, *own in figures.with_columns(pl.col(pl.Float64).round(3)).iter_rows():
            found[start].append(own)
            found[end].append(own)
        return {
            tower: hashlib.blake2b(repr(own).encode(), digest_size=8).hexdigest()
            for tower, own in found.items()
        }

    @cached_property
    def _lines(self) -> dict[str, str]:
        return {line.casefold(): line for line in self.spans["line"].unique()}

    @cached_property
    def _spans_named(self) -> dict[str, list[Span]]:
        found = defaultdict(list)
        for line, span, *ends in self.spans["line", "span", "from_tower", "to_tower"].iter_rows():
            found[span.casefold()].append(Span(line, span, (ends[0], ends[1])))
        return found

    def _place(self, given: Named, line_key: str, site_key: str, wire_key: str) -> Place | str:
        line, site, wire = (" ".join(name.split()) or None if name else None for name in given)
        if not site:
            return "it has no site. Give the name of its tower."
        for name in filter(None, (line, site, wire)):
            if len(name) > LONGEST_NAME or "\0" in name:
                return f"the name {quoted(name)} must be text of at most {LONGEST_NAME} letters."
        lines = self._lines_at.get(site_key, {})
        if not line and len(lines) > 1:
            return f"the tower {quoted(site)} is on several lines. Give line too."
        line_key = line_key or next(iter(lines), "")
        line, site = lines.get(line_key, (line, site))
        return Place(line, site, wire, _key(line_key, site_key), _key(line_key, site_key, wire_key))
