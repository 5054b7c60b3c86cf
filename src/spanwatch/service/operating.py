"""What an operator or an administrator can ask for, whether through the API or a page's form."""

from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from spanwatch.errors import InputError
from spanwatch.learn.splits import DAY, HOUR
from spanwatch.service.context import Context
from spanwatch.service.grid import LONGEST_NAME
from spanwatch.service.store import tokens
from spanwatch.service.store.marks import record
from spanwatch.service.store.schema import de_icings, marks
from spanwatch.service.times import CLOCK_SLACK_S, Moment
from spanwatch.tables.cells import quoted

EVERY_SITE = "*"
LONGEST_MARK_DAYS = 366
_NO_NUL = r"^[^\x00]*$"  # PostgreSQL cannot store it

Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME, pattern=_NO_NUL)]
Note = Annotated[str, Field(max_length=2000, pattern=_NO_NUL)]


class _Asked(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class Acknowledgement(_Asked):
    """An operator has taken an alert up."""

    note: Note | None = None


class NewMark(_Asked):
    """What really happened on a span, at a tower, or on a whole line."""

    line: Name | None = None
    span: Name | None = None
    site: Name | None = None
    start: Moment
    end: Moment
    galloping: bool | None = None
    level: Annotated[int, Field(ge=0, le=6)] | None = None
    note: Note | None = None


class NewDeIcing(_Asked):
    """The phases of a span, or of a whole line, were bare at this time."""

    line: Name | None = None
    span: Name | None = None
    time: Moment


class NewToken(_Asked):
    """A posting token needs `sites`, as in `["T1", "North/T2"]`, or `["*"]` for all."""

    name: Name
    role: tokens.Role
    sites: Annotated[list[Name], Field(max_length=1000)] = []


def mark(context: Context, asked: NewMark, by: str) -> sa.Row[Any]:
    """Check and store a mark."""
    start, end, now = asked.start.timestamp(), asked.end.timestamp(), context.now()
    problems = {
        "Say whether it galloped, or give its level.": asked.galloping is None
        and asked.level is None,
        "The end must not be before the start.": end < start,
        "A mark is of what has happened, so it cannot end in the future.": end > now + HOUR,
        f"A mark may cover {LONGEST_MARK_DAYS} days.": end - start > LONGEST_MARK_DAYS * DAY,
        "Give span or site, not both.": asked.span and asked.site,
    }
    if found := [text for text, holds in problems.items() if holds]:
        raise InputError(" ".join(found))
    if asked.site:
        tower = context.grid.tower(asked.line, asked.site)
        where = {"line": tower.line, "site": tower.site}
    else:
        where = _line_or_span(context, asked.line, asked.span)
    said = asked.model_dump(include={"galloping", "level", "note"})
    with context.database.writing() as connection:
        return record(connection, marks, by, now, **where, **said, started_at=start, ended_at=end)


def de_ice(context: Context, asked: NewDeIcing, by: str) -> sa.Row[Any]:
    """Check and store a de-icing, from which the outlook starts again."""
    time, now = asked.time.timestamp(), context.now()
    if time > now + CLOCK_SLACK_S:
        raise InputError("Record a de-icing once it is done. Its time is in the future.")
    where = _line_or_span(context, asked.line, asked.span)
    with context.database.writing() as connection:
        return record(connection, de_icings, by, now, **where, time=time)


def make_token(context: Context, asked: NewToken) -> tuple[sa.Row[Any], str]:
    """Check and store a token, and return it with its secret."""
    if (asked.role == "post") != bool(asked.sites):
        raise InputError(
            f'A token with the role post needs sites, or ["{EVERY_SITE}"]. No other has any.'
        )
    if asked.name.casefold() == tokens.FIRST_ADMIN:
        raise InputError(f"The name {quoted(asked.name)} is the first administrator's.")
    towers = {}
    for name in () if asked.sites == [EVERY_SITE] else asked.sites:
        line, _, site = name.partition("/")
        is_whole = not site or context.grid.has_site(name)
        tower = context.grid.tower(*((None, name) if is_whole else (line, site)))
        towers[tower.tower] = f"{tower.line}/{tower.site}"
    with context.database.writing() as connection:
        return tokens.make(connection, asked.name, asked.role, towers)


def _line_or_span(context: Context, line: str | None, span: str | None) -> dict[str, str | None]:
    if span:
        found = context.grid.span(line, span)
        return {"line": found.line, "span": found.span}
    if not line:
        raise InputError("Say where: give line, or span.")
    return {"line": context.grid.line_named(line)}
