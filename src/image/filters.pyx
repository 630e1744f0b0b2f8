"""Whole-plane filters: distances, blurs and statistics of cells."""
import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from image.constants cimport BLUR_REACH, CELL, EXCLUDED, HOLE, KNOWN, OUTSIDE, PAD, UNFILLED
from libc.math cimport INFINITY, expf
from libc.string cimport memcpy, memset
from simd.vector cimport LANES, load, splat, store, vec, vmax

__all__ = [
    "blur", "cell_energies", "cell_extremes", "classify_pixels", "connected_holes", "maximum", "project",
    "squared_distance",
]

assert CELL == 4, "the loops over a cell's columns are written out"

cdef enum:
    MAX_REACH = 63  # of a separable filter
    RUN = 64  # pixels of a row whose distances are found together
    GROUP = 4  # vectors that are filtered together, to hide the latency of a sum


cdef inline void nearest_along(const short* line, short cap, short* out) noexcept nogil:
    """For a run of pixels: the least sum of a nearby pixel's value and its squared distance."""
    cdef short[RUN] least
    cdef short farthest = 0, dx = 1, shift
    cdef Py_ssize_t x
    for x in range(RUN):
        least[x] = line[x]
        farthest = max(farthest, least[x])
    while dx * dx < farthest:
        for _ in range(min(<short>3, <short>(cap - dx))):
            shift = dx * dx
            for x in range(RUN):
                least[x] = min(least[x], <short>(min(line[x - dx], line[x + dx]) + shift))
            dx += 1
        farthest = 0
        for x in range(RUN):
            farthest = max(farthest, least[x])
    memcpy(out, least, sizeof(least))


def squared_distance(const unsigned char[:, ::1] marked, int cap):
    """The squared Euclidean distance to the nearest marked pixel, up to ``cap**2``; ``cap`` is under 128."""
    cdef Py_ssize_t height = marked.shape[0], width = marked.shape[1], y, x
    result = np.empty((height, width), np.int16)
    cdef short[:, ::1] out = result
    cdef short[::1] buffer = np.empty(width + 2 * cap + RUN, np.int16)
    buffer[:] = cap * cap
    cdef short* line = &buffer[cap]
    cdef const unsigned char* marks
    cdef short* row
    cdef short* beside
    cdef short limit = cap
    cdef short[RUN] run
    with nogil:
        for y in range(height):
            row, marks, beside = &out[y, 0], &marked[y, 0], &out[y - 1, 0] if y else line
            for x in range(width):
                row[x] = <short>(marks[x] == 0) * min(<short>(beside[x] + 1), limit)
        for y in range(height - 2, -1, -1):
            row, beside = &out[y, 0], &out[y + 1, 0]
            for x in range(width):
                row[x] = min(row[x], <short>(beside[x] + 1))
        for y in range(height):
            row = &out[y, 0]
            for x in range(width):
                line[x] = row[x] * row[x]
            for x from 0 <= x < width by RUN:
                nearest_along(line + x, cap, run)
                if x + RUN <= width:
                    memcpy(row + x, run, sizeof(run))
                else:
                    memcpy(row + x, run, (width - x) * sizeof(short))
    return result


def classify_pixels(const unsigned char[:, ::1] state, int cap, float in_hole, float in_excluded):
    """Each pixel's weight class, and a stack of one plane of 1, with more where pixels are not known."""
    cdef Py_ssize_t size = state.shape[0] * state.shape[1], i
    weight_classes = np.empty((state.shape[0], state.shape[1]), np.uint8)
    plane = np.empty((1, state.shape[0], state.shape[1]), np.float32)
    cdef unsigned char[:, ::1] label_view = weight_classes
    cdef float[:, :, ::1] plane_view = plane
    cdef const unsigned char* s = &state[0, 0]
    cdef unsigned char* label = &label_view[0, 0]
    cdef float* value = &plane_view[0, 0, 0]
    for i in range(size):
        label[i] = s[i] == HOLE
    cdef const short[:, ::1] distance_view = squared_distance(weight_classes, cap)
    cdef const short* distance = &distance_view[0, 0]
    with nogil:
        for i in range(size):
            label[i] = (s[i] == KNOWN) * distance[i] + label[i] * UNFILLED
        for i in range(size):
            value[i] = 1 + (label[i] >= UNFILLED) * in_hole + (s[i] == EXCLUDED) * in_excluded
    return weight_classes, plane


