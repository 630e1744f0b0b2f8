"""Smooth pyramids of plain planes, and moving cells by a flow."""
import numpy as np

from image.constants cimport CELL
from libc.math cimport floorf
from libc.string cimport memcpy
from simd.vector cimport qsplat, quad

__all__ = ["add_doubled", "halve", "warp"]

assert CELL == 4, "a cell's row is one vector of four"

cdef enum:
    SPAN = CELL + 3  # the pixels that a cell's bicubic samples cover


def halve(const float[:, :, ::1] planes):
    """The planes at half the size, by the taps 1, 3, 3, 1; edges repeat."""
    cdef Py_ssize_t height = planes.shape[1], width = planes.shape[2], c, y, x
    result = np.empty((planes.shape[0], (height + 1) // 2, (width + 1) // 2), np.float32)
    cdef float[:, :, ::1] out = result
    cdef float[::1] buffer = np.empty(width + 3, np.float32)
    cdef float* line = &buffer[0]
    cdef const float* rows[4]
    cdef float* target
    with nogil:
        for c in range(out.shape[0]):
            for y in range(out.shape[1]):
                for x in range(4):
                    rows[x] = &planes[c, min(max(2 * y + x - 1, 0), height - 1), 0]
                for x in range(width):
                    line[x + 1] = rows[0][x] + rows[3][x] + <float>3 * (rows[1][x] + rows[2][x])
                line[0] = line[1]
                line[width + 1] = line[width + 2] = line[width]
                target = &out[c, y, 0]
                for x in range(out.shape[2]):
                    target[x] = <float>(1 / 64.0) * (
                        line[2 * x] + line[2 * x + 3] + <float>3 * (line[2 * x + 1] + line[2 * x + 2])
                    )
    return result


def add_doubled(float[:, :, ::1] planes, const float[:, :, ::1] coarse, const float[:, :, ::1] weights):
    """Add planes of half the size, enlarged bilinearly and weighted. The weights broadcast."""
    cdef Py_ssize_t width = planes.shape[2], cells = coarse.shape[2], c, y, x
    if coarse.shape[0] != planes.shape[0] or 2 * coarse.shape[1] < planes.shape[1] or 2 * cells < width:
        raise ValueError("the coarse planes do not cover the fine ones")
    cdef float[::1] buffer = np.empty(3 * cells + 2, np.float32)
    cdef float* line = &buffer[0]
    cdef float* wide = &buffer[cells + 2]
    cdef const float* near
    cdef const float* far
    cdef const float* weight
    cdef float* target
    cdef float scale = weights[0, 0, 0]
    with nogil:
        for c in range(planes.shape[0]):
            for y in range(planes.shape[1]):
                near = &coarse[c, y // 2, 0]
                far = &coarse[c, min(max(y // 2 + 2 * (y & 1) - 1, 0), coarse.shape[1] - 1), 0]
                for x in range(cells):
                    line[x + 1] = <float>(3 / 16.0) * near[x] + <float>(1 / 16.0) * far[x]
                line[0], line[cells + 1] = line[1], line[cells]
                for x in range(cells):
                    wide[2 * x] = <float>3 * line[x + 1] + line[x]
                    wide[2 * x + 1] = <float>3 * line[x + 1] + line[x + 2]
                target = &planes[c, y, 0]
                if weights.shape[2] < width or weights.shape[1] < planes.shape[1]:
                    for x in range(width):
                        target[x] += scale * wide[x]
                else:
                    weight = &weights[c % weights.shape[0], y, 0]
                    for x in range(width):
                        target[x] += weight[x] * wide[x]


cdef inline void cubic_taps(float t, quad* taps) noexcept nogil:
    """Catmull and Rom's weights for the pixels at -1, 0, 1 and 2."""
    cdef float half = 0.5, rest = 1 - t
    taps[0] = qsplat(-half * t * rest * rest)
    taps[1] = qsplat(rest + half * t * rest * (2 - 3 * t))
    taps[2] = qsplat(t + half * t * rest * (2 - 3 * rest))
    taps[3] = qsplat(-half * t * t * rest)


cdef inline void warp_cell(
    const float* source, Py_ssize_t stride, const quad* down, const quad* across, quad* out,
) noexcept nogil:
    cdef quad[SPAN] rows
    cdef const float* p
    cdef int r
    for r in range(SPAN):
        p = source + r * stride
        rows[r] = across[0] * (<quad*>p)[0] + across[1] * (<quad*>(p + 1))[0]
        rows[r] = rows[r] + across[2] * (<quad*>(p + 2))[0] + across[3] * (<quad*>(p + 3))[0]
    for r in range(CELL):
        out[r] = down[0] * rows[r] + down[1] * rows[r + 1] + down[2] * rows[r + 2] + down[3] * rows[r + 3]


def warp(const float[:, :, ::1] planes, const float[:, :, ::1] flow):
    """Each cell sampled bicubically at its own offset, which is (2, rows, columns); edges repeat."""
    cdef Py_ssize_t height = planes.shape[1], width = planes.shape[2], i, j, c, r, k, top, left, rows, columns
    if flow.shape[0] != 2 or CELL * flow.shape[1] < height or CELL * flow.shape[2] < width:
        raise ValueError("the flow does not cover the planes")
    result = np.empty((planes.shape[0], height, width), np.float32)
    cdef float[:, :, ::1] out = result
    cdef quad[4] down, across, cell
    cdef float[SPAN * SPAN] copy
    cdef float dy, dx
    cdef bint inside
    with nogil:
        for i in range((height + CELL - 1) // CELL):
            for j in range((width + CELL - 1) // CELL):
                dy = min(max(flow[0, i, j], <float>-height), <float>height)
                dx = min(max(flow[1, i, j], <float>-width), <float>width)
                top, left = CELL * i + <int>floorf(dy) - 1, CELL * j + <int>floorf(dx) - 1
                cubic_taps(dy - floorf(dy), down)
                cubic_taps(dx - floorf(dx), across)
                inside = top >= 0 and left >= 0 and top + SPAN <= height and left + SPAN <= width
                rows, columns = min(height - CELL * i, <Py_ssize_t>CELL), width - CELL * j
                for c in range(planes.shape[0]):
                    if inside:
                        warp_cell(&planes[c, top, left], width, down, across, cell)
                    else:
                        for r in range(SPAN):
                            for k in range(SPAN):
                                copy[SPAN * r + k] = planes[
                                    c, min(max(top + r, 0), height - 1), min(max(left + k, 0), width - 1)
                                ]
                        warp_cell(copy, SPAN, down, across, cell)
                    for r in range(rows):
                        if columns >= CELL:
                            (<quad*>&out[c, CELL * i + r, CELL * j])[0] = cell[r]
                        else:
                            memcpy(&out[c, CELL * i + r, CELL * j], &cell[r], columns * sizeof(float))
    return result
