"""The planes that the regression reads and writes, for one level of the pyramid."""

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import UNFILLED
from kcfa_fast._core.types import Floats
from kcfa_fast._kernels.arguments import RegressionBuffers
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.value_range import highest_and_lowest

from .params import RING_CAP, LocalParams

MISSING_SIGMA = 2.0  # the part of a patch that carries most of its weight
EXCLUDED_WEIGHT = 8  # an excluded pixel is never filled, so it spoils a candidate as much as this many holes
PATCH_CELLS = 2  # a patch reaches this many cells from its centre's
ERROR_TERMS = 3  # the neighbours' distance, which may be had alone; residual variance; disagreement


def allocate_buffers(
    canvas: Canvas,
    axes: Floats,
    smoothness: Floats,
    extremes: Floats,
    params: LocalParams,
    error_terms: int,
    kernels: Kernels,
) -> RegressionBuffers:
    channels = len(canvas.planes)
    canvas.repeat_edges()
    classes, missing = kernels.classify_pixels(
        canvas.state, RING_CAP, UNFILLED, params.hole_penalty, EXCLUDED_WEIGHT * params.hole_penalty
    )
    highest, lowest = highest_and_lowest(kernels.maximum(extremes, PATCH_CELLS))
    # The running averages share one block, which is large enough for the system's big pages.
    averages = np.zeros((channels + 1 + error_terms, *canvas.state.shape), np.float32)
    return RegressionBuffers(
        planes=canvas.planes,
        components=kernels.project(axes, canvas.planes),
        axes=axes,
        weight_classes=classes,
        penalty=kernels.blur(missing, MISSING_SIGMA)[0],
        spread=np.maximum.reduce(highest - lowest, initial=0),
        smoothness=smoothness,
        residual=averages[:channels],
        confidence=averages[channels],
        distance=averages[channels + 1 : channels + 2],
        variance_terms=averages[channels + 2 :],
    )
