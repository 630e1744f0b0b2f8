"""Gaussian Gram matrices.

Samples are the columns of a matrix, so that vectors run across samples. Strides count vectors.
"""
from simd.exp cimport fast_exp
from simd.vector cimport broadcast, constant, lanes_of, vector

cdef enum:
    PANEL = 8  # rows computed at once: enough independent sums to hide the multiply-add's latency


cdef inline void panel_products(
    const vector* a, Py_ssize_t a_stride, Py_ssize_t first, const vector* b, Py_ssize_t b_stride,
    Py_ssize_t depth, vector* sums,
) noexcept nogil:
    """Dot products of PANEL columns of ``a``, from ``first``, with the vector of columns at ``b``."""
    cdef vector[PANEL] partial
    cdef vector column
    cdef Py_ssize_t r, _
    for r in range(PANEL):
        partial[r] = constant(a, 0)
    for _ in range(depth):
        column = b[0]
        for r in range(PANEL):
            partial[r] = partial[r] + broadcast(a, first + r) * column
        a += a_stride
        b += b_stride
    for r in range(PANEL):
        sums[r] = partial[r]


cdef inline void squared_norms(
    const vector* x, Py_ssize_t stride, Py_ssize_t features, vector* norms,
) noexcept nogil:
    cdef Py_ssize_t j, k
    for j in range(stride):
        norms[j] = constant(x, 0)
    for k in range(features):
        for j in range(stride):
            norms[j] = norms[j] + x[k * stride + j] * x[k * stride + j]


cdef inline void gaussian_panel(
    const vector* a, Py_ssize_t a_stride, const vector* a_norms, Py_ssize_t first,
    const vector* b, Py_ssize_t b_stride, vector b_norms, Py_ssize_t features, double gamma, vector* out,
    Py_ssize_t out_stride,
) noexcept nogil:
    """``exp(-gamma |a_i - b_j|^2)`` for PANEL columns of ``a`` and one vector of columns of ``b``."""
    cdef vector[PANEL] products
    cdef vector distance
    cdef Py_ssize_t r
    panel_products(a, a_stride, first, b, b_stride, features, products)
    for r in range(PANEL):
        distance = broadcast(a_norms, first + r) + b_norms - constant(a, 2) * products[r]
        distance = distance * constant(a, -gamma)
        out[r * out_stride] = fast_exp(distance)


cdef inline void upper_gram(
    const vector* x, Py_ssize_t stride, Py_ssize_t features, const vector* norms, Py_ssize_t samples,
    double gamma, vector* gram,
) noexcept nogil:
    """The upper triangle of the Gram matrix of ``x``; ``gram`` has whole panels of rows, of x's stride."""
    cdef Py_ssize_t i, j
    for i from 0 <= i < samples by PANEL:
        for j in range(i // lanes_of(x), stride):
            gaussian_panel(
                x, stride, norms, i, x + j, stride, norms[j], features, gamma, gram + i * stride + j, stride
            )
