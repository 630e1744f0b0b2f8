"""A target patch's missing pixels, and the weighted known pixels round them."""
from fill_front.priority cimport MAX_SIDE, Front
from image.constants cimport HOLE, KNOWN, SUPPORT_REACH
from libc.math cimport sqrtf
from libc.stdint cimport uint64_t
from patches.knn cimport QueryPatch
from simd.vector cimport lowest_of_64

cdef enum:
    MARGIN = SUPPORT_REACH - 1  # the longest step of a ring

cdef struct Rings:
    const int* steps  # pairs (down, across) that stand for their mirror images too; the shortest first
    const float* weights
    Py_ssize_t count, enough

cdef struct TargetPixels:
    QueryPatch known  # ring by ring; its weights sum to 1
    Py_ssize_t ring  # how many of them lie beside a missing pixel
    int* missing  # offsets from the centre, row by row
    Py_ssize_t missing_count


cdef inline Py_ssize_t list_bits(uint64_t bits, int start, int* offsets, Py_ssize_t count) noexcept nogil:
    while bits:
        offsets[count] = start + lowest_of_64(bits)
        count += 1
        bits &= bits - 1
    return count


cdef inline uint64_t stepped(const uint64_t* row, int down, int across) noexcept nogil:
    cdef uint64_t both = row[-down] | row[down]
    return both << across | both >> across


cdef inline void split_target(
    const Front* front, const Rings* rings, int centre, TargetPixels* out,
) noexcept nogil:
    cdef uint64_t[MAX_SIDE + 2 * MARGIN] padded
    cdef uint64_t[MAX_SIDE] known
    cdef uint64_t* missing = &padded[MARGIN]
    cdef uint64_t reached, holes, knowns
    cdef int side = 2 * front.half + 1, corner = -front.half * (front.width + 1), r, c, down, across
    cdef const unsigned char* state
    cdef Py_ssize_t k, i, first, count = 0
    cdef float weight = 0
    out.missing_count = 0
    for r in range(MARGIN):
        padded[r] = missing[side + r] = 0
    for r in range(side):
        state = front.state + centre + corner + r * front.width
        holes = knowns = 0
        for c in range(side - 1, -1, -1):
            holes, knowns = 2 * holes + (state[c] == HOLE), 2 * knowns + (state[c] == KNOWN)
        missing[r], known[r] = holes, knowns
        out.missing_count = list_bits(holes, corner + r * front.width, out.missing, out.missing_count)

    for k in range(rings.count):
        first, down, across = count, rings.steps[2 * k], rings.steps[2 * k + 1]
        for r in range(side):
            reached = known[r] & (stepped(missing + r, down, across) | stepped(missing + r, across, down))
            known[r] ^= reached
            count = list_bits(reached, corner + r * front.width, out.known.offsets, count)
        for i in range(first, count):
            out.known.roots[i] = rings.weights[k]
        weight += (count - first) * rings.weights[k]
        if k == 0:
            out.ring = count
        if count >= rings.enough:
            break
    out.known.count = count
    for i in range(count):
        out.known.roots[i] = sqrtf(out.known.roots[i] / weight)
    for i in range(count):
        out.known.values[i] = out.known.roots[i] * front.component[centre + out.known.offsets[i]]
