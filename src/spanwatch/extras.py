"""Says how to install an optional part that is missing."""

from importlib.util import find_spec

from spanwatch.errors import SpanwatchError

_MODULES = frozendict(
    cluster=("distributed",),
    deep=("torch", "transformers"),
    service=("fastapi", "sqlalchemy", "alembic", "uvicorn"),
)


def require_extra(name: str) -> None:
    """Refuse to go on without the extra, before any long work."""
    if not all(map(find_spec, _MODULES[name])):
        raise SpanwatchError(
            f"This needs the {name} extra. Install it with: pip install 'spanwatch[{name}]', or in"
            f" a checkout: pip install -e '.[{name}]'"
        )
