"""The mathematics of the estimators: two views in feature space, and the axes that they share."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from kcfa_fast._core.types import Array
from kcfa_fast._kernels.protocol import Kernels

Gram = Callable[[Array, Array | None, float], Array]

LEAST_EIGENVALUE = 1e-12  # of the largest; the axes of smaller ones are rounding
LEAST_REGULARIZATION = 1e-12  # keeps a singular covariance positive through rounding
PREIMAGE_STEPS = 50  # the fixed point converges linearly, as a rule within 20


class View:
    """One view's training rows. ``gamma`` is the Gaussian kernel's, or None for the linear kernel."""

    def __init__(self, rows: Array, gamma: float | None, gram: Gram) -> None:
        self.mean, self.gamma, self._gram = rows.mean(axis=0), gamma, gram
        self.rows = rows - self.mean

    def coordinates(self) -> tuple[Array, Callable[[Array], Array]]:
        """The centred rows in an orthonormal basis of their span in feature space.

        Also returns the function that takes axes in that basis to coefficients for `expand`'s columns.
        """
        if self.gamma is None and self.rows.shape[1] <= len(self.rows):
            return self.rows, lambda axes: axes
        gram = self.rows @ self.rows.T if self.gamma is None else self._gram(self.rows, None, self.gamma)
        tolerance = len(gram) * np.finfo(float).eps * gram.diagonal().max()
        gram -= gram.mean(axis=0)
        gram -= gram.mean(axis=1, keepdims=True)
        # Cholesky's factor is such a basis at a tenth of an eigenproblem's cost; pivoting finds the rank.
        factor, pivots, rank, _ = linalg.lapack.dpstrf(gram.T, tol=tolerance, lower=1, overwrite_a=1)
        factor, pivots = np.tril(factor[:, :rank]), pivots - 1

        def coefficients(axes: Array) -> Array:
            dual = np.zeros((len(self.rows), axes.shape[1]))
            if axes.size:
                dual[pivots[:rank]] = linalg.solve_triangular(factor[:rank], axes, trans="T", lower=True)
            dual -= dual.mean(axis=0)
            return self.rows.T @ dual if self.gamma is None else dual

        return factor[np.argsort(pivots)], coefficients

    def expand(self, rows: Array) -> Array:
        """The rows' own columns for the linear kernel, and otherwise their kernel with the training rows."""
        return rows - self.mean if self.gamma is None else self._gram(rows - self.mean, self.rows, self.gamma)

    def preimage(self, weights: Array) -> Array:
        """The points whose images under the Gaussian kernel are nearest to weighted sums of the rows'.

        This is Mika et al.'s fixed point, from the best training row; a step is taken only if it gains.
        """
        assert self.gamma is not None
        points = self.rows[(weights @ self._gram(self.rows, None, self.gamma)).argmax(axis=1)]
        moving = np.arange(len(points))
        pull = weights * self._gram(points, self.rows, self.gamma)
        for _ in range(PREIMAGE_STEPS):
            closeness = pull.sum(axis=1)
            moving, pull, closeness = (part[closeness > 0] for part in (moving, pull, closeness))
            if not len(moving):
                break
            trial = pull @ self.rows / closeness[:, None]
            pull = weights[moving] * self._gram(trial, self.rows, self.gamma)
            gains = pull.sum(axis=1) > closeness
            moving, pull = moving[gains], pull[gains]
            points[moving] = trial[gains]
        return points + self.mean


def shared_axes(cross: Array, count: int | None, kernels: Kernels) -> tuple[Array, Array, Array]:
    """Up to ``count`` leading singular triplets (U, values, V), through the smaller eigenproblem."""
    if cross.shape[0] < cross.shape[1]:
        return shared_axes(cross.T, count, kernels)[::-1]
    if not cross.any():
        return cross[:, :0], np.empty(0), cross.T[:, :0]
    scale = np.abs(cross).max()  # so that squaring neither overflows nor underflows
    cross, size = cross / scale, cross.shape[1]
    squares, right = kernels.leading_eigenpairs(cross.T @ cross, min(count or size, size))
    kept = squares > LEAST_EIGENVALUE * squares[0]
    values, right = np.sqrt(squares[kept]), right[:, kept]
    return cross @ right / values, values * scale, right


def correlated_axes(
    x: Array, y: Array, regularization: float, count: int | None, kernels: Kernels
) -> tuple[Array, Array, Array]:
    """The same for the views once whitened, so that the values are the regularised correlations."""
    cross = x.T @ y / len(x)
    if not cross.any():
        return shared_axes(cross, count, kernels)
    x_root, y_root = (_covariance_root(view, regularization) for view in (x, y))
    cross = linalg.solve_triangular(x_root, cross, trans="T")
    cross = linalg.solve_triangular(y_root, cross.T, trans="T").T
    left, values, right = shared_axes(cross, count, kernels)
    return linalg.solve_triangular(x_root, left), values, linalg.solve_triangular(y_root, right)


def _covariance_root(view: Array, regularization: float) -> Array:
    covariance = view.T @ view / len(view)
    covariance.flat[:: len(covariance) + 1] += max(regularization, LEAST_REGULARIZATION) * covariance.trace()
    return linalg.cholesky(covariance.T, overwrite_a=True)
