"""Biharmonic interpolation by conjugate gradients."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from kcfa_fast._core.constants import BIHARMONIC_CHANNELS, EXCLUDED
from kcfa_fast._core.types import Array, Bytes, Floats, Pixels


class Biharmonic:
    """Minimises ``|L u|^2`` over some pixels; ``L`` is the Laplacian of the grid less its excluded pixels."""

    def __init__(self, state: Bytes, pixels: Pixels) -> None:
        present = np.flatnonzero(state < EXCLUDED)
        beside = present[:, None] + (-1, 1, -state.shape[1], state.shape[1])
        linked = state.take(beside) < EXCLUDED
        ends = np.repeat(present, linked.sum(axis=1)), beside[linked]
        links = sparse.csr_array((np.ones(len(ends[0])), ends), shape=(state.size, state.size))
        laplacian = sparse.csr_array(sparse.diags_array(links.sum(axis=1)) - links)
        self._rows = laplacian[pixels] @ laplacian
        self._system = self._rows[:, pixels]
        self._pixels = pixels
        self._groups = csgraph.connected_components(abs(self._system), directed=False)[1]

    def solve(
        self,
        planes: Floats,
        tolerance: float,
        iterations: int,
        part: int,
        parts: int,
        report: Callable[[], object],
    ) -> None:
        """Interpolate in place from the present values. Part 0 does all the work."""
        flat = planes.reshape(len(planes), -1)
        for first in range(0, len(planes) if part == 0 else 0, BIHARMONIC_CHANNELS):
            report()
            values = flat[first : first + BIHARMONIC_CHANNELS]
            values[:, self._pixels] += self._descend(-(self._rows @ values.T), tolerance, iterations).T

    def _descend(self, gradient: Array, tolerance: float, iterations: int) -> Array:
        """Conjugate gradients, with each group of linked pixels stepping and stopping on its own."""

        def dot(a: Array, b: Array) -> Array:
            return np.stack([np.bincount(self._groups, column)[self._groups] for column in (a * b).T], axis=1)

        def ratio(a: Array, b: Array) -> Array:
            return np.divide(a, b, out=np.zeros_like(a), where=b > 0)

        change, step, norm = np.zeros_like(gradient), gradient, dot(gradient, gradient)
        enough = norm.max(axis=1, keepdims=True) * tolerance**2
        for _ in range(iterations):
            active = norm.max(axis=1, keepdims=True) > enough
            if not active.any():
                break
            image = self._system @ step
            length = active * ratio(norm, dot(step, image))
            change += length * step
            gradient = gradient - length * image
            previous, norm = norm, dot(gradient, gradient)
            step = gradient + ratio(norm, previous) * step
        return change
