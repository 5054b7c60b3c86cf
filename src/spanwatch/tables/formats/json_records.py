"""JSON tables: a list of records, one record a line, or an object of columns."""

import itertools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
import pydantic_core

from spanwatch.errors import InputError
from spanwatch.tables import limits
from spanwatch.tables.cells import Cells, distinct_names

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_LINE_BETWEEN_RECORDS = re.compile(rb"\}[ \t\r]*\n(?=\s*\{)")


def parse(content: bytes) -> Any:
    """Return a document's values, or a list of them if it has one on each line."""
    limits.check_size(len(content), limits.MAX_JSON_BYTES)
    if content.lstrip().startswith(b"{") and _LINE_BETWEEN_RECORDS.search(content):
        content = b"[" + _LINE_BETWEEN_RECORDS.sub(b"},\n", content) + b"]"
    if _nesting(content) > limits.MAX_NESTING:
        raise InputError(
            f"the JSON nests deeper than the limit of {limits.MAX_NESTING} levels. Flatten it."
        )
    try:
        return pydantic_core.from_json(content)
    except ValueError as error:
        raise InputError(f"the JSON is cut off or damaged: {error}.") from error


def as_cells(document: Any) -> Cells:
    """Return the table in a document. It may be wrapped, as in ``{"data": [...]}``."""
    if isinstance(document, dict):
        lists = [each for each in document.values() if isinstance(each, list)]
        tables = [each for each in lists if each and isinstance(each[0], dict)]
        if not tables and len(lists) == len(document) and len(set(map(len, lists))) == 1:
            return from_columns(document, "JSON")
        document = tables[0] if len(tables) == 1 else None if lists else [document]
    if not isinstance(document, list) or not all(isinstance(each, dict) for each in document):
        raise InputError(
            'the JSON holds no single table. Give a list of records, as in [{"time": ...,'
            ' "wind_ms": ...}].'
        )
    return from_columns(dict(_columns(document)), "JSON")


def from_columns(columns: Mapping[str, Sequence[Any]], format_name: str) -> Cells:
    """Return equally long lists of JSON values as cells."""
    rows = max(map(len, columns.values()), default=0)
    limits.check_shape(rows, len(columns))
    if short := [name for name, values in columns.items() if len(values) != rows]:
        raise InputError(f'the list "{short[0]}" is shorter than the others. Get the file again.')
    frame = pl.DataFrame(
        dict(zip(distinct_names(columns), map(_series, columns.values()), strict=True))
    )
    return Cells(frame, pl.int_range(1, rows + 1, eager=True), format_name, "record")


def _columns(records: list[dict[str, Any]], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Yield each key's values. Those of a nested object are named as in ``wind.speed``."""
    keys = dict.fromkeys(itertools.chain.from_iterable(records))
    limits.check_shape(len(records), len(keys), limits.MAX_SHEET_CELLS * 2)
    for key in keys:
        values = [record.get(key) for record in records]
        if set(map(type, values)) - {type(None)} == {dict}:
            yield from _columns([each or {} for each in values], f"{prefix}{key}.")
        else:
            yield prefix + key, values


def _series(values: Sequence[Any]) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str} or kinds == {bool}:
        return pl.Series(values, dtype=pl.Boolean if bool in kinds else pl.String)
    if float in kinds and kinds <= {int, float}:
        return pl.Series(values, dtype=pl.Float64, strict=False)
    return pl.Series(
        [
            v
            if v is None or isinstance(v, str)
            else json.dumps(v)
            if type(v) is not int
            else str(v)
            for v in values
        ],
        dtype=pl.String,
    )


def _nesting(content: bytes) -> int:
    unescaped = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b""), np.uint8)
    outside_text = ~np.logical_xor.accumulate(marks == ord('"'))
    steps = np.isin(marks, tuple(b"[{")).astype(np.int8) - np.isin(marks, tuple(b"]}"))
    return int(np.cumsum(steps * outside_text, dtype=np.int32).max(initial=0))
