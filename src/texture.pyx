"""PatchMatch search and voting, for the texture pass."""
import numpy as np

from canvas cimport CELL
from libc.math cimport INFINITY
from simd cimport qsplat, quad

__all__ = ["match", "vote"]

cdef enum:
    LINKS = 8  # the four adjacent nodes, then the four that are three steps away
    ADJACENT = 4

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


cdef inline unsigned scramble(unsigned x) noexcept nogil:
    """The finaliser of MurmurHash3: random numbers that depend on a position alone."""
    x = (x ^ (x >> 16)) * 0x85EBCA6BU
    x = (x ^ (x >> 13)) * 0xC2B2AE35U
    return x ^ (x >> 16)


cdef inline float distance(const Scene* scene, int target, int source, float enough) noexcept nogil:
    """The weighted squared distance of two patches, or any figure over ``enough`` once it is passed."""
    cdef Py_ssize_t corner = -(scene.side // 2) * (scene.width + 1), _, y, x, place
    cdef const float* plane = scene.planes
    cdef quad sums = qsplat(0), row, difference
    cdef float* lane = <float*>&sums
    cdef float total = 0
    for _ in range(scene.count):
        for y in range(scene.side):
            row = qsplat(0)
            for x in range(0, scene.side, 4):
                place = corner + y * scene.width + x
                difference = (<quad*>(plane + target + place))[0] - (<quad*>(plane + source + place))[0]
                row = row + (<quad*>(scene.weights + target + place))[0] * difference * difference
            sums = sums + row
        total = (lane[0] + lane[2]) + (lane[1] + lane[3])
        if total > enough:
            break
        plane += scene.size
    return total


cdef inline void consider(const Scene* scene, Search* search, int source) noexcept nogil:
    if source < 0 or source >= scene.size or source == search.best or scene.barred[source]:
        return
    cdef int agreeing = 0, i
    for i in range(ADJACENT):
        agreeing += search.proposals[i] == source
    cdef unsigned y = <unsigned>source // <unsigned>scene.width, x = source - y * scene.width
    cdef float factor = scene.penalty[y // CELL * scene.cells + x // CELL]
    factor *= 1 - scene.coherence * agreeing / ADJACENT
    cdef float cost = factor * distance(scene, search.target, source, search.cost / factor)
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
    const float[:, :, ::1] planes, const int[::1] centres, const int[::1] sources, const float[:, :] shifts,
    const float[:, ::1] window, const Py_ssize_t[::1] pixels,
):
    """The pixels' averages, weighted by the window, of the shifted source patches laid at the centres."""
    cdef Py_ssize_t side = window.shape[0], width = planes.shape[2], c, n, y, x
    cdef Py_ssize_t corner = -(side // 2) * (width + 1), channels = planes.shape[0]
    result = np.empty((channels + 1, pixels.shape[0]), np.float32)
    cdef float[:, ::1] out = result
    cdef float[::1] sums = np.zeros(planes.shape[1] * width, np.float32)
    cdef const float* source
    cdef float* target
    cdef quad gain, shift
    with nogil:
        for c in range(channels + 1):  # the last is a plane of ones, which sums the weights
            for n in range(centres.shape[0]):
                gain, shift = qsplat(c < channels), qsplat(shifts[c, n] if c < channels else 1)
                source, target = &planes[c % channels, 0, 0] + sources[n] + corner, &sums[centres[n] + corner]
                for y in range(side):
                    for x in range(0, side, 4):
                        (<quad*>(target + x))[0] += (
                            (<quad*>&window[y, x])[0] * (gain * (<quad*>(source + x))[0] + shift)
                        )
                    source += width
                    target += width
            for n in range(pixels.shape[0]):
                out[c, n], sums[pixels[n]] = sums[pixels[n]], 0
    return result[:channels] / result[channels]
