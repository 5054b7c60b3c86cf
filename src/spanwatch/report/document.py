"""The parts of a summary or a page. All their text is plain; whoever shows it escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """Something that the reader must not miss."""

    text: str


@dataclass(frozen=True)
class Grid:
    """A table. With no headers it is a list of names and values."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    folded_under: str | None = None
    """If given, a page shows only this line until it is opened."""


@dataclass(frozen=True)
class Tiles:
    """Headline figures: each a name, a value and a line of detail."""

    figures: Sequence[tuple[str, str, str]]


@dataclass(frozen=True)
class Chart:
    """A drawing, with a caption that says how to read it."""

    svg: str
    caption: str
    wide: bool = True


@dataclass(frozen=True)
class Gallery:
    """Small JPEG pictures with their captions. A caption may have no picture."""

    pictures: Sequence[tuple[bytes, str]]


type Block = str | Note | Grid | Tiles | Chart | Gallery


@dataclass(frozen=True)
class Section:
    """Blocks under one heading."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """A whole report."""

    title: str
    source: str
    simulated: bool
    sections: Sequence[Section]