def connected_holes(const unsigned char[:, ::1] state, const Py_ssize_t[::1] seeds):
    """The pixels of each 8-connected hole that holds a seed, and its boundary's, each with their starts."""
    cdef unsigned char[:, ::1] unseen = np.array(state)
    cdef unsigned char* s = &unseen[0, 0]
    cdef Py_ssize_t width = state.shape[1], size = 0, count = 0, done = 0, end = 0, length = 0, i, d, other
    cdef Py_ssize_t[8] moves = [-width, -1, 1, width, -width - 1, -width + 1, width - 1, width + 1]
    for i in range(state.shape[0] * width):
        size += s[i] == HOLE
    members, boundary = np.empty(size, np.intp), np.empty(4 * size + 1, np.intp)
    starts = np.zeros((2, seeds.shape[0] + 1), np.intp)
    cdef Py_ssize_t[::1] queue = members, beside = boundary
    cdef Py_ssize_t[:, ::1] ends = starts
    with nogil:
        for i in range(seeds.shape[0]):
            if s[seeds[i]] != HOLE:
                continue
            queue[end], s[seeds[i]] = seeds[i], OUTSIDE
            end += 1
            while done < end:
                for d in range(8):
                    other = queue[done] + moves[d]
                    if s[other] == HOLE:
                        queue[end], s[other] = other, OUTSIDE
                        end += 1
                    elif d < 4:
                        beside[length] = other
                        length += s[other] == KNOWN
                done += 1
            count += 1
            ends[0, count], ends[1, count] = end, length
    return members[:end], starts[0, :count + 1], boundary[:length], starts[1, :count + 1]


def project(const float[:, ::1] axes, const float[:, :, ::1] planes):
    """One plane for each axis: the planes' sum, weighted by it."""
    result = np.empty((axes.shape[0], planes.shape[1], planes.shape[2]), np.float32)
    cdef float[:, :, ::1] out = result
    cdef Py_ssize_t g, c, y, x, width = planes.shape[2]
    cdef const float* row
    cdef float* target
    cdef float weight
    with nogil:
        for y in range(planes.shape[1]):
            for g in range(axes.shape[0]):
                target = &out[g, y, 0]
                memset(target, 0, width * sizeof(float))
                for c in range(planes.shape[0]):
                    row, weight = &planes[c, y, 0], axes[g, c]
                    for x in range(width):
                        target[x] += weight * row[x]
    return result


cdef inline void filter_line(
    float* out, const float** before, const float** after, const float* taps, Py_ssize_t reach, Py_ssize_t n,
    bint largest,
) noexcept nogil:
    """Combine the lines that lie 0 to ``reach`` steps before and after one, a vector at a time."""
    cdef Py_ssize_t x, k, v, start
    cdef Py_ssize_t[GROUP] places
    cdef vec[GROUP] totals
    cdef float one
    for start from 0 <= start < (n if n >= LANES else 0) by GROUP * LANES:
        for v in range(GROUP):
            places[v] = min(start + v * LANES, n - LANES)  # the last vectors overlap those before
            totals[v] = splat(taps[0]) * load(before[0] + places[v])
        for k in range(1, reach + 1):
            for v in range(GROUP):
                x = places[v]
                if largest:
                    totals[v] = vmax(totals[v], vmax(load(before[k] + x), load(after[k] + x)))
                else:
                    totals[v] = totals[v] + splat(taps[k]) * (load(before[k] + x) + load(after[k] + x))
        for v in range(GROUP):
            store(out + places[v], totals[v])
    for x in range(n if n < LANES else 0):
        one = taps[0] * before[0][x]
        for k in range(1, reach + 1):
            if largest:
                one = max(one, before[k][x], after[k][x])
            else:
                one += taps[k] * (before[k][x] + after[k][x])
        out[x] = one


cdef separable(const float[:, :, ::1] planes, const float[::1] taps, bint largest):
    """A symmetric weighted sum, or a maximum, down the columns and along the rows; edges repeat."""
    cdef Py_ssize_t height = planes.shape[1], width = planes.shape[2], reach = taps.shape[0] - 1, c, y, k
    if reach > MAX_REACH:
        raise ValueError(f"a filter reaches at most {MAX_REACH} pixels, got {reach}")
    result = np.empty((planes.shape[0], height, width), np.float32)
    cdef float[:, :, ::1] out = result
    cdef float[::1] buffer = np.empty(width + 2 * reach, np.float32)
    cdef float* line = &buffer[reach]
    cdef const float* above[MAX_REACH + 1]
    cdef const float* below[MAX_REACH + 1]
    cdef const float* left[MAX_REACH + 1]
    cdef const float* right[MAX_REACH + 1]
    for k in range(reach + 1):
        left[k], right[k] = line - k, line + k
    for c in range(planes.shape[0]):
        PyErr_CheckSignals()
        with nogil:
            for y in range(height):
                for k in range(reach + 1):
                    above[k], below[k] = &planes[c, max(y - k, 0), 0], &planes[c, min(y + k, height - 1), 0]
                filter_line(line, above, below, &taps[0], reach, width, largest)
                for k in range(1, reach + 1):
                    line[-k], line[width - 1 + k] = line[0], line[width - 1]
                filter_line(&out[c, y, 0], left, right, &taps[0], reach, width, largest)
    return result


