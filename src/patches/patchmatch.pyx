"""PatchMatch search and voting, for the texture pass."""
import numpy as np

from image.constants cimport ADJACENT, CELL, ENERGIES, ENERGY_STEP, NEAR_CREDIT
from libc.math cimport INFINITY
from simd.vector cimport LANES, lane_numbers, less, load, pick, qsplat, quad, splat, store, total, vec

__all__ = ["match", "vote"]

cdef enum:
    LINKS = 8  # the four adjacent nodes, then the four that are three steps away
    MAX_SIDE = 16
    MAX_FEATURES = 6

cdef struct MatchPlanes:
    const float* planes
    const float* weights
    const unsigned char* barred
    const float* penalty  # for each cell
    Py_ssize_t count, size, width, cells
    int side
    float coherence, spatial_penalty

cdef struct MatchState:
    int target, best, y, x
    float cost
    int[LINKS] proposals  # the sources that would continue the neighbours'
    float[MAX_SIDE * MAX_SIDE] weights  # the target's, with zeros after each row
    float[MAX_FEATURES * MAX_SIDE * MAX_SIDE] patch


cdef inline unsigned scramble(unsigned x) noexcept nogil:
    """The finaliser of MurmurHash3: random numbers that depend on a position alone."""
    x = (x ^ (x >> 16)) * 0x85EBCA6BU
    x = (x ^ (x >> 13)) * 0xC2B2AE35U
    return x ^ (x >> 16)


cdef inline void load_target(const MatchPlanes* level, MatchState* match) noexcept nogil:
    cdef Py_ssize_t corner = match.target - level.side // 2 * (level.width + 1), c, y, x, place
    cdef vec weight
    for y in range(level.side):
        for x from 0 <= x < level.side by LANES:
            place = corner + y * level.width + x
            weight = pick(less(lane_numbers(), splat(level.side - x)), load(level.weights + place), splat(0))
            store(match.weights + y * MAX_SIDE + x, weight)
            for c in range(level.count):
                store(match.patch + (c * MAX_SIDE + y) * MAX_SIDE + x, load(level.planes + place))
                place += level.size


cdef inline float distance(
    const MatchPlanes* level, const MatchState* match, int source, float enough,
) noexcept nogil:
    """The weighted squared distance from the target, or any figure over ``enough`` once it is passed."""
    cdef const float* plane = level.planes + source - level.side // 2 * (level.width + 1)
    cdef Py_ssize_t c, y, x, step
    cdef vec sums, difference
    cdef float result = 0
    for c in range(level.count):
        sums, step = splat(0), 1 if c < level.count - ENERGIES else ENERGY_STEP
        for x from 0 <= x < level.side by LANES:
            for y from step // 2 <= y < level.side by step:
                difference = load(match.patch + (c * MAX_SIDE + y) * MAX_SIDE + x)
                difference = difference - load(plane + y * level.width + x)
                sums = sums + load(match.weights + y * MAX_SIDE + x) * difference * difference
        result += step * total(sums)
        if result > enough:
            break
        plane += level.size
    return result


