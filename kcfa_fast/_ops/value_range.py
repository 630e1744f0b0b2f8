"""Keeping a fill within the range of the known pixels."""

import numpy as np

from kcfa_fast._core.types import Floats

NEARBY_CELLS = 6  # a fill stays within the range of the known pixels this near
INSIDE = np.float32(1 - 2.0**-22)  # draws a limit in by more than the conversion to float32 moved it


def highest_and_lowest(bounds: Floats) -> tuple[Floats, Floats]:
    """Bounds hold each channel's maximum and then its negated minimum, so that one filter widens both."""
    return bounds[: len(bounds) // 2], -bounds[len(bounds) // 2 :]


def known_range(extremes: Floats) -> Floats:
    """The bounds of all the cells, as one column."""
    return extremes.max(axis=(1, 2))[:, None] * INSIDE


def within_known_range(values: Floats, extremes: Floats, nearby: Floats | None = None) -> Floats:
    """Clip (C, N) values to the range of all the cells, and to each pixel's own unless it is NaN."""
    limits = known_range(extremes)
    highest, lowest = highest_and_lowest(limits if nearby is None else np.fmin(nearby, limits))
    return np.minimum(np.maximum(values, lowest), highest)
