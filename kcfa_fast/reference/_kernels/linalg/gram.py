"""Gaussian Gram matrices."""

import numpy as np

from kcfa_fast._core.types import Array


def gaussian_gram(a: Array, b: Array, gamma: float) -> Array:
    """``exp(-gamma |a_i - b_j|^2)`` for the rows of ``a`` and ``b``."""
    squared = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T
    return np.exp(-gamma * np.maximum(squared, 0))
