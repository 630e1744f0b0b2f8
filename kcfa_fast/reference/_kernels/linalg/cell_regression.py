"""A linear regression in each cell of an image."""

import numpy as np

from kcfa_fast._core.constants import CELL
from kcfa_fast._core.types import Floats

from ..image.resample import enlarged


def cell_products(planes: Floats, weight: Floats, guides: int) -> Floats:
    """Each cell's weighted sums of products, for planes of (variables, samples, H, W).

    The first variables are the guides, and the rest the targets. Each has its products with the guides before
    it, and then its square.
    """
    pairs = [(i, j) for i in range(len(planes)) for j in [*range(min(i, guides)), i]]
    sums = np.array([weight * (planes[i] * planes[j]).sum(axis=0) for i, j in pairs])
    for axis in 1, 2:
        sums = np.add.reduceat(sums, range(0, sums.shape[axis], CELL), axis)
    return sums


def solve_cells(sums: Floats, ridge: Floats) -> tuple[Floats, Floats]:
    """The slopes, as (targets, guides, rows, columns), and what they explain of each target's sum."""
    guides, cells = len(ridge), sums.shape[1:]
    rows, columns = np.tril_indices(guides)
    gram = np.zeros((guides, guides, *cells))
    gram[rows, columns] = gram[columns, rows] = sums[: len(rows)]
    gram[range(guides), range(guides)] += ridge
    cross = sums[len(rows) :].reshape(-1, guides + 1, *cells)[:, :guides]
    slopes = np.linalg.solve(gram.T, cross.T).T
    return np.ascontiguousarray(slopes, np.float32), (slopes * cross).sum(axis=1).astype(np.float32, "C")


def apply_slopes(slopes: Floats, planes: Floats) -> Floats:
    """The guides' sum for each target, weighted by the bilinearly enlarged slopes."""
    return np.einsum("ckyx,kgyx->cgyx", enlarged(slopes, CELL, planes.shape), planes, order="C")
