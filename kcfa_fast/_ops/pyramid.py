"""Image pyramids, and the pull-push interpolation of Gortler et al. (The Lumigraph, 1996)."""

import numpy as np

from kcfa_fast._core.canvas import INNER, Canvas
from kcfa_fast._core.constants import HOLE, KNOWN, OUTSIDE, PAD
from kcfa_fast._core.types import Bools, Pixels
from kcfa_fast._kernels.protocol import Kernels

LONE = 3  # pixels at half the size


def downsampled(canvas: Canvas, kernels: Kernels) -> tuple[Canvas, int]:
    """The canvas at half the size, and how many of its pixels are not known."""
    channels, height, width = canvas.planes[INNER].shape
    coarse = Canvas.blank(channels, (height + 1) // 2, (width + 1) // 2)
    return coarse, kernels.downsample(canvas.planes, canvas.state, coarse.planes, coarse.state)


def downsample_round(canvas: Canvas, pixels: Pixels, kernels: Kernels) -> Canvas:
    """The canvas at half the size, where each block that holds one of the pixels is a hole.

    The mean of a part of a block belongs to another place, which would bend a smooth surface. But a narrow
    strip of known pixels, far from any others, is all that holds the surface there.
    """
    coarse = downsampled(canvas, kernels)[0]
    state = coarse.state.copy()
    state[tuple((canvas.coordinates(pixels) + PAD) // 2)] = HOLE
    lone = (coarse.state == KNOWN) & (kernels.squared_distance(state == KNOWN, LONE) == LONE**2)
    state[lone] = KNOWN
    return Canvas(coarse.planes, state) if (state == KNOWN).any() else coarse


def pull_push(canvas: Canvas, kernels: Kernels) -> None:
    """Give every pixel that is not known a smooth average of the known ones round it."""
    coarse, unknown = downsampled(canvas, kernels)
    if unknown:
        pull_push(coarse, kernels)
    pixels = ((canvas.state != KNOWN) & (canvas.state != OUTSIDE)).ravel().nonzero()[0]
    kernels.upsample(coarse.planes, canvas.planes, pixels)


def spread_from(canvas: Canvas, given: Bools, kernels: Kernels) -> None:
    """Pull-push from the given pixels, if there are any, to all the others."""
    if given.any():
        state = np.where(canvas.state == OUTSIDE, canvas.state, ~given * np.uint8(HOLE))
        pull_push(Canvas(canvas.planes, state), kernels)
