"""Symmetric eigenproblems and matrix products, through SciPy's LAPACK."""
from scipy.linalg.cython_blas cimport dgemm
from scipy.linalg.cython_lapack cimport dsyevr

cdef enum:
    WORK_PER_ROW = 64  # doubles; enough for LAPACK's blocked reduction
    INTEGERS_PER_ROW = 12
    ROOM_PER_ROW = WORK_PER_ROW + INTEGERS_PER_ROW


cdef inline int leading_eigenpairs_of(
    double* matrix, int n, int count, double* values, double* vectors, double* room,
) noexcept nogil:
    """The ``count`` largest eigenvalues of a symmetric matrix, rising, with a row of ``vectors`` for each.

    Destroys the matrix. Returns LAPACK's status, or ``count`` if it found too few, as it may where
    eigenvalues tie; it always finds all n. ``values`` has n entries, and ``room`` n ROOM_PER_ROW.
    """
    cdef int first = n - count + 1, work = WORK_PER_ROW * n, integers = (INTEGERS_PER_ROW - 2) * n
    cdef int* support = <int*>(room + work)
    cdef int found, status
    cdef double unused = 0
    dsyevr(
        b"V", b"I", b"L", &n, matrix, &n, &unused, &unused, &first, &n, &unused, &found, values, vectors, &n,
        support, room, &work, support + 2 * n, &integers, &status,
    )
    return status if status or found == count else count


cdef inline void rows_by_rows(
    const double* a, int a_rows, const double* b, int b_rows, int length, double* out,
) noexcept nogil:
    """``out = a b'``."""
    cdef double one = 1, zero = 0
    dgemm(
        b"T", b"N", &b_rows, &a_rows, &length, &one, <double*>b, &length, <double*>a, &length, &zero, out,
        &b_rows,
    )
