"""Small float32 matrices for kernel ridge regression with an intercept. Strides are whole vectors."""
from gram cimport PANEL, panel_products
from simd cimport LANES, lane_numbers, less, load, pick, splat, store, total, vec


cdef inline void multiply(
    const float* a, Py_ssize_t a_stride, Py_ssize_t rows, const float* b, Py_ssize_t stride, Py_ssize_t depth,
    float* out,
) noexcept nogil:
    """``out = a' b``, in whole panels of rows."""
    cdef vec[PANEL] sums
    cdef Py_ssize_t i, j, r
    for i from 0 <= i < rows by PANEL:
        for j from 0 <= j < stride by LANES:
            panel_products(<vec*>a, a_stride // LANES, i, <vec*>(b + j), stride // LANES, depth, &sums[0])
            for r in range(PANEL):
                store(out + (i + r) * stride + j, sums[r])


cdef inline float dot(const float* a, const float* b, Py_ssize_t length) noexcept nogil:
    cdef vec sums = splat(0)
    cdef Py_ssize_t j
    for j from 0 <= j < length by LANES:
        sums = sums + load(a + j) * load(b + j)
    return total(sums)


cdef inline vec unit(int lane) noexcept nogil:
    """1 in that lane, if there is one, and 0 in the others."""
    cdef vec away = lane_numbers() - splat(lane)
    return pick(less(away * away, splat(1)), splat(1), splat(0))


cdef inline void bordered_inverse(float* a, Py_ssize_t stride, Py_ssize_t n, float ridge) noexcept nogil:
    """Replace the Gram matrix ``K = a[:n, :n]`` with ``H inverse(H K H + ridge) H``, where H centres.

    Rows are padded with zeros. Row n receives the weights that the intercept gives the samples, and row n + 1
    is scratch. This is Gauss and Jordan's elimination of K bordered with ones.
    """
    cdef Py_ssize_t i, j, k
    cdef float* pivot_row
    cdef float* border = a + n * stride
    cdef float reciprocal, edge, corner = 0
    cdef vec scaled, two
    for i in range(n):
        a[i * stride + i] += ridge
    for j from 0 <= j < stride by LANES:
        store(border + j, pick(less(lane_numbers(), splat(n - j)), splat(1), splat(0)))
    # Sweeping each pivot leaves minus the inverse. The matrix stays symmetric, so a row serves as its column.
    cdef float* column = border + stride
    for k in range(n):
        pivot_row = a + k * stride
        reciprocal = 1 / pivot_row[k]
        corner += border[k] * border[k] * reciprocal
        for j from 0 <= j < stride by LANES:
            store(column + j, load(pivot_row + j) - unit(k - j))
        edge = border[k]
        for j from 0 <= j < stride by LANES:
            scaled = load(column + j) * splat(reciprocal)
            for i in range(n):
                store(a + i * stride + j, load(a + i * stride + j) - splat(column[i]) * scaled)
            store(border + j, load(border + j) - splat(edge) * scaled)
    # Subtracting 1 from each pivot let one update serve its own row and column, but left 2 on the diagonal.
    for j from 0 <= j < stride by LANES:
        scaled = load(border + j) * splat(1 / corner)
        store(column + j, scaled)
        for i in range(n):
            two = unit(i - j) + unit(i - j)
            store(a + i * stride + j, two - load(a + i * stride + j) - splat(border[i]) * scaled)
    for j from 0 <= j < stride by LANES:
        store(border + j, load(column + j))
