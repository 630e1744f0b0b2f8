"""A Cholesky solver for small float32 systems, several times faster at this size than a call to LAPACK."""
from libc.math cimport sqrtf
from linalg.gram cimport PANEL, panel_products
from simd.vector cimport LANES, load, splat, store, total, vec


cdef inline void cholesky(float* a, Py_ssize_t stride, Py_ssize_t n) noexcept nogil:
    """Overwrite the upper triangle of ``a[:n, :n]`` with ``U``, where ``U'U = a``.

    Further columns ``b`` become ``inverse(U') b``. The diagonal holds the reciprocals of U's.
    ``a`` has whole panels of rows, and ``stride`` is a multiple of LANES.
    """
    cdef vec[PANEL] sums
    cdef float[PANEL] scales
    cdef Py_ssize_t top, j, r, q, vectors = stride // LANES
    cdef float* panel
    cdef float pivot
    cdef vec row
    for top from 0 <= top < n by PANEL:
        panel = a + top * stride
        for j from top // LANES * LANES <= j < stride by LANES:
            panel_products(<vec*>a, vectors, top, <vec*>(a + j), vectors, top, &sums[0])
            for r in range(PANEL):
                store(panel + r * stride + j, load(panel + r * stride + j) - sums[r])
        for r in range(PANEL):
            if top + r == n:
                break
            pivot = panel[r * stride + top + r]
            for q in range(r):
                pivot -= panel[q * stride + top + r] * panel[q * stride + top + r]
            scales[r] = 1 / sqrtf(pivot)
            for j from top // LANES * LANES <= j < stride by LANES:
                row = load(panel + r * stride + j)
                for q in range(r):
                    row = row - splat(panel[q * stride + top + r]) * load(panel + q * stride + j)
                store(panel + r * stride + j, row * splat(scales[r]))
        for r in range(min(<Py_ssize_t>PANEL, n - top)):
            panel[r * stride + top + r] = scales[r]


cdef inline void back_substitute(
    const float* u, Py_ssize_t stride, Py_ssize_t n, const float* b, float* x,
) noexcept nogil:
    """Solve ``U x = b`` with the factor from `cholesky`; ``x`` has ``stride`` entries, zero past ``n``."""
    cdef float[PANEL] rest
    cdef Py_ssize_t top, rows, j, r, q
    cdef const float* panel
    cdef vec products
    for j in range(stride):
        x[j] = 0
    for top from (n - 1) // PANEL * PANEL >= top >= 0 by PANEL:
        panel = u + top * stride
        rows = min(<Py_ssize_t>PANEL, n - top)
        for r in range(rows):
            products = splat(0)
            for j from (top + PANEL) // LANES * LANES <= j < stride by LANES:
                products = products + load(panel + r * stride + j) * load(x + j)
            rest[r] = b[top + r] - total(products)
        for r in range(rows - 1, -1, -1):
            for q in range(rows - 1, r, -1):
                rest[r] -= panel[r * stride + top + q] * x[top + q]
            x[top + r] = rest[r] * panel[r * stride + top + r]
