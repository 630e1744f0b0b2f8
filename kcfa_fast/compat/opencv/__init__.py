"""OpenCV's ``cv2.inpaint`` and ``cv2.xphoto.inpaint``."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kcfa_fast.compat._shared import fill_or_copy, plane

from . import xphoto

__all__ = ["INPAINT_NS", "INPAINT_TELEA", "inpaint", "xphoto"]

INPAINT_NS = 0
INPAINT_TELEA = 1


def inpaint(
    src: ArrayLike, inpaintMask: ArrayLike, inpaintRadius: float, flags: int, dst: NDArray[Any] | None = None
) -> NDArray[Any]:
    """Fill the pixels of ``src`` where ``inpaintMask`` is non-zero.

    ``inpaintRadius`` and ``flags`` belong to OpenCV's algorithms and do not change the fill. As in
    OpenCV, ``dst`` receives the result if it has the shape and dtype of ``src``, and otherwise a
    new array does, which has no channel axis if there is one channel.
    """
    if flags not in (INPAINT_NS, INPAINT_TELEA):
        raise ValueError(f"flags must be INPAINT_NS or INPAINT_TELEA, got {flags!r}")
    image = np.asarray(src)
    holes = plane(inpaintMask, image, "inpaintMask")
    if (
        dst is not None
        and dst.dtype == image.dtype
        and np.atleast_3d(dst).shape == np.atleast_3d(image).shape
    ):
        fill_or_copy(image.reshape(dst.shape), holes, out=dst)
        return dst
    return fill_or_copy(image[..., 0] if image.shape[2:] == (1,) else image, holes)
