"""The public Gaussian Gram matrix."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from kcfa_fast._core.fork_safe import import_lazily
from kcfa_fast._core.types import Array
from kcfa_fast._kernels.loader import compiled, instruction_set
from kcfa_fast._kernels.protocol import Kernels

# Expanding |x - y|^2 into norms and a product rounds the exponent by about gamma |x|^2 times the precision.
LARGEST_EXPONENT_ERROR = {"f": 1e-4, "d": 1e-9}


def gaussian_gram(X: ArrayLike, Y: ArrayLike | None = None, gamma: float | None = None) -> Array:
    """Return ``exp(-gamma |x - y|^2)`` for each row x of X and each row y of Y.

    Parameters
    ----------
    X : array_like, shape (N, D)
    Y : array_like, shape (M, D), optional
        By default X.
    gamma : float, optional
        By default ``1 / D``, as in scikit-learn's ``rbf_kernel``.

    Returns
    -------
    ndarray, shape (N, M)
        float32 if both inputs are, and otherwise float64. Entries under 1e-13 (float32) or 1e-100 may be 0.

    Examples
    --------
    >>> import kcfa_fast
    >>> kcfa_fast.gaussian_gram([[0.0], [1.0]]).round(3).tolist()
    [[1.0, 0.368], [0.368, 1.0]]
    """
    return checked_gram(compiled(instruction_set()), X, Y, gamma)


def checked_gram(kernels: Kernels, X: ArrayLike, Y: ArrayLike | None, gamma: float | None) -> Array:
    a = _as_rows("X", X)
    b = a if Y is None else _as_rows("Y", Y)
    if a.shape[1] != b.shape[1]:
        raise ValueError(f"X and Y must have the same number of columns, got {a.shape} and {b.shape}")
    gamma = 1 / a.shape[1] if gamma is None else checked_number("gamma", gamma)
    dtype = np.result_type(a, b)
    if not (len(a) and len(b)):
        return np.empty((len(a), len(b)), dtype)

    with np.errstate(all="ignore"):
        # Moved to the origin and scaled, the rows' norms bound the rounding and cannot overflow unseen.
        origin, scale = b.mean(axis=0, dtype=dtype), dtype.type(np.sqrt(gamma))
        left = np.subtract(a, origin, order="C") * scale
        right = left if Y is None else np.subtract(b, origin, order="C") * scale
        largest = np.einsum("ij,ij->i", left, left).max()
        if Y is not None:
            largest = np.maximum(largest, np.einsum("ij,ij->i", right, right).max())
        if not largest * np.finfo(dtype).eps <= LARGEST_EXPONENT_ERROR[dtype.char]:
            return _by_differences(a, b, gamma).astype(dtype, copy=False)
    gram = kernels.gaussian_gram(left, right, 1.0)
    if Y is None:
        gram.flat[:: len(gram) + 1] = 1
    return gram


def checked_number(name: str, value: object) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    if not 0 <= float(value) < np.inf:
        raise ValueError(f"{name} must be finite and not negative, got {value}")
    return float(value)


def _as_rows(name: str, given: ArrayLike) -> Array:
    rows = np.asarray(given)
    if rows.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be a dense array of real numbers, got dtype {rows.dtype}")
    if rows.ndim != 2 or not rows.shape[1]:
        raise ValueError(f"{name} must have shape (samples, features), got {rows.shape}")
    return rows.astype(np.float32 if rows.dtype.char == "f" else np.float64, copy=False)


def _by_differences(a: Array, b: Array, gamma: float) -> Array:
    """Slower, for a kernel so narrow that the expansion would lose it."""
    cdist = import_lazily("scipy.spatial.distance").cdist
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        raise ValueError("X and Y must not hold NaN or infinity")
    return np.exp(-gamma * cdist(a, b, "sqeuclidean")) if gamma else np.ones((len(a), len(b)))
