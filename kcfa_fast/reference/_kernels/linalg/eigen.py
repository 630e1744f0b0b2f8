"""The eigenproblem that KCFA and KCCA come down to."""

from scipy import linalg

from kcfa_fast._core.types import Array


def leading_eigenpairs(matrix: Array, count: int) -> tuple[Array, Array]:
    """The largest eigenvalues of a symmetric matrix, falling, and a column for each."""
    values, vectors = linalg.eigh(matrix)  # Asked for a subset, LAPACK may find too few where they tie.
    return values[::-1][:count], vectors[:, ::-1][:, :count]
