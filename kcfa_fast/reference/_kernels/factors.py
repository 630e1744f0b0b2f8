"""The eigenproblem that KCFA and KCCA come down to."""

from scipy import linalg

from ..._types import Array


def leading_eigenpairs(matrix: Array, count: int) -> tuple[Array, Array]:
    """The largest eigenvalues of a symmetric matrix, falling, and a column for each."""
    values, vectors = linalg.eigh(matrix, subset_by_index=(len(matrix) - count, len(matrix) - 1))
    return values[::-1], vectors[:, ::-1]
