"""KCFA and KCCA as scikit-learn estimators, for two views of any data."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from kcfa_fast._core.options import check_integer
from kcfa_fast._core.types import Array
from kcfa_fast._gram import checked_gram, checked_number
from kcfa_fast._kernels.loader import compiled, instruction_set
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._views import View, correlated_axes, shared_axes

try:
    from sklearn import base
    from sklearn.utils.validation import check_array, check_is_fitted, validate_data
except ModuleNotFoundError as error:
    raise ImportError(
        "kcfa_fast.decomposition needs scikit-learn: pip install 'kcfa-fast[sklearn]'"
    ) from error

__all__ = ["KCCA", "KCFA"]

Kernel = Literal["linear", "gaussian"]

BATCH_ENTRIES = 1 << 20  # of the kernel matrix at once: 8 MB
LEAST_BATCH = 256  # rows; fewer would make the products with the coefficients slow


class _TwoViews(
    base.ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    base.TransformerMixin,  # type: ignore[misc]
    base.MultiOutputMixin,  # type: ignore[misc]
    base.RegressorMixin,  # type: ignore[misc]
    base.BaseEstimator,  # type: ignore[misc]
    ABC,
):
    def __init__(
        self,
        n_components: int | None,
        kernel_x: Kernel,
        kernel_y: Kernel,
        gamma_x: float | None,
        gamma_y: float | None,
    ) -> None:
        self.n_components = n_components
        self.kernel_x, self.kernel_y = kernel_x, kernel_y
        self.gamma_x, self.gamma_y = gamma_x, gamma_y

    @staticmethod
    def _kernels() -> Kernels:
        return compiled(instruction_set())

    @classmethod
    def _gram(cls, a: Array, b: Array | None, gamma: float) -> Array:
        return checked_gram(cls._kernels(), a, b, gamma)

    @abstractmethod
    def _relate(self, x: Array, y: Array) -> tuple[Array, Array, Array]:
        """The axes of each view's coordinates, and the map from the scores of X to those of y."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Any:
        """Find the axes that X, of shape (N, P), shares with y, of shape (N,) or (N, Q)."""
        check_integer("n_components", self.n_components, least=1)
        first, second = validate_data(
            self, X, y, dtype=np.float64, multi_output=True, y_numeric=True, ensure_min_samples=2
        )
        self._flat_y = second.ndim == 1
        self._x = self._view(first, "x", self.kernel_x, self.gamma_x)
        self._y = self._view(_columns(second), "y", self.kernel_y, self.gamma_y)
        self.gamma_x_, self.gamma_y_ = self._x.gamma, self._y.gamma

        (x, x_coefficients), (y, y_coefficients) = self._x.coordinates(), self._y.coordinates()
        x_axes, y_axes, latent_map = self._relate(x, y)
        self.n_components_ = self._n_features_out = x_axes.shape[1]
        y_scores = y @ y_axes
        signs = np.sign(y_scores[np.abs(y_scores).argmax(axis=0), np.arange(self.n_components_)])
        self._x_coefficients, self._y_coefficients = (
            x_coefficients(x_axes * signs),
            y_coefficients(y_axes * signs),
        )
        self._x_offsets = self._x.expand(first).mean(axis=0) @ self._x_coefficients
        self._y_offsets = self._y.expand(_columns(second)).mean(axis=0) @ self._y_coefficients
        # From the scores of X to weights on the training rows of y, or for a linear y to their weighted sum.
        self._readout = signs[:, None] * latent_map @ np.linalg.pinv(y_scores)
        if self._y.gamma is None:
            self._readout = self._readout @ self._y.rows
        return self

    def transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Any:
        """Return the scores of X, of shape (N, ``n_components_``); given y, a pair of those and y's."""
        rows = self._checked(X)
        x_scores = self._in_batches(self._scores, rows)
        if y is None:
            return x_scores
        rows = _columns(y)
        if rows.shape[1] != len(self._y.mean):
            raise ValueError(f"y has {rows.shape[1]} columns, but had {len(self._y.mean)} in fit")
        return x_scores, self._in_batches(
            lambda part: self._y.expand(part) @ self._y_coefficients - self._y_offsets, rows
        )

    def predict(self, X: ArrayLike) -> Array:
        """Predict y through the latent space, with a pre-image if its kernel is Gaussian."""
        rows = self._checked(X)
        y = self._in_batches(self._predictions, rows)
        return y[:, 0] if self._flat_y else y

    def _checked(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _in_batches(self, function: Callable[[Array], Array], rows: Array) -> Array:
        """Apply the function to a few rows at a time, since each has a kernel with every training row."""
        step = max(BATCH_ENTRIES // len(self._x.rows), LEAST_BATCH)
        first = function(rows[:step])
        result = np.empty((len(rows), first.shape[1]))
        result[:step] = first
        for start in range(step, len(rows), step):
            result[start : start + step] = function(rows[start : start + step])
        return result

    def _scores(self, rows: Array) -> Array:
        return self._x.expand(rows) @ self._x_coefficients - self._x_offsets

    def _predictions(self, rows: Array) -> Array:
        mapped = self._scores(rows) @ self._readout
        if self._y.gamma is None:
            return mapped + self._y.mean
        return self._y.preimage(mapped + 1 / mapped.shape[1])

    def _view(self, rows: Array, name: str, kernel: str, gamma: float | None) -> View:
        if kernel not in ("linear", "gaussian"):
            raise ValueError(f"kernel_{name} must be 'linear' or 'gaussian', got {kernel!r}")
        if gamma is not None:
            checked_number(f"gamma_{name}", gamma)
        elif kernel == "gaussian":
            gamma = 1 / (2 * float(rows.var(axis=0).sum()) or 1)
        return View(rows, gamma if kernel == "gaussian" else None, self._gram)


def _columns(y: ArrayLike) -> Array:
    rows = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
    return rows.reshape(len(rows), -1)


class KCFA(_TwoViews):
    """Kernel cross-modal factor analysis: orthonormal axes along which two views covary most.

    Parameters
    ----------
    n_components : int, optional
        The most axes to keep; by default, all that the views share.
    kernel_x, kernel_y : {"linear", "gaussian"}
    gamma_x, gamma_y : float, optional
        Of a Gaussian kernel ``exp(-gamma |a - b|^2)``; by default 1 over the rows' mean squared distance.
    alpha : float
        The ridge penalty on the map from the scores of X to those of y, which only `predict` uses.

    Attributes
    ----------
    singular_values_ : ndarray
        The sum of products of each pair of training scores, falling.
    n_components_ : int
    gamma_x_, gamma_y_ : float or None
        None for a linear kernel.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.linspace(-1, 1, 50)[:, None]
    >>> y = np.hstack([X**2, X**3])
    >>> model = KCFA().fit(X, y)
    >>> model.transform(X).shape
    (50, 2)
    >>> bool(model.score(X, y) > 0.8)
    True
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel_x: Kernel = "gaussian",
        kernel_y: Kernel = "linear",
        gamma_x: float | None = None,
        gamma_y: float | None = None,
        alpha: float = 0.1,
    ) -> None:
        super().__init__(n_components, kernel_x, kernel_y, gamma_x, gamma_y)
        self.alpha = alpha

    def _relate(self, x: Array, y: Array) -> tuple[Array, Array, Array]:
        checked_number("alpha", self.alpha)
        x_axes, self.singular_values_, y_axes = shared_axes(x.T @ y, self.n_components, self._kernels())
        scores = x @ x_axes
        normal = scores.T @ scores + self.alpha * np.eye(scores.shape[1])
        return x_axes, y_axes, np.linalg.solve(normal, np.diag(self.singular_values_))


class KCCA(_TwoViews):
    """Regularised kernel canonical correlation analysis: axes along which two views correlate most.

    Parameters
    ----------
    n_components, kernel_x, kernel_y, gamma_x, gamma_y
        As for `KCFA`.
    regularization : float
        The share of each view's total variance in feature space that is added to its covariance's diagonal.

    Attributes
    ----------
    correlations_ : ndarray
        The regularised canonical correlations, falling.
    n_components_, gamma_x_, gamma_y_
        As for `KCFA`.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.linspace(-1, 1, 50)[:, None]
    >>> bool(KCCA().fit(X, X**2).correlations_[0] > 0.95)
    True
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel_x: Kernel = "gaussian",
        kernel_y: Kernel = "linear",
        gamma_x: float | None = None,
        gamma_y: float | None = None,
        regularization: float = 1e-3,
    ) -> None:
        super().__init__(n_components, kernel_x, kernel_y, gamma_x, gamma_y)
        self.regularization = regularization

    def _relate(self, x: Array, y: Array) -> tuple[Array, Array, Array]:
        checked_number("regularization", self.regularization)
        x_axes, self.correlations_, y_axes = correlated_axes(
            x, y, self.regularization, self.n_components, self._kernels()
        )
        return x_axes, y_axes, np.diag(self.correlations_)
