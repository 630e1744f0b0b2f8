"""Smooth pyramids of plain planes, and moving cells by a flow."""

import numpy as np
from scipy import ndimage

from kcfa_fast._core.constants import CELL
from kcfa_fast._core.types import Array, Floats


def halve(planes: Floats) -> Floats:
    """The planes at half the size, by the taps 1, 3, 3, 1; edges repeat."""
    for axis in 1, 2:
        smooth = ndimage.correlate1d(planes, np.array([1, 3, 3, 1]) / 8, axis, mode="nearest", origin=-1)
        planes = smooth.take(range(0, planes.shape[axis], 2), axis)
    return planes


def enlarged(coarse: Array, factor: int, shape: tuple[int, ...]) -> Array:
    """Bilinear interpolation, in the last two axes, between the centres of squares of that side."""
    for axis in -2, -1:
        last = coarse.shape[axis] - 1
        places = np.clip((np.arange(shape[axis]) + 0.5) / factor - 0.5, 0, last)
        before = places.astype(int)
        share = (places - before).astype(np.float32).reshape(-1, *[1] * (-1 - axis))
        coarse = (1 - share) * coarse.take(before, axis) + share * coarse.take(before + 1, axis, mode="clip")
    return coarse


def add_doubled(planes: Floats, coarse: Floats, weights: Floats) -> None:
    """Add planes of half the size, enlarged bilinearly and weighted. The weights broadcast."""
    planes += weights * enlarged(coarse, 2, planes.shape)


def warp(planes: Floats, flow: Floats) -> Floats:
    """Each cell sampled bicubically at its own offset, which is (2, rows, columns); edges repeat."""
    shape = np.array(planes.shape[1:])[:, None, None]
    pixels = np.indices(planes.shape[1:])
    places = pixels + np.clip(flow[:, pixels[0] // CELL, pixels[1] // CELL], -shape, shape)
    result = np.zeros(planes.shape)
    for step in np.ndindex(4, 4):
        taken = np.floor(places).astype(int) + np.array(step)[:, None, None] - 1
        away = np.abs(taken - places)
        # Catmull and Rom's weights
        taps = np.where(away < 1, 1 - away**2 * (2.5 - 1.5 * away), -0.5 * (away - 1) * (away - 2) ** 2)
        rows, columns = np.clip(taken, 0, shape - 1)
        result += taps[0] * taps[1] * planes[:, rows, columns]
    return result.astype(np.float32)
