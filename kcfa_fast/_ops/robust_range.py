"""Keeping hot pixels and stray no-data values away from deep holes, whose fill draws on distant pixels."""

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import CELL, EXCLUDED, KNOWN
from kcfa_fast._core.types import Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels

from .value_range import NEARBY_CELLS, highest_and_lowest

HOT_CELLS = 4  # a cluster of hot pixels touches no more; a thin line through the hole touches more
MARGIN = 8  # a value this many ranges beyond the range round the holes is an outlier


class RobustRange:
    """The range of the known values round some holes."""

    def __init__(self, extremes: Floats, cells: Pixels, kernels: Kernels) -> None:
        marked = np.zeros_like(extremes[:1])
        marked.put(cells, 1)
        known = (extremes[0] > -np.inf).ravel()
        self._near = kernels.maximum(marked, NEARBY_CELLS)[0] > 0
        near = known & self._near.ravel()
        values = extremes.reshape(len(extremes), -1)
        nearby = values.compress(near if near.any() else known, axis=1)
        rank = -1 - min(HOT_CELLS, nearby.shape[1] // (4 * HOT_CELLS))
        usual = np.partition(nearby, rank, axis=1)[:, rank]
        self._limits = (usual + MARGIN * np.tile(np.subtract(*highest_and_lowest(usual)).clip(0), 2))[:, None]
        self.any_outlier = bool((values.max(axis=1, keepdims=True) > self._limits).any())
        self._any_nearby = bool((nearby > self._limits).any())
        self.bounds = np.where(nearby <= self._limits, nearby, -np.inf).max(axis=1, keepdims=True)

    def without_outliers(self, canvas: Canvas) -> Canvas:
        """The canvas itself if it has none, or else a copy in which they are excluded pixels."""
        if not self.any_outlier:
            return canvas
        highest, lowest = highest_and_lowest(self._limits[..., None])
        planes = np.clip(canvas.planes, lowest, highest)
        wild = (planes != canvas.planes).any(axis=0) & (canvas.state == KNOWN)
        state = np.where(wild, np.uint8(EXCLUDED), canvas.state)
        highest, lowest = highest_and_lowest(self.bounds[..., None])
        np.copyto(planes, np.clip(planes, lowest, highest), where=wild)
        return Canvas(planes, state if (state == KNOWN).any() else canvas.state)

    def exclude_nearby_outliers(self, canvas: Canvas) -> bool:
        """In place; returns whether there are any. Distant ones stay for thin holes: they may be stars."""
        if not self._any_nearby:
            return False
        without_outliers = self.without_outliers(canvas)
        near = self._near.repeat(CELL, axis=0).repeat(CELL, axis=1)
        cells = np.s_[..., : near.shape[0], : near.shape[1]]
        np.copyto(canvas.planes[cells], without_outliers.planes[cells], where=near)
        np.copyto(canvas.state[cells], without_outliers.state[cells], where=near)
        return True
