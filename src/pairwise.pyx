"""The Gaussian Gram matrix of two sets of rows, on the kernels that the fills use."""
import numpy as np

from gram cimport PANEL, gaussian_panel, squared_norms
from libc.string cimport memcpy
from simd cimport VECTOR_BYTES, dvec, lanes_of, real, vec, vector

__all__ = ["gaussian_gram"]

cdef enum:
    BLOCK = 16  # rows transposed together: whole panels and whole vectors in any build
    TILE_BYTES = 1 << 19  # of b, which stay in the second-level cache while a passes by


cdef void transpose_blocks(const real[:, ::1] rows, real* blocks) noexcept nogil:
    cdef Py_ssize_t i, k, features = rows.shape[1]
    for i in range(rows.shape[0]):
        for k in range(features):
            blocks[(i // BLOCK * features + k) * BLOCK + i % BLOCK] = rows[i, k]


cdef void fill_gram(
    const vector* a, Py_ssize_t rows, const vector* b, Py_ssize_t columns, Py_ssize_t features, double gamma,
    vector* norms, char* out,
) noexcept nogil:
    cdef Py_ssize_t lanes = lanes_of(a), stride = BLOCK // lanes, size = VECTOR_BYTES // lanes
    cdef Py_ssize_t i, j, r, start, tile = (TILE_BYTES // (BLOCK * features * size) + 1) * BLOCK
    cdef vector[PANEL] panel
    cdef vector* b_norms = norms + (rows + BLOCK - 1) // BLOCK * stride
    cdef char* corner
    for i in range((rows + BLOCK - 1) // BLOCK):
        squared_norms(a + i * features * stride, stride, features, norms + i * stride)
    for j in range((columns + BLOCK - 1) // BLOCK):
        squared_norms(b + j * features * stride, stride, features, b_norms + j * stride)
    for start from 0 <= start < columns by tile:
        for i from 0 <= i < rows by PANEL:
            for j from start <= j < min(start + tile, columns) by lanes:
                gaussian_panel(
                    a + i // BLOCK * features * stride, stride, norms + i // BLOCK * stride, i % BLOCK,
                    b + j // BLOCK * features * stride + j % BLOCK // lanes, stride, b_norms[j // lanes],
                    features, gamma, &panel[0], 1,
                )
                corner = out + (i * columns + j) * size
                if i + PANEL <= rows and j + lanes <= columns:
                    for r in range(PANEL):
                        memcpy(corner + r * columns * size, &panel[r], VECTOR_BYTES)
                else:
                    for r in range(min(<Py_ssize_t>PANEL, rows - i)):
                        memcpy(corner + r * columns * size, &panel[r], min(lanes, columns - j) * size)


def gaussian_gram(const real[:, ::1] a, const real[:, ::1] b, double gamma):
    """``exp(-gamma |a_i - b_j|^2)`` for the rows of two matrices of one width, neither of them empty."""
    dtype = np.float32 if real is float else np.float64
    cdef Py_ssize_t rows = a.shape[0], columns = b.shape[0], features = a.shape[1]
    cdef Py_ssize_t first = (rows + BLOCK - 1) // BLOCK * BLOCK, both = first + columns + BLOCK
    cdef real[:, ::1] blocks = np.zeros((both, features), dtype)
    cdef real[::1] norms = np.empty(both, dtype)
    result = np.empty((rows, columns), dtype)
    cdef real[:, ::1] out = result
    cdef real* left = &blocks[0, 0]
    cdef real* right = &blocks[first, 0]
    cdef char* corner = <char*>&out[0, 0]
    with nogil:
        transpose_blocks(a, left)
        transpose_blocks(b, right)
        if real is float:
            fill_gram(<vec*>left, rows, <vec*>right, columns, features, gamma, <vec*>&norms[0], corner)
        else:
            fill_gram(<dvec*>left, rows, <dvec*>right, columns, features, gamma, <dvec*>&norms[0], corner)
    return result
