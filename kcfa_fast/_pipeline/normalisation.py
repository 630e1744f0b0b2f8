"""Moving a crop's numbers between the caller's dtype and scale and a canvas."""

import math
from functools import cache
from typing import Any

import numpy as np

from kcfa_fast._core.canvas import INNER, Canvas
from kcfa_fast._core.constants import PAD
from kcfa_fast._core.types import Array, Floats

from .window import Crop

LARGEST = 2.0**30  # values are clipped here, in typical contrasts, so that sums of squares stay finite
SCALE_STEP = 8  # channels whose contrasts differ by fewer powers of two share one scale, as colours must
LARGEST_UINT64 = math.nextafter(2.0**64, 0)


class RegionNormaliser:
    """A crop's canvas, and the way back from it. Each channel has an offset, and a power of two as scale."""

    def __init__(self, crop: Crop) -> None:
        values = crop.values
        self._dtype = values.dtype
        self.canvas = Canvas.blank(values.shape[2], *crop.state.shape)
        self.canvas.state[INNER] = crop.state

        rows, columns = self.canvas.coordinates(self.canvas.boundary) - PAD
        sample = values[rows, columns]
        self._offsets = np.sort(sample, axis=0)[len(sample) // 2]
        self._exponents = self._choose_exponents(crop, np.abs(_half_differences(sample, self._offsets)))
        planes = self.canvas.planes
        if values.dtype.kind != "f" and values.dtype.itemsize <= 2:  # float32 holds these exactly
            planes[INNER] = values.transpose(2, 0, 1)
            planes -= self._offsets[:, None, None].astype(np.float32)
            planes *= np.ldexp(np.float32(1), np.negative(self._exponents))[:, None, None]
            return
        with np.errstate(all="ignore"):  # what lies under the mask may be anything
            for channel, plane in enumerate(planes[INNER]):
                _normalise(values[..., channel], self._offsets[channel], self._exponents[channel], plane)
        np.copyto(planes[INNER], 0, where=~crop.usable)
        np.clip(planes, -LARGEST, LARGEST, out=planes)

    def _choose_exponents(self, crop: Crop, deviations: Array) -> list[int]:
        """From the typical deviation beside the holes, or in the whole crop where there is none."""
        contrast = _typical(deviations.max(axis=1))
        contrasts = [contrast] * len(self._offsets)
        if not contrast or (len(contrasts) > 1 and self._dtype.itemsize > 1):
            for channel, offset in enumerate(self._offsets):
                contrasts[channel] = _typical(deviations[:, channel])
                if not contrasts[channel]:
                    plane = crop.values[..., channel]
                    others = plane[crop.usable & (plane != offset)]
                    contrasts[channel] = _typical(np.abs(_half_differences(others, offset)))
        common = math.frexp(contrast or max(contrasts))[1]
        limit = np.finfo(np.promote_types(self._dtype, np.float32)).maxexp - 2
        steps = (int((math.frexp(own)[1] - common) / SCALE_STEP) if own else 0 for own in contrasts)
        return [min(max(common + SCALE_STEP * step, -limit), limit) for step in steps]

    def values(self, filled: Floats) -> Array:
        """The canvas's (C, N) values in the image's dtype."""
        dtype, offsets = self._dtype, self._offsets[:, None]
        scales = np.ldexp(1.0, self._exponents)[:, None]
        if _is_wide_integer(dtype):
            steps = np.rint(filled * scales)
            sizes = np.minimum(np.abs(steps), LARGEST_UINT64).astype(np.uint64)
            return (offsets.astype(np.uint64) + np.where(steps < 0, -sizes, sizes)).astype(dtype)
        # Halved until they are clipped, values near the largest float64 cannot overflow.
        halves = filled * (scales / 2)
        halves += offsets.astype(np.float64) / 2
        low, high = _range_of(dtype)
        restored = np.clip(halves, low / 2, high / 2, out=halves)
        restored *= 2
        return (restored if dtype.kind == "f" else np.rint(restored, out=restored)).astype(dtype)

    def errors(self, filled: Floats, variance: Floats) -> Array:
        """The RMS error of each channel in the image's units, as (C, N)."""
        with np.errstate(over="ignore"):
            return np.sqrt(variance) * np.ldexp(1.0, self._exponents)[:, None]


def _is_wide_integer(dtype: np.dtype[Any]) -> bool:
    """Whether float64 would round the dtype's values."""
    return dtype.kind in "iu" and dtype.itemsize == 8


def _half_differences(values: Array, offset: Array) -> Array:
    """``(values - offset) / 2`` in float64. Halved, it cannot overflow."""
    if not _is_wide_integer(values.dtype):
        return values.astype(np.float64) / 2 - offset.astype(np.float64) / 2
    sizes = np.maximum(values, offset).astype(np.uint64) - np.minimum(values, offset).astype(np.uint64)
    return np.where(values < offset, -0.5, 0.5) * sizes


def _typical(deviations: Array) -> float:
    """The median of those that are not zero."""
    deviations = np.sort(deviations[deviations > 0])
    return float(deviations[len(deviations) // 2]) if len(deviations) else 0.0


def _normalise(values: Array, offset: Array, exponent: int, out: Floats) -> None:
    exact = np.promote_types(values.dtype, np.float32).type
    scale = exact(2.0**-exponent)
    if _is_wide_integer(values.dtype):
        np.multiply(_half_differences(values, offset), 2 * scale, out=out)
    elif exponent > 0:  # Scaled down first, the difference cannot overflow.
        np.subtract(np.multiply(values, scale, dtype=exact), exact(offset) * scale, out=out)
    else:
        np.multiply(np.subtract(values, exact(offset), dtype=exact), scale, out=out)


@cache
def _range_of(dtype: np.dtype[Any]) -> tuple[float, float]:
    if dtype.kind == "f":
        return float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    return (0.0, 1.0) if dtype.kind == "b" else (float(np.iinfo(dtype).min), float(np.iinfo(dtype).max))
