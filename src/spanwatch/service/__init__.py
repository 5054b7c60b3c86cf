"""The monitoring service. It needs the ``service`` extra."""

from spanwatch.extras import require_extra
from spanwatch.service.settings import Settings
lazy from spanwatch.service.running import serve, serve_demo
lazy from spanwatch.service.store.backup import back_up

__all__ = ["Settings", "back_up", "serve", "serve_demo"]

require_extra("service")
