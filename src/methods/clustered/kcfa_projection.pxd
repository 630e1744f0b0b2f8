"""KCFA's prediction through its latent space."""
from libc.math cimport sqrt
from linalg.eigen cimport ROOM_PER_ROW, leading_eigenpairs_of, rows_by_rows
from scipy.linalg.cython_lapack cimport dposv


cdef inline Py_ssize_t factor_room(Py_ssize_t n) noexcept nogil:
    """The doubles that `kcfa_weights` needs for fewer than n members, its input included."""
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


cdef inline void kcfa_weights(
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
