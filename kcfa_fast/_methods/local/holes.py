"""The missing pixels of one level, and how deep they lie."""

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import KNOWN
from kcfa_fast._core.types import Array, Bools
from kcfa_fast._kernels.protocol import Kernels

DEEPEST = 10  # depth that is measured; no step asks about a greater one
SEED_MARGIN = 2  # a deep hole's seed reaches this much further than its depth, into its corners


class Holes:
    """Each array of flags has one for each missing pixel."""

    def __init__(self, canvas: Canvas, thin_depth: int, kernels: Kernels) -> None:
        state = self._state = canvas.state
        self._kernels = kernels
        self.pixels = canvas.holes
        self.coordinates = canvas.hole_coordinates
        self.cells = canvas.cells(self.coordinates)
        self.squared_depth = kernels.squared_distance(state == KNOWN, DEEPEST + 1).take(self.pixels)
        self.thin_depth, self.deep = thin_depth, self.squared_depth > thin_depth**2
        self.any_deep = bool(np.count_nonzero(self.deep))
        self.seeded = self.near(self.deep, thin_depth + SEED_MARGIN) if self.any_deep else self.deep

    def near(self, chosen: Bools, reach: int) -> Bools:
        """The chosen pixels and those nearer than ``reach``: a deep hole, but not thin ones that touch it."""
        marked = np.zeros(self._state.shape, bool)
        marked.put(self.pixels[chosen], True)
        return self._kernels.squared_distance(marked, reach).take(self.pixels) < reach**2

    def sample(self, cells: Array) -> Array:
        """Each missing pixel's value in one grid of cells, or in a stack of them."""
        return cells.reshape(*cells.shape[:-2], -1).take(self.cells, axis=-1)
