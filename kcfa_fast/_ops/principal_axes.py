"""The colours that searches compare."""

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import KNOWN
from kcfa_fast._core.types import Floats


def principal_axes(canvas: Canvas, count: int) -> Floats:
    """The directions in which the channels change most between known neighbours beside the holes."""
    if len(canvas.planes) == 1:
        return np.ones((1, 1), np.float32)
    boundary, flat = canvas.boundary, canvas.flat
    beside = canvas.neighbours(boundary)
    beside = np.where(canvas.state.take(beside) == KNOWN, beside, boundary[::-1])
    changes = (flat.take(beside, axis=1) - flat.take(boundary, axis=1)[:, None]).astype(np.float64)
    vectors = np.linalg.eigh(np.einsum("aij,bij->ab", changes, changes))[1]
    return np.ascontiguousarray(vectors.T[::-1][:count], np.float32)
