"""Checking a stack's arrays, NumPy's or Dask's, and viewing them in one layout."""

from typing import Any

import numpy as np

from kcfa_fast._core.options import Inputs, check_integer
from kcfa_fast._core.types import Array

from .validation import USUAL_CHANNELS, as_flags, check_dtype


def as_stack(stack: Any) -> Array:
    if isinstance(stack, list | tuple) and len({np.shape(frame) for frame in stack}) > 1:
        raise ValueError("the frames of a stack must all have one shape")
    array = np.asarray(stack)
    check_dtype("stack", stack, array)
    return array


def frames_last(array: Any, channel_axis: int) -> Any:
    """A stack with its channels last."""
    return array[..., None] if array.ndim == 3 else np.moveaxis(array, channel_axis, -1)


def as_frames(inputs: Inputs) -> Inputs:
    """The image and the guide as (T, H, W, C), the source as (T, H, W), and the mask as either."""
    image, axis = inputs.image, inputs.channel_axis
    if image.ndim not in (3, 4) or image.size == 0:
        raise ValueError(
            f"stack must have shape (T, H, W) or (T, H, W, C) and some pixels, got {image.shape}"
        )
    check_integer("channel_axis", axis, least=-3)
    if image.ndim == 4 and (not axis or axis > 3):
        raise ValueError(
            f"channel_axis must name an axis of the stack {image.shape} after the first, got {axis}"
        )
    frames = frames_last(image, axis)
    size = frames.shape[:3]
    if axis == -1 and frames.shape[3] > USUAL_CHANNELS >= size[1] and np.ndim(inputs.mask) in (0, 4):
        raise ValueError(
            f"stack {image.shape} would have {frames.shape[3]} channels; "
            "pass channel_axis=1 if that axis holds them, or 3 if the last one does"
        )
    axis = axis % 4 if image.ndim == 4 else 3
    mask = _for_each_frame("mask", inputs.mask, size, axis)
    if (
        mask is not None
        and mask.shape[3] not in (1, frames.shape[3])
        and (mask.dtype == bool or mask.shape[3] > 4)
    ):
        raise ValueError(f"mask must have 1 or {frames.shape[3]} channels, got {np.shape(inputs.mask)}")
    if mask is not None and mask.shape[3] == 1:
        mask = mask[..., 0]
    source, texture_from = (
        _one_plane(name, getattr(inputs, name), size, axis) for name in ("source", "texture_from")
    )
    return Inputs(
        frames, mask, source, _for_each_frame("guide", inputs.guide, size, axis), 3, None, texture_from
    )


def _one_plane(name: str, given: Any, size: tuple[int, ...], axis: int) -> Any:
    flags = _for_each_frame(name, given, size, axis)
    if flags is not None and flags.shape[3] != 1:
        raise ValueError(f"{name} must have shape {size[1:]} or {size}, got {np.shape(given)}")
    return None if flags is None else flags[..., 0]


def _for_each_frame(name: str, given: Any, size: tuple[int, ...], axis: int) -> Any:
    """One array for all frames, or one for each, as (T, H, W, K)."""
    if given is None:
        return None
    array = given if hasattr(given, "dask") or np.ma.isMaskedArray(given) else as_flags(name, given)
    choices = {
        2: lambda: [array[None, ..., None]],
        3: lambda: [array[..., None], np.moveaxis(array[None], axis, 3), array[None]],
        4: lambda: [np.moveaxis(array, axis, 3), array],
    }
    for choice in choices.get(array.ndim, list)():
        if choice.shape[1:3] == size[1:] and len(choice) in (1, size[0]) and choice.shape[3]:
            if hasattr(choice, "dask"):  # Its own adapter repeats it.
                return choice
            shape = *size, choice.shape[3]
            if np.ma.isMaskedArray(choice):
                hidden = np.broadcast_to(np.ma.getmaskarray(choice), shape)
                return np.ma.MaskedArray(np.broadcast_to(np.ma.getdata(choice), shape), hidden)
            return np.broadcast_to(choice, shape)
    raise ValueError(f"{name} must have shape {size[1:]}, or {size} for one each frame, got {array.shape}")
