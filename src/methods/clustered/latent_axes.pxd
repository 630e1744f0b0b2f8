"""A cluster's leading latent axes, from its eigenproblem.

Ridge regression on the latent coordinates is kernel ridge regression on their inner products, so the other
steps only need that kernel in place of the Gaussian one.
"""
from libc.math cimport sqrt
from libc.string cimport memcpy, memset
from linalg.eigen cimport leading_eigenpairs_of, rows_by_rows
from scipy.linalg.cython_lapack cimport dposv

cdef struct LatentSpace:
    int n_components  # 0 keeps every axis, which needs no eigenproblem
    double least_eigenvalue  # of the largest
    double* room  # five squares of the samples, two rows, and LAPACK's own room
    float* kernel  # receives the result


cdef inline void centre_on_members(
    const float* gram, Py_ssize_t stride, int rows, const int* members, int n, double* out, double* means,
) noexcept nogil:
    """Each row's kernel with the members, about the members' mean in feature space."""
    cdef Py_ssize_t i, j
    cdef double mean
    memset(means, 0, n * sizeof(double))
    for i in range(n):
        for j in range(n):
            means[j] += <double>gram[members[i] * stride + members[j]] / n
    for i in range(rows):
        mean = 0
        for j in range(n):
            out[i * n + j] = gram[i * stride + members[j]] - means[j]
            mean += out[i * n + j] / n
        for j in range(n):
            out[i * n + j] -= mean


cdef inline void take_members(const double* rows, const int* members, int n, double* out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        memcpy(out + i * n, rows + members[i] * n, n * sizeof(double))


cdef inline int rank_of(const double* rising, int n, double least) noexcept nogil:
    cdef int rank = 0
    while rank < n and rising[n - 1 - rank] > least * max(rising[n - 1], 0):
        rank += 1
    return rank


cdef inline const float* latent_kernel(
    const LatentSpace* space, const float* gram, const float* products, Py_ssize_t stride, int samples,
    const int* members, int n, double ridge, double whitening,
) noexcept nogil:
    """The samples' inner products along the leading axes; ``gram`` itself for all, or if LAPACK fails."""
    if not space.n_components:
        return gram
    cdef Py_ssize_t i, j, area = samples * samples
    cdef double* rows = space.room
    cdef double* square = rows + area
    cdef double* basis = square + area
    cdef double* coordinates = basis + area
    cdef double* axes = coordinates + area
    cdef double* values = axes + area
    cdef double* scales = values + samples
    cdef double* room = scales + samples
    cdef int rank, kept, status = 0

    # The samples' coordinates along the members' kernel principal axes. KCCA whitens them by ``scales``.
    centre_on_members(gram, stride, samples, members, n, rows, values)
    take_members(rows, members, n, square)
    if leading_eigenpairs_of(square, n, n, values, basis, room):
        return gram
    rank = rank_of(values, n, space.least_eigenvalue)
    if not rank:
        return gram
    basis, values = basis + (n - rank) * n, values + n - rank
    for i in range(rank):
        scales[i] = 1 / sqrt(values[i] + ridge) if whitening else 1
        for j in range(n):
            basis[i * n + j] /= sqrt(values[i])
    rows_by_rows(rows, samples, basis, rank, n, coordinates)
    for i in range(rank):
        for j in range(n):
            basis[i * n + j] *= values[i] * scales[i]

    # Their covariance with y, times its transpose. KCCA whitens y too.
    centre_on_members(products, stride, samples, members, n, rows, axes)
    take_members(rows, members, n, square)
    if whitening:
        memcpy(rows, basis, rank * n * sizeof(double))
        for i in range(n):
            square[i * n + i] += n * whitening
        dposv(b"L", &n, &rank, square, &n, rows, &n, &status)
        for i in range(rank * n):
            rows[i] = basis[i] - n * whitening * rows[i]
    else:
        rows_by_rows(basis, rank, square, n, n, rows)
    rows_by_rows(rows, rank, basis, rank, n, square)
    if status or leading_eigenpairs_of(square, rank, rank, values, axes, room):
        return gram

    # The orthogonal projection on the leading axes.
    kept = rank
    if space.n_components < rank:
        kept = max(min(space.n_components, rank_of(values, rank, space.least_eigenvalue)), 1)
    axes += (rank - kept) * rank
    for i in range(kept * rank):
        axes[i] *= scales[i % rank]
    rows_by_rows(axes, kept, axes, kept, rank, square)
    rows_by_rows(coordinates, samples, axes, kept, rank, rows)
    memcpy(coordinates, rows, samples * kept * sizeof(double))
    dposv(b"L", &kept, &samples, square, &kept, coordinates, &kept, &status)
    if status:
        return gram
    rows_by_rows(rows, samples, coordinates, samples, kept, square)
    for i in range(samples):
        for j in range(stride):
            space.kernel[i * stride + j] = square[i * samples + j] if j < samples else 0
    return space.kernel
