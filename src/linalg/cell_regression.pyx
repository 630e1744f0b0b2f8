"""A linear regression in each cell of an image. Each vector lane holds a different cell."""
import numpy as np

from image.constants cimport CELL, MAX_GUIDES
from libc.string cimport memcpy, memset
from simd.vector cimport LANES, load, qsplat, quad, splat, vec, vmax

__all__ = ["apply_slopes", "cell_products", "solve_cells"]

assert CELL == 4, "the loops over a cell's columns are written out"


def cell_products(const float[:, :, :, ::1] planes, const float[:, ::1] weight, Py_ssize_t guides):
    """Each cell's weighted sums of products, for planes of (variables, samples, H, W)."""
    cdef Py_ssize_t count = planes.shape[0], samples = planes.shape[1], height = planes.shape[2]
    cdef Py_ssize_t width = planes.shape[3], cells = (width + CELL - 1) // CELL, y, i, j, g, r, x, pair
    if weight.shape[0] != height or weight.shape[1] != width or not 0 < guides <= count:
        raise ValueError("the weights or the number of guides do not fit the planes")
    pairs = guides * (guides + 1) // 2 + (count - guides) * (guides + 1)
    result = np.empty((pairs, (height + CELL - 1) // CELL, cells), np.float32)
    cdef float[:, :, ::1] out = result
    cdef float[:, :, ::1] weighted = np.empty((samples, CELL, width), np.float32)
    cdef float[::1] buffer = np.empty(CELL * cells, np.float32)
    cdef float* line = &buffer[0]
    cdef const float* a
    cdef const float* b[CELL]
    cdef float* target
    with nogil:
        for y in range(out.shape[1]):
            pair = 0
            for i in range(count):
                for g in range(samples):
                    for r in range(CELL):
                        target = &weighted[g, r, 0]
                        if CELL * y + r >= height:
                            memset(target, 0, width * sizeof(float))
                            continue
                        a, b[0] = &planes[i, g, CELL * y + r, 0], &weight[CELL * y + r, 0]
                        for x in range(width):
                            target[x] = a[x] * b[0][x]
                for j in range(min(i, guides) + 1):
                    memset(line, 0, CELL * cells * sizeof(float))
                    for g in range(samples):
                        a = &weighted[g, 0, 0]
                        for r in range(CELL):
                            b[r] = &planes[j if j < guides else i, g, min(CELL * y + r, height - 1), 0]
                        for x in range(width):
                            line[x] += (a[x] * b[0][x] + a[width + x] * b[1][x]) + (
                                a[2 * width + x] * b[2][x] + a[3 * width + x] * b[3][x]
                            )
                    target = &out[pair, y, 0]
                    for x in range(cells):
                        target[x] = (line[4 * x] + line[4 * x + 1]) + (line[4 * x + 2] + line[4 * x + 3])
                    pair += 1
    return result


cdef inline vec load_some(const float* p, Py_ssize_t n) noexcept nogil:
    """``n`` values if they are less than a vector, and ones in the other lanes."""
    if n >= LANES:
        return load(p)
    cdef vec v = splat(1)
    memcpy(&v, p, n * sizeof(float))
    return v


cdef inline void store_some(float* p, vec v, Py_ssize_t n) noexcept nogil:
    if n >= LANES:
        (<vec*>p)[0] = v
    else:
        memcpy(p, &v, n * sizeof(float))


def solve_cells(const float[:, :, ::1] sums, const float[:, :, ::1] ridge):
    """The slopes, as (targets, guides, rows, columns), and what they explain of each target's sum."""
    cdef Py_ssize_t guides = ridge.shape[0], size = sums.shape[1] * sums.shape[2], start, n, i, j, k, c
    cdef Py_ssize_t gram = guides * (guides + 1) // 2, targets = (sums.shape[0] - gram) // (guides + 1)
    if not 0 < guides <= MAX_GUIDES or targets < 1 or ridge.shape[1] * ridge.shape[2] != size:
        raise ValueError(f"expected the sums of 1 to {MAX_GUIDES} guides and some targets")
    slopes = np.empty((targets, guides, sums.shape[1], sums.shape[2]), np.float32)
    explained = np.empty((targets, sums.shape[1], sums.shape[2]), np.float32)
    cdef float[:, :, :, ::1] out = slopes
    cdef float[:, :, ::1] parts = explained
    cdef vec[MAX_GUIDES][MAX_GUIDES] lower  # of L D L^T, with a unit diagonal
    cdef vec[MAX_GUIDES] inverse, row
    cdef vec value, least, total
    with nogil:
        for start from 0 <= start < size by LANES:
            n = size - start
            for i in range(guides):
                for j in range(i + 1):
                    value = load_some(&sums[i * (i + 1) // 2 + j, 0, 0] + start, n)
                    for k in range(j):
                        value = value - row[k] * lower[j][k]
                    if j < i:
                        row[j], lower[i][j] = value, value * inverse[j]
                least = load_some(&ridge[i, 0, 0] + start, n)
                inverse[i] = splat(1) / (vmax(value, splat(0)) + least)
            for c in range(targets):
                total = splat(0)
                for i in range(guides):
                    value = load_some(&sums[gram + c * (guides + 1) + i, 0, 0] + start, n)
                    for k in range(i):
                        value = value - lower[i][k] * row[k]
                    row[i] = value
                    total = total + value * (value * inverse[i])
                store_some(&parts[c, 0, 0] + start, total, n)
                for i in range(guides - 1, -1, -1):
                    value = row[i] * inverse[i]
                    for k in range(i + 1, guides):
                        value = value - lower[k][i] * row[k]
                    row[i] = value
                    store_some(&out[c, i, 0, 0] + start, value, n)
    return slopes, explained


cdef inline void widen(const float* cells, Py_ssize_t n, float* line) noexcept nogil:
    """Interpolate between the cells' centres. The line starts half a cell before the first pixel."""
    cdef float[CELL] steps = [0.125, 0.375, 0.625, 0.875]
    cdef quad* out = <quad*>line
    cdef Py_ssize_t x
    out[0], out[n] = qsplat(cells[0]), qsplat(cells[n - 1])
    for x in range(1, n):
        out[x] = qsplat(cells[x - 1]) + (<quad*>steps)[0] * qsplat(cells[x] - cells[x - 1])


def apply_slopes(const float[:, :, :, ::1] slopes, const float[:, :, :, ::1] planes):
    """The guides' sum for each target, weighted by the bilinearly enlarged slopes."""
    cdef Py_ssize_t height = planes.shape[2], width = planes.shape[3], rows = slopes.shape[2]
    cdef Py_ssize_t cells = slopes.shape[3], c, k, g, i, y, x
    if slopes.shape[1] != planes.shape[0] or CELL * rows < height or CELL * cells < width:
        raise ValueError("the slopes do not cover the planes")
    result = np.zeros((slopes.shape[0], planes.shape[1], height, width), np.float32)
    cdef float[:, :, :, ::1] out = result
    cdef float[:, ::1] lines = np.empty((2, CELL * (cells + 1)), np.float32)
    cdef float* above = &lines[0, CELL // 2]
    cdef float* below = &lines[1, CELL // 2]
    cdef const float* guide
    cdef float* target
    cdef float share
    with nogil:
        for c in range(slopes.shape[0]):
            for k in range(slopes.shape[1]):
                widen(&slopes[c, k, 0, 0], cells, below - CELL // 2)
                for i in range(rows + 1):
                    above, below = below, above
                    widen(&slopes[c, k, min(i, rows - 1), 0], cells, below - CELL // 2)
                    for y in range(max(CELL * i - CELL // 2, 0), min(CELL * i + CELL // 2, height)):
                        share = (y - CELL * i + CELL // 2 + 0.5) / CELL
                        for g in range(planes.shape[1]):
                            guide, target = &planes[k, g, y, 0], &out[c, g, y, 0]
                            for x in range(width):
                                target[x] += (above[x] + share * (below[x] - above[x])) * guide[x]
    return result
