"""The planes that the regression reads and writes, for one level of the pyramid."""

import numpy as np

from ..._canvas import Canvas
from ..._kernels import Kernels
from ..._types import Floats
from .model import RING_CAP, UNFILLED, Model

CROWDING_SIGMA = 2.0  # the part of a patch that carries most of its weight
VOID_CROWDING = 8  # a void is never filled, so it spoils a candidate as much as this many holes
PATCH_CELLS = 2  # a patch reaches this many cells from its centre's
ERROR_TERMS = 3  # the neighbours' distance, which may be had alone; residual variance; disagreement


class Sheet:
    def __init__(
        self,
        canvas: Canvas,
        axes: Floats,
        smoothness: Floats,
        extremes: Floats,
        model: Model,
        error_terms: int,
        kernels: Kernels,
    ) -> None:
        channels = len(canvas.planes)
        canvas.repeat_edges()
        self.planes, self.axes, self.smoothness = canvas.planes, axes, smoothness
        self.guides = kernels.project(axes, canvas.planes)
        self.roles, spoiled = kernels.cast_roles(
            canvas.state, RING_CAP, UNFILLED, model.hole_penalty, VOID_CROWDING * model.hole_penalty
        )
        self.penalty = kernels.blur(spoiled, CROWDING_SIGMA)[0]
        ranges = kernels.maximum(extremes, PATCH_CELLS)
        self.spread = np.maximum.reduce(ranges[:channels] + ranges[channels:], initial=0)
        # The running averages share one block, which is large enough for the system's big pages.
        averages = np.zeros((channels + 1 + error_terms, *canvas.state.shape), np.float32)
        self.residual, self.confidence = averages[:channels], averages[channels]
        self.distance, self.doubt = averages[channels + 1 : channels + 2], averages[channels + 2 :]
