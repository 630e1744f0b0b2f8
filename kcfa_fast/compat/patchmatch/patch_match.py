"""PyPatchMatch's ``patchmatch.patch_match`` module."""

import operator
from typing import SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kcfa_fast.compat._shared import fill_or_copy, plane

__all__ = ["inpaint", "patchmatch_available", "set_random_seed", "set_verbose"]

patchmatch_available = True

_WHITE = 255
_seed = 0


def inpaint(
    image: ArrayLike,
    mask: ArrayLike | None = None,
    *,
    global_mask: ArrayLike | None = None,
    patch_size: SupportsIndex = 15,
) -> NDArray[np.uint8]:
    """Fill an 8-bit RGB array or PIL image where ``mask`` is non-zero, or else where it is pure white.

    Pixels where ``global_mask`` is non-zero are neither filled nor used. ``patch_size`` is tuned to
    PatchMatch and does not change the fill.
    """
    if operator.index(patch_size) < 1:
        raise ValueError(f"patch_size must be at least 1, got {patch_size}")
    image = np.asarray(image)
    if image.shape[2:] != (3,) or image.dtype != np.uint8:
        raise ValueError(f"image must be uint8 of shape (H, W, 3), got {image.dtype} of shape {image.shape}")
    if mask is None:
        holes = (image[..., 0] & image[..., 1] & image[..., 2]) == _WHITE
    else:
        holes = plane(mask, image, "mask")
    if global_mask is None:
        return fill_or_copy(image, holes, seed=_seed)
    allowed = ~plane(global_mask, image, "global_mask")
    return fill_or_copy(image, holes & allowed, source=allowed, seed=_seed)


def set_random_seed(seed: int) -> None:
    """Choose the arrangement of the texture in all later fills. Like the peer's, it has 32 bits."""
    global _seed
    _seed = operator.index(seed) % 2**32


def set_verbose(verbose: bool) -> None:
    """Accept the setting. The fill prints nothing either way."""
