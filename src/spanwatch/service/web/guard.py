"""Stands before every route: it checks the token and the limits before a body is read."""

import hmac
import logging
import math
import time
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from spanwatch.service.context import Context
from spanwatch.service.store import tokens
from spanwatch.service.store.database import OUTAGES, cause_of
from spanwatch.service.store.tokens import Caller
from spanwatch.service.web import metrics
from spanwatch.service.web.rates import Allowance
from spanwatch.service.web.rendering import PAGE_POLICY, is_page, refusal

COOKIE = "spanwatch"
MAX_UPLOAD_BYTES, MAX_OTHER_BYTES = 32 << 20, 64 << 10
WRONG_TOKENS_A_MINUTE = 60
SIGN_IN = "/sign-in"
_UPLOADS = ("/api/readings", "/api/pictures", "/api/forecasts", "/api/score/")
_HEADERS = {
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
    "content-security-policy": PAGE_POLICY,
}
# The API's own pages start from an inline script.
_DOCS_POLICY = "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"

log = logging.getLogger("spanwatch")


class Gate:
    """Knows whose each token is, and how often each caller has asked."""

    def __init__(self, context: Context, first_token: str) -> None:
        self.first_token, self._database = first_token, context.database
        self._requests = Allowance(context.settings.rate_limit)
        self._guesses = Allowance(WRONG_TOKENS_A_MINUTE)

    async def bearer(self, request: Request, secret: str) -> Caller | None:
        """Return whose token this is. Wrong ones count against the address they come from."""
        address = request.client.host if request.client else ""
        wait_s, caller = self._guesses.wait_s(address), None
        if self.first_token and hmac.compare_digest(secret.encode(), self.first_token.encode()):
            # One that was chosen by hand could be guessed, so it waits as the guesses do.
            is_weak = len(secret) < tokens.STRONG_LENGTH
            caller = None if wait_s and is_weak else Caller(tokens.FIRST_ADMIN, "admin")
        elif secret.startswith(tokens.PREFIX):
            caller = await run_in_threadpool(self._look_up, secret, is_cookie=False)
        if caller is None:
            _refuse_if(wait_s, "Too many wrong tokens have come from this address.")
            self._guesses.spend(address)
        return caller

    async def caller_of(self, request: Request) -> Caller | None:
        """Return who is asking, by the bearer token or else by the browser's cookie."""
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        caller = None
        if scheme.lower() == "bearer":
            caller = await self.bearer(request, secret.strip())
        elif cookie := request.cookies.get(COOKIE):
            refuse_other_sites(request)
            caller = await run_in_threadpool(self._look_up, cookie, is_cookie=True)
        if caller:
            _refuse_if(self._requests.wait_s(caller.name), "This token has passed its rate limit.")
            self._requests.spend(caller.name)
        return caller

    def _look_up(self, secret: str, *, is_cookie: bool) -> Caller | None:
        with self._database.reading() as connection:
            if is_cookie:
                return tokens.signed_in(connection, secret, self.first_token)
            return tokens.bearer_of(connection, secret)


def refuse_other_sites(request: Request) -> None:
    """Refuse a change that another site's page has made the browser ask for."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    is_own = (
        site == "same-origin"
        if site
        else origin is None or origin.partition("://")[2] == request.headers.get("host")
    )
    if request.method not in ("GET", "HEAD") and not is_own:
        raise HTTPException(403, "This request came from another site's page.")


def _refuse_if(wait_s: float, why: str) -> None:
    if wait_s:
        raise HTTPException(429, why, {"retry-after": str(math.ceil(wait_s))})


class Guard:
    """ASGI middleware, so that a new route is closed unless it is named here."""

    def __init__(self, app: ASGIApp, gate: Gate) -> None:
        self._app, self._gate = app, gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        if scope["type"] != "http":
            return
        request, began, status = Request(scope), time.perf_counter(), 0
        own = {"content-security-policy": _DOCS_POLICY} if scope["path"] == "/docs" else {}

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(_HEADERS | own)
            await send(message)

        answer = None
        try:
            if not (answer := await self._admit(request)):
                await self._app(scope, _limited(request, receive), send_marked)
        except HTTPException as error:
            answer = refusal(request, error.status_code, error.detail, error.headers)
        except OUTAGES as error:
            log.warning("The database failed: %s", cause_of(error))
            why = "The database cannot be reached, or is full. Send this again shortly."
            answer = refusal(request, 503, why, {"retry-after": "5"})
        except ClientDisconnect:
            pass
        finally:
            if answer and not status:
                await answer(scope, receive, send_marked)
            metrics.count_request(scope, status or 500, time.perf_counter() - began)

    async def _admit(self, request: Request) -> Response | None:
        """Return the answer for a request that may go no further."""
        if request.scope["path"] in ("/healthz", SIGN_IN):
            return None
        if caller := await self._gate.caller_of(request):
            request.state.caller = caller
            return None
        if is_page(request) and request.method == "GET":
            query = request.scope["query_string"].decode("latin-1")
            wanted = request.scope["path"] + f"?{query}" * bool(query)
            return RedirectResponse(f"{SIGN_IN}?next={quote(wanted)}", 303)
        why = "Send a valid token, as in: Authorization: Bearer TOKEN"
        return refusal(request, 401, why, {"www-authenticate": "Bearer"})


def _limited(request: Request, receive: Receive) -> Receive:
    """Refuse a body that says it is too long, and stop one that turns out to be."""
    left = MAX_UPLOAD_BYTES if request.scope["path"].startswith(_UPLOADS) else MAX_OTHER_BYTES
    too_long = HTTPException(413, f"The body may have {left:,} bytes. Split it.")
    if int(request.headers.get("content-length", 0)) > left:
        raise too_long

    async def counted() -> Message:
        nonlocal left
        message = await receive()
        if (left := left - len(message.get("body", b""))) < 0:
            raise too_long
        return message

    return counted
