"""Turns results into answers: pages, JSON, and refusals in whichever of the two was asked for."""

import base64
import hashlib
from collections.abc import Mapping
from datetime import datetime
from http import HTTPStatus
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from spanwatch.episodes import as_datetime
from spanwatch.physics.levels import LEVELS
from spanwatch.report.wording import SIMULATED

_STYLE, _SCRIPT = (
    (files(__package__) / "templates" / name).read_text() for name in ("desk.css", "desk.js")
)


def _allowed(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


PAGE_POLICY = (
    f"default-src 'none'; style-src {_allowed(_STYLE)}; script-src {_allowed(_SCRIPT)};"
    " img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none';"
    " frame-ancestors 'none'"
)


def _when(time: float | str | None, layout: str = "%a %d %b %H:%M") -> str:
    if time is None:
        return "–"
    moment = datetime.fromisoformat(time) if isinstance(time, str) else as_datetime(time, True)
    return f"{moment:{layout}}"


def _address(path: str, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{path}?{given}" if given else path


_PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader(str(__package__)),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_PAGES.filters |= {
    "when": _when,
    "count": "{:,}".format,
    "figure": lambda value, digits=1: "–" if value is None else f"{value:z,.{digits}f}",
}
_PAGES.globals |= {
    "style": Markup(_STYLE),
    "script": Markup(_SCRIPT),
    "address": _address,
    "LEVELS": LEVELS,
    "SIMULATED": SIMULATED,
}


def fragment(template: str, **values: Any) -> Markup:
    """Return a part of a page."""
    return Markup(_PAGES.get_template(template).render(values))


def page(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    """Return a page. Every value is escaped."""
    return HTMLResponse(fragment(template, **values), status)


def as_json(
    content: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """Return JSON, in which NaN is null."""
    return Response(to_json(content, inf_nan_mode="null"), status, headers, "application/json")


def is_page(request: Request) -> bool:
    """Tell whether a browser is asking for something to show."""
    return "text/html" in request.headers.get("accept", "") and not request.scope[
        "path"
    ].startswith("/api/")


def refusal(
    request: Request, status: int, why: str, headers: Mapping[str, str] | None = None
) -> Response:
    """Return an error as a page, or as ``{"detail": why}``."""
    why = why.encode(errors="replace").decode()
    if not is_page(request):
        return as_json({"detail": why}, status, headers)
    answer = page("refusal.html", status, title=HTTPStatus(status).phrase, why=why)
    answer.headers.update(headers or {})
    return answer
