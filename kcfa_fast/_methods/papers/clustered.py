"""What comes before and after the fill, in both clustered methods."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..._canvas import Canvas
from ..._kernels import Clustered, Kernels
from ..local.limits import NEARBY_CELLS, within_known_range
from .clustering import Clustering
from .library import Library
from .workpiece import Workpiece


@contextmanager
def clustered(canvas: Canvas, model: Clustering, kernels: Kernels) -> Iterator[tuple[Workpiece, Clustered]]:
    """The smooth guess made here stays wherever no patch reaches, or there is nothing to learn from."""
    extremes = kernels.cell_extremes(canvas.planes, canvas.state)  # maxima, then negated minima
    canvas.pull_push(kernels)
    canvas.repeat_edges()
    work = Workpiece(canvas, model.patch_size, 1, kernels)
    yield work, kernels.Clustered(work, Library(work, model, kernels), model)

    limits = kernels.maximum(extremes, NEARBY_CELLS)
    limits[:, limits[0] < -limits[len(work.planes)]] = np.nan  # no known pixel is near
    nearby = limits.reshape(len(limits), -1).take(canvas.cells(canvas.hole_places), axis=1)
    canvas.put(canvas.holes, within_known_range(work.flat.take(work.holes, axis=1), extremes, nearby))
