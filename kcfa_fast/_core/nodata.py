"""Values that stand for no data."""

from typing import Any

import numpy as np

from .types import Array

TOLERANCE = 2 * float(np.finfo(np.float32).eps)  # GDAL's ARE_REAL_EQUAL, for floats of any width


def is_nodata(values: Any, nodata: float) -> Any:
    """Compare as GDAL does. Its sum overflows near the largest float, so rounded spellings of that match."""
    with np.errstate(over="ignore", invalid="ignore"):
        if values.dtype.kind != "f":
            return values == nodata
        value = values.dtype.type(nodata)
        return (values == value) | (abs(values - value) < TOLERANCE * abs(values + value))


def has_data(values: Any, nodata: tuple[float, ...]) -> Any:
    """Which values of a NumPy or Dask array are finite, and none of the no-data values."""
    flags = np.isfinite(values)
    for value in nodata:
        flags &= ~is_nodata(values, value)
    return flags


def step_off(fills: Array, nodata: tuple[float, ...]) -> None:
    """Move fills that land on a no-data value just clear of it, or they would still read as gaps."""
    for value in nodata:
        landed = is_nodata(fills, value)
        if fills.dtype.kind == "f":
            fills[landed] = np.nextafter(fills[landed] * (1 - 8 * TOLERANCE), np.inf, dtype=fills.dtype)
        elif landed.any():
            fills[landed] = value - 1 if value == np.iinfo(fills.dtype).max else value + 1
