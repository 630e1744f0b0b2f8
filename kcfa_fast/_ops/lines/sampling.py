"""Reading planes at any places. Points and directions are complex: the column, plus i times the row."""

import numpy as np

from kcfa_fast._core.types import Array, Floats


def nearest(planes: Array, places: Array) -> Array:
    height, width = planes.shape[-2:]
    rows, columns = np.rint(places.imag).clip(0, height - 1), np.rint(places.real).clip(0, width - 1)
    return planes.reshape(*planes.shape[:-2], -1).take((rows * width + columns).astype(np.intp), axis=-1)


def bilinear(planes: Floats, places: Array) -> Array:
    count, height, width = planes.shape
    y = places.imag.astype(np.float32).clip(0, height - 2)
    x = places.real.astype(np.float32).clip(0, width - 2)
    top, left, flat = np.floor(y), np.floor(x), planes.reshape(count, -1)
    corner, x, y = top.astype(np.intp) * width + left.astype(np.intp), x - left, y - top
    upper, lower = (
        (1 - x) * flat.take(row, axis=1) + x * flat.take(row + 1, axis=1) for row in (corner, corner + width)
    )
    return upper + y * (lower - upper)
