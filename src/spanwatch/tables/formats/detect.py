"""Recognises a file by its content, never by its name, and hands it to its format."""

import codecs
import gzip
import io
import re
import zlib
from dataclasses import replace

import chardet

from spanwatch.errors import InputError
from spanwatch.tables import limits
from spanwatch.tables.cells import Cells, quoted
from spanwatch.tables.formats import eccc, frames, iem, inmet, lcd, metar, nws, open_meteo, toa5
from spanwatch.tables.formats.delimited import read_delimited
from spanwatch.tables.formats.sheet import Sheet
from spanwatch.tables.options import ReadOptions
lazy from spanwatch.tables.formats import geojson, json_records, workbook

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "cp949", "cp1252")
_OPENING = 1 << 16
_BEFORE_JSON = re.compile(rb"(?:(?:```|//|#)[^\n]*+\n){1,50}+\s*(?=\{|\[\s*\{)")
_JSON = re.compile(r'\s*(\{|\[\s*([{\[\]"]|$))')
_CHUNK = 1 << 22
_BY_OPENING = (
    (toa5.OPENING, toa5.from_text),
    (open_meteo.OPENING, open_meteo.from_text),
    (metar.OPENING, metar.from_text),
)


def read_content(content: bytes, options: ReadOptions) -> Cells:
    """Return the cells of a file in any format that spanwatch knows."""
    if not content.startswith(b"\x1f\x8b"):
        return _read_unpacked(content, options)
    cells = _read_unpacked(_unpacked(content), options)
    return replace(cells, format=f"{cells.format}, gzip")


def with_publisher(cells: Cells, options: ReadOptions) -> Cells:
    """Add what a publisher's headers imply, if they are a known publisher's."""
    sheet = Sheet(cells, options)
    readers = (iem.read, lcd.read, eccc.read, inmet.read)
    return next(filter(None, (read(sheet) for read in readers)), cells)


def _read_unpacked(content: bytes, options: ReadOptions) -> Cells:
    if not content or content.isspace():
        raise InputError("the file is empty. It needs a header and at least one row.")
    if content.startswith(b"PAR1"):
        return with_publisher(frames.from_parquet(content), options)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        name, text = workbook.sheet_as_text(content, options.sheet)
        cells = _read_text(text.encode(), options)
        format_name = (
            f"Excel sheet {name}" if cells.format == "CSV" else f"{cells.format}, in Excel"
        )
        return replace(cells, format=format_name, place_word="row")
    encoding = options.encoding or chardet.detect(content, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(
            "it is not a table that spanwatch knows. Save it as CSV, Excel or Parquet."
        )
    if encoding == "ascii":  # which says no more than that the file opens so
        encoding = "utf-8"
    if not (encoding.isascii() and encoding.isprintable()):
        raise InputError(f"--encoding {quoted(encoding)} is not a name such as cp1252.")
    try:
        text_bytes = (
            content
            if codecs.lookup(encoding).name == "utf-8"
            else content.decode(encoding).encode()
        )
    except (UnicodeError, LookupError) as error:
        raise _not_in(encoding) from error
    try:
        return replace(
            _read_text(text_bytes.removeprefix(codecs.BOM_UTF8), options), encoding=encoding
        )
    except UnicodeError as error:
        raise _not_in(encoding) from error


def _read_text(text: bytes, options: ReadOptions) -> Cells:
    """Read UTF-8, which stays as bytes since that is how Polars takes it."""
    if b"\r" in text[:_OPENING] and b"\n" not in text[:_OPENING]:
        text = text.replace(b"\r", b"\n")
    if preface := _BEFORE_JSON.match(text):
        text = text[preface.end() :].rstrip(b"` \r\n")
    opening = text[:_OPENING].decode(errors="ignore")
    if _JSON.match(opening):
        document = json_records.parse(text)
        known = (
            open_meteo.from_json(document, options)
            or nws.from_json(document, options)
            or geojson.from_json(document, options)
        )
        return known or with_publisher(json_records.as_cells(document), options)
    for pattern, read in _BY_OPENING:
        if pattern.search(opening):
            return read(text.decode(), options)
    return with_publisher(read_delimited(text, options.decimal), options)


def _not_in(encoding: str) -> InputError:
    return InputError(
        f"it cannot be read as {encoding} text. Give its encoding, such as --encoding cp1252."
    )


def _unpacked(content: bytes) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(content)) as packed:
            while unpacked.write(packed.read(_CHUNK)):
                # Against the bytes consumed so far, so that a bomb is stopped at its start.
                limits.check_unpacked(unpacked.tell(), packed.fileobj.tell())  # type: ignore[union-attr]
    except (OSError, EOFError, zlib.error) as error:
        raise InputError("the gzip file is cut off or damaged. Copy it again.") from error
    return unpacked.getvalue()
