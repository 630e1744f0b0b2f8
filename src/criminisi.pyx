"""Criminisi, Perez and Toyama's inner loop: copy the best match in the whole image into each target."""
import numpy as np

from canvas cimport HOLE, KNOWN
from front cimport MAX_SIDE, Front, fill_in_order, front_of, mean_confidence
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from sieve cimport BATCH, GROUP, NO_STRIP, Query, Term, Terms, improve
from simd cimport LANES, lane_bits, less, load, splat

__all__ = ["Exemplars"]

cdef enum:
    BOX = 3  # side of the boxes whose sums bound a distance
    NEARBY = 16  # matches this near to the target give the first bound

cdef struct Search:
    Front front
    Query query
    const int* strips
    Py_ssize_t strip_count, channels
    int* origins
    int radius  # of a window that confines the search if it holds a whole patch; 0 for none


cdef inline float box_sum(const float* p, Py_ssize_t width) noexcept nogil:
    """Scaled so that the squared difference of two boxes' is at most their squared distance."""
    cdef float total = 0
    cdef int r, c
    for r in range(BOX):
        for c in range(BOX):
            total += p[r * width + c]
    return total * <float>(1.0 / BOX)


cdef inline bint has_candidate(const float* barred) noexcept nogil:
    return lane_bits(less(load(barred), splat(INFINITY))) != 0


cdef void describe(Search* search, int corner) noexcept nogil:
    """Turn the target's known pixels into the query's terms, the channel that varies most first."""
    cdef Front* front = &search.front
    cdef Terms* pixels = &search.query.pixels
    cdef Terms* boxes = &search.query.boxes
    cdef uint64_t[MAX_SIDE] unboxed
    cdef uint64_t box = (1 << BOX) - 1
    cdef Py_ssize_t r, c, k, offset, side = 2 * front.half + 1, width = front.width
    cdef Py_ssize_t known = 0, boxed = 0
    for r in range(side):
        unboxed[r] = 0
        for c in range(side):
            if front.state[corner + r * width + c] == KNOWN:
                unboxed[r] |= <uint64_t>1 << c
                pixels.items[known].offset = r * width + c
                known += 1
    for r in range(side - BOX + 1):
        for c in range(side - BOX + 1):
            if (unboxed[r] & unboxed[r + 1] & unboxed[r + 2]) >> c & box == box:
                for k in range(BOX):
                    unboxed[r + k] &= ~(box << c)
                boxes.items[boxed].offset = r * width + c
                boxed += 1
    for c in range(search.channels):
        for k in range(known):
            offset = pixels.items[k].offset + c * front.height * width
            pixels.items[c * known + k] = Term(offset, front.guide[corner + offset])
        for k in range(boxed):
            offset = boxes.items[k].offset + c * front.height * width
            boxes.items[c * boxed + k] = Term(offset, box_sum(front.guide + corner + offset, width))
    pixels.count, boxes.count = known * search.channels, boxed * search.channels
    search.query.leading_boxes = boxed


cdef void look_nearby(Search* search, int corner, int radius) noexcept nogil:
    cdef int[GROUP] strips
    cdef int width = search.front.width, last = search.strips[search.strip_count - 1] + LANES
    cdef int dy, dx, strip, count = 0
    for dy in range(-radius, radius):
        for dx from -radius <= dx < radius by LANES:
            strip = corner + dy * width + dx
            if 0 < strip < last and has_candidate(search.query.barred + strip):
                strips[count] = strip
                count += 1
                if count == GROUP:
                    improve(&search.query, strips, GROUP)
                    count = 0
    if count:
        for dx in range(count, GROUP):
            strips[dx] = NO_STRIP
        improve(&search.query, strips, count)


cdef int best_match(Search* search, int corner) noexcept nogil:
    """The corner of the whole, originally known patch that is nearest to the target's known pixels."""
    cdef Query* query = &search.query
    cdef Py_ssize_t first
    describe(search, corner)
    query.distance, query.match = INFINITY, -1
    look_nearby(search, corner, search.radius or NEARBY)
    if search.radius and query.match >= 0:
        return query.match
    for first from 0 <= first < search.strip_count by BATCH:
        if query.distance == 0 and query.match < search.strips[first]:
            break
        improve(query, search.strips + first, min(<Py_ssize_t>BATCH, search.strip_count - first))
    return query.match


cdef int copy_match(void* context, int target) noexcept nogil:
    cdef Search* search = <Search*>context
    cdef Front* front = &search.front
    cdef int corner = target - front.half * (front.width + 1), side = 2 * front.half + 1
    cdef int shift = best_match(search, corner) - corner
    cdef int r, pixel
    cdef Py_ssize_t c
    cdef float* plane
    for r in range(side):
        for pixel in range(corner + r * front.width, corner + r * front.width + side):
            if front.state[pixel] == HOLE:
                for c in range(search.channels):
                    plane = front.guide + c * front.height * front.width
                    plane[pixel] = plane[pixel + shift]
                search.origins[pixel] = pixel + shift
    return mean_confidence(front, target)


cdef class Exemplars:
    """Fills a workpiece by copying; the twin in the reference backend documents the steps."""

    cdef Search search
    cdef object owners  # of the memory that the search points into

    def __init__(self, work, whole, int[:, ::1] origins, int radius):
        cdef const float[:, :, ::1] guides = work.guides
        cdef float[:, :, ::1] boxes = np.zeros_like(work.guides)
        cdef const float[::1] barred = np.where(whole.ravel(), np.float32(0), np.float32(INFINITY))
        cdef int[::1] strips = np.full(barred.shape[0] // LANES + GROUP, NO_STRIP, np.int32)
        cdef Py_ssize_t pixel = 0, count = 0, width = guides.shape[2]
        cdef const float* planes = &guides[0, 0, 0]
        cdef float* sums = &boxes[0, 0, 0]
        with nogil:
            while pixel < barred.shape[0]:
                if barred[pixel] == 0:
                    strips[count] = pixel
                    count += 1
                    pixel += LANES
                else:
                    pixel += 1
            for pixel in range((guides.shape[0] * guides.shape[1] - BOX) * width):
                sums[pixel] = box_sum(planes + pixel, width)
        if not count:
            raise ValueError("no patch is whole")
        self.owners = work, origins, boxes, barred, strips
        cdef Query query = Query(&barred[0], Terms(sums, NULL, 0), 0, Terms(planes, NULL, 0), INFINITY, -1)
        self.search = Search(
            front_of(work), query, &strips[0], count, guides.shape[0], &origins[0, 0], radius
        )

    def fill_by_priority(self, const Py_ssize_t[::1] pixels, int pause, report):
        cdef Search search = self.search
        cdef Py_ssize_t side = 2 * search.front.half + 1, room = search.channels * side * side
        cdef unsigned char[::1] terms = np.empty(2 * room * sizeof(Term), np.uint8)
        search.query.pixels.items = <Term*>&terms[0]
        search.query.boxes.items = search.query.pixels.items + room
        fill_in_order(&search.front, pixels, pause, report, copy_match, &search)
