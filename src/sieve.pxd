"""Exact nearest-patch search by elimination.

A strip is one vector of adjacent candidates. Strips pass through ever more terms of their squared distances,
and leave as soon as every lane is worse than the best match so far.
"""
from libc.float cimport FLT_MIN
from libc.math cimport INFINITY
from simd cimport LANES, lane_bits, less, load, splat, vec

cdef enum:
    GROUP = 8  # strips summed at once, to hide the multiply-add's latency
    BATCH = 256  # strips that share one bound; their sums stay in the first-level cache
    STAGE = 16  # terms between two eliminations
    NO_STRIP = 0  # lies in the padding, where every lane is barred

cdef struct Term:
    Py_ssize_t offset  # from the patch's corner
    float value

cdef struct Terms:
    const float* planes
    Term* items
    Py_ssize_t count

cdef struct Query:
    const float* barred  # infinity at each corner that is no candidate's, else 0
    Terms boxes  # scaled sums over disjoint boxes, whose squared differences bound the distance from below
    Py_ssize_t leading_boxes  # those of the first channel, which alone eliminate most strips
    Terms pixels
    float distance  # of the best match so far
    int match


cdef inline Py_ssize_t sift(
    const Terms* terms, Py_ssize_t first, Py_ssize_t last, const float* barred, const int* strips,
    Py_ssize_t count, vec bound, int* kept, vec* sums,
) noexcept nogil:
    """Add some terms to the strips' sums and keep the strips with a lane under the bound.

    The sums start from ``barred`` when ``first`` is 0. NO_STRIP pads ``strips`` to a whole GROUP.
    """
    cdef vec[GROUP] partial
    cdef Py_ssize_t[GROUP] places
    cdef vec value, difference
    cdef const float* pixel
    cdef Py_ssize_t i, k, r, left = 0
    for i from 0 <= i < count by GROUP:
        for r in range(GROUP):
            places[r] = strips[i + r]
            partial[r] = sums[i + r] if first else load(barred + places[r])
        for k in range(first, last):
            pixel, value = terms.planes + terms.items[k].offset, splat(terms.items[k].value)
            for r in range(GROUP):
                difference = value - load(pixel + places[r])
                partial[r] = partial[r] + difference * difference
        for r in range(GROUP):
            kept[left], sums[left] = places[r], partial[r]
            left += lane_bits(less(partial[r], bound)) != 0
    for r in range(GROUP):
        kept[left + r], sums[left + r] = NO_STRIP, splat(INFINITY)
    return left


cdef inline void improve(Query* query, const int* strips, Py_ssize_t count) noexcept nogil:
    """Look for a better match in up to BATCH strips. Ties go to the earlier candidate."""
    cdef vec[BATCH + GROUP] sums
    cdef int[BATCH + GROUP] kept
    # The slack lets ties through, and covers the rounding of the boxes' sums.
    cdef vec bound = splat(query.distance * 1.0001 + FLT_MIN)
    cdef const Terms* boxes = &query.boxes
    cdef Py_ssize_t i, first = 0
    cdef int lane, corner
    cdef float distance
    count = sift(boxes, 0, query.leading_boxes, query.barred, strips, count, bound, kept, &sums[0])
    if boxes.count > query.leading_boxes:
        count = sift(boxes, query.leading_boxes, boxes.count, NULL, kept, count, bound, kept, &sums[0])
    while count and first < query.pixels.count:
        i = min(first + STAGE, query.pixels.count)
        count = sift(&query.pixels, first, i, query.barred, kept, count, bound, kept, &sums[0])
        first = i
    for i in range(count):
        for lane in range(LANES):
            distance, corner = (<float*>&sums[i])[lane], kept[i] + lane
            if distance < query.distance or (distance == query.distance and corner < query.match):
                query.distance, query.match = distance, corner
