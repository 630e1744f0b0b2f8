"""Picking the smallest of many scores without sorting them.

A key is a positive float32 score whose low mantissa bits hold a label. Keys with different labels never tie,
so the choice depends on neither the order of the scores nor the width of the vectors. An infinite score
makes a NaN key, which is under no bound.
"""
from image.constants cimport LABEL_BITS
from libc.math cimport INFINITY
from libc.string cimport memcpy
from simd.vector cimport (
    LANES, as_floats, as_ints, bit_count, isplat, ivec, lane_bits, less, load, lowest_bit, round_up, splat,
    store, vec, vmin,
)

cdef enum:
    LABEL_MASK = (1 << LABEL_BITS) - 1
    INFINITY_BITS = 0x7F800000
    MAX_GROUPS = 1024  # of `keep_smallest`; also the room that it needs after the keys


cdef inline vec labelled(vec scores, ivec labels) noexcept nogil:
    return as_floats((as_ints(scores) & isplat(~LABEL_MASK)) | labels)


cdef inline int bits_of(float key) noexcept nogil:
    cdef int bits
    memcpy(&bits, &key, sizeof(int))
    return bits


cdef inline int label_of(float key) noexcept nogil:
    return bits_of(key) & LABEL_MASK


cdef inline vec bound_of_smallest(float* keys, Py_ssize_t count, Py_ssize_t wanted) noexcept nogil:
    """A bound with exactly ``wanted`` keys under it, or infinity if too few are finite. Pads the keys."""
    cdef int low = 0, high = INFINITY_BITS, middle, below
    cdef Py_ssize_t i
    cdef vec bound
    for i in range(count, round_up(count, LANES)):
        keys[i] = INFINITY
    while high - low > 1:  # positive floats are ordered as their bits are
        middle = low + (high - low) // 2
        bound = as_floats(isplat(middle))
        below = 0
        for i from 0 <= i < count by LANES:
            below += bit_count(lane_bits(less(load(keys + i), bound)))
        if below == wanted:
            return bound
        low, high = (middle if below < wanted else low), (high if below < wanted else middle)
    return as_floats(isplat(high))


cdef inline Py_ssize_t keep_under(float* keys, Py_ssize_t count, vec bound) noexcept nogil:
    """Move the keys under the bound to the front, in order; ``keys`` is padded to a multiple of 32."""
    cdef Py_ssize_t i, j, kept = 0
    cdef unsigned bits
    for i in range(count, round_up(count, 32)):
        keys[i] = INFINITY
    for i in range(0, count, 32):
        bits = 0
        for j in range(32 // LANES):
            bits |= lane_bits(less(load(keys + i + j * LANES), bound)) << (j * LANES)
        while bits:
            keys[kept] = keys[i + lowest_bit(bits)]
            kept += 1
            bits &= bits - 1
    return kept


cdef inline Py_ssize_t keep_smallest(float* keys, Py_ssize_t count, Py_ssize_t wanted) noexcept nogil:
    """Move up to ``wanted`` smallest finite keys to the front, in order, and return how many there are."""
    cdef float[MAX_GROUPS] minima
    cdef Py_ssize_t i, j, groups = round_up(2 * wanted, LANES)
    cdef vec least
    if groups <= MAX_GROUPS and count > 2 * groups:
        # The smallest minima of interleaved groups bound the smallest keys, and few others pass.
        for i in range(count, round_up(count, groups)):
            keys[i] = INFINITY
        for j from 0 <= j < groups by LANES:
            least = splat(INFINITY)
            i = 0
            while i < count:
                least = vmin(load(keys + i + j), least)
                i += groups
            store(minima + j, least)
        count = keep_under(keys, count, bound_of_smallest(minima, groups, wanted))
    return keep_under(keys, count, bound_of_smallest(keys, count, wanted))
