"""Writes files whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

lazy import platformdirs

from spanwatch.errors import OutputError

type PathLike = str | os.PathLike[str]


def check_output(path: PathLike, *, others: Sequence[PathLike | None] = ()) -> None:
    """Refuse, before any long work, a path that cannot be written or is one of `others`."""
    target = Path(path).resolve()
    if target.is_dir():
        raise OutputError(f"{path} is a folder. Give the name of a file.")
    if not target.parent.is_dir():
        raise OutputError(f"{path}: the folder {target.parent} does not exist. Create it first.")
    if target.exists() and not target.is_file():
        raise OutputError(f"{path} is not an ordinary file. Give the name of one.")
    if not os.access(target.parent, os.W_OK) or (
        target.exists() and not os.access(target, os.W_OK)
    ):
        raise OutputError(f"{path} cannot be written: permission denied. Choose another place.")
    if any(other is not None and Path(other).resolve() == target for other in others):
        raise OutputError(
            f"{path} would overwrite another file of this command. Choose a new name."
        )


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` only if the block succeeds."""
    check_output(path)
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}{target.suffix[:16]}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OutputError(f"{path} could not be written: {error.strerror or error}.") from error
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write `text` whole or not at all."""
    with replacing(path) as draft:
        draft.write_text(text, errors="replace")  # a file's name need not be valid Unicode


def make_folder(path: PathLike) -> Path:
    """Return a folder, making it if it is not there."""
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"The folder {path} cannot be made: {error.strerror}.") from error
    return Path(path)


def cache_folder() -> Path:
    """Return where results are kept that could be made again."""
    return Path(os.environ.get("SPANWATCH_CACHE") or platformdirs.user_cache_dir("spanwatch"))
