"""OpenCV's ``cv2.xphoto.inpaint``."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kcfa_fast.compat._shared import fill_or_copy, plane

__all__ = ["INPAINT_FSR_BEST", "INPAINT_FSR_FAST", "INPAINT_SHIFTMAP", "inpaint"]

INPAINT_SHIFTMAP = 0
INPAINT_FSR_BEST = 1
INPAINT_FSR_FAST = 2


def inpaint(src: ArrayLike, mask: ArrayLike, dst: NDArray[Any], algorithmType: int) -> None:
    """Fill the pixels of ``src`` where ``mask`` is **zero**, and write the result into ``dst``.

    ``algorithmType`` does not change the fill. ``dst`` must have the shape and dtype of ``src``.
    """
    if algorithmType not in (INPAINT_SHIFTMAP, INPAINT_FSR_BEST, INPAINT_FSR_FAST):
        raise ValueError(f"algorithmType must be one of the INPAINT_ constants, got {algorithmType!r}")
    image = np.asarray(src)
    if not isinstance(dst, np.ndarray) or (dst.shape, dst.dtype) != (image.shape, image.dtype):
        raise ValueError(f"dst must be an array like src, of shape {image.shape} and dtype {image.dtype}")
    fill_or_copy(image, ~plane(mask, image, "mask"), out=dst)
