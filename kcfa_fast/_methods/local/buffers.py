"""The planes that the regression reads and writes, for one level of the pyramid."""

from typing import NamedTuple

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.types import Bytes, Floats
from kcfa_fast._kernels.arguments import RegressionBuffers
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.value_range import NEARBY_CELLS, known_range

from .params import RING_CAP, LocalParams

MISSING_SIGMA = 2.0  # the part of a patch that carries most of its weight
EXCLUDED_WEIGHT = 8  # an excluded pixel is never filled, so it spoils a candidate as much as this many holes
PATCH_CELLS = 2  # a patch reaches this many cells from its centre's
ERROR_TERMS = 3  # the neighbours' distance, which may be had alone; residual variance; disagreement


class Survey(NamedTuple):
    """What depends on the known pixels alone."""

    weight_classes: Bytes  # these three as in `RegressionBuffers`
    penalty: Floats
    spread: Floats
    bounds: Floats  # a column for each cell's surroundings, and two more for the whole canvas


def survey(state: Bytes, extremes: Floats, params: LocalParams, kernels: Kernels) -> Survey:
    classes, missing = kernels.classify_pixels(
        state, RING_CAP, params.hole_penalty, EXCLUDED_WEIGHT * params.hole_penalty
    )
    in_patch, overall = kernels.maximum(extremes, PATCH_CELLS), known_range(extremes)
    highest, negated = in_patch.reshape(2, -1, *in_patch.shape[1:])
    nearby = kernels.maximum(in_patch, NEARBY_CELLS - PATCH_CELLS).reshape(len(extremes), -1)
    return Survey(
        classes,
        kernels.blur(missing, MISSING_SIGMA)[0],
        np.maximum.reduce(highest + negated, initial=0),
        np.minimum(np.concatenate([nearby, overall, overall], axis=1), overall),
    )


def allocate_buffers(
    canvas: Canvas, axes: Floats, smoothness: Floats, known: Survey, error_terms: int, kernels: Kernels
) -> RegressionBuffers:
    channels = len(canvas.planes)
    canvas.repeat_edges()
    # The running averages share one block, which is large enough for the system's big pages.
    averages = np.zeros((channels + 1 + error_terms, *canvas.state.shape), np.float32)
    return RegressionBuffers(
        planes=canvas.planes,
        components=kernels.project(axes, canvas.planes),
        axes=axes,
        weight_classes=known.weight_classes,
        penalty=known.penalty,
        spread=known.spread,
        smoothness=smoothness,
        residual=averages[:channels],
        confidence=averages[channels],
        distance=averages[channels + 1 : channels + 2],
        variance_terms=averages[channels + 2 :],
    )
