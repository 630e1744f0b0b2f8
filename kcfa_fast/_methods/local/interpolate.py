"""Biharmonic interpolation."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..._canvas import HOLE, KNOWN, PAD, VOID, Canvas
from ..._kernels import Kernels
from ..._threads import Crew
from ..._types import Bytes, Floats, Pixels

THREADED_PIXELS = 1500  # fewer are interpolated faster than a thread can be woken
SHALLOW = 6  # conjugate gradients converge in a hole this deep
BUDGET = 2 * 10**7  # pixels times iterations; a wider hole keeps more of its start from half the size
FEWEST_ITERATIONS = 30


class Accuracy(NamedTuple):
    tolerance: float  # the share of the first residual at which conjugate gradients stop
    iterations: int


ROUGH = Accuracy(0.04, 25)  # enough for a start
EXACT = Accuracy(1e-5, 300)  # about the precision of float32
DEEP = Accuracy(1e-5, 1000)  # the iterations needed grow with the square of the depth


def interpolate(
    planes: Floats, state: Bytes, pixels: Pixels, accuracy: Accuracy, kernels: Kernels, crew: Crew
) -> None:
    """Move the pixels towards the values that minimise the squared Laplacian."""
    if len(pixels):
        system = kernels.Biharmonic(state, pixels)
        parts = crew.threads if len(pixels) > THREADED_PIXELS else 1
        iterations = min(accuracy.iterations, max(BUDGET // len(pixels), FEWEST_ITERATIONS))
        solve = partial(system.solve, planes, accuracy.tolerance, iterations, parts=parts, report=crew.check)
        crew.share(0).run(solve, range(parts))


def interpolate_deep(canvas: Canvas, pixels: Pixels, kernels: Kernels, crew: Crew) -> None:
    """Interpolate from coarse to fine, since conjugate gradients are slow to move a wide hole's middle."""
    state = np.where(canvas.state < VOID, np.uint8(KNOWN), canvas.state)
    state.put(pixels, HOLE)
    if kernels.squared_distance(state == KNOWN, SHALLOW + 1).take(pixels).max(initial=0) > SHALLOW**2:
        coarse = halve_round(Canvas(canvas.planes, state), pixels, kernels)
        coarse.pull_push(kernels)
        interpolate_deep(coarse, coarse.holes, kernels, crew)
        kernels.enlarge(coarse.planes, canvas.planes, pixels)
    interpolate(canvas.planes, canvas.state, pixels, DEEP, kernels, crew)


def halve_round(canvas: Canvas, pixels: Pixels, kernels: Kernels) -> Canvas:
    """The canvas at half the size, where each block that holds one of the pixels is a hole.

    The mean of a part of a block belongs to another place, which would bend a smooth surface.
    """
    coarse = canvas.halved(kernels)[0]
    state = coarse.state.copy()
    state[tuple((canvas.places(pixels) + PAD) // 2)] = HOLE
    return Canvas(coarse.planes, state) if (state == KNOWN).any() else coarse
