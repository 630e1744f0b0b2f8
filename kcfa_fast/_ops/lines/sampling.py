"""Reading planes at any places. Points and directions are complex: the column, plus i times the row."""

import numpy as np

from kcfa_fast._core.types import Array, Floats


def nearest(planes: Array, places: Array) -> Array:
    rows, columns = np.rint(places.imag).astype(np.intp), np.rint(places.real).astype(np.intp)
    return planes[..., rows.clip(0, planes.shape[-2] - 1), columns.clip(0, planes.shape[-1] - 1)]


def bilinear(plane: Floats, places: Array) -> Array:
    height, width = plane.shape
    y, x = (
        places.imag.astype(np.float32).clip(0, height - 2),
        places.real.astype(np.float32).clip(0, width - 2),
    )
    top, left = np.floor(y), np.floor(x)
    corner, x, y = top.astype(np.intp) * width + left.astype(np.intp), x - left, y - top
    upper, lower = ((1 - x) * plane.take(row) + x * plane.take(row + 1) for row in (corner, corner + width))
    return upper + y * (lower - upper)
