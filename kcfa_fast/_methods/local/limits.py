"""Keeping a fill within the range of the known pixels."""

import numpy as np

from ..._types import Floats

NEARBY_CELLS = 6  # a fill stays within the range of the known pixels this near
INSIDE = np.float32(1 - 2.0**-22)  # draws a limit in by more than the conversion to float32 moved it


def within_known_range(values: Floats, extremes: Floats, nearby: Floats | None = None) -> Floats:
    """Clip (C, N) values to the range of all the cells, and to each pixel's own unless it is NaN."""
    limits = extremes.max(axis=(1, 2))[:, None] * INSIDE
    if nearby is not None:
        limits = np.fmin(nearby, limits)
    return np.minimum(np.maximum(values, -limits[len(values) :]), limits[: len(values)])
