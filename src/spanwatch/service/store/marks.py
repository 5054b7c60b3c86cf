"""What operators record: marks of what really happened, and de-icings."""

from typing import Any

import sqlalchemy as sa

from spanwatch.service.errors import NotFoundError
from spanwatch.service.store.schema import marks

IN_FORCE = sa.select(marks).where(marks.c.withdrawn_at.is_(None))


def record(
    connection: sa.Connection, table: sa.Table, by: str, now: float, **values: Any
) -> sa.Row[Any]:
    """Store a mark or a de-icing, with who made it and when."""
    new = table.insert().values(**values, made_by=by, made_at=now)
    return connection.execute(new.returning(table)).one()


def withdraw(connection: sa.Connection, mark: int, by: str, now: float) -> sa.Row[Any]:
    """Take a mark out of use. It stays on record."""
    own = marks.c.id == mark
    change = marks.update().where(own, marks.c.withdrawn_at.is_(None))
    connection.execute(change.values(withdrawn_by=by, withdrawn_at=now))
    if not (row := connection.execute(sa.select(marks).where(own)).first()):
        raise NotFoundError(f"There is no mark {mark}.")
    return row
