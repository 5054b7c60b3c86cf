"""Turns picture files into numbers, on all cores. Only the numbers stay in memory."""

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spanwatch.arrays import Booleans, Pixels, Reals
from spanwatch.errors import InputError
from spanwatch.files import cache_folder
from spanwatch.health import deep
from spanwatch.health.settings import Recipe
from spanwatch.learn.lbp import lbp_features
from spanwatch.parallel import map_jobs
from spanwatch.pictures import read_picture, read_thumbnail
from spanwatch.progress import announce

_CACHE_VERSION = 1  # raise it with any change to a descriptor
_MOST_CACHED = 300_000
_BATCH = 64
_SMALLEST_SIDE = 16
_BLACK, _LEAST_CONTRAST = 12, 8
_COLOUR_CELLS, _CELL_PIXELS = 6, 8
_NO_PICTURE = "no picture"

type _Found = dict[str, Reals]


class Described(NamedTuple):
    """A matrix for each descriptor, with zeros where `problems` says why a row has no picture."""

    matrices: Mapping[str, Reals]
    problems: Sequence[str | None]

    @property
    def seen(self) -> Booleans:
        """The rows that have a picture."""
        return np.array([problem is None for problem in self.problems], np.bool_)


def describe(paths: Sequence[Path | None], recipe: Recipe) -> Described:
    """Describe each row's picture. A bad one costs its own rows their picture, and no more."""
    distinct = [path for path in dict.fromkeys(paths) if path]
    outcomes: dict[Path | None, _Found | str] = {None: _NO_PICTURE}
    with _cache() as cache:
        for start in range(0, len(distinct), _BATCH):
            announce("Reading pictures", start, len(distinct))
            batch = distinct[start : start + _BATCH]
            outcomes.update(zip(batch, _describe_batch(batch, recipe, cache), strict=True))
    rows = [outcomes[path] for path in paths]
    first = next((row for row in rows if isinstance(row, dict)), {})
    return Described(
        {
            name: np.array([0 * values if isinstance(row, str) else row[name] for row in rows])
            for name, values in first.items()
        },
        [row if isinstance(row, str) else None for row in rows],
    )


def colour_features(thumbnail: Pixels) -> Reals:
    """Return the brightness, contrast and tints of each cell of a grid, and of the whole."""
    red, green, blue = np.moveaxis(thumbnail / 255, 2, 0)
    light = (red + green + blue) / 3
    tints = [tint / (light + 0.05) for tint in (blue - red, green - (red + blue) / 2)]
    planes = np.array([light, *tints])
    cells = planes.reshape(3, _COLOUR_CELLS, _CELL_PIXELS, _COLOUR_CELLS, _CELL_PIXELS)
    spread = np.quantile(planes, [0.05, 0.25, 0.5, 0.75, 0.95], axis=(1, 2))
    parts = cells.mean(axis=(2, 4)), np.sqrt(cells[:2].std(axis=(2, 4))), spread
    return np.concatenate([part.ravel() for part in parts])


def _describe_batch(
    paths: Sequence[Path], recipe: Recipe, cache: sqlite3.Connection
) -> list[_Found | str]:
    settings = recipe.settings
    variants = {"lbp": f"{settings.regions} {settings.patterns}", "deep": deep.model_name()}
    keys = [
        {
            name: f"{_CACHE_VERSION} {digest} {name} {variants.get(name)}"
            for name in recipe.descriptors
        }
        for digest in map_jobs(_digest, paths)
    ]
    cached = [_look_up(cache, each) for each in keys]
    outcomes = map_jobs(lambda n: _completed(paths[n], cached[n], recipe), range(len(paths)))
    found = [(n, each) for n, each in enumerate(outcomes) if isinstance(each, dict)]
    if waiting := [each for _, each in found if "thumbnail" in each]:
        vectors = deep.embed(np.array([each.pop("thumbnail") for each in waiting]))
        for each, vector in zip(waiting, vectors, strict=True):
            each["deep"] = vector
    with suppress(sqlite3.Error), cache:
        cache.executemany(
            "REPLACE INTO descriptors VALUES (?, ?)",
            [
                (keys[n][name], each[name].tobytes())
                for n, each in found
                for name in each.keys() - cached[n].keys()
            ],
        )
    return outcomes


def _completed(path: Path, cached: _Found, recipe: Recipe) -> _Found | str:
    """Return the descriptors, with a `thumbnail` in place of a deep one; or else the problem."""
    found, wanted = dict(cached), set(recipe.descriptors) - cached.keys()
    try:
        if "lbp" in wanted:
            grey = read_picture(path)
            if problem := _unusable(grey):
                return problem
            settings = recipe.settings
            found["lbp"] = lbp_features(grey, regions=settings.regions, patterns=settings.patterns)
        if "colour" in wanted:
            found["colour"] = colour_features(read_thumbnail(path, _COLOUR_CELLS * _CELL_PIXELS))
        if "deep" in wanted:
            found["thumbnail"] = read_thumbnail(path, deep.SIDE) / 255
    except InputError as error:
        return str(error).replace(str(path), path.name)
    return {name: values.astype(np.float32) for name, values in found.items()}


def _unusable(grey: Pixels) -> str | None:
    if min(grey.shape) < _SMALLEST_SIDE:
        return "the picture is too small"
    stride = max(1, min(grey.shape) // 150)
    shares = np.cumsum(np.bincount(grey[::stride, ::stride].ravel(), minlength=256))
    darkest, most, brightest = np.searchsorted(shares / shares[-1], [0.001, 0.98, 0.999])
    if most <= _BLACK:  # the rest may be the camera's own caption
        return "the picture is black"
    return "the picture is blank" if brightest - darkest < _LEAST_CONTRAST else None


def _digest(path: Path) -> str | None:
    with suppress(OSError, ValueError):  # the reader names the cause
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _look_up(cache: sqlite3.Connection, keys: Mapping[str, str]) -> _Found:
    found: _Found = {}
    with suppress(sqlite3.Error):
        for name, key in keys.items():
            for (stored,) in cache.execute("SELECT value FROM descriptors WHERE key = ?", [key]):
                found[name] = np.frombuffer(stored, np.float32)
    return found


@contextmanager
def _cache() -> Iterator[sqlite3.Connection]:
    """A cache that cannot be used only costs time."""
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        cache = sqlite3.connect(cache_folder() / "pictures.sqlite")
    except OSError, sqlite3.Error:
        cache = sqlite3.connect(":memory:")
    with closing(cache):
        with suppress(sqlite3.Error):
            cache.executescript(
                "CREATE TABLE IF NOT EXISTS descriptors (key TEXT PRIMARY KEY, value BLOB);"
                "DELETE FROM descriptors"
                f" WHERE rowid <= (SELECT max(rowid) FROM descriptors) - {_MOST_CACHED};"
            )
        yield cache
