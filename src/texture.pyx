"""PatchMatch search and voting, for the texture pass."""
import numpy as np

from canvas cimport CELL
from libc.math cimport INFINITY
from simd cimport LANES, lane_numbers, less, load, pick, qsplat, quad, splat, store, total, vec

__all__ = ["match", "vote"]

cdef enum:
    LINKS = 8  # the four adjacent nodes, then the four that are three steps away
    ADJACENT = 4
    NEAR_CREDIT = 4  # for nearly continuing a neighbour's source, against 1 more for doing so exactly
    MAX_SIDE = 16
    MAX_FEATURES = 6
    ENERGIES = 3  # the last features; they are smooth, so only some of their rows are compared
    ENERGY_STEP = 4

cdef struct Scene:
    const float* planes
    const float* weights
    const unsigned char* barred
    const float* penalty  # for each cell
    Py_ssize_t count, size, width, cells
    int side
    float coherence

cdef struct Search:
    int target, best
    float cost
    int[LINKS] proposals  # the sources that would continue the neighbours'
    float[MAX_SIDE * MAX_SIDE] weights  # the target's, with zeros after each row
    float[MAX_FEATURES * MAX_SIDE * MAX_SIDE] patch


cdef inline unsigned scramble(unsigned x) noexcept nogil:
    """The finaliser of MurmurHash3: random numbers that depend on a position alone."""
    x = (x ^ (x >> 16)) * 0x85EBCA6BU
    x = (x ^ (x >> 13)) * 0xC2B2AE35U
    return x ^ (x >> 16)


cdef inline void load_target(const Scene* scene, Search* search) noexcept nogil:
    cdef Py_ssize_t corner = search.target - scene.side // 2 * (scene.width + 1), c, y, x, place
    cdef vec weight
    for y in range(scene.side):
        for x from 0 <= x < scene.side by LANES:
            place = corner + y * scene.width + x
            weight = pick(less(lane_numbers(), splat(scene.side - x)), load(scene.weights + place), splat(0))
            store(search.weights + y * MAX_SIDE + x, weight)
            for c in range(scene.count):
                store(search.patch + (c * MAX_SIDE + y) * MAX_SIDE + x, load(scene.planes + place))
                place += scene.size


cdef inline float distance(const Scene* scene, const Search* search, int source, float enough) noexcept nogil:
    """The weighted squared distance from the target, or any figure over ``enough`` once it is passed."""
    cdef const float* plane = scene.planes + source - scene.side // 2 * (scene.width + 1)
    cdef Py_ssize_t c, y, x, step
    cdef vec sums, difference
    cdef float result = 0
    for c in range(scene.count):
        sums, step = splat(0), 1 if c < scene.count - ENERGIES else ENERGY_STEP
        for x from 0 <= x < scene.side by LANES:
            for y from step // 2 <= y < scene.side by step:
                difference = load(search.patch + (c * MAX_SIDE + y) * MAX_SIDE + x)
                difference = difference - load(plane + y * scene.width + x)
                sums = sums + load(search.weights + y * MAX_SIDE + x) * difference * difference
        result += step * total(sums)
        if result > enough:
            break
        plane += scene.size
    return result


cdef inline void consider(const Scene* scene, Search* search, int source) noexcept nogil:
    if source < 0 or source >= scene.size or source == search.best or scene.barred[source]:
        return
    cdef int agreeing = 0, i, apart
    for i in range(ADJACENT):
        apart = abs(search.proposals[i] - source)  # a slip of one pixel either way lets a line bend
        agreeing += (apart == 0) + NEAR_CREDIT * (apart <= 1 or -1 <= apart - scene.width <= 1)
    cdef unsigned y = <unsigned>source // <unsigned>scene.width, x = source - y * scene.width
    cdef float factor = scene.penalty[y // CELL * scene.cells + x // CELL]
    factor *= 1 - scene.coherence * agreeing / (ADJACENT * (NEAR_CREDIT + 1))
    cdef float cost = factor * distance(scene, search, source, search.cost / factor)
    if cost < search.cost or search.best < 0:
        search.best, search.cost = source, cost


def match(board, unsigned seed, int radius, const int[:, ::1] nodes):
    """Improve the source of each node, given as rows of (index in the grid, centre in the planes)."""
    cdef const float[:, :, ::1] planes = board.features
    cdef const float[:, ::1] weights = board.weights, penalty = board.penalty
    cdef const unsigned char[:, ::1] barred = board.barred
    cdef const Py_ssize_t[::1] sources = board.sources
    cdef const int[:, ::1] links = board.links
    cdef int[::1] matches = board.matches
    cdef Scene scene = Scene(
        &planes[0, 0, 0], &weights[0, 0], &barred[0, 0], &penalty[0, 0], planes.shape[0],
        planes.shape[1] * planes.shape[2], planes.shape[2], penalty.shape[1], board.side, board.coherence,
    )
    cdef Search search
    cdef Py_ssize_t n
    cdef int i, other, reach, dy, dx
    cdef unsigned random
    with nogil:
        for n in range(nodes.shape[0]):
            search.target, search.best, search.cost = nodes[n, 1], -1, INFINITY
            load_target(&scene, &search)
            for i in range(LINKS):
                other = matches[nodes[n, 0] + links[i, 0]]
                search.proposals[i] = other - links[i, 1] if other >= 0 else -1
            consider(&scene, &search, matches[nodes[n, 0]])
            for i in range(LINKS):
                consider(&scene, &search, search.proposals[i])
            random = scramble(scramble(seed) + search.target)
            consider(&scene, &search, sources[random % sources.shape[0]])
            reach = radius
            while reach:
                for i in range(2):  # round the target itself, then round its best source
                    random = scramble(random + 1)
                    dy = <int>(random & 0xFFFF) % (2 * reach + 1) - reach
                    dx = <int>(random >> 16) % (2 * reach + 1) - reach
                    other = search.best if i or reach <= scene.side else search.target
                    consider(&scene, &search, other + dy * scene.width + dx)
                reach //= 2
            matches[nodes[n, 0]] = search.best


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
