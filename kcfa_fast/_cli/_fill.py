"""Filling a picture, with what a file knows and an array does not: alpha and no-data."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import kcfa_fast

from .._nodata import step_off
from ._picture import Picture


def fill(
    picture: Picture, holes: NDArray[np.bool_], source: NDArray[np.bool_] | None, options: dict[str, Any]
) -> tuple[Picture, NDArray[np.float32] | None]:
    """Return the filled picture, and the predicted error if ``options`` ask for it."""
    pixels = picture.pixels
    anywhere = holes[..., 0] if holes.shape[2] == 1 else np.asarray(holes.any(axis=2))
    mask = anywhere if holes.shape[2] == 1 else holes

    if picture.alpha is None or (visible := pixels[..., picture.alpha] != 0)[~anywhere].all():
        filled, error = _inpaint(pixels, mask, source, options)
    else:
        # Hidden colour is no source for colour, but transparency is a source for alpha.
        filled, error = _inpaint(pixels, mask, visible if source is None else visible & source, options)
        alpha_holes = np.broadcast_to(holes, pixels.shape)[..., picture.alpha]
        filled[..., picture.alpha], _ = _inpaint(pixels[..., picture.alpha], alpha_holes, source, options)

    if picture.nodata is not None:
        marked = np.broadcast_to(holes, filled.shape)
        step_off(fills := filled[marked], (picture.nodata,))
        filled[marked] = fills
    invalid = None if picture.invalid is None else picture.invalid & ~anywhere[..., None]
    return replace(picture, pixels=filled, invalid=invalid), error


def _inpaint(
    pixels: NDArray[Any], mask: NDArray[np.bool_], source: NDArray[np.bool_] | None, options: dict[str, Any]
) -> tuple[NDArray[Any], NDArray[np.float32] | None]:
    result: Any = kcfa_fast.inpaint(pixels, mask, source=source, **options)
    return (result[0], result[1]) if options.get("return_error") else (result, None)
