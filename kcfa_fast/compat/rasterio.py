"""rasterio's ``rasterio.fill.fillnodata``."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._shared import fill_or_copy

__all__ = ["fillnodata"]


def fillnodata(
    image: NDArray[Any],
    mask: ArrayLike | None = None,
    max_search_distance: float = 100.0,
    smoothing_iterations: int = 0,
    **filloptions: Any,
) -> NDArray[Any]:
    """Fill a band, or a stack of bands, in place where ``mask`` is **zero**, and return it.

    Without ``mask``, a masked array's masked pixels are filled. Pixels further than
    ``max_search_distance`` from a valid one are left alone; 0 means no limit. Pixels equal to the
    option ``nodata`` are not used, and ``interpolation="nearest"`` gives only values that exist.
    ``smoothing_iterations`` and GDAL's other options tune its interpolation and do not change the fill.
    """
    if mask is None and not np.ma.isMaskedArray(image):
        raise ValueError("a mask is required, unless image is a masked array")
    valid = ~np.ma.getmaskarray(image) if mask is None else np.asarray(mask) != 0
    data = np.asarray(image)
    if data.ndim not in (2, 3) or valid.shape not in (data.shape, data.shape[-2:]):
        raise ValueError(
            f"image must be (H, W) or (bands, H, W) and mask must match, got {data.shape} and {valid.shape}"
        )
    if not max_search_distance >= 0:
        raise ValueError(f"max_search_distance must be 0 or more, got {max_search_distance}")
    if not data.flags.writeable:
        data = data.copy()
    options = {name.lower(): value for name, value in filloptions.items()}
    nodata, interpolation = options.get("nodata"), str(options.get("interpolation", "inv_dist")).lower()
    if interpolation not in ("inv_dist", "nearest"):
        raise ValueError(f"interpolation must be 'inv_dist' or 'nearest', got {options['interpolation']!r}")
    categorical = True if interpolation == "nearest" else None

    bands = data[None] if data.ndim == 2 else data
    valid = valid.reshape(-1, *data.shape[-2:])
    source = valid if nodata is None else valid & (bands != float(nodata))
    if mask is not None and np.ma.is_masked(image):
        source = source & ~np.ma.getmaskarray(image).reshape(bands.shape)
    distance = float(max_search_distance) or math.inf
    if all((flags[1:] == flags[0]).all() for flags in (valid, source)):
        _fill(np.moveaxis(bands, 0, -1), valid[0], source[0], distance, categorical)
    else:  # Bands with different gaps have different pixels in reach.
        for band, own_valid, own_source in zip(bands, *np.broadcast_arrays(valid, source), strict=True):
            _fill(band, own_valid, own_source, distance, categorical)
    return data


def _fill(
    pixels: NDArray[Any],
    valid: NDArray[np.bool_],
    source: NDArray[np.bool_],
    distance: float,
    categorical: bool | None,
) -> None:
    holes = ~valid & _within(source, distance)
    allowed = None if (holes | source).all() else source
    fill_or_copy(pixels, holes, allowed, pixels, texture=False, categorical=categorical)


def _within(valid: NDArray[np.bool_], distance: float) -> NDArray[np.bool_]:
    """Return the pixels at a Euclidean distance of at most ``distance`` from a valid one.

    A distance transform would cost a large part of the fill's own time.
    """
    height, width = valid.shape
    distance = min(distance, math.hypot(height, width))

    # As a rule every square whose diagonal is the distance has a valid pixel, and all are in reach.
    side = int(distance / math.sqrt(2)) + 1
    bands = np.array([valid[top : top + side].any(axis=0) for top in range(0, height, side)])
    if np.logical_or.reduceat(bands, np.arange(0, width, side), axis=1).all():
        return np.ones_like(valid)

    # Otherwise dilate by a disc, from its narrow top and bottom rows to its middle one.
    reached, widened, half_width = np.zeros_like(valid), valid.copy(), 0
    for rise in range(min(int(distance), height - 1), -1, -1):
        while half_width < width - 1 and math.hypot(half_width + 1, rise) <= distance:
            half_width += 1
            widened[:, half_width:] |= valid[:, :-half_width]
            widened[:, :-half_width] |= valid[:, half_width:]
        reached[rise:] |= widened[: height - rise]
        reached[: height - rise] |= widened[rise:]
    return reached
