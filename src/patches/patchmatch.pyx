"""PatchMatch search and voting, for the texture pass."""
import numpy as np

from image.constants cimport ADJACENT, CELL, ENERGIES, ENERGY_STEP, NEAR_CREDIT
from libc.math cimport INFINITY
from libc.string cimport memset
from simd.vector cimport LANES, ivec, lane_numbers, less, load, pick, qsplat, quad, splat, store, total, vec

__all__ = ["match", "vote"]

cdef enum:
    LINKS = 8  # the four adjacent nodes, then the four that are three steps away
    MAX_SIDE = 16  # the pitch of a patch's weights
    MAX_CANDIDATES = 32
    INTERLACE = 3  # the first test of a source takes one row in so many
    TESTED_ROWS = 4

cdef struct MatchPlanes:
    const float* planes
    const float* weights
    const unsigned char* barred
    const float* penalty  # for each cell
    Py_ssize_t count, size, width, cells
    int side
    float coherence, spatial_penalty
    double per_width

cdef struct MatchState:
    int target, best, y, x
    float cost
    int[LINKS] proposals  # the sources that would continue the neighbours'
    float[MAX_SIDE * MAX_SIDE] weights  # the target's, with zeros round them


cdef inline unsigned scramble(unsigned x) noexcept nogil:
    """The finaliser of MurmurHash3: random numbers that depend on a position alone."""
    x = (x ^ (x >> 16)) * 0x85EBCA6BU
    x = (x ^ (x >> 13)) * 0xC2B2AE35U
    return x ^ (x >> 16)


cdef inline void load_weights(const MatchPlanes* level, MatchState* match) noexcept nogil:
    cdef const float* corner = level.weights + match.target - level.side // 2 * (level.width + 1)
    cdef Py_ssize_t y, x
    cdef ivec inside
    cdef vec row
    for x from 0 <= x < level.side by LANES:
        inside = less(lane_numbers(), splat(level.side - x))
        for y in range(level.side):
            row = load(corner + y * level.width + x)
            store(match.weights + y * MAX_SIDE + x, pick(inside, row, splat(0)))


cdef inline void first_test(
    const MatchPlanes* level, const MatchState* match, const int* sources, int count, float* squares,
) noexcept nogil:
    """Each source's weighted squared differences from the target in a few rows of the first feature."""
    cdef Py_ssize_t step = INTERLACE * level.width, x, r, k
    cdef const float* corner = level.planes - level.side // 2 * (level.width + 1) + level.width
    cdef vec[TESTED_ROWS] weights, values
    cdef vec sums, difference
    for k in range(count):
        squares[k] = 0
    for x from 0 <= x < level.side by LANES:
        for r in range(TESTED_ROWS):
            weights[r] = load(match.weights + (INTERLACE * r + 1) * MAX_SIDE + x)
            values[r] = load(corner + match.target + r * step + x)
        for k in range(count):
            sums = splat(0)
            for r in range(TESTED_ROWS):
                difference = values[r] - load(corner + sources[k] + r * step + x)
                sums = sums + weights[r] * difference * difference
            squares[k] += total(sums)


cdef inline vec row_squares(
    const MatchPlanes* level, const MatchState* match, int source, Py_ssize_t c, Py_ssize_t first,
    Py_ssize_t step,
) noexcept nogil:
    """The weighted squared differences from the target in some rows of one feature."""
    cdef const float* corner = level.planes + c * level.size - level.side // 2 * (level.width + 1)
    cdef Py_ssize_t y, x
    cdef vec sums = splat(0), difference
    for x from 0 <= x < level.side by LANES:
        for y from first <= y < level.side by step:
            difference = load(corner + match.target + y * level.width + x)
            difference = difference - load(corner + source + y * level.width + x)
            sums = sums + load(match.weights + y * MAX_SIDE + x) * difference * difference
    return sums


