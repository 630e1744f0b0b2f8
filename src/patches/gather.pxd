"""Gathering patches into the columns of a matrix."""
from simd.vector cimport real


cdef inline void gather(
    const float* plane, const int* centres, Py_ssize_t count, const int* offsets, Py_ssize_t features,
    real* out, Py_ssize_t stride,
) noexcept nogil:
    """``out[k, j] = plane[centres[j] + offsets[k]]``."""
    cdef Py_ssize_t j, k, r, whole = count - count % 4
    cdef const float* patch[4]
    cdef real* row
    for j in range(0, whole, 4):  # four patches share each offset's load and one wide store
        for r in range(4):
            patch[r] = plane + centres[j + r]
        row = out + j
        for k in range(features):
            row[0], row[1], row[2], row[3] = (
                patch[0][offsets[k]], patch[1][offsets[k]], patch[2][offsets[k]], patch[3][offsets[k]]
            )
            row += stride
    for j in range(whole, count):
        for k in range(features):
            out[k * stride + j] = plane[centres[j] + offsets[k]]
