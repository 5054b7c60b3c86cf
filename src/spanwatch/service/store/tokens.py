"""Tokens and browser sign-ins. Only their digests are kept."""

import hashlib
import secrets
import time
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from spanwatch.errors import InputError
from spanwatch.service.errors import NotFoundError
from spanwatch.service.store.schema import sign_ins, tokens
from spanwatch.tables.cells import quoted

type Role = Literal["read", "post", "operate", "admin"]

FIRST_ADMIN = "admin"
PREFIX = "sw_"
STRONG_LENGTH = 16
SIGN_IN_S = 7 * 24 * 3600
_IN_FORCE = sa.select(tokens).where(tokens.c.revoked_at.is_(None))
_BY_DIGEST = _IN_FORCE.where(tokens.c.digest == sa.bindparam("digest"))


class Caller(NamedTuple):
    """Who is asking. `towers` limits a posting token, unless it is empty."""

    name: str
    role: Role
    towers: frozenset[str] = frozenset()
    token: int | None = None


def digest(secret: str) -> str:
    """A fast hash will do, as the secrets that are stored are long and random."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def make(
    connection: sa.Connection, name: str, role: Role, sites: Mapping[str, str]
) -> tuple[sa.Row[Any], str]:
    """Return a new token's record and its secret. `sites` gives towers' names by their keys."""
    if connection.execute(_IN_FORCE.where(tokens.c.name == name)).first():
        raise InputError(f"A token is already named {quoted(name)}. Revoke it, or choose another.")
    secret = PREFIX + secrets.token_urlsafe(32)
    new = tokens.insert().values(
        name=name, digest=digest(secret), role=role, sites=dict(sites), made_at=time.time()
    )
    return connection.execute(new.returning(tokens)).one(), secret


def has_admin(connection: sa.Connection) -> bool:
    """Tell whether an administrator's token is stored and in force."""
    return connection.execute(_IN_FORCE.where(tokens.c.role == "admin")).first() is not None


def revoke(connection: sa.Connection, token: int) -> sa.Row[Any]:
    """End a token, and with it its sign-ins."""
    change = tokens.update().values(revoked_at=sa.func.coalesce(tokens.c.revoked_at, time.time()))
    if not (
        row := connection.execute(change.where(tokens.c.id == token).returning(tokens)).first()
    ):
        raise NotFoundError(f"There is no token {token}.")
    return row


def bearer_of(connection: sa.Connection, secret: str) -> Caller | None:
    """Return whose token this is."""
    return _caller(connection.execute(_BY_DIGEST, {"digest": digest(secret)}).first())


def sign_in(connection: sa.Connection, caller: Caller, first_token: str) -> str:
    """Return a secret for a browser's cookie."""
    secret, now = secrets.token_urlsafe(32), time.time()
    connection.execute(sign_ins.delete().where(sign_ins.c.expires_at < now))
    # The first administrator's token is not stored, so its sign-ins must end when it changes.
    own = digest(secret if caller.token else first_token + secret)
    connection.execute(
        sign_ins.insert().values(digest=own, token=caller.token, expires_at=now + SIGN_IN_S)
    )
    return secret


def signed_in(connection: sa.Connection, secret: str, first_token: str) -> Caller | None:
    """Return whose cookie this is."""
    query = sa.select(sign_ins.c.token).where(
        _matches(secret, first_token), sign_ins.c.expires_at > time.time()
    )
    if not (row := connection.execute(query).first()):
        return None
    if row.token is None:
        return Caller(FIRST_ADMIN, "admin")
    return _caller(connection.execute(_IN_FORCE.where(tokens.c.id == row.token)).first())


def sign_out(connection: sa.Connection, secret: str, first_token: str) -> None:
    """End one sign-in."""
    connection.execute(sign_ins.delete().where(_matches(secret, first_token)))


def _matches(secret: str, first_token: str) -> sa.ColumnElement[bool]:
    stored = sign_ins.c.token.is_not(None) & (sign_ins.c.digest == digest(secret))
    first = sign_ins.c.token.is_(None) & (sign_ins.c.digest == digest(first_token + secret))
    return stored | first if first_token else stored


def _caller(row: sa.Row[Any] | None) -> Caller | None:
    return Caller(row.name, row.role, frozenset(row.sites), row.id) if row else None
