"""Model files: safetensors arrays with a JSON description. They hold no code and no pickle.

A model is a tree of dataclasses, and their field names are the format.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import ConfigDict, TypeAdapter

from spanwatch.errors import ModelFileError
from spanwatch.files import PathLike, replacing

FORMAT_VERSION = 1
_ENTRY = "spanwatch"
_DAMAGE = (safetensors.SafetensorError, ValueError, LookupError, TypeError, RecursionError)

type _Arrays = dict[str, NDArray[Any]]


def write_model(path: PathLike, kind: str, model: object) -> None:
    """Write a model whole or not at all. The same model always gives the same bytes."""
    arrays: _Arrays = {}
    description = _without_arrays(model, "model", arrays)
    entry = {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "sha256": _digest(description, arrays),
        "model": description,
    }
    content = safetensors.numpy.save(arrays, {_ENTRY: json.dumps(entry, allow_nan=False)})
    with replacing(path) as draft:
        draft.write_bytes(content)


def read_model[Model](path: PathLike, kind: str, model_type: type[Model]) -> Model:
    """Return the model in a file, or say why the file cannot be trusted."""
    foreign = f"{path} is not a spanwatch model. Make one with: spanwatch {kind} train"
    damaged = f"{path} is cut off or damaged. Copy it again, or train the model again."
    try:
        with Path(path).open("rb") as file:
            ours = f'"{_ENTRY}":'.encode() in file.read(64)
    except OSError as error:
        raise ModelFileError(f"{path} cannot be opened: {error.strerror}.") from error
    try:
        with safetensors.safe_open(path, "numpy") as stored:
            entry = json.loads((stored.metadata() or {})[_ENTRY])
            if entry["format_version"] > FORMAT_VERSION:
                raise ModelFileError(
                    f"{path} has format version {entry['format_version']}, from a newer spanwatch;"
                    f" this one reads up to version {FORMAT_VERSION}. Upgrade spanwatch."
                )
            arrays = stored.get_tensors()
        if entry["kind"] != kind:
            raise ModelFileError(f"{path} is a {entry['kind']} model, not a {kind} model.")
        if entry["sha256"] != _digest(entry["model"], arrays):
            raise ModelFileError(damaged)
        return _checked(model_type, _with_arrays(entry["model"], "model", arrays))
    except ModelFileError:
        raise
    except _DAMAGE as error:
        raise ModelFileError(damaged if ours else foreign) from error


def _checked[Model](model_type: type[Model], tree: object) -> Model:
    # Pydantic takes a configuration only for a type that wraps the dataclass.
    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    adapter = TypeAdapter(list[model_type], config=config)  # type: ignore[valid-type]
    return adapter.validate_python([tree])[0]


def _without_arrays(part: Any, place: str, arrays: _Arrays) -> Any:
    """Return `part` as JSON values, moving each array into `arrays` under its place in the tree."""
    if isinstance(part, np.ndarray):
        arrays[place] = np.ascontiguousarray(part)
        return None
    if is_dataclass(part):
        return {
            each.name: _without_arrays(getattr(part, each.name), f"{place}.{each.name}", arrays)
            for each in fields(part)
        }
    if isinstance(part, list | tuple):
        return [_without_arrays(each, f"{place}.{n}", arrays) for n, each in enumerate(part)]
    return dict(part) if isinstance(part, Mapping) else part


def _with_arrays(part: Any, place: str, arrays: _Arrays) -> Any:
    if isinstance(part, dict):
        return {key: _with_arrays(each, f"{place}.{key}", arrays) for key, each in part.items()}
    if isinstance(part, list):
        return [_with_arrays(each, f"{place}.{n}", arrays) for n, each in enumerate(part)]
    return arrays.get(place, part)


def _digest(description: object, arrays: _Arrays) -> str:
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype.name}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
