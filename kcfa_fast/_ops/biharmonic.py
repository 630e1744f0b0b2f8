"""Biharmonic interpolation."""

from functools import partial
from typing import NamedTuple

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import EXCLUDED, HOLE, KNOWN
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Bytes, Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels

from .pyramid import downsample_round

THREADED_PIXELS = 1500  # fewer are interpolated faster than a thread can be woken
SHALLOW = 6  # conjugate gradients converge in a hole this deep
BUDGET = 2 * 10**7  # pixels times iterations; a wider hole keeps more of its start from half the size
FEWEST_ITERATIONS = 30


class StoppingRule(NamedTuple):
    tolerance: float  # the share of the first residual at which conjugate gradients stop
    iterations: int


ROUGH = StoppingRule(0.1, 25)  # enough for a start
EXACT = StoppingRule(1e-5, 300)  # about the precision of float32
DEEP = StoppingRule(1e-5, 1000)  # the iterations needed grow with the square of the depth


def interpolate(
    planes: Floats, state: Bytes, pixels: Pixels, rule: StoppingRule, kernels: Kernels, scope: TaskScope
) -> None:
    """Move the pixels towards the values that minimise the squared Laplacian."""
    if len(pixels):
        system = kernels.Biharmonic(state, pixels)
        parts = scope.threads if len(pixels) > THREADED_PIXELS else 1
        iterations = min(rule.iterations, max(BUDGET // len(pixels), FEWEST_ITERATIONS))
        solve = partial(system.solve, planes, rule.tolerance, iterations, parts=parts, report=scope.check)
        scope.share(0).run(solve, range(parts))


def interpolate_deep(canvas: Canvas, pixels: Pixels, kernels: Kernels, scope: TaskScope) -> None:
    """Interpolate from coarse to fine, since conjugate gradients are slow to move a wide hole's middle."""
    state = np.where(canvas.state < EXCLUDED, np.uint8(KNOWN), canvas.state)
    state.put(pixels, HOLE)
    if kernels.squared_distance(state == KNOWN, SHALLOW + 1).take(pixels).max(initial=0) > SHALLOW**2:
        coarse = downsample_round(Canvas(canvas.planes, state), pixels, kernels)
        kernels.pull_push(coarse.planes, coarse.state)
        interpolate_deep(coarse, coarse.holes, kernels, scope)
        kernels.upsample(coarse.planes, canvas.planes, pixels)
    interpolate(canvas.planes, canvas.state, pixels, DEEP, kernels, scope)
