"""Small float32 matrices for kernel ridge regression with an intercept. Strides are whole vectors."""
from linalg.gram cimport PANEL, panel_products
from simd.vector cimport LANES, lane_numbers, less, load, pick, splat, store, total, vec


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


cdef inline float sweep_panel(float* a, Py_ssize_t stride, Py_ssize_t n, Py_ssize_t top) noexcept nogil:
    """Sweep up to PANEL pivots from ``top``, in one pass over ``a``. Returns what the border's corner gains.

    A sweep subtracts ``c c' / pivot``, where c is the pivot's row with 1 taken from the pivot. That serves
    the pivot's own row and column too, but leaves 2 on its diagonal.
    """
    cdef vec[PANEL] sums
    cdef float* border = a + n * stride
    cdef float* columns = border + stride
    cdef float* scaled = columns + PANEL * stride
    cdef Py_ssize_t i, j, k, q, r, count = min(<Py_ssize_t>PANEL, n - top)
    cdef float pivot, edge, corner = 0
    cdef vec row
    for r in range(count):
        k = top + r
        pivot, edge = a[k * stride + k], border[k]
        for q in range(r):
            pivot -= columns[q * stride + k] * scaled[q * stride + k]
        corner += edge * edge / pivot
        for j from 0 <= j < stride by LANES:
            row = load(a + k * stride + j) - unit(k - j)
            for q in range(r):
                row = row - splat(columns[q * stride + k]) * load(scaled + q * stride + j)
            store(columns + r * stride + j, row)
            row = row * splat(1 / pivot)
            store(scaled + r * stride + j, row)
            store(border + j, load(border + j) - splat(edge) * row)
    for i from 0 <= i < n by PANEL:
        for j from 0 <= j < stride by LANES:
            panel_products(
                <vec*>columns, stride // LANES, i, <vec*>(scaled + j), stride // LANES, count, &sums[0]
            )
            for r in range(PANEL):
                if i + r < n:
                    store(a + (i + r) * stride + j, load(a + (i + r) * stride + j) - sums[r])
    return corner


cdef inline void bordered_inverse(float* a, Py_ssize_t stride, Py_ssize_t n, float ridge) noexcept nogil:
    """Replace the Gram matrix ``K = a[:n, :n]`` with ``H inverse(H K H + ridge) H``, where H centres.

    Rows are padded with zeros. Row n receives the weights that the intercept gives the samples, and two more
    panels of rows are scratch. This is Gauss and Jordan's elimination of K bordered with ones.
    """
    cdef Py_ssize_t i, j
    cdef float* border = a + n * stride
    cdef float corner = 0
    cdef vec row
    for i in range(n):
        for j from 0 <= j < stride by LANES:
            store(a + i * stride + j, load(a + i * stride + j) + splat(ridge) * unit(i - j))
    for j from 0 <= j < stride by LANES:
        store(border + j, pick(less(lane_numbers(), splat(n - j)), splat(1), splat(0)))
    for i from 0 <= i < n by PANEL:
        corner += sweep_panel(a, stride, n, i)
    for i in range(n):  # the sweeps left minus the inverse
        for j from 0 <= j < stride by LANES:
            row = splat(2) * unit(i - j) - load(a + i * stride + j)
            store(a + i * stride + j, row - splat(border[i] / corner) * load(border + j))
    for j from 0 <= j < stride by LANES:
        store(border + j, load(border + j) * splat(1 / corner))
