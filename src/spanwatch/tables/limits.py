"""The most that a table may be. Each limit is checked before the work that it guards."""

from contextlib import AbstractContextManager
from contextvars import ContextVar

from spanwatch.errors import InputError

GIB = 2**30
MAX_FILE_BYTES = 8 * GIB
"""Holds packed and unpacked. Ten winters of hourly rows from 1,000 towers are about 3 GiB."""
MAX_JSON_BYTES = 2 * GIB
MAX_COLUMNS = 5_000
MAX_CELLS = 1_000_000_000
MAX_SHEET_CELLS = 100_000_000
MAX_NESTING = 32
MAX_PACKING = 200
"""Real tables pack at most about fifty to one."""
MAX_UPLOAD_CELLS = 5_000_000
_ALWAYS_UNPACKED = GIB // 8

_is_upload = ContextVar("is_upload", default=False)


def for_uploads() -> AbstractContextManager[object]:
    """Keep to tighter limits inside the block, so that one sender cannot exhaust a server."""
    return _is_upload.set(True)


def check_size(size: int, most: int | None = None) -> None:
    """Refuse a file of too many bytes."""
    if size > (most := most or MAX_FILE_BYTES):
        raise InputError(
            f"it is larger than the limit of {most / GIB:g} GiB. Split it, or save it as Parquet."
        )


def check_unpacked(size: int, packed: int) -> None:
    """Refuse a file that unpacks to too many bytes, or to absurdly many for its size."""
    if size > (most := _ALWAYS_UNPACKED if _is_upload.get() else MAX_FILE_BYTES):
        raise InputError(f"it unpacks to more than the limit of {most / GIB:g} GiB. Split it.")
    if size > max(_ALWAYS_UNPACKED, MAX_PACKING * packed):
        raise InputError(
            f"it unpacks to more than the limit of {MAX_PACKING} times its size. If it is sound,"
            " save it as plain CSV."
        )


def check_shape(rows: int, columns: int, most_cells: int = MAX_CELLS) -> None:
    """Refuse a table of too many columns or cells."""
    if columns > MAX_COLUMNS:
        raise InputError(
            f"it has more than the limit of {MAX_COLUMNS:,} columns. Keep only those needed."
        )
    if rows * columns > (most_cells := MAX_UPLOAD_CELLS if _is_upload.get() else most_cells):
        raise InputError(
            f"{rows:,} rows by {columns:,} columns pass the limit of {most_cells:,} cells. Split"
            " it."
        )
