"""A checksum for a Parquet file, which has none: one wrong bit would read as other ice."""

import hashlib
import mmap
from pathlib import Path

_MARK = b"spanwatch-sha256:"
_DIGITS = 64
BLANK_SEAL = _MARK.decode() + "0" * _DIGITS
"""Goes in the file's metadata, to be filled in once the file is whole."""


def seal(path: Path) -> None:
    """Fill in a file's blank seal."""
    with path.open("rb+") as file, mmap.mmap(file.fileno(), 0) as content:
        place = _place(content)
        content[place] = _digest(content, place)
        content.flush()


def is_sealed(path: Path) -> bool:
    """Tell whether a file is just as it was when it was sealed."""
    if not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        place = _place(content)
        return content[place] == _digest(content, place)


def _place(content: mmap.mmap) -> slice:
    start = content.rfind(_MARK) + len(_MARK)
    return slice(start, start + _DIGITS)


def _digest(content: mmap.mmap, place: slice) -> bytes:
    with memoryview(content) as view:
        digest = hashlib.sha256(view[: place.start])
        digest.update(view[place.stop :])
    return digest.hexdigest().encode()
