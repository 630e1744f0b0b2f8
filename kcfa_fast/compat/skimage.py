"""scikit-image's ``skimage.restoration.inpaint_biharmonic``."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import kcfa_fast

__all__ = ["inpaint_biharmonic"]


def inpaint_biharmonic(
    image: ArrayLike, mask: ArrayLike, *, split_into_regions: bool = False, channel_axis: int | None = None
) -> NDArray[np.floating[Any]]:
    """Fill the pixels of a signal, an image or a volume where ``mask`` is non-zero, and return floats.

    Integers are rescaled to [0, 1], or [-1, 1] if signed. ``split_into_regions`` does not change
    the fill, whose memory always follows the holes.
    """
    if np.ma.isMaskedArray(image):
        raise TypeError("masked arrays are not supported here; kcfa_fast.inpaint takes them")
    image, mask = np.asarray(image), np.asarray(mask)
    pixels = image[..., None] if channel_axis is None else np.moveaxis(image, channel_axis, -1)
    if pixels.ndim not in (2, 3, 4):
        raise ValueError(
            f"image must be 1-D, 2-D or 3-D besides channel_axis={channel_axis}, got shape {image.shape}"
        )
    if mask.shape != pixels.shape[:-1]:
        raise ValueError(f"mask must have the shape of one channel, {pixels.shape[:-1]}, got {mask.shape}")

    filled = _as_float(pixels)
    if filled.ndim == 4:
        kcfa_fast.inpaint_stack(filled, mask, kind="volume", channel_axis=3, out=filled)
    else:
        rows = filled if filled.ndim == 3 else filled[None]  # A signal is an image of one row.
        kcfa_fast.inpaint(rows, np.atleast_2d(mask), texture=False, out=rows)
    return filled[..., 0] if channel_axis is None else np.moveaxis(filled, -1, channel_axis)


def _as_float(image: NDArray[Any]) -> NDArray[np.floating[Any]]:
    """Return a new array with the bits that scikit-image's ``img_as_float`` gives, in float32 at least."""
    if image.dtype.kind not in "iu":
        return image.astype(
            np.float32 if image.dtype.kind == "f" and image.itemsize <= 4 else np.float64, "C"
        )
    scaled: NDArray[np.float64] = np.multiply(
        image, 1.0 / np.iinfo(image.dtype).max, dtype=np.float64, order="C"
    )
    return np.maximum(scaled, -1.0, out=scaled) if image.dtype.kind == "i" else scaled
