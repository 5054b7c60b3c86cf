"""Routes that score a posted table with the service's models. They store nothing."""

from typing import Annotated

import anyio.to_thread
from fastapi import APIRouter, Query, Request, Response

from spanwatch.service import scoring
from spanwatch.service.web import shapes
from spanwatch.service.web.asking import Reading, allow, takes_a_file, upload, uploads
from spanwatch.service.web.rendering import as_json

_A_TABLE = takes_a_file({"type": "array", "items": {"type": "object"}})

router = APIRouter(prefix="/api/score", tags=["Models"])


@router.post("/galloping", response_model=shapes.Scored, openapi_extra=_A_TABLE)
async def score_galloping(request: Request, how: Annotated[Reading, Query()]) -> Response:
    """Add `probability` and `predicted` to each row, as `galloping predict` does."""
    parts, _ = allow(request, "read")
    given = parts.context, await upload(request), how.options()
    return as_json(
        await anyio.to_thread.run_sync(scoring.score_galloping, *given, limiter=parts.heavy)
    )


@router.post("/health", response_model=shapes.Scored, openapi_extra=_A_TABLE)
async def score_health(request: Request, how: Annotated[Reading, Query()]) -> Response:
    """Grade each row, as `health predict` does. In a form, the pictures follow the table."""
    parts, _ = allow(request, "read")
    given = parts.context, await uploads(request), how.options()
    return as_json(
        await anyio.to_thread.run_sync(scoring.score_health, *given, limiter=parts.heavy)
    )
