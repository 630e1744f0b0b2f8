"""The Gaussian Gram matrix of two sets of rows, on the kernels that the fills use."""
import numpy as np

from libc.string cimport memcpy
from linalg.gram cimport PANEL, gaussian_panel, squared_norms
from simd.vector cimport VECTOR_BYTES, dvec, lanes_of, real, vec, vector

__all__ = ["gaussian_gram"]

cdef enum:
    BLOCK = 16  # rows transposed together: whole panels and whole vectors in any build
    TILE_BYTES = 1 << 19  # of b, which stay in the second-level cache while a passes by


cdef void transpose_blocks(const real[:, ::1] rows, real* blocks) noexcept nogil:
    cdef Py_ssize_t i, k, features = rows.shape[1]
    for i in range(rows.shape[0]):
        for k in range(features):
            blocks[(i // BLOCK * features + k) * BLOCK + i % BLOCK] = rows[i, k]


cdef inline void mirror(
    const vector* panel, Py_ssize_t rows, Py_ssize_t columns, char* corner, Py_ssize_t width,
) noexcept nogil:
    """Write a panel's transpose."""
    cdef Py_ssize_t r, c, lanes = lanes_of(panel)
    for c in range(columns):
        for r in range(rows):
            if vector is vec:
                (<float*>corner)[c * width + r] = (<const float*>panel)[r * lanes + c]
            else:
                (<double*>corner)[c * width + r] = (<const double*>panel)[r * lanes + c]


cdef void fill_gram(
    const vector* a, Py_ssize_t rows, const vector* b, Py_ssize_t columns, Py_ssize_t features, double gamma,
    vector* norms, char* out,
) noexcept nogil:
    cdef Py_ssize_t lanes = lanes_of(a), stride = BLOCK // lanes, size = VECTOR_BYTES // lanes
    cdef Py_ssize_t i, j, r, start, first, tile = (TILE_BYTES // (BLOCK * features * size) + 1) * BLOCK
    cdef vector[PANEL] panel
    cdef vector* b_norms = norms + (rows + BLOCK - 1) // BLOCK * stride
    cdef Py_ssize_t height, width
    cdef char* corner
    for i in range((rows + BLOCK - 1) // BLOCK):
        squared_norms(a + i * features * stride, stride, features, norms + i * stride)
    for j in range((columns + BLOCK - 1) // BLOCK):
        squared_norms(b + j * features * stride, stride, features, b_norms + j * stride)
    for start from 0 <= start < columns by tile:
        for i from 0 <= i < rows by PANEL:
            first = max(start, i // lanes * lanes) if a == b else start  # symmetry gives the rest
            for j from first <= j < min(start + tile, columns) by lanes:
                gaussian_panel(
                    a + i // BLOCK * features * stride, stride, norms + i // BLOCK * stride, i % BLOCK,
                    b + j // BLOCK * features * stride + j % BLOCK // lanes, stride, b_norms[j // lanes],
                    features, gamma, &panel[0], 1,
                )
                corner = out + (i * columns + j) * size
                if i + PANEL <= rows and j + lanes <= columns:
                    for r in range(PANEL):
                        memcpy(corner + r * columns * size, &panel[r], VECTOR_BYTES)
                    if a == b:
                        mirror(&panel[0], PANEL, lanes, out + (j * columns + i) * size, columns)
                else:
                    height, width = min(<Py_ssize_t>PANEL, rows - i), min(lanes, columns - j)
                    for r in range(height):
                        memcpy(corner + r * columns * size, &panel[r], width * size)
                    if a == b:
                        mirror(&panel[0], height, width, out + (j * columns + i) * size, columns)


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
    cdef real* right = left if rows == columns and &a[0, 0] == &b[0, 0] else &blocks[first, 0]
    cdef char* corner = <char*>&out[0, 0]
    with nogil:
        transpose_blocks(a, left)
        if right != left:
            transpose_blocks(b, right)
        if real is float:
            fill_gram(<vec*>left, rows, <vec*>right, columns, features, gamma, <vec*>&norms[0], corner)
        else:
            fill_gram(<dvec*>left, rows, <dvec*>right, columns, features, gamma, <dvec*>&norms[0], corner)
    return result
