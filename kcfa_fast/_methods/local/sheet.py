"""The planes that the regression reads and writes, for one level of the pyramid."""

import numpy as np

from ..._canvas import HOLE, KNOWN, SEEDED, VOID, Canvas
from ..._kernels import Kernels
from ..._transfer import rim_sample
from ..._types import Floats, Pixels
from .model import RING_CAP, UNFILLED, Model

CROWDING_SIGMA = 2.0  # the part of a patch that carries most of its weight
VOID_CROWDING = 8  # a void is never filled, so it spoils a candidate as much as this many holes
PATCH_CELLS = 2  # a patch reaches this many cells from its centre's


class Sheet:
    def __init__(
        self,
        canvas: Canvas,
        axes: Floats,
        smoothness: Floats,
        extremes: Floats,
        model: Model,
        assess: bool,
        kernels: Kernels,
    ) -> None:
        state, channels = canvas.state, len(canvas.planes)
        hole = (state == HOLE) | (state == SEEDED)
        canvas.repeat_edges()
        self.planes = canvas.planes
        self.axes = axes
        self.guides = project(axes, canvas.planes)
        self.smoothness = smoothness
        self.roles = kernels.squared_distance(hole, RING_CAP).astype(np.uint8) * (state == KNOWN) + hole * (
            state + np.uint8(UNFILLED - HOLE)
        )
        spoiled = hole + (state == VOID) * np.uint8(VOID_CROWDING)
        self.crowding = kernels.blur(spoiled[None].astype(np.float32), CROWDING_SIGMA)[0]
        self.penalty = 1 + np.float32(model.hole_penalty) * self.crowding
        ranges = kernels.maximum(extremes, PATCH_CELLS)
        self.spread = np.maximum((ranges[:channels] + ranges[channels:]).max(axis=0), 0)
        self.residual = np.zeros_like(canvas.planes)
        self.confidence = np.zeros(state.shape, np.float32)
        self.doubt = np.zeros((3 if assess else 0, *state.shape), np.float32)


def project(axes: Floats, planes: Floats) -> Floats:
    guides: Floats = np.einsum("gc,c...->g...", axes, planes)
    return guides


def principal_axes(canvas: Canvas, holes: Pixels, count: int) -> Floats:
    """The directions in which the channels change most between known neighbours beside the holes."""
    if len(canvas.planes) == 1:
        return np.ones((1, 1), np.float32)
    state, width = canvas.state.ravel(), canvas.state.shape[1]
    rim = rim_sample(canvas.state, holes)
    beside = rim[:, None] + (-width, -1, 1, width)
    beside = np.where(state[beside] == KNOWN, beside, np.roll(rim, 1)[:, None])
    changes = (canvas.flat[:, beside] - canvas.flat[:, rim, None]).astype(np.float64)
    vectors = np.linalg.eigh(np.einsum("aij,bij->ab", changes, changes))[1]
    return np.ascontiguousarray(vectors.T[::-1][:count], np.float32)
