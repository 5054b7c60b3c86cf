"""The monitoring service. It needs the ``service`` extra."""

from importlib.util import find_spec

from spanwatch.errors import SpanwatchError
from spanwatch.service.settings import Settings
lazy from spanwatch.service.running import serve, serve_demo
lazy from spanwatch.service.store.backup import back_up

__all__ = ["Settings", "back_up", "serve", "serve_demo"]

if not all(map(find_spec, ("fastapi", "sqlalchemy", "alembic", "uvicorn"))):
    raise SpanwatchError("The service needs its extra: pip install 'spanwatch[service]'")
