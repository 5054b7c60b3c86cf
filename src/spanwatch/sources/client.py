"""Asks a service politely: within its limits, with time-outs, retries and a cache."""

import hashlib
import json
import logging
import random
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from urllib.parse import quote_plus

lazy import httpx2

from spanwatch.errors import InputError, ServiceError
from spanwatch.progress import announce
from spanwatch.sources.store import Store

ATTEMPTS = 4
TIMEOUT_S = 60.0
LONGEST_WAIT_S = 120.0
MAX_ANSWER_BYTES = 2**29
_FIRST_BACK_OFF_S = 1.0
_PASSING_TROUBLE = (408, 429, 500, 502, 503, 504)
_KEY_IN_A_URL = re.compile(r"(apikey=)[^&\s\"']+")


class _WithoutKeys(logging.Filter):
    """The HTTP library logs each URL, and Open-Meteo takes its key nowhere else."""

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = _KEY_IN_A_URL.sub(r"\1***", record.getMessage()), None
        return True


_WITHOUT_KEYS = _WithoutKeys()


class RefusedError(ServiceError):
    """The service understood a request and will not answer it."""


@dataclass(frozen=True)
class Service:
    """Where a service is, and how often it may be called: calls by period in seconds."""

    name: str
    url: str
    limits: Mapping[float, float]
    account: str
    """Requests with the same account share the limits."""
    key: str | None = field(default=None, repr=False)
    use_cache: bool = True
    timeout_s: float = TIMEOUT_S

    def get[Answer](
        self,
        query: Mapping[str, object],
        read: Callable[[bytes], Answer],
        *,
        fresh_for_s: float,
        cost: float = 1,
    ) -> tuple[Answer, float]:
        """Return the answer as `read` by the caller, and when it was fetched.

        Only an answer that could be read is cached, and a stale one is never used.
        """
        parameters = {name: str(value) for name, value in query.items()}
        request, store = (
            hashlib.sha256(json.dumps([self.url, parameters]).encode()).hexdigest(),
            Store(),
        )
        if self.use_cache and (cached := store.answer(request, time.time())):
            return read(cached[0]), cached[1]
        body = self._download(parameters | ({"apikey": self.key} if self.key else {}), store, cost)
        try:
            answer = read(body)
        except InputError as error:
            raise ServiceError(
                self._redacted(f"{self.name} gave an answer that cannot be read: {error}")
            ) from None
        store.keep(request, body, now := time.time(), fresh_for_s)
        return answer, now

    def _download(self, parameters: Mapping[str, str], store: Store, cost: float) -> bytes:
        logging.getLogger(httpx2.__name__).addFilter(_WITHOUT_KEYS)
        for attempt in range(1, ATTEMPTS + 1):
            while wait := store.book_call(self.account, cost, self.limits, time.time()):
                self._wait(wait, "its limit on calls is reached")
            asked_wait = 0.0
            try:
                status, body, asked_wait = self._exchange(parameters)
            except httpx2.InvalidURL, httpx2.UnsupportedProtocol:
                raise InputError("The base URL must be like https://weather.example.org.") from None
            except httpx2.HTTPError as error:
                trouble = self._redacted(f"{type(error).__name__}: {error}")
            else:
                if status == 200:
                    return body
                trouble = f"HTTP {status}{self._reason(body)}"
                if status not in _PASSING_TROUBLE or re.search(
                    r"(hourly|daily|monthly) api", trouble, re.I
                ):
                    raise RefusedError(f"{self.name} refused the request ({trouble}).")
                if "minutely" in trouble.lower():
                    asked_wait = asked_wait or 60
            if attempt < ATTEMPTS:
                back_off = _FIRST_BACK_OFF_S * 2 ** (attempt - 1) * random.uniform(1, 1.25)
                self._wait(max(asked_wait, back_off), trouble)
        raise ServiceError(
            f"{self.name} did not answer in {ATTEMPTS} tries ({trouble}). Try again later."
        )

    def _exchange(self, parameters: Mapping[str, str]) -> tuple[int, bytes, float]:
        """Return the status, the body, and the seconds that the service asks us to wait."""
        headers, body = {"User-Agent": f"spanwatch/{version('spanwatch')}"}, bytearray()
        deadline = time.monotonic() + 5 * self.timeout_s  # an answer may trickle in for ever
        with httpx2.stream(
            "GET", self.url, params=parameters, headers=headers, timeout=self.timeout_s
        ) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_ANSWER_BYTES:
                    raise ServiceError(
                        f"{self.name}'s answer passes the limit of {MAX_ANSWER_BYTES >> 20} MiB."
                        " Ask for less."
                    )
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("the answer comes too slowly")
        retry_after = response.headers.get("Retry-After", "")
        return (
            response.status_code,
            bytes(body),
            float(retry_after) if retry_after.isdecimal() else 0,
        )

    def _wait(self, seconds: float, why: str) -> None:
        if seconds > LONGEST_WAIT_S:
            raise ServiceError(
                f"{self.name} cannot be asked for another {seconds / 60:,.0f} minutes ({why})."
            )
        announce(f"Waiting {seconds:.0f} s for {self.name}")
        time.sleep(seconds)

    def _reason(self, body: bytes) -> str:
        text = self._redacted(body[:4096].decode(errors="replace"))
        given = re.search(r'"reason"\s*:\s*"((?:[^"\\]|\\.)*)"', text)
        reason = " ".join((given[1] if given else "" if "<" in text else text).split())[:300]
        return f": {reason}" if reason else ""

    def _redacted(self, text: str) -> str:
        return (
            text.replace(self.key, "***").replace(quote_plus(self.key), "***") if self.key else text
        )
