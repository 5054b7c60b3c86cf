"""What routes ask of a request: the service's parts, a role, a file, a page of a list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import anyio
import sqlalchemy as sa
from fastapi import Path, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.datastructures import UploadFile

from spanwatch.errors import InputError
from spanwatch.service.context import Context
from spanwatch.service.desk import Desk
from spanwatch.service.errors import NotAllowedError
from spanwatch.service.intake import Intake
from spanwatch.service.operating import Name
from spanwatch.service.store.tokens import Caller, Role
from spanwatch.service.web.guard import Gate
from spanwatch.service.web.rendering import as_json
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import Upload

PAGE_ROWS = 1000
_MAY: dict[Role, tuple[Role, ...]] = {
    "read": ("read", "operate", "admin"),
    "post": ("post", "operate", "admin"),
    "operate": ("operate", "admin"),
    "admin": ("admin",),
}
_MOST_FILES = 200

Id = Annotated[int, Path(ge=1, lt=2**31)]
After = Annotated[int, Query(ge=0, lt=2**31, description="From the last page's `Link` header.")]
Limit = Annotated[int, Query(ge=1, le=PAGE_ROWS)]
Filter = Annotated[Name | None, Query()]
_Pair = Annotated[str, Field(max_length=400, pattern="^.+=.+$")]


@dataclass(frozen=True)
class Parts:
    """One worker's parts. Large jobs take turns at `heavy`, which bounds their memory."""

    context: Context
    intake: Intake
    desk: Desk
    gate: Gate
    heavy: anyio.CapacityLimiter


def may(caller: Caller, role: Role) -> bool:
    """Tell whether a caller has a role, or one that includes it."""
    return caller.role in _MAY[role]


def allow(request: Request, role: Role) -> tuple[Parts, Caller]:
    """Return the parts to a caller who has the role. It is a route's only way to them."""
    caller: Caller = request.state.caller
    if not may(caller, role):
        raise NotAllowedError(f"This needs the role {role}, and the token has {caller.role}.")
    return request.app.state.parts, caller


class Reading(BaseModel):
    """How to read a posted table, as on the command line."""

    model_config = ConfigDict(extra="forbid")

    column: list[_Pair] = Field([], description="HEADER=NAME")
    unit: list[_Pair] = Field([], description="HEADER=UNIT")
    units: Literal["si"] | None = None
    timezone: Name | None = None
    date_format: Name | None = None
    encoding: Annotated[str, Field(pattern="^[A-Za-z0-9_-]{1,40}$")] | None = None
    decimal: Literal[".", ","] | None = None
    sheet: Name | None = None

    def options(self) -> ReadOptions | None:
        """Return None if nothing was said."""
        if not (said := self.model_dump(exclude_defaults=True)):
            return None
        for name in "column", "unit":
            pairs = (pair.rpartition("=") for pair in said.get(name, ()))
            said[name] = {header.strip(): value.strip() for header, _, value in pairs}
        return ReadOptions(**said)


async def uploads(request: Request) -> list[Upload]:
    """Return the body, or the files of a form."""
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        return [Upload("the body", await request.body())]
    async with request.form(max_files=_MOST_FILES) as form:
        files = [each for _, each in form.multi_items() if isinstance(each, UploadFile)]
        if len(files) < len(form.multi_items()) or not files:
            raise InputError("A form must hold files only. Options go in the address, after ?.")
        return [Upload((each.filename or "the file")[:200], await each.read()) for each in files]


async def upload(request: Request) -> Upload:
    """Return the body, or a form's one file."""
    first, *others = await uploads(request)
    if others:
        raise InputError("Post one file at a time.")
    return first


def takes_a_file(schema: dict[str, Any] | None = None) -> dict[str, Any]:
    """Describe, for OpenAPI, a body that the route reads itself."""
    file = {"type": "string", "format": "binary"}
    form = {"type": "object", "properties": {"file": file}, "required": ["file"]}
    kinds = {"application/json": schema} if schema else {}
    kinds |= {"multipart/form-data": form, "application/octet-stream": file}
    return {
        "requestBody": {"required": True, "content": {k: {"schema": s} for k, s in kinds.items()}}
    }


def paged(request: Request, rows: Sequence[object], after: object | None) -> Response:
    """Return a list, with a link to what follows `after` if anything does."""
    if after is None:
        return as_json(rows)
    following = request.url.include_query_params(after=after)
    return as_json(rows, headers={"link": f'<{following}>; rel="next"'})


def newest_first(
    connection: sa.Connection, query: sa.Select[Any], after: int, limit: int
) -> tuple[Sequence[sa.Row[Any]], int | None]:
    """Return a page of rows by falling id, and the id to go on from."""
    key = query.selected_columns.id
    query = query.where(key < after) if after else query
    rows = connection.execute(query.order_by(key.desc()).limit(limit + 1)).all()
    return rows[:limit], rows[limit - 1].id if rows[limit:] else None


def in_words(problems: Sequence[Any]) -> str:
    """Return pydantic's findings as sentences that name each field."""
    return " ".join(
        f"{'.'.join(str(part)[:60] for part in each['loc'][-2:])}: {each['msg']}."
        for each in problems[:5]
    )