cdef inline float distance(
    const MatchPlanes* level, const MatchState* match, int source, float tested, float enough,
) noexcept nogil:
    """The weighted squared distance from the target, or infinity once it has passed ``enough``."""
    cdef Py_ssize_t c
    cdef vec sums = row_squares(level, match, source, 0, 0, INTERLACE)
    sums = sums + row_squares(level, match, source, 0, 2, INTERLACE)
    if tested + total(sums) > enough:
        return INFINITY
    for c in range(level.count - ENERGIES, level.count):
        sums = sums + splat(ENERGY_STEP) * row_squares(level, match, source, c, ENERGY_STEP // 2, ENERGY_STEP)
    if tested + total(sums) > enough:
        return INFINITY
    for c in range(1, level.count - ENERGIES):
        sums = sums + row_squares(level, match, source, c, 0, 1)
    return tested + total(sums)


cdef inline void consider(
    const MatchPlanes* level, MatchState* match, int* sources, int count,
) noexcept nogil:
    """Take the best of some sources. A few rows of each are tested first, in loops with no branches."""
    cdef float[MAX_CANDIDATES] factors, squares
    cdef int[MAX_CANDIDATES] cells
    cdef int width = level.width, kept = 0, k, i, source, agreeing, apart, y, x
    cdef float cost
    for k in range(count):
        source = sources[kept] = sources[k] if <size_t>sources[k] < <size_t>level.size else 0
        kept += (source != match.best) & (level.barred[source] == 0)
    for k in range(kept):
        agreeing = 0
        for i in range(ADJACENT):
            apart = abs(match.proposals[i] - sources[k])  # a slip of one pixel either way lets a line bend
            agreeing += (apart == 0) + NEAR_CREDIT * ((apart <= 1) | (abs(apart - width) <= 1))
        y = <int>(sources[k] * level.per_width)  # No source lies on the edge, so rounding does no harm.
        x = sources[k] - y * width
        cells[k] = y // CELL * <int>level.cells + x // CELL
        factors[k] = (1 - level.coherence / (ADJACENT * (NEAR_CREDIT + 1)) * agreeing) * (
            1 + level.spatial_penalty * (<float>(y - match.y) ** 2 + <float>(x - match.x) ** 2)
        )
    for k in range(kept):
        factors[k] *= level.penalty[cells[k]]
    first_test(level, match, sources, kept, squares)
    for k in range(kept):
        if factors[k] * squares[k] < match.cost or match.best < 0:
            cost = factors[k] * distance(level, match, sources[k], squares[k], match.cost / factors[k])
            if cost < match.cost or match.best < 0:
                match.best, match.cost = sources[k], cost


cdef inline void improve(
    const MatchPlanes* level, MatchState* match, int present, unsigned random, int anywhere, int radius,
) noexcept nogil:
    cdef int[MAX_CANDIDATES] sources
    cdef int count = 1, reach = radius, i, k, centre, span
    cdef bint is_new
    sources[0] = present
    for i in range(LINKS):
        sources[count], is_new = match.proposals[i], True
        for k in range(count):
            is_new &= sources[k] != match.proposals[i]
        count += is_new
    consider(level, match, sources, count)
    if match.best < 0:
        sources[0] = anywhere
        consider(level, match, sources, 1)
    sources[0], count = anywhere, 1
    while reach:
        for i in range(reach <= level.side, 2):  # round the target itself, and round its best source
            random = scramble(random + 1)
            centre, span = match.best if i else match.target, 2 * reach + 1
            sources[count] = centre + (<int>((random & 0xFFFF) * span >> 16) - reach) * level.width
            sources[count] += <int>((random >> 16) * span >> 16) - reach
            count += 1
        reach //= 2
    consider(level, match, sources, count)


def match(arguments, unsigned seed, int radius, const int[:, ::1] nodes):
    """Improve each node's source in a MatchArguments; rows are (index in the grid, centre in the planes)."""
    cdef const float[:, :, ::1] planes = arguments.features
    cdef const float[:, ::1] weights = arguments.weights, penalty = arguments.penalty
    cdef const unsigned char[:, ::1] barred = arguments.barred
    cdef const Py_ssize_t[::1] sources = arguments.sources
    cdef const int[:, ::1] links = arguments.links
    cdef int[::1] matches = arguments.matches
    if planes.shape[0] <= ENERGIES or arguments.side > INTERLACE * TESTED_ROWS:
        raise ValueError(f"patches need a colour, and a side of at most {INTERLACE * TESTED_ROWS}")
    if links.shape[0] != LINKS or not sources.shape[0]:
        raise ValueError(f"each node needs {LINKS} links, and a source")
    if not 0 <= radius < 1 << (MAX_CANDIDATES - 1) // 2:
        raise ValueError(f"a radius of {radius} gives too many candidates")
    cdef MatchPlanes level = MatchPlanes(
        &planes[0, 0, 0], &weights[0, 0], &barred[0, 0], &penalty[0, 0], planes.shape[0],
        planes.shape[1] * planes.shape[2], planes.shape[2], penalty.shape[1], arguments.side,
        arguments.coherence, arguments.spatial_penalty, 1.0 / planes.shape[2],
    )
    cdef MatchState match
    cdef Py_ssize_t n
    cdef int i, other
    cdef unsigned random
    with nogil:
        memset(match.weights, 0, sizeof(match.weights))
        for n in range(nodes.shape[0]):
            match.target, match.best, match.cost = nodes[n, 1], -1, INFINITY
            match.y, match.x = match.target // level.width, match.target % level.width
            load_weights(&level, &match)
            for i in range(LINKS):
                other = matches[nodes[n, 0] + links[i, 0]]
                match.proposals[i] = other - links[i, 1] if other >= 0 else -1
            random = scramble(scramble(seed) + match.target)
            improve(&level, &match, matches[nodes[n, 0]], random, sources[random % sources.shape[0]], radius)
            matches[nodes[n, 0]] = match.best


cdef inline void add_patch(
    float* target, Py_ssize_t width, const float* source, Py_ssize_t stride, float shift, const float* window,
    Py_ssize_t side,
) noexcept nogil:
    cdef Py_ssize_t y, x
    for y in range(side):
        for x in range(0, side, 4):
            (<quad*>(target + y * width + x))[0] += (
                (<const quad*>(window + y * side + x))[0]
                * ((<const quad*>(source + y * stride + x))[0] + qsplat(shift))
            )


def vote(
    const float[:, :, ::1] planes, const int[::1] centres, const int[::1] sources, const float[:, ::1] shifts,
    const float[:, ::1] window, const Py_ssize_t[::1] pixels,
):
    """The pixels' means, weighted by the window, of the shifted source patches laid at the rising centres."""
    cdef Py_ssize_t side = window.shape[0], width = planes.shape[2], count = centres.shape[0], c, n
    cdef Py_ssize_t corner = side // 2 * (width + 1), first = centres[0] - corner
    result = np.empty((planes.shape[0] + 1, pixels.shape[0]), np.float32)
    cdef float[:, ::1] out = result  # the reciprocals of the weights' sums, and then the means
    cdef float[::1] sums = np.empty(centres[count - 1] - centres[0] + side * width, np.float32)
    cdef float* plane = &sums[0] - first
    cdef float[MAX_SIDE] zeros
    with nogil:
        memset(zeros, 0, sizeof(zeros))
        memset(&sums[0], 0, sums.shape[0] * sizeof(float))
        for n in range(count):
            add_patch(plane + centres[n] - corner, width, zeros, 0, 1, &window[0, 0], side)
        for n in range(pixels.shape[0]):
            out[0, n], plane[pixels[n]] = 1 / plane[pixels[n]], 0
        for c in range(planes.shape[0]):
            for n in range(count):
                add_patch(
                    plane + centres[n] - corner, width, &planes[c, 0, 0] + sources[n] - corner, width,
                    shifts[c, n], &window[0, 0], side,
                )
            for n in range(pixels.shape[0]):
                out[c + 1, n], plane[pixels[n]] = plane[pixels[n]] * out[0, n], 0
    return result[1:]
