"""Holes on the image's border, where patches are seen from one side and the search has half its window."""

from itertools import pairwise

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import PAD
from kcfa_fast._core.types import Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels

from .holes import Holes
from .smoothness import Smoothness

UNLIKE = 0.13  # the neighbours' mean squared distance, over the third derivative's energy; few holes pass it
SOFT = 0.9  # the mean smoothness from which interpolation is a fair second guess
LARGEST = 1000  # pixels; interpolation overshoots in a larger hole
INTERPOLATED_SHARE = 0.5


def soft_at_border(canvas: Canvas, holes: Holes, smoothness: Smoothness) -> Pixels:
    """The pixels of deep holes that lie on the border, in soft surroundings."""
    if not holes.any_deep:
        return holes.pixels[:0]
    (rows, columns), (height, width) = holes.coordinates, canvas.state.shape
    touching = (rows == PAD) | (rows == height - PAD - 1) | (columns == PAD) | (columns == width - PAD - 1)
    return holes.pixels[touching & holes.seeded & (smoothness.smooth > SOFT)]


def interpolated_shares(
    canvas: Canvas, holes: Holes, seeds: Pixels, distance: Floats, smoothness: Smoothness, kernels: Kernels
) -> Floats:
    """Each missing pixel's share of biharmonic fill: some in a seed's hole if no patch resembles it."""
    shares = np.zeros(len(holes.pixels), np.float32)
    members, starts, _, _ = kernels.connected_holes(canvas.state, seeds)
    for start, stop in pairwise(starts.tolist()):
        pixels = members[start:stop]
        own = holes.pixels.searchsorted(pixels)
        is_unlike = distance.take(pixels).sum() > UNLIKE * smoothness.third[own].sum()
        if is_unlike and smoothness.smooth[own].mean() > SOFT and len(pixels) <= LARGEST:
            shares[own] = INTERPOLATED_SHARE
    return shares
