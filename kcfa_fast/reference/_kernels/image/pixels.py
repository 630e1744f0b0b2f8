"""Reading and writing the pixels of a canvas."""

from itertools import pairwise

import numpy as np

from kcfa_fast._core.constants import KNOWN
from kcfa_fast._core.types import Array, Box, Bytes, Floats, Pixels


def to_planes(values: Array, offsets: Floats, scales: Floats, out: Floats) -> None:
    """Write (H, W, C) values of uint8, uint16 or int16 as planes, less their offsets and scaled."""
    out[...] = ((values - offsets) * scales).transpose(2, 0, 1)


def mix_pixels(
    planes: Floats,
    pixels: Pixels,
    residual: Floats,
    residual_shares: Floats,
    start: Floats,
    start_shares: Floats,
) -> None:
    """Add a share of the residual to each pixel, and then move it a share of the way to its start."""
    for plane, rest, first in zip(planes, residual, start, strict=True):
        values = plane.take(pixels) + residual_shares * rest.take(pixels)
        plane.put(pixels, values + start_shares * (first - values))


def clip_pixels(planes: Floats, pixels: Pixels, bounds: Floats, columns: Pixels) -> None:
    """Clip each pixel to its column of bounds: the channels' maxima, and then their negated minima."""
    for plane, highest, negated in zip(planes, *np.split(bounds[:, columns], 2), strict=True):
        plane.put(pixels, np.minimum(np.maximum(plane.take(pixels), -negated), highest))


def run_extremes(planes: Floats, pixels: Pixels, starts: Pixels) -> Floats:
    """The lowest and the highest values of each run of pixels, as (2, C, runs); zeros for an empty run."""
    extremes = np.zeros((2, len(planes), len(starts) - 1), np.float32)
    for run, (start, stop) in enumerate(pairwise(starts)):
        if stop > start:
            values = planes.reshape(len(planes), -1)[:, pixels[start:stop]]
            extremes[..., run] = values.min(axis=1), values.max(axis=1)
    return extremes


def has_bold_edge(planes: Floats, state: Bytes, box: Box, limits: Floats) -> bool:
    """Whether three known pixels in a line within the box both step and bend by more than a limit."""
    planes, known, limits = planes[:, box[0], box[1]], state[box] == KNOWN, limits[:, None, None]
    for values, flags in (planes, known), (planes.swapaxes(1, 2), known.T):
        steps = np.diff(values)
        bold = (np.abs(steps[..., 1:]) > limits) & (np.abs(np.diff(steps)) > limits)
        if (bold & flags[:, 2:] & flags[:, 1:-1] & flags[:, :-2]).any():
            return True
    return False


def covariances(planes: Floats, state: Bytes, pixels: Pixels) -> tuple[Array, int]:
    """The sums of products of the channels' first differences and of their Laplacians, and their number.

    They are taken at each neighbour of the pixels whose whole stencil is known.
    """
    moves = np.array([0, -state.shape[1], -1, 1, state.shape[1]])
    stencils = np.add.outer(moves, np.add.outer(moves[1:], pixels).ravel())
    values = planes.reshape(len(planes), -1)[:, stencils[:, (state.take(stencils) == KNOWN).all(axis=0)]]
    changes = (values[:, 1:] - values[:, :1]).astype(np.float64)
    laplacians = changes.sum(axis=1)
    sums = np.einsum("adi,bdi->ab", changes, changes), np.einsum("ai,bi->ab", laplacians, laplacians)
    return np.array(sums), laplacians.shape[1]
