"""The missing pixels of one level, and how deep they lie."""

import numpy as np

from ..._canvas import CELL, HOLE, KNOWN, Canvas
from ..._kernels import Kernels
from ..._types import Array

SEED_MARGIN = 2  # a deep hole's seed reaches this much further than its depth, into its corners


class Holes:
    def __init__(self, canvas: Canvas, thin_depth: int, kernels: Kernels) -> None:
        state = canvas.state
        self.pixels = canvas.holes()
        self.rows, self.columns = np.divmod(self.pixels, state.shape[1])
        self._cells = self.rows // CELL * (state.shape[1] // CELL) + self.columns // CELL
        self.squared_depth = kernels.squared_distance(state == KNOWN, thin_depth + 1)
        self.deep = self.squared_depth.take(self.pixels) > thin_depth**2
        self.seeded = self.deep  # the deep pixels and the rim round them, but not thin holes that touch it
        if self.deep.any():
            reach = thin_depth + SEED_MARGIN
            distance = kernels.squared_distance((self.squared_depth > thin_depth**2) & (state == HOLE), reach)
            self.seeded = distance.take(self.pixels) < reach**2

    def sample(self, cells: Array) -> Array:
        """Each missing pixel's value in one grid of cells, or in a stack of them."""
        return cells.reshape(*cells.shape[:-2], -1).take(self._cells, axis=-1)
