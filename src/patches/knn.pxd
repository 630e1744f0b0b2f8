"""The nearest patches within a square, by weighted squared distance."""
from image.constants cimport MAX_RADIUS
from libc.math cimport INFINITY
from patches.argkmin cimport MAX_GROUPS, keep_smallest, label_of, labelled
from simd.vector cimport LANES, isplat, ivec, lane_numbers, less, load, pick, splat, store, vec, vmax

cdef enum:
    BLOCK_ROWS = 4  # a block of candidates is this many rows of one vector; the plane is read that far past
    LABEL_STRIDE = 2 * (MAX_RADIUS + 1)
    MAX_KEYS = (LABEL_STRIDE + BLOCK_ROWS) * (LABEL_STRIDE + LANES) + MAX_GROUPS

cdef struct QueryPatch:
    # The pixels that a patch is compared on.
    Py_ssize_t count
    int* offsets  # from the centre, in the plane
    float* roots  # square roots of the weights
    float* values  # the target's, times the roots

cdef struct SearchSpace:
    # Where candidates come from.
    const float* plane
    const float* penalty  # multiplies each centre's distance; infinity bars it
    Py_ssize_t height, width
    Py_ssize_t border  # no candidate's centre is nearer to the plane's edge
    float floor  # added to each distance, so that penalties also rank exact matches
    float spatial_penalty  # the distance grows by this share for each row or column away from the target


cdef inline void block_distances(
    const float* corner, Py_ssize_t width, const QueryPatch* query, float floor, vec* sums,
) noexcept nogil:
    """The weighted squared distances of a block of candidates, plus the floor."""
    cdef vec[BLOCK_ROWS] partial
    cdef vec root, value, difference
    cdef const float* pixel
    cdef Py_ssize_t k, r
    for r in range(BLOCK_ROWS):
        partial[r] = splat(floor)
    for k in range(query.count):
        pixel = corner + query.offsets[k]
        root, value = splat(query.roots[k]), splat(query.values[k])
        for r in range(BLOCK_ROWS):
            difference = root * load(pixel + r * width) - value
            partial[r] = partial[r] + difference * difference
    for r in range(BLOCK_ROWS):
        sums[r] = partial[r]


cdef inline Py_ssize_t nearest(
    const SearchSpace* space, const QueryPatch* query, int y, int x, int radius, Py_ssize_t wanted,
    float* keys, int* centres,
) noexcept nogil:
    """Write the flat indices of up to ``wanted`` patches nearest to the one at (y, x), itself excepted.

    The window starts ``radius`` before the target and has twice that side, so it can be whole vectors.
    ``keys`` is scratch of MAX_KEYS floats, and holds the chosen patches' keys afterwards.
    """
    cdef vec across, down, factor, score, spatial_penalty = splat(space.spatial_penalty)
    cdef const float* penalty = space.penalty
    cdef ivec lanes, labels
    cdef Py_ssize_t i, corner, count = 0, width = space.width
    cdef int r, dy, dx
    cdef int top = max(-radius, space.border - y), bottom = min(radius, space.height - space.border - y)
    cdef int left = max(-radius, space.border - x), right = min(radius, space.width - space.border - x)
    for r in range(LANES):
        (<int*>&lanes)[r] = r

    for dx from left <= dx < right by LANES:
        corner = y * width + x + dx
        # Two passes over each strip, so that the first has all the registers.
        for dy from top <= dy < bottom by BLOCK_ROWS:
            block_distances(
                space.plane + corner + dy * width, width, query, space.floor,
                <vec*>(keys + count) + (dy - top),
            )
        across = lane_numbers() + splat(dx)
        factor = splat(1) + spatial_penalty * vmax(across, -across)
        factor = pick(less(across, splat(right)), factor, splat(INFINITY))
        labels = lanes + isplat((top + MAX_RADIUS) * LABEL_STRIDE + dx + MAX_RADIUS)
        down = splat(top)
        for dy in range(top, bottom):
            score = load(keys + count) * load(penalty + corner + dy * width)
            store(keys + count, labelled(score * (factor + spatial_penalty * vmax(down, -down)), labels))
            down, labels = down + splat(1), labels + isplat(LABEL_STRIDE)
            count += LANES
    if top <= 0 < bottom and left <= 0 < right:
        keys[(-left // LANES * (bottom - top) - top) * LANES + -left % LANES] = INFINITY

    count = keep_smallest(keys, count, wanted)
    for i in range(count):
        dy, dx = label_of(keys[i]) // LABEL_STRIDE, label_of(keys[i]) % LABEL_STRIDE
        centres[i] = (y + dy - MAX_RADIUS) * space.width + x + dx - MAX_RADIUS
    return count
