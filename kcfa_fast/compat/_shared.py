"""What the peers have in common."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import kcfa_fast


def plane(mask: ArrayLike, image: NDArray[Any], name: str) -> NDArray[np.bool_]:
    """Return where a mask of shape (H, W) or (H, W, 1) is non-zero."""
    mask = np.asarray(mask)
    size = image.shape[:2]
    if mask.shape not in (size, (*size, 1)):
        raise ValueError(f"{name} must have one channel and the image's size {size}, got {mask.shape}")
    return mask.reshape(size) != 0


def fill_or_copy(
    image: NDArray[Any],
    holes: NDArray[np.bool_],
    source: NDArray[np.bool_] | None = None,
    out: NDArray[Any] | None = None,
    **options: Any,
) -> NDArray[Any]:
    """Fill the holes. With nothing to learn from, the peers return an image where we would raise."""
    if not (holes if source is None else holes | ~source).all():
        return kcfa_fast.inpaint(image, holes, source=source, out=out, **options)
    if out is None:
        return image.copy()
    out[...] = image
    return out
