"""Gathering patches, and their Gaussian Gram matrices."""

import numpy as np

from ..._types import Array


def gather(plane: Array, centres: Array, offsets: Array) -> Array:
    """One row for each centre, holding the plane's values at the offsets from it."""
    return plane.ravel()[centres[:, None] + offsets]


def gaussian_gram(a: Array, b: Array, gamma: float) -> Array:
    """``exp(-gamma |a_i - b_j|^2)`` for the rows of ``a`` and ``b``."""
    squared = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T
    return np.exp(-gamma * np.maximum(squared, 0))
