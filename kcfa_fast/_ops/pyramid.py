"""Image pyramids."""

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import HOLE, KNOWN, OUTSIDE, PAD
from kcfa_fast._core.types import Bools, Pixels
from kcfa_fast._kernels.protocol import Kernels

LONE = 3  # pixels at half the size


def downsampled(canvas: Canvas, kernels: Kernels) -> Canvas:
    coarse = canvas.blank_at_half_size()
    kernels.downsample(canvas.planes, canvas.state, coarse.planes, coarse.state)
    return coarse


def downsample_round(canvas: Canvas, pixels: Pixels, kernels: Kernels) -> Canvas:
    """The canvas at half the size, where each block that holds one of the pixels is a hole.

    The mean of a part of a block belongs to another place, which would bend a smooth surface. But a narrow
    strip of known pixels, far from any others, is all that holds the surface there.
    """
    coarse = downsampled(canvas, kernels)
    state = coarse.state.copy()
    state[tuple((canvas.coordinates(pixels) + PAD) // 2)] = HOLE
    lone = (coarse.state == KNOWN) & (kernels.squared_distance(state == KNOWN, LONE) == LONE**2)
    state[lone] = KNOWN
    return Canvas(coarse.planes, state) if (state == KNOWN).any() else coarse


def spread_from(canvas: Canvas, given: Bools, kernels: Kernels) -> None:
    """Pull-push from the given pixels, if there are any, to all the others."""
    if given.any():
        unknown = (canvas.state == OUTSIDE) | ~given
        kernels.pull_push(canvas.planes, unknown * np.uint8(HOLE))
