"""Keeping hot pixels and stray no-data values away from deep holes, whose fill draws on distant pixels."""

import numpy as np

from ..._canvas import CELL, KNOWN, VOID, Canvas
from ..._kernels import Kernels
from ..._types import Floats, Pixels
from .limits import NEARBY_CELLS

HOT_CELLS = 4  # a cluster of hot pixels touches no more; a thin line through the hole touches more
MARGIN = 8  # a value this many ranges beyond the range round the holes is an outlier


class Surroundings:
    """The range of the known values round some holes. Bounds are maxima, then negated minima."""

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
        self._tame = (usual + MARGIN * np.tile(np.add(*np.split(usual, 2)).clip(0), 2))[:, None]
        self.any_outlier = bool((values.max(axis=1, keepdims=True) > self._tame).any())
        self._any_nearby = bool((nearby > self._tame).any())
        self.bounds = np.where(nearby <= self._tame, nearby, -np.inf).max(axis=1, keepdims=True)

    def without_outliers(self, canvas: Canvas) -> Canvas:
        """The canvas itself if it has none, or else a copy in which they are voids."""
        if not self.any_outlier:
            return canvas
        highest, negated = np.split(self._tame[..., None], 2)
        planes = np.clip(canvas.planes, -negated, highest)
        wild = (planes != canvas.planes).any(axis=0) & (canvas.state == KNOWN)
        state = np.where(wild, np.uint8(VOID), canvas.state)
        highest, negated = np.split(self.bounds[..., None], 2)
        np.copyto(planes, np.clip(planes, -negated, highest), where=wild)
        return Canvas(planes, state if (state == KNOWN).any() else canvas.state)

    def void_nearby_outliers(self, canvas: Canvas) -> bool:
        """In place; returns whether there are any. Distant ones stay for thin holes: they may be stars."""
        if not self._any_nearby:
            return False
        tamed = self.without_outliers(canvas)
        near = self._near.repeat(CELL, axis=0).repeat(CELL, axis=1)
        cells = np.s_[..., : near.shape[0], : near.shape[1]]
        np.copyto(canvas.planes[cells], tamed.planes[cells], where=near)
        np.copyto(canvas.state[cells], tamed.state[cells], where=near)
        return True
