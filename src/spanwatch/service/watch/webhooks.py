"""Sends the outbox, signed as Standard Webhooks are. A message stays until it has been taken."""

import base64
import binascii
import hmac
import logging
import os
import time
from collections.abc import Sequence

import httpx2
import sqlalchemy as sa

from spanwatch.errors import InputError
from spanwatch.service.context import Context
from spanwatch.service.settings import SECRET_VARIABLE
from spanwatch.service.store.schema import outbox
from spanwatch.service.store.tokens import digest

LONGEST_PAUSE_S = 300
_WAIT_S = 10
_MESSAGES_A_STEP = 100

log = logging.getLogger("spanwatch")


def signing_key(urls: Sequence[str]) -> bytes:
    """Check the addresses, and return the key that the environment gives."""
    for url in urls:
        try:
            is_sound = (parts := httpx2.URL(url)).scheme in ("http", "https") and parts.host
        except httpx2.InvalidURL:
            is_sound = False
        if not is_sound:
            raise InputError("--webhook must be an address that begins with https:// or http://.")
    secret = os.environ.get(SECRET_VARIABLE, "")
    try:
        key = base64.b64decode(secret[6:]) if secret.startswith("whsec_") else secret.encode()
    except binascii.Error:
        key = b""
    if urls and not key:
        raise InputError(
            f"--webhook needs a secret to sign with. Set {SECRET_VARIABLE} to a long random text,"
            " or to whsec_ and then Base64."
        )
    return key


class Sender:
    """Delivers to one address, so that a slow receiver holds up no other."""

    def __init__(self, context: Context, url: str) -> None:
        self._database, self._url, self._key = context.database, url, signing_key([url])
        self._failures, self._resume = 0, 0.0

    def step(self) -> bool:
        """Try the messages that are due, the oldest first, and tell whether any was taken."""
        if time.time() < self._resume:
            return False
        due = sa.select(outbox).where(
            outbox.c.target == digest(self._url), outbox.c.due <= time.time()
        )
        with self._database.reading() as connection:
            messages = connection.execute(due.order_by(outbox.c.id).limit(_MESSAGES_A_STEP)).all()
        if not messages:
            return False
        with httpx2.Client(timeout=_WAIT_S) as client:
            for message in messages:
                problem, is_refused = self._send(client, message.message, message.body)
                own = outbox.c.id == message.id
                # A message that is refused steps aside. If the receiver is down, all wait in order.
                retry = time.time() + _pause(message.attempts) if is_refused else 0
                with self._database.writing() as connection:
                    connection.execute(
                        outbox.update()
                        .where(own)
                        .values(attempts=message.attempts + 1, due=retry, problem=problem)
                        if problem
                        else outbox.delete().where(own)
                    )
                if problem:
                    log.warning("A webhook to %s failed: %s", httpx2.URL(self._url).host, problem)
                if problem and not is_refused:
                    self._resume = time.time() + _pause(self._failures)
                    self._failures += 1
                    return False
                self._failures = 0
        return True

    def _send(self, client: httpx2.Client, name: str, body: str) -> tuple[str | None, bool]:
        """Return the problem, if any, and whether it lies with this message alone."""
        now = str(int(time.time()))
        signature = hmac.digest(self._key, f"{name}.{now}.{body}".encode(), "sha256")
        headers = {
            "content-type": "application/json",
            "webhook-id": name,
            "webhook-timestamp": now,
            "webhook-signature": "v1," + base64.b64encode(signature).decode(),
        }
        try:
            with client.stream("POST", self._url, content=body, headers=headers) as answer:
                if answer.is_success:
                    return None, False
                return f"status {answer.status_code}", answer.status_code not in (
                    429,
                    502,
                    503,
                    504,
                )
        except httpx2.HTTPError as error:
            return type(error).__name__, False


def _pause(failures: int) -> float:
    return float(min(2 ** min(failures, 20), LONGEST_PAUSE_S))