def blur(planes, float sigma):
    """A Gaussian blur of each plane."""
    cdef float[::1] taps = np.empty(<int>(BLUR_REACH * sigma + 0.5) + 1, np.float32)
    cdef float total = -1
    cdef Py_ssize_t k
    for k in range(taps.shape[0]):
        taps[k] = expf(-k * k / (2 * sigma * sigma))
        total += 2 * taps[k]
    for k in range(taps.shape[0]):
        taps[k] /= total
    return separable(planes, taps, False)


def maximum(planes, int reach):
    """The maximum of each plane within a square."""
    return separable(planes, np.ones(reach + 1, np.float32), True)


def cell_extremes(const float[:, :, ::1] planes, const unsigned char[:, ::1] state):
    """Each cell's largest known value in each plane, then its negated smallest; minus infinity if none."""
    cdef Py_ssize_t channels = planes.shape[0], width = planes.shape[2]
    cdef Py_ssize_t rows = planes.shape[1] // CELL, cells = width // CELL, c, y, x, r
    result = np.empty((2 * channels, rows, cells), np.float32)
    cdef float[:, :, ::1] out = result
    cdef float[:, ::1] buffer = np.empty((CELL + 1, width), np.float32)
    cdef float* bars = &buffer[0, 0]
    cdef float* line = &buffer[CELL, 0]
    cdef const unsigned char* s
    cdef const float* v
    cdef float* target
    cdef float sign, most
    with nogil:
        for y in range(rows):
            s = &state[CELL * y, 0]
            for x in range(CELL * width):
                bars[x] = 0 if s[x] == KNOWN else -INFINITY
            for c in range(2 * channels):
                v, target, sign = &planes[c % channels, CELL * y, 0], &out[c, y, 0], 1 if c < channels else -1
                for x in range(width):
                    most = sign * v[x] + bars[x]
                    for r in range(1, CELL):
                        most = max(most, sign * v[r * width + x] + bars[r * width + x])
                    line[x] = most
                for x in range(cells):
                    target[x] = max(max(line[4 * x], line[4 * x + 1]), max(line[4 * x + 2], line[4 * x + 3]))
    return result


cdef inline float bend(const float* v, Py_ssize_t width) noexcept nogil:
    return ((v - 1)[0] - v[0]) + (v[1] - v[0]) + (v[-width] - v[0]) + (v[width] - v[0])


def cell_energies(const float[:, ::1] plane, const unsigned char[:, ::1] counted):
    """Each cell's number of counted pixels, and their sums of squared first, second and third derivatives."""
    cdef Py_ssize_t rows = plane.shape[0] // CELL, cells = plane.shape[1] // CELL, width = plane.shape[1]
    result = np.zeros((4, rows, cells), np.float32)
    cdef float[:, :, ::1] out = result
    cdef float[:, ::1] buffer = np.zeros((7, width), np.float32)
    cdef float* sums = &buffer[0, 0]
    cdef float* here = &buffer[4, 0]
    cdef float* below = &buffer[5, 0]
    cdef float* weight = &buffer[6, 0]
    cdef const unsigned char* marks
    cdef const float* v
    cdef float* target
    cdef float* line
    cdef Py_ssize_t y, x, k
    with nogil:
        for y in range(PAD - 1, plane.shape[0] - PAD):
            v, marks, here, below = &plane[y, 0], &counted[y, 0], below, here
            for x in range(width):
                below[x] = bend(v + width + x, width)
            if y < PAD:
                continue
            for x in range(width):
                weight[x] = marks[x] != 0
            for x in range(width):
                sums[x] += weight[x]
            for x in range(width):
                sums[width + x] += weight[x] * ((v[x + 1] - v[x]) ** 2 + (v[x + width] - v[x]) ** 2)
            for x in range(width):
                sums[2 * width + x] += weight[x] * here[x] ** 2
            for x in range(width - 1):
                sums[3 * width + x] += weight[x] * ((here[x + 1] - here[x]) ** 2 + (below[x] - here[x]) ** 2)
            if y % CELL == CELL - 1 or y == plane.shape[0] - PAD - 1:
                for k in range(4):
                    line, target = sums + k * width, &out[k, y // CELL, 0]
                    for x in range(cells):
                        target[x] = (line[4 * x] + line[4 * x + 1]) + (line[4 * x + 2] + line[4 * x + 3])
                memset(sums, 0, 4 * width * sizeof(float))
    return result
