"""Exact nearest-patch search by elimination.

A strip is one vector of adjacent candidates. Strips pass through stages that raise a lower bound on their
squared distances, and leave as soon as every lane is worse than the best match so far. The first stages
compare the sums over boxes of pixels, and later ones replace each box with its pixels.
"""
from libc.float cimport FLT_MIN
from libc.math cimport INFINITY
from simd.vector cimport LANES, lane_bits, less, load, splat, vec

cdef enum:
    GROUP = 8  # strips summed at once, to hide the multiply-add's latency
    BATCH = 512  # strips that share one bound; their sums stay in the first-level cache
    NO_STRIP = 0  # lies in the padding, where every lane is barred

cdef struct Term:
    const float* plane  # moved by the offset from a patch's corner
    float value

cdef struct Stage:
    const Term* added
    Py_ssize_t added_count
    const Term* removed
    Py_ssize_t removed_count

cdef struct Query:
    const float* barred  # infinity at each corner that is no candidate's, else 0
    Stage* stages
    Py_ssize_t stage_count
    Stage exact  # every known pixel
    float distance  # of the best match so far
    int match


cdef inline Py_ssize_t sift(
    const Stage* stage, bint carry, const float* barred, const int* strips, Py_ssize_t count, vec bound,
    int* kept, vec* sums,
) noexcept nogil:
    """Keep the strips with a lane under the bound. NO_STRIP pads ``strips`` to a whole GROUP.

    The sums go on from the last stage's if ``carry`` is set. ``barred`` may be NULL.
    """
    cdef vec[GROUP] partial
    cdef Py_ssize_t[GROUP] places
    cdef vec value, difference
    cdef const float* plane
    cdef Py_ssize_t i, k, r, left = 0
    for i from 0 <= i < count by GROUP:
        for r in range(GROUP):
            places[r] = strips[i + r]
            partial[r] = sums[i + r] if carry else splat(0)
        if barred:
            for r in range(GROUP):
                partial[r] = partial[r] + load(barred + places[r])
        for k in range(stage.removed_count):
            plane, value = stage.removed[k].plane, splat(stage.removed[k].value)
            for r in range(GROUP):
                difference = value - load(plane + places[r])
                partial[r] = partial[r] - difference * difference
        for k in range(stage.added_count):
            plane, value = stage.added[k].plane, splat(stage.added[k].value)
            for r in range(GROUP):
                difference = value - load(plane + places[r])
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
    cdef Py_ssize_t i, k = 1
    cdef int lane, corner
    cdef float distance
    cdef const float* barred = query.barred
    if query.match >= 0:
        # Most strips leave at the first stage, which saves reading whether they are barred.
        count = sift(query.stages, False, NULL, strips, count, bound, kept, &sums[0])
        strips = kept
        while count and k < query.stage_count:
            count = sift(query.stages + k, True, barred, kept, count, bound, kept, &sums[0])
            barred = NULL
            k += 1
    count = sift(&query.exact, False, query.barred, strips, count, bound, kept, &sums[0])
    for i in range(count):
        for lane in range(LANES):
            distance, corner = (<float*>&sums[i])[lane], kept[i] + lane
            if distance < query.distance or (distance == query.distance and corner < query.match):
                query.distance, query.match = distance, corner