cdef inline void consider(const MatchPlanes* level, MatchState* match, int source) noexcept nogil:
    if source < 0 or source >= level.size or source == match.best or level.barred[source]:
        return
    cdef int agreeing = 0, i, apart
    for i in range(ADJACENT):
        apart = abs(match.proposals[i] - source)  # a slip of one pixel either way lets a line bend
        agreeing += (apart == 0) + NEAR_CREDIT * (apart <= 1 or -1 <= apart - level.width <= 1)
    cdef unsigned y = <unsigned>source // <unsigned>level.width, x = source - y * level.width
    cdef float factor = level.penalty[y // CELL * level.cells + x // CELL]
    factor *= 1 - level.coherence * agreeing / (ADJACENT * (NEAR_CREDIT + 1))
    cdef float dy = <int>y - match.y, dx = <int>x - match.x
    factor *= 1 + level.spatial_penalty * (dy * dy + dx * dx)
    cdef float cost = factor * distance(level, match, source, match.cost / factor)
    if cost < match.cost or match.best < 0:
        match.best, match.cost = source, cost


def match(arguments, unsigned seed, int radius, const int[:, ::1] nodes):
    """Improve each node's source in a MatchArguments; rows are (index in the grid, centre in the planes)."""
    cdef const float[:, :, ::1] planes = arguments.features
    cdef const float[:, ::1] weights = arguments.weights, penalty = arguments.penalty
    cdef const unsigned char[:, ::1] barred = arguments.barred
    cdef const Py_ssize_t[::1] sources = arguments.sources
    cdef const int[:, ::1] links = arguments.links
    cdef int[::1] matches = arguments.matches
    if planes.shape[0] > MAX_FEATURES or arguments.side > MAX_SIDE:
        raise ValueError(f"at most {MAX_FEATURES} features and a side of {MAX_SIDE} fit")
    if links.shape[0] != LINKS or not sources.shape[0]:
        raise ValueError(f"each node needs {LINKS} links, and a source")
    cdef MatchPlanes level = MatchPlanes(
        &planes[0, 0, 0], &weights[0, 0], &barred[0, 0], &penalty[0, 0], planes.shape[0],
        planes.shape[1] * planes.shape[2], planes.shape[2], penalty.shape[1], arguments.side,
        arguments.coherence, arguments.spatial_penalty,
    )
    cdef MatchState match
    cdef Py_ssize_t n
    cdef int i, other, reach, dy, dx
    cdef unsigned random
    with nogil:
        for n in range(nodes.shape[0]):
            match.target, match.best, match.cost = nodes[n, 1], -1, INFINITY
            match.y, match.x = match.target // level.width, match.target % level.width
            load_target(&level, &match)
            for i in range(LINKS):
                other = matches[nodes[n, 0] + links[i, 0]]
                match.proposals[i] = other - links[i, 1] if other >= 0 else -1
            consider(&level, &match, matches[nodes[n, 0]])
            for i in range(LINKS):
                consider(&level, &match, match.proposals[i])
            random = scramble(scramble(seed) + match.target)
            consider(&level, &match, sources[random % sources.shape[0]])
            reach = radius
            while reach:
                for i in range(2):  # round the target itself, then round its best source
                    random = scramble(random + 1)
                    dy = <int>(random & 0xFFFF) % (2 * reach + 1) - reach
                    dx = <int>(random >> 16) % (2 * reach + 1) - reach
                    other = match.best if i or reach <= level.side else match.target
                    consider(&level, &match, other + dy * level.width + dx)
                reach //= 2
            matches[nodes[n, 0]] = match.best


def vote(
    const float[:, ::1] plane, const int[::1] centres, const int[::1] sources, const float[:] shifts,
    const float[:, ::1] window, const Py_ssize_t[::1] pixels,
):
    """The pixels' sums, weighted by the window, of the shifted source patches laid at the centres."""
    cdef Py_ssize_t side = window.shape[0], width = plane.shape[1], n, y, x
    cdef Py_ssize_t corner = -(side // 2) * (width + 1)
    result = np.zeros(plane.shape[0] * width, np.float32)
    cdef float[::1] sums = result
    cdef const float* weights = &window[0, 0]
    cdef const float* source
    cdef float* target
    cdef quad shift
    with nogil:
        for n in range(centres.shape[0]):
            shift = qsplat(shifts[n])
            source, target = &plane[0, 0] + sources[n] + corner, &sums[centres[n] + corner]
            for y in range(side):
                for x in range(0, side, 4):
                    (<quad*>(target + x))[0] += (
                        (<quad*>(weights + y * side + x))[0] * ((<quad*>(source + x))[0] + shift)
                    )
                source += width
                target += width
    return result.take(pixels)
