"""Pyramids of canvases."""
from image.constants cimport KNOWN, OUTSIDE, PAD
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

__all__ = ["downsample", "pull_push", "upsample"]

cdef enum:
    RUN = 64  # coarse pixels that are made or read at once
    SHORT = 6  # a run of fewer pixels is not worth vectors

cdef struct Level:
    float* planes
    unsigned char* state
    Py_ssize_t count, height, width


cdef inline Level level_of(const float[:, :, ::1] planes, const unsigned char* state) noexcept:
    return Level(
        <float*>&planes[0, 0, 0], <unsigned char*>state, planes.shape[0], planes.shape[1], planes.shape[2]
    )


cdef inline Py_ssize_t reduce_run(
    const Level* fine, const Level* coarse, Py_ssize_t y, Py_ssize_t left, Py_ssize_t n,
) noexcept nogil:
    """Average ``n`` blocks of a row, and return how many have no known pixel."""
    cdef Py_ssize_t stride = fine.width, x
    cdef Py_ssize_t source = (2 * y - PAD) * stride + 2 * left - PAD, target = y * coarse.width + left
    cdef const unsigned char* s = fine.state + source
    cdef const float* v = fine.planes + source
    cdef unsigned char* lowest = coarse.state + target
    cdef float* out = coarse.planes + target
    cdef float[2 * RUN] upper, lower, sums
    cdef float[RUN] shares
    cdef int unknown = 0
    for x in range(n):
        lowest[x] = min(min(s[2 * x], s[2 * x + 1]), min(s[stride + 2 * x], s[stride + 2 * x + 1]))
    for x in range(2 * n):
        upper[x], lower[x] = s[x] == KNOWN, s[stride + x] == KNOWN
    for x in range(n):
        shares[x] = (upper[2 * x] + upper[2 * x + 1]) + (lower[2 * x] + lower[2 * x + 1])
        unknown += shares[x] == 0
        shares[x] = 1 / max(shares[x], <float>1)
    for _ in range(fine.count):
        for x in range(2 * n):
            sums[x] = v[x] * upper[x] + v[stride + x] * lower[x]
        for x in range(n):
            out[x] = shares[x] * (sums[2 * x] + sums[2 * x + 1])
        v += fine.height * stride
        out += coarse.height * coarse.width
    return unknown


cdef Py_ssize_t reduce(const Level* fine, const Level* coarse) noexcept nogil:
    cdef Py_ssize_t y, x, unknown = 0, right = coarse.width - PAD
    for y in range(PAD, coarse.height - PAD):
        for x from PAD <= x < right by RUN:
            if x + RUN <= right:  # A constant length gives the loops no remainders.
                unknown += reduce_run(fine, coarse, y, x, RUN)
            else:
                unknown += reduce_run(fine, coarse, y, x, right - x)
    return unknown


cdef inline void enlarge_run(
    const Level* coarse, const Level* fine, Py_ssize_t y, Py_ssize_t left, Py_ssize_t right,
) noexcept nogil:
    """Set up to RUN pixels of a row by bilinear interpolation."""
    cdef Py_ssize_t near_y = (y + PAD) >> 1, first = ((left + PAD) >> 1) - 1, last = coarse.width - PAD - 1
    cdef Py_ssize_t far_y = min(max(near_y + 2 * (y & 1) - 1, <Py_ssize_t>PAD), coarse.height - PAD - 1)
    cdef Py_ssize_t count = ((right + PAD - 1) >> 1) - first + 2, x, one, other
    cdef const float* near = coarse.planes + near_y * coarse.width
    cdef const float* far = coarse.planes + far_y * coarse.width
    cdef float* out = fine.planes + y * fine.width
    cdef float[RUN] line
    cdef float[2 * RUN] wide
    for _ in range(fine.count):
        if right - left < SHORT:
            for x in range(left, right):
                one = (x + PAD) >> 1
                other = min(max(one + 2 * (x & 1) - 1, <Py_ssize_t>PAD), last)
                out[x] = (<float>3 * (<float>3 * near[one] + far[one] + near[other]) + far[other]) / 16
        else:
            for x in range(count):
                line[x] = (<float>3 * near[first + x] + far[first + x]) / 16
            if first < PAD:
                line[0] = line[1]
            if first + count - 1 > last:
                line[count - 1] = line[count - 2]
            for x in range(count - 2):
                wide[2 * x] = <float>3 * line[x + 1] + line[x]
                wide[2 * x + 1] = <float>3 * line[x + 1] + line[x + 2]
            memcpy(out + left, wide + (left & 1), (right - left) * sizeof(float))
        near += coarse.height * coarse.width
        far += coarse.height * coarse.width
        out += fine.height * fine.width


