"""Criminisi, Perez and Toyama's inner loop: copy the best match in the whole image into each target."""
import numpy as np

from fill_front.priority cimport MAX_SIDE, Front, fill_in_order, front_of, mean_confidence
from image.constants cimport HOLE, KNOWN
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from methods.clustered.target_pixels cimport list_bits
from patches.exact_search cimport BATCH, GROUP, NO_STRIP, Query, Stage, Term, improve
from simd.vector cimport LANES, lane_bits, less, load, splat

__all__ = ["CriminisiFiller"]

cdef enum:
    BOX = 3  # side of the boxes whose sums bound a distance
    BOX_AREA = BOX * BOX
    MAX_BOXES = MAX_SIDE * MAX_SIDE >> 3
    LOOSE_STAGE = 8  # pixels outside the boxes, between two eliminations
    NEARBY = 16  # matches this near to the target give the first bound

cdef struct Search:
    Front front
    Query query
    const float* boxes  # each plane's box sums
    Term* terms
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


cdef inline float box_spread(const float* p, Py_ssize_t width) noexcept nogil:
    cdef float difference, spread = 0, mean = box_sum(p, width) / BOX
    cdef int r, c
    for r in range(BOX):
        for c in range(BOX):
            difference = p[r * width + c] - mean
            spread += difference * difference
    return spread


cdef inline bint has_candidate(const float* barred) noexcept nogil:
    return lane_bits(less(load(barred), splat(INFINITY))) != 0


cdef inline void add_stage(Query* query, Stage stage) noexcept nogil:
    query.stages[query.stage_count] = stage
    query.stage_count += stage.added_count > 0


cdef Py_ssize_t pack_boxes(const Front* front, int corner, int* offsets, Py_ssize_t* known) noexcept nogil:
    """List the target's known pixels, box by box and then the loose ones. Returns the number of boxes.

    The boxes that vary most come first, because their sums say least about them.
    """
    cdef uint64_t[MAX_SIDE] loose
    cdef float[MAX_BOXES] spreads
    cdef int[MAX_BOXES] starts
    cdef uint64_t box = (1 << BOX) - 1
    cdef int r, c, k, start, side = 2 * front.half + 1, width = front.width, boxes = 0
    cdef float spread
    for r in range(side):
        loose[r] = 0
        for c in range(side):
            loose[r] |= <uint64_t>(front.state[corner + r * width + c] == KNOWN) << c
    for r in range(side - BOX + 1):
        for c in range(side - BOX + 1):
            if (loose[r] & loose[r + 1] & loose[r + 2]) >> c & box == box:
                for k in range(BOX):
                    loose[r + k] &= ~(box << c)
                start, k = r * width + c, boxes
                spread = box_spread(front.component + corner + start, width)
                while k and spreads[k - 1] < spread:
                    spreads[k], starts[k] = spreads[k - 1], starts[k - 1]
                    k -= 1
                spreads[k], starts[k] = spread, start
                boxes += 1
    for k in range(boxes * BOX_AREA):
        offsets[k] = starts[k // BOX_AREA] + k % BOX_AREA // BOX * width + k % BOX
    known[0] = boxes * BOX_AREA
    for r in range(side):
        known[0] = list_bits(loose[r], r * width, offsets, known[0])
    return boxes


cdef void describe(Search* search, int corner) noexcept nogil:
    """Turn the target's known pixels into the query's stages, the channel that varies most first."""
    cdef int[MAX_SIDE * MAX_SIDE] offsets
    cdef Query* query = &search.query
    cdef Py_ssize_t c, k, offset, known, area = search.front.height * search.front.width
    cdef Py_ssize_t boxes = pack_boxes(&search.front, corner, offsets, &known), boxed = boxes * BOX_AREA
    cdef Term* pixels = search.terms
    cdef Term* sums = pixels + known * search.channels
    for c in range(search.channels):
        for k in range(known):
            offset = c * area + offsets[k]
            pixels[c * known + k] = Term(
                search.front.component + offset, search.front.component[corner + offset]
            )
        for k in range(boxes):
            offset = c * area + offsets[k * BOX_AREA]
            sums[c * boxes + k] = Term(
                search.boxes + offset, box_sum(search.front.component + corner + offset, search.front.width)
            )
    query.exact, query.stage_count = Stage(pixels, known * search.channels, NULL, 0), 0
    add_stage(query, Stage(sums, boxes, NULL, 0))
    for c in range(search.channels):
        for k from boxed <= k < known by LOOSE_STAGE:
            add_stage(query, Stage(pixels + c * known + k, min(<Py_ssize_t>LOOSE_STAGE, known - k), NULL, 0))
        for k in range(boxes):
            add_stage(query, Stage(pixels + c * known + k * BOX_AREA, BOX_AREA, sums + c * boxes + k, 1))
            if c == k == 0:
                add_stage(query, Stage(sums + boxes, (search.channels - 1) * boxes, NULL, 0))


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
                    plane = front.component + c * front.height * front.width
                    plane[pixel] = plane[pixel + shift]
                search.origins[pixel] = pixel + shift
    return mean_confidence(front, target)


cdef class CriminisiFiller:
    """Fills a FillFrontState by copying; the reference kernel documents the steps."""

    cdef Search search
    cdef object owners  # of the memory that the search points into

    def __init__(self, front, whole, int[:, ::1] origins, int radius):
        cdef const float[:, :, ::1] components = front.components
        cdef float[:, :, ::1] boxes = np.zeros(front.components.shape, np.float32)
        cdef const float[::1] barred = np.where(whole.ravel(), np.float32(0), np.float32(INFINITY))
        cdef int[::1] strips = np.full(barred.shape[0] // LANES + GROUP, NO_STRIP, np.int32)
        cdef Py_ssize_t pixel = 0, count = 0, width = components.shape[2]
        cdef const float* planes = &components[0, 0, 0]
        cdef float* sums = &boxes[0, 0, 0]
        with nogil:
            while pixel < barred.shape[0]:
                if barred[pixel] == 0:
                    strips[count] = pixel
                    count += 1
                    pixel += LANES
                else:
                    pixel += 1
            for pixel in range((components.shape[0] * components.shape[1] - BOX) * width):
                sums[pixel] = box_sum(planes + pixel, width)
        if not count:
            raise ValueError("no patch is whole")
        self.owners = front, origins, boxes, barred, strips
        self.search.front, self.search.query.barred, self.search.boxes = front_of(front), &barred[0], sums
        self.search.strips, self.search.strip_count = &strips[0], count
        self.search.channels, self.search.radius = components.shape[0], radius
        self.search.origins = &origins[0, 0]

    def fill_by_priority(self, const Py_ssize_t[::1] pixels, int pause, report):
        cdef Search search = self.search
        cdef Py_ssize_t side = 2 * search.front.half + 1, room = search.channels * side * side
        cdef unsigned char[::1] terms = np.empty(2 * room * sizeof(Term), np.uint8)
        cdef unsigned char[::1] stages = np.empty((room + 2) * sizeof(Stage), np.uint8)
        search.terms, search.query.stages = <Term*>&terms[0], <Stage*>&stages[0]
        fill_in_order(&search.front, pixels, pause, report, copy_match, &search)
