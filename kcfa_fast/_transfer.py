"""Moving a region between the caller's dtype and scale and a canvas."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ._canvas import HOLE, INNER, PAD, VOID, Canvas
from ._input import Layer
from ._regions import CONTEXT, OVERLAP, Region, grow, within
from ._types import Array, Bools, Box, Floats, Pixels

ENOUGH_KNOWN = 256  # a region grows until it has about one patch's worth of pixels to learn from
LARGEST = 2.0**30  # values are clipped here, in typical contrasts, so that sums of squares stay finite


@dataclass(frozen=True)
class Fill:
    """The values for one region's missing pixels."""

    rows: Pixels
    columns: Pixels
    channels: list[int]
    values: Array  # (C, N)
    errors: Array | None  # (N,)

    def write(self, image: Array) -> None:
        for channel, values in zip(self.channels, self.values, strict=True):
            image[self.rows, self.columns, channel] = values


class Transfer:
    """A region's canvas, and the way back from it."""

    def __init__(self, layer: Layer, region: Region) -> None:
        self._layer, self._core = layer, region.core
        self._box, missing, usable = _enough_context(layer, region)
        self.canvas = Canvas.blank(len(layer.channels), *missing.shape)
        state = self.canvas.state[INNER]
        np.multiply(~usable, np.uint8(VOID), out=state)
        near = within(grow(region.core, OVERLAP, layer.mask.shape), self._box)
        state[near] -= missing[near] * np.uint8(VOID - HOLE)
        self._holes = self.canvas.holes

        crop = layer.image[self._box]
        rows, columns = self.canvas.places(self.canvas.rim) - PAD
        sample = crop[rows, columns].take(layer.channels, axis=1).astype(np.float64)
        self._offsets, contrast = _level_and_contrast(sample)
        if not contrast:
            contrast = _level_and_contrast(crop[usable][:, layer.channels].astype(np.float64))[1]
        exact = np.promote_types(crop.dtype, np.float32).type
        limit = np.finfo(exact).maxexp - 2
        self._exponent = min(max(math.frexp(contrast)[1], -limit), limit)
        self._load(crop, usable, exact)

    def _load(self, crop: Array, usable: Bools, exact: type[np.floating]) -> None:
        scale = exact(2.0**-self._exponent)
        planes = self.canvas.planes
        with np.errstate(all="ignore"):  # what lies under the mask may be anything
            for plane, channel, offset in zip(
                planes[INNER], self._layer.channels, self._offsets, strict=True
            ):
                np.multiply(np.subtract(crop[..., channel], exact(offset), dtype=exact), scale, out=plane)
        if crop.dtype.kind == "f" or crop.dtype.itemsize > 2:
            np.copyto(planes[INNER], 0, where=~usable)
            np.clip(planes, -LARGEST, LARGEST, out=planes)

    def result(self, error: Floats | None) -> Fill:
        """The filled pixels of the region's core, in the image's dtype."""
        rows, columns = self.canvas.places(self._holes)
        rows += self._box[0].start - PAD
        columns += self._box[1].start - PAD
        pixels = self._holes
        if self._core != self._box:
            (top, bottom), (left, right) = ((side.start, side.stop) for side in self._core)
            own = (rows >= top) & (rows < bottom) & (columns >= left) & (columns < right)
            rows, columns, pixels = rows[own], columns[own], pixels[own]
        values = self._restore(self.canvas.flat.take(pixels, axis=1))
        errors = None if error is None else self._rescale(error.take(pixels))
        return Fill(rows, columns, self._layer.channels, values, errors)

    def _rescale(self, values: Floats) -> Array:
        return np.multiply(values, 2.0**self._exponent, dtype=np.float64)  # NumPy 1 would keep float32

    def _restore(self, values: Floats) -> Array:
        dtype = self._layer.image.dtype
        restored = self._rescale(values)
        restored += self._offsets[:, None]
        if dtype.kind != "f":
            np.rint(restored, out=restored)
        low, high = _range_of(dtype)
        np.maximum(restored, low, out=restored)
        return np.minimum(restored, high, out=restored).astype(dtype)


@cache
def _range_of(dtype: np.dtype[Any]) -> tuple[float, float]:
    """The lowest and the highest float64 that the dtype can hold."""
    if dtype.kind == "f":
        return float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return float(low), math.nextafter(high, 0) if float(high) > high else float(high)


def _enough_context(layer: Layer, region: Region) -> tuple[Box, Bools, Bools]:
    """The box to read, and its missing and its usable pixels."""
    context = region.context
    while True:
        box = grow(region.core, context, layer.mask.shape)
        missing = layer.mask[box] != layer.mask.dtype.type(0)
        usable = ~missing
        if layer.source is not None:
            usable &= layer.source[box] != 0
        for channel in layer.channels:
            if layer.image.dtype.kind == "f":
                usable &= np.isfinite(layer.image[box][..., channel])
            if layer.hidden is not None:
                usable &= ~layer.hidden[box][..., channel]
        known = np.count_nonzero(usable)
        # A deep hole needs a fair sample of a distant source, not a sliver of its edge.
        distant = layer.source is not None and region.context > CONTEXT
        if known >= max(ENOUGH_KNOWN, np.count_nonzero(layer.mask[region.core]) if distant else 0) or (
            known and missing.size == layer.mask.size
        ):
            return box, missing, usable
        if missing.size == layer.mask.size:
            cause = (
                "the mask covers every pixel"
                if missing.all()
                else "each pixel outside the mask is NaN, infinite or outside source"
            )
            raise ValueError(f"nothing is known to fill from: {cause} (in a mask, non-zero means missing)")
        context *= 2


def _level_and_contrast(sample: Array) -> tuple[Array, float]:
    """Each channel's median, and the median of the deviations from it that are not zero."""
    level = np.sort(sample, axis=0)[len(sample) // 2]
    halves = np.sort(np.abs(sample / 2 - level / 2).max(axis=1))  # halved, so that nothing overflows
    halves = halves[halves > 0]
    return level, float(halves[len(halves) // 2]) if len(halves) else 0.0
