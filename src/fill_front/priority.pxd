"""The fill front and its priorities, confidence times data term."""
from fill_front.heap cimport Entry, Heap, set_priority, withdraw
from image.constants cimport HOLE, ISOPHOTE_REACH, KNOWN, MAX_PATCH_SIZE, OVERSHOOT
from libc.math cimport fabs, sqrt
from libc.stdlib cimport free, malloc
from libc.string cimport memchr
from simd.vector cimport LANES, isplat, ivec, lane_numbers, less, splat

cdef enum:
    MAX_SIDE = MAX_PATCH_SIZE + 1

cdef struct Front:
    unsigned char* state
    int* confidence  # in fixed point, so that sums are exact in any order
    float* component  # the first of several planes
    const int* groups
    int* slots
    int height, width, half
    double least_data

# Writes the missing pixels of the patch at a target, and returns their confidence.
ctypedef int (*FillStep)(void* context, int target) noexcept nogil


cdef inline Front front_of(arrays) except *:
    cdef unsigned char[:, ::1] state = arrays.state
    cdef int[:, ::1] confidence = arrays.confidence, groups = arrays.groups, slots = arrays.slots
    cdef float[:, :, ::1] components = arrays.components
    if 2 * arrays.half + 1 > MAX_PATCH_SIZE or arrays.border < arrays.half + OVERSHOOT:
        raise ValueError(f"a patch of {2 * arrays.half + 1} pixels a side does not fit")
    return Front(
        &state[0, 0], &confidence[0, 0], &components[0, 0, 0], &groups[0, 0], &slots[0, 0],
        state.shape[0], state.shape[1], arrays.half, arrays.least_data,
    )


cdef inline int mean_confidence(const Front* front, int pixel) noexcept nogil:
    cdef Py_ssize_t r, c, side = 2 * front.half + 1
    cdef const int* corner = front.confidence + pixel - front.half * (front.width + 1)
    cdef ivec column, sums = isplat(0)
    cdef int total = 0
    for c from 0 <= c < side by LANES:
        column = isplat(0)
        for r in range(side):
            column = column + (<const ivec*>(corner + r * front.width + c))[0]
        sums = sums + (column & less(lane_numbers(), splat(side - c)))
    for c in range(LANES):
        total += (<int*>&sums)[c]
    return total // (side * side)


cdef inline double data_term(const Front* front, int pixel, int normal_y, int normal_x) noexcept nogil:
    """How squarely, and how strongly, the known isophotes near a pixel meet the front."""
    cdef Py_ssize_t r, q, width = front.width
    cdef const unsigned char* state = front.state
    cdef double down = 0, across = 0
    cdef Py_ssize_t[(2 * ISOPHOTE_REACH + 1) * (2 * ISOPHOTE_REACH + 1)] places
    cdef int count = 0
    for r in range(-ISOPHOTE_REACH, ISOPHOTE_REACH + 1):
        for q in range(pixel + r * width - ISOPHOTE_REACH, pixel + r * width + ISOPHOTE_REACH + 1):
            places[count] = q  # listed first, because a branch here would be mispredicted
            count += state[q - 1] | state[q + 1] | state[q - width] | state[q + width] == KNOWN
    for r in range(count):
        q = places[r]
        down += front.component[q + width] - front.component[q - width]
        across += front.component[q + 1] - front.component[q - 1]
    if count == 0 or not (normal_y or normal_x):
        return 0
    return fabs(across * normal_y - down * normal_x) / (
        2 * count * sqrt(normal_y * normal_y + normal_x * normal_x)
    )


cdef inline void prioritise(const Front* front, Heap* heap, int pixel) noexcept nogil:
    """Queue a missing pixel if it touches a known one."""
    cdef int r, c, known, touches = 0, normal_y = 0, normal_x = 0
    for r in range(-1, 2):
        for c in range(-1, 2):
            known = front.state[pixel + r * front.width + c] == KNOWN
            touches |= known
            normal_y += known * r * (2 - c * c)  # Sobel's weights
            normal_x += known * c * (2 - r * r)
    if touches:
        set_priority(
            heap, pixel,
            mean_confidence(front, pixel) * (data_term(front, pixel, normal_y, normal_x) + front.least_data),
        )


cdef inline int settle_patch(const Front* front, Heap* heap, int centre, int confidence) noexcept nogil:
    """Take a patch's missing pixels as known, and return how many there were."""
    cdef int r, pixel, first, count = 0
    for r in range(-front.half, front.half + 1):
        first = centre + r * front.width - front.half
        for pixel in range(first, first + 2 * front.half + 1):
            if front.state[pixel] == HOLE:
                front.state[pixel], front.confidence[pixel] = KNOWN, confidence
                withdraw(heap, pixel)
                count += 1
    return count


cdef inline void update_round(const Front* front, Heap* heap, int centre) noexcept nogil:
    """Renew the priorities that filling the patch at ``centre`` may have changed."""
    cdef int reach = front.half + max(front.half, ISOPHOTE_REACH + 1)
    cdef int y = centre // front.width, x = centre % front.width, group = front.groups[centre], row, pixel
    cdef int left = max(x - reach, 0), right = min(x + reach + 1, front.width)
    cdef const unsigned char* line
    cdef const unsigned char* hole
    for row in range(max(y - reach, 0), min(y + reach + 1, front.height)):
        line = front.state + row * front.width
        hole = <const unsigned char*>memchr(line + left, HOLE, right - left)
        for pixel in range(hole - front.state if hole else 0, row * front.width + right if hole else 0):
            if front.state[pixel] == HOLE and front.groups[pixel] == group:
                prioritise(front, heap, pixel)


cdef inline int fill_in_order(
    const Front* front, const Py_ssize_t[::1] pixels, int pause, report, FillStep step, void* context,
) except -1:
    """Fill whole groups of pixels, highest priority first. Report the count every ``pause`` targets."""
    cdef Heap heap = Heap(<Entry*>malloc((pixels.shape[0] + 1) * sizeof(Entry)), front.slots, 0)
    cdef Py_ssize_t i
    cdef int target, filled, _
    if not heap.entries:
        raise MemoryError
    try:
        with nogil:
            for i in range(pixels.shape[0]):
                prioritise(front, &heap, pixels[i])
        while heap.size:
            with nogil:
                filled = 0
                for _ in range(pause):
                    if heap.size:
                        target = heap.entries[1].pixel
                        filled += settle_patch(front, &heap, target, step(context, target))
                        update_round(front, &heap, target)
            report(filled)
    finally:
        free(heap.entries)
    return 0
