"""Checking the caller's arrays, and viewing them in one layout."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.ma  # NumPy would import it at first use, when a fork could catch its lock held

from kcfa_fast._core.nodata import has_data
from kcfa_fast._core.options import check_integer
from kcfa_fast._core.types import Array

# An axis longer than this is more likely a side of the image than its channels.
USUAL_CHANNELS = 16


@dataclass(frozen=True)
class ChannelGroup:
    """Channels that share one mask, and so are filled together."""

    image: Array  # (H, W, C), all of the image's channels
    channels: list[int]
    mask: Array  # (H, W); non-zero is missing
    source: Array | None  # (H, W); zero may not be learned from
    hidden: Array | None  # (H, W, C), a masked array's own mask
    nodata: tuple[float, ...]  # values that may not be learned from
    texture_from: Array | None = None  # (H, W); zero may not be copied as texture


def channels_last(array: Array, channel_axis: int) -> Array:
    if array.ndim == 2:
        return array[..., None]
    return array if channel_axis in (-1, 2) else np.moveaxis(array, channel_axis, -1)


def as_image(image: Any, channel_axis: Any) -> Array:
    """The image as an array, in the caller's layout."""
    array = np.asarray(image)
    check_dtype("image", image, array)
    if array.ndim not in (2, 3) or array.size == 0:
        raise ValueError(f"image must have shape (H, W) or (H, W, C) and some pixels, got {array.shape}")
    check_integer("channel_axis", channel_axis, least=-3)
    if array.ndim == 3 and (channel_axis is None or channel_axis > 2):
        raise ValueError(f"channel_axis must name an axis of the image {array.shape}, got {channel_axis}")
    return array


def check_dtype(name: str, given: Any, array: Array) -> None:
    if array.dtype.kind not in "buif" or array.dtype.itemsize > 8:
        found = f"dtype {array.dtype}" if array.ndim else type(given).__name__
        raise TypeError(
            f"{name} must be an array of booleans, integers or floats of up to 64 bits, got {found}"
        )


def check_out(out: Any, array: Array) -> None:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, got {type(out).__name__}")
    if out.shape != array.shape or out.dtype != array.dtype:
        raise ValueError(
            f"out must match the image, {array.shape} {array.dtype}, got {out.shape} {out.dtype}"
        )
    if not out.flags.writeable:
        raise ValueError("out must be writeable, got a read-only array")


def group_by_mask(
    image: Any, array: Array, mask: Any, source: Any, channel_axis: int, nodata: tuple[float, ...]
) -> list[ChannelGroup]:
    """Group the image's channels by their masks."""
    hidden = np.ma.getmaskarray(image) if np.ma.isMaskedArray(image) else None
    pixels = channels_last(array, channel_axis)
    plane = pixels.shape[:2]
    if mask is None:
        mask = own_mask(array, hidden, nodata)
    else:
        mask = checked_mask(as_flags("mask", mask), array.shape, channel_axis)
    if mask.ndim == 3 and pixels.shape[2] > USUAL_CHANNELS >= min(plane) and channel_axis == -1:
        raise ValueError(
            f"image {array.shape} would have {pixels.shape[2]} channels; "
            f"pass channel_axis={plane.index(min(plane))} if that axis holds them, or 2 if the last one does"
        )
    if source is not None:
        source = as_plane("source", source, plane)
    if hidden is not None:
        hidden = channels_last(hidden, channel_axis)

    if mask.ndim == 2:
        return [ChannelGroup(pixels, list(range(pixels.shape[2])), mask, source, hidden, nodata)]
    groups: list[ChannelGroup] = []
    for channel, missing in enumerate(np.moveaxis(mask, channel_axis, 0)):
        same = next((group for group in groups if np.array_equal(group.mask, missing)), None)
        if same is None:
            groups.append(
                ChannelGroup(pixels, [channel], np.ascontiguousarray(missing), source, hidden, nodata)
            )
        else:
            same.channels.append(channel)
    return groups


def as_guide(guide: Any, plane: tuple[int, ...], channel_axis: int) -> ChannelGroup:
    """The planes of ``guide``. Their gaps are found when they are read."""
    array = np.asarray(guide)
    check_dtype("guide", guide, array)
    axis = guide_axis(array.shape, plane, channel_axis)
    hidden = channels_last(np.ma.getmaskarray(guide), axis) if np.ma.isMaskedArray(guide) else None
    array = channels_last(array, axis)
    return ChannelGroup(array, list(range(array.shape[2])), np.broadcast_to(False, plane), None, hidden, ())


def guide_axis(shape: tuple[int, ...], plane: tuple[int, ...], channel_axis: int | None) -> int:
    """Where a guide's planes are: as the image's channels are, or else last or first."""
    for axis in (channel_axis or 0) % 3, 2, 0:
        if shape == plane or (len(shape) == 3 and _without(shape, axis) == plane and shape[axis]):
            return axis
    raise ValueError(
        f"guide must have shape {plane}, or that with an axis of planes, got {shape}; "
        "resample it to the image's grid first"
    )


def checked_mask(mask: Any, shape: tuple[int, ...], channel_axis: int) -> Any:
    """A NumPy or Dask mask as one plane, or with the image's shape if it marks single channels."""
    plane = shape if len(shape) == 2 else _without(shape, channel_axis % 3)
    if mask.shape == plane or (mask.shape == shape and mask.dtype == bool):
        return mask
    if mask.shape == shape:
        mask = np.moveaxis(mask, channel_axis, -1)
    elif mask.ndim != 3 or mask.shape[:2] != plane or mask.shape[2] > (1 if mask.dtype == bool else 4):
        wanted = f"{plane}" if len(shape) == 2 else f"{plane} or {shape}"
        raise ValueError(f"mask must have shape {wanted}, got {mask.shape}{_axis_hint(shape, mask.shape)}")
    return painted(mask)


def painted(mask: Any) -> Any:
    """A painted mask marks whole pixels in any colour. An alpha that is opaque all over marks nothing."""
    marks = mask[..., 0] != 0
    for channel in range(1, mask.shape[-1]):
        more = mask[..., channel] != 0
        marks |= more & ~more.all() if channel + 1 == mask.shape[-1] == 4 else more
    return marks


def own_mask(array: Array, hidden: Array | None, nodata: tuple[float, ...]) -> Array:
    """What ``mask=None`` means."""
    if array.dtype.kind == "f" or nodata:
        return ~has_data(array, nodata) if hidden is None else ~has_data(array, nodata) | hidden
    if hidden is None:
        raise ValueError(
            f"mask=None takes NaNs, masked values or a _FillValue, but the image is plain {array.dtype}"
        )
    return hidden


def as_flags(name: str, flags: Any) -> Array:
    array = np.asarray(flags)
    if array.dtype.kind not in "buif":
        raise TypeError(f"{name} must be an array of booleans or numbers, got dtype {array.dtype}")
    return array


def as_plane(name: str, flags: Any, plane: tuple[int, ...]) -> Array:
    array = as_flags(name, flags)
    if array.shape != plane:
        raise ValueError(f"{name} must have shape {plane}, got {array.shape}")
    return array


def _without(shape: tuple[int, ...], axis: int) -> tuple[int, ...]:
    return shape[:axis] + shape[axis + 1 :]


def _axis_hint(image_shape: tuple[int, ...], mask_shape: tuple[int, ...]) -> str:
    for axis in range(3 if len(image_shape) == 3 else 0):
        if _without(image_shape, axis) == mask_shape:
            return f"; if the image's channels are on axis {axis}, pass channel_axis={axis}"
    return ""
