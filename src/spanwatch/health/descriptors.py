"""Turns picture files into numbers, on all cores. Only the numbers stay in memory."""

import functools
import hashlib
import itertools
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spanwatch.arrays import Booleans, Pixels, Reals
from spanwatch.errors import InputError
from spanwatch.extras import require_extra
from spanwatch.files import cache_folder
from spanwatch.health import deep
from spanwatch.health.settings import Recipe
from spanwatch.parallel import cluster_in_use, map_jobs, stream_jobs
from spanwatch.pictures import Copy, copy_of, read_picture, read_thumbnail
from spanwatch.progress import announce
lazy from spanwatch.learn.lbp import lbp_features

_CACHE_VERSION = 1  # raise it with any change to a descriptor
_MOST_CACHED = 300_000
_PICTURES_A_JOB, _PICTURES_A_COMMIT = 8, 64
_SMALLEST_SIDE = 16
_BLACK, _LEAST_CONTRAST = 12, 8
_COLOUR_CELLS, _CELL_PIXELS = 6, 8
_NO_PICTURE = "no picture"
_EMBEDDING = threading.Lock()  # PyTorch fills the cores by itself

type _Found = dict[str, Reals]
type _Outcome = _Found | str
type _Picture = Path | Copy | str
"""In both, text is the reason why there is none."""


class _Unfinished(NamedTuple):
    path: Path
    keys: Mapping[str, str]
    cached: _Found
    wanted: Set[str]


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
    with _cache() as cache:
        outcomes = {None: _NO_PICTURE, **dict(_described(distinct, recipe, cache))}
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


def _described(
    paths: Sequence[Path], recipe: Recipe, cache: sqlite3.Connection
) -> Iterator[tuple[Path | None, _Outcome]]:
    """Yield each file's outcome, from the cache as far as it goes."""
    digests = map_jobs(_digest, paths, task="Finding pictures")
    unfinished = []
    for path, digest in zip(paths, digests, strict=True):
        keys = _keys(digest, recipe)
        cached = _look_up(cache, keys)
        if wanted := keys.keys() - cached.keys():
            unfinished.append(_Unfinished(path, keys, cached, wanted))
        else:
            yield path, cached
    groups = list(itertools.batched(unfinished, _PICTURES_A_JOB, strict=False))
    jobs = ([(_reachable(each.path), each.wanted) for each in group] for group in groups)
    work = functools.partial(_describe_group, recipe, deep.model_name())
    fresh = itertools.chain.from_iterable(stream_jobs(work, jobs, portable=True) if groups else ())
    for number, batch in enumerate(
        itertools.batched(zip(unfinished, fresh, strict=True), _PICTURES_A_COMMIT, strict=False)
    ):
        announce("Reading pictures", number * _PICTURES_A_COMMIT, len(unfinished))
        _store(cache, batch)
        for picture, found in batch:
            yield picture.path, found if isinstance(found, str) else picture.cached | found


def _reachable(path: Path) -> _Picture:
    """Return the file, or its content if a cluster is to read it; or else the problem."""
    try:
        return copy_of(path) if cluster_in_use() else path
    except InputError as error:
        return _problem(error, path)


def _describe_group(
    recipe: Recipe, deep_model: str, pictures: Sequence[tuple[_Picture, Set[str]]]
) -> list[_Outcome]:
    outcomes = [_describe_one(picture, wanted, recipe) for picture, wanted in pictures]
    if waiting := [each for each in outcomes if isinstance(each, dict) and "deep" in each]:
        require_extra("deep")
        if deep.model_name() != deep_model:
            raise InputError(
                f"A worker's picture model is {deep.model_name()}, not {deep_model}. Set"
                " SPANWATCH_DEEP_MODEL alike on every machine."
            )
        with _EMBEDDING:
            vectors = deep.embed(np.array([each["deep"] for each in waiting]))
        for each, vector in zip(waiting, vectors, strict=True):
            each["deep"] = vector
    return outcomes


def _describe_one(picture: _Picture, wanted: Set[str], recipe: Recipe) -> _Outcome:
    """Return the descriptors, with a thumbnail in place of a deep one; or else the problem."""
    if isinstance(picture, str):
        return picture
    found: _Found = {}
    try:
        if "lbp" in wanted:
            grey = read_picture(picture)
            if problem := _unusable(grey):
                return problem
            settings = recipe.settings
            found["lbp"] = lbp_features(grey, regions=settings.regions, patterns=settings.patterns)
        if "colour" in wanted:
            found["colour"] = colour_features(read_thumbnail(picture, _COLOUR_CELLS * _CELL_PIXELS))
        if "deep" in wanted:
            found["deep"] = read_thumbnail(picture, deep.SIDE) / 255
    except InputError as error:
        return _problem(error, picture)
    return {name: values.astype(np.float32) for name, values in found.items()}


def _problem(error: InputError, picture: Path | Copy) -> str:
    return str(error).replace(str(picture), picture.name)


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


def _keys(digest: str | None, recipe: Recipe) -> dict[str, str]:
    settings = recipe.settings
    variants = {"lbp": f"{settings.regions} {settings.patterns}", "deep": deep.model_name()}
    return {
        name: f"{_CACHE_VERSION} {digest} {name} {variants.get(name)}"
        for name in recipe.descriptors
    }


def _store(cache: sqlite3.Connection, outcomes: Iterable[tuple[_Unfinished, _Outcome]]) -> None:
    rows = [
        (picture.keys[name], values.tobytes())
        for picture, found in outcomes
        if isinstance(found, dict)
        for name, values in found.items()
    ]
    with suppress(sqlite3.Error), cache:
        cache.executemany("REPLACE INTO descriptors VALUES (?, ?)", rows)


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