cdef void enlarge_unknown(const Level* coarse, const Level* fine) noexcept nogil:
    cdef const unsigned char* s
    cdef Py_ssize_t y, x, left, right = fine.width - PAD
    cdef unsigned long long word
    for y in range(PAD, fine.height - PAD):
        s, x = fine.state + y * fine.width, PAD
        while x < right:
            memcpy(&word, s + x, sizeof(word))
            if not word:  # eight known pixels
                x += sizeof(word)
                continue
            while s[x] == KNOWN:
                x += 1
            left = x
            while x < min(right, left + RUN) and s[x] != KNOWN:
                x += 1
            if x > left:
                enlarge_run(coarse, fine, y, left, x)


cdef int fill_unknown(const Level* fine) except -1 nogil:
    cdef Level coarse = Level(
        NULL, NULL, fine.count, (fine.height + 1) // 2 + PAD, (fine.width + 1) // 2 + PAD
    )
    cdef Py_ssize_t size = coarse.height * coarse.width, row, y
    coarse.planes = <float*>malloc(size * (fine.count * sizeof(float) + 1))
    if not coarse.planes:
        raise MemoryError
    coarse.state = <unsigned char*>(coarse.planes + fine.count * size)
    memset(coarse.state, OUTSIDE, size)
    for row in range(fine.count * coarse.height):  # Odd sizes read one line of the padding.
        y = row % coarse.height
        if y == coarse.height - PAD:
            memset(coarse.planes + row * coarse.width, 0, coarse.width * sizeof(float))
        coarse.planes[row * coarse.width + PAD - 1] = coarse.planes[(row + 1) * coarse.width - PAD] = 0
    try:
        if reduce(fine, &coarse) and size > (2 * PAD + 1) ** 2:
            fill_unknown(&coarse)
        enlarge_unknown(&coarse, fine)
    finally:
        free(coarse.planes)
    return 0


def downsample(
    const float[:, :, ::1] planes, const unsigned char[:, ::1] state, float[:, :, ::1] coarse,
    unsigned char[:, ::1] coarse_state,
):
    """Average the known pixels of each 2 x 2 block, which takes its lowest state."""
    cdef Level fine = level_of(planes, &state[0, 0]), small = level_of(coarse, &coarse_state[0, 0])
    with nogil:
        reduce(&fine, &small)


def upsample(const float[:, :, ::1] coarse, float[:, :, ::1] planes, const Py_ssize_t[:] pixels):
    """Set the listed pixels by bilinear interpolation from planes of half the size."""
    cdef Level fine = level_of(planes, NULL), small = level_of(coarse, NULL)
    cdef Py_ssize_t i = 0, n, y, x
    with nogil:
        while i < pixels.shape[0]:
            n = 1
            while n < min(<Py_ssize_t>RUN, pixels.shape[0] - i) and pixels[i + n] == pixels[i] + n:
                n += 1
            y, x = pixels[i] // fine.width, pixels[i] % fine.width
            enlarge_run(&small, &fine, y, x, x + n)
            i += n


def pull_push(float[:, :, ::1] planes, const unsigned char[:, ::1] state):
    """Give every pixel that is not known a smooth average of the known ones round it."""
    cdef Level fine = level_of(planes, &state[0, 0])
    with nogil:
        fill_unknown(&fine)
