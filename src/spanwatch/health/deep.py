"""Picture features from DINOv2, a pretrained vision model. It needs the ``deep`` extra."""

import functools
import os
from typing import Any

import numpy as np
lazy import torch
lazy import transformers

from spanwatch.arrays import Reals
from spanwatch.errors import ServiceError

SIDE = 224
_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_AT_ONCE = 8


def model_name() -> str:
    """Return the model's name on Hugging Face, or the folder that holds a copy of it."""
    return os.environ.get("SPANWATCH_DEEP_MODEL") or "facebook/dinov2-small"


def embed(pictures: Reals) -> Reals:
    """Return the class token and the mean patch of square colour pictures with values to 1."""
    scaled = ((pictures - _IMAGENET_MEAN) / _IMAGENET_SPREAD).astype(np.float32)
    model, vectors = _model(model_name()), []
    with torch.inference_mode():
        for part in torch.from_numpy(scaled).permute(0, 3, 1, 2).split(_AT_ONCE):
            tokens = model(pixel_values=part).last_hidden_state.numpy()
            vectors.append(np.hstack([tokens[:, 0], tokens[:, 1:].mean(axis=1)]))
    return np.vstack(vectors)


@functools.cache
def _model(name: str) -> Any:
    try:
        return transformers.Dinov2Model.from_pretrained(name, use_safetensors=True).eval()
    except OSError as error:
        raise ServiceError(
            f"The picture model {name} could not be loaded. On a machine with no internet, point"
            " SPANWATCH_DEEP_MODEL at a folder that holds a copy."
        ) from error
