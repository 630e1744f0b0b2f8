"""Kernel ridge regression of one target patch on its nearest patches."""
from linalg.cholesky cimport back_substitute, cholesky
from linalg.gram cimport squared_norms, upper_gram
from methods.local.pixel_weights cimport Support, Trend
from simd.vector cimport LANES, load, splat, store, vec

cdef enum:
    # The target's kernel row and a column of ones ride through the factorisation beside the neighbours.
    EXTRA_COLUMNS = 2
    MAX_COLUMNS = 192


cdef inline void detrend(
    float* x, Py_ssize_t stride, const float* target, const Support* support, const Trend* trend,
) noexcept nogil:
    """Turn gathered patches into features: their differences from the target, less the trend, weighted."""
    cdef vec difference, mean, slope_y, slope_x
    cdef Py_ssize_t j, k
    for j from 0 <= j < stride by LANES:
        mean = slope_y = slope_x = splat(0)
        for k in range(support.count):
            difference = load(x + k * stride + j) - splat(target[support.offsets[k]])
            store(x + k * stride + j, difference)
            mean = mean + splat(trend.mean[k]) * difference
            slope_y = slope_y + splat(trend.slope_y[k]) * difference
            slope_x = slope_x + splat(trend.slope_x[k]) * difference
        for k in range(support.count):
            difference = load(x + k * stride + j) - mean
            difference = difference - slope_y * splat(trend.y[k]) - slope_x * splat(trend.x[k])
            store(x + k * stride + j, difference * splat(support.roots[k]))


cdef inline float mean_distance(
    const float* x, Py_ssize_t stride, Py_ssize_t features, Py_ssize_t n, float* norms,
) noexcept nogil:
    """The neighbours' mean squared distance from the target; ``norms`` receives each one's."""
    cdef float total = 0
    cdef Py_ssize_t j
    squared_norms(<const vec*>x, stride // LANES, features, <vec*>norms)
    for j in range(n):
        total += norms[j]
    return total / n


cdef inline void neighbour_weights(
    const float* x, Py_ssize_t stride, Py_ssize_t features, const float* norms, Py_ssize_t n, float gamma,
    const float* ridges, float* gram, float* weights,
) noexcept nogil:
    """Solve ``(K + diag(ridges)) w = k + multiplier``, with the multiplier that makes ``w`` sum to 1.

    Column ``n`` of ``x`` is the target, so column ``n`` of the Gram matrix is ``k``.
    """
    cdef float[MAX_COLUMNS] right
    cdef float cross = 0, ones = 0
    cdef float* row
    cdef Py_ssize_t i
    upper_gram(<const vec*>x, stride // LANES, features, <const vec*>norms, n, gamma, <vec*>gram)
    for i in range(n):
        gram[i * stride + i] = 1 + ridges[i]
        gram[i * stride + n + 1] = 1
    cholesky(gram, stride, n)
    for i in range(n):
        row = gram + i * stride + n
        cross += row[0] * row[1]
        ones += row[1] * row[1]
    for i in range(n):
        row = gram + i * stride + n
        right[i] = row[0] + row[1] * ((1 - cross) / ones)
    back_substitute(gram, stride, n, right, weights)
