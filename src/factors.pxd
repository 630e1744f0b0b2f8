"""KCFA's eigenproblem, through SciPy's LAPACK."""
from libc.math cimport sqrt
from scipy.linalg.cython_blas cimport dgemm
from scipy.linalg.cython_lapack cimport dposv, dsyevr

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


cdef inline Py_ssize_t factor_room(Py_ssize_t n) noexcept nogil:
    """The doubles that `weigh_by_factors` needs for fewer than n members, its input included."""
    return (6 * n + ROOM_PER_ROW + 2) * n


cdef inline void centre(double* kernel, int n, int m) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef double mean
    for j in range(n):
        mean = 0
        for i in range(n):
            mean += kernel[i * n + j] / n
        for i in range(n + 1):
            kernel[i * n + j] -= mean
    for i in range(n + 1 + m):
        mean = 0
        for j in range(n):
            mean += kernel[i * n + j] / n
        for j in range(n):
            kernel[i * n + j] -= mean


cdef inline void weigh_by_factors(
    double* kernel, int n, int m, double ridge, double least_eigenvalue, float* weights,
) noexcept nogil:
    """The n members' weights in the target's prediction through the latent space.

    ``kernel`` has n columns: a row for each member, one for the target, then the m < n rows of y.
    The weights stay as they are if LAPACK fails.
    """
    cdef double* y = kernel + (n + 1) * n
    cdef double* mapped = y + m * n  # Kc Yc, as (n + 1, m)
    cdef double* square = mapped + (n + 1) * m
    cdef double* axes = square + m * m
    cdef double* latent = axes + m * m  # a(x) for each member and the target, as (factors, n + 1)
    cdef double* values = latent + (n + 1) * m
    cdef double* target = values + m
    cdef int i, j, k, factors = 0, status = 0, one = 1
    cdef double total
    centre(kernel, n, m)
    rows_by_rows(kernel, n + 1, y, m, n, mapped)
    for i in range(m):
        for j in range(i, m):
            total = 0
            for k in range(n):
                total += y[i * n + k] * mapped[k * m + j]
            square[i * m + j] = total
    if leading_eigenpairs_of(square, m, m, values, axes, target + m):
        return
    while factors < m and values[m - 1 - factors] > least_eigenvalue * max(values[m - 1], 0):
        factors += 1
    if factors:
        rows_by_rows(axes + (m - factors) * m, factors, mapped, n + 1, m, latent)
        for i in range(factors):
            total = 1 / sqrt(values[m - factors + i])
            for k in range(n + 1):
                latent[i * (n + 1) + k] *= total
            target[i], latent[i * (n + 1) + n] = latent[i * (n + 1) + n], 0
        rows_by_rows(latent, factors, latent, factors, n + 1, square)
        for i in range(factors):
            square[i * factors + i] += ridge
        dposv(b"L", &factors, &one, square, &factors, target, &factors, &status)
    for k in range(0 if status else n):
        total = 1.0 / n
        for i in range(factors):
            total += target[i] * latent[i * (n + 1) + k]
        weights[k] = total
