"""Moving a crop's numbers between the caller's dtype and scale and a canvas."""

import math
from functools import cache
from typing import Any

import numpy as np

from kcfa_fast._core.canvas import INNER, Canvas
from kcfa_fast._core.constants import PAD
from kcfa_fast._core.types import Array, Bools, Floats
from kcfa_fast._kernels.protocol import Kernels

from .window import Crop

LARGEST = 2.0**30  # values are clipped here, in typical contrasts, so that sums of squares stay finite
SCALE_STEP = 8  # channels whose contrasts differ by fewer powers of two share one scale, as colours must
SAMPLES = 256  # enough to set a plane's offset and scale
LARGEST_UINT64 = math.nextafter(2.0**64, 0)


class RegionNormaliser:
    """A crop's canvas, and the way back from it. Each channel has an offset, and a power of two as scale."""

    def __init__(self, crop: Crop, kernels: Kernels) -> None:
        values = crop.values
        self._dtype, self._kernels = values.dtype, kernels
        self.canvas = Canvas.blank(values.shape[2], *crop.state.shape)
        self.canvas.state[INNER] = crop.state

        rows, columns = self.canvas.coordinates(self.canvas.boundary) - PAD
        sample = values[rows, columns]
        self._offsets = np.sort(sample, axis=0)[len(sample) // 2]
        self._exponents = self._choose_exponents(crop, np.abs(half_differences(sample, self._offsets)))
        self._encode(values, crop.usable, self.canvas.planes, INNER)

    @property
    def unit(self) -> float:
        """The size of the canvas's 1, in the units of the first channel."""
        return math.ldexp(1.0, self._exponents[0])

    def planes(self, values: Array, usable: Bools) -> Floats:
        """Other values of the same channels in the canvas's units, and 0 where they are not usable."""
        planes = np.empty((values.shape[2], *usable.shape), np.float32)
        self._encode(values, usable, planes, ...)
        planes *= usable.astype(np.float32)
        return planes

    def _encode(self, values: Array, usable: Bools, planes: Floats, inner: Any) -> None:
        if is_narrow_integer(values.dtype):
            dtype = np.int16 if values.dtype.kind == "i" else f"u{values.itemsize}"
            offsets, scales = (
                self._offsets.astype(np.float32),
                np.exp2(np.negative(self._exponents), dtype="f4"),
            )
            self._kernels.to_planes(np.require(values, dtype, "A"), offsets, scales, planes[inner])
            return
        with np.errstate(all="ignore"):  # what lies under the mask may be anything
            for channel, plane in enumerate(planes[inner]):
                _normalise(values[..., channel], self._offsets[channel], self._exponents[channel], plane)
        np.copyto(planes[inner], 0, where=~usable)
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
                    contrasts[channel] = _typical(np.abs(half_differences(others, offset)))
        common = math.frexp(contrast or max(contrasts))[1]
        steps = (int((math.frexp(own)[1] - common) / SCALE_STEP) if own else 0 for own in contrasts)
        return [_limited(common + SCALE_STEP * step, self._dtype) for step in steps]

    def values(self, filled: Floats) -> Array:
        """The canvas's (C, N) values in the image's dtype."""
        return _restored(filled, np.ldexp(1.0, self._exponents)[:, None], self._offsets[:, None])

    def errors(self, filled: Floats, variance: Floats) -> Array:
        """The RMS error of each channel in the image's units, as (C, N)."""
        with np.errstate(over="ignore"):
            return np.sqrt(variance) * np.ldexp(1.0, self._exponents)[:, None]


def normalised_plane(values: Array, usable: Bools) -> Floats:
    """One plane of any dtype and scale with a typical contrast near 1, and 0 where it is not usable."""
    plane, step = np.zeros(usable.shape, np.float32), math.isqrt(usable.size // SAMPLES) + 1
    for sample in values[::step, ::step][usable[::step, ::step]], None:
        sample = values[usable] if sample is None else sample  # The first may have missed what little varies.
        offset = np.sort(sample)[len(sample) // 2] if len(sample) else None
        if offset is not None and (contrast := _typical(np.abs(half_differences(sample, offset)))):
            with np.errstate(all="ignore"):
                _normalise(values, offset, _limited(math.frexp(contrast)[1], values.dtype), plane)
            np.copyto(plane, 0, where=~usable)
            return np.clip(plane, -LARGEST, LARGEST, out=plane)
    return plane


def weighted_mean(values: Array, weights: Array, are_classes: Array) -> Array:
    """Along the first axis, in the values' dtype. Of classes, the heaviest is taken."""
    heaviest = np.take_along_axis(values, weights.argmax(axis=0)[None], axis=0)[0]
    halves = sum(
        weight * half_differences(own, heaviest) for own, weight in zip(values, weights, strict=True)
    )
    return np.where(are_classes, heaviest, _restored(np.asarray(halves), np.array(2.0), heaviest))


def _restored(steps: Array, scales: Array, offsets: Array) -> Array:
    """``steps * scales + offsets`` in the offsets' dtype."""
    dtype = offsets.dtype
    if _is_wide_integer(dtype):
        steps = np.rint(steps * scales)
        sizes = np.minimum(np.abs(steps), LARGEST_UINT64).astype(np.uint64)
        return (offsets.astype(np.uint64) + np.where(steps < 0, -sizes, sizes)).astype(dtype)
    low, high = _range_of(dtype)
    if is_narrow_integer(dtype):
        restored = steps * scales.astype(steps.dtype)
        restored += offsets
        return np.rint(restored, out=restored).clip(low, high, out=restored).astype(dtype)
    # Halved until they are clipped, values near the largest float64 cannot overflow.
    halves = steps * (scales / 2)
    halves += offsets.astype(np.float64) / 2
    restored = np.clip(halves, low / 2, high / 2, out=halves)
    restored *= 2
    return (restored if dtype.kind == "f" else np.rint(restored, out=restored)).astype(dtype)


def _limited(exponent: int, dtype: np.dtype[Any]) -> int:
    limit = np.finfo(np.promote_types(dtype, np.float32)).maxexp - 2
    return min(max(exponent, -limit), limit)


def is_narrow_integer(dtype: np.dtype[Any]) -> bool:
    """Whether float32 holds the dtype's values with bits to spare."""
    return dtype.kind != "f" and dtype.itemsize <= 2


def _is_wide_integer(dtype: np.dtype[Any]) -> bool:
    """Whether float64 would round the dtype's values."""
    return dtype.kind in "iu" and dtype.itemsize == 8


def half_differences(values: Array, offset: Array) -> Array:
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
        np.multiply(half_differences(values, offset), 2 * scale, out=out)
    elif exponent > 0:  # Scaled down first, the difference cannot overflow.
        np.subtract(np.multiply(values, scale, dtype=exact), exact(offset) * scale, out=out)
    else:
        np.multiply(np.subtract(values, exact(offset), dtype=exact), scale, out=out)


@cache
def _range_of(dtype: np.dtype[Any]) -> tuple[float, float]:
    if dtype.kind == "f":
        return float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    return (0.0, 1.0) if dtype.kind == "b" else (float(np.iinfo(dtype).min), float(np.iinfo(dtype).max))
