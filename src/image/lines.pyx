"""Following lines and edges through an image."""
import numpy as np

from image.constants cimport LINE_HALF, LINE_SLACK, LINE_STEP, MAX_COMPONENTS
from libc.math cimport NAN, cosf, sinf

__all__ = ["follow_lines"]

cdef enum:
    PLACES = 2 * LINE_HALF + 1
    WIDE = PLACES + 2 * LINE_SLACK

cdef struct Planes:
    const float* values
    Py_ssize_t count, height, width

cdef struct Walker:
    float x, y, dx, dy
    float[MAX_COMPONENTS * WIDE] cut, profile


cdef inline void take_cut(const Planes* planes, Walker* walker) noexcept nogil:
    """Bilinear samples across the line, averaged over three rows. They are NaN beyond the planes."""
    cdef Py_ssize_t width = planes.width, c, k, row
    cdef float x, y, upper, lower
    cdef const float* corner
    for k in range(planes.count * WIDE):
        walker.cut[k] = 0
    for row in range(-1, 2):
        for k in range(WIDE):
            x = walker.x + row * walker.dx - (k - WIDE // 2) * walker.dy
            y = walker.y + row * walker.dy + (k - WIDE // 2) * walker.dx
            if not (0 <= x < width - 1 and 0 <= y < planes.height - 1):
                walker.cut[k] = NAN
                continue
            corner = planes.values + <int>y * width + <int>x
            x, y = x - <int>x, y - <int>y
            for c in range(planes.count):
                upper = corner[0] + x * (corner[1] - corner[0])
                lower = corner[width] + x * (corner[width + 1] - corner[width])
                walker.cut[c * WIDE + k] += upper + y * (lower - upper)
                corner += planes.height * width


cdef inline float likeness(const float* cut, const float* profile, Py_ssize_t count) noexcept nogil:
    cdef double products = 0, squares = 0, one, other, sum_one, sum_other
    cdef Py_ssize_t c, k, known = 0
    for c in range(count):
        sum_one = sum_other = known = 0
        for k in range(PLACES):
            if cut[k] + profile[k] == cut[k] + profile[k]:
                one, other = cut[c * WIDE + k], profile[c * WIDE + k]
                sum_one, sum_other, known = sum_one + one, sum_other + other, known + 1
                products += one * other
                squares += one * one + other * other
        if known < LINE_HALF:
            return 0
        products -= sum_one * sum_other / known
        squares -= (sum_one * sum_one + sum_other * sum_other) / known
    return 2 * products / (squares + 1e-9)


cdef inline bint advance(
    const Planes* planes, Walker* walker, float alike, float steering, float memory,
) noexcept nogil:
    """Take a step, and if the profile is found there, move and turn towards it."""
    cdef float[2 * LINE_SLACK + 1] scores
    cdef int k, best = 1
    walker.x, walker.y = walker.x + LINE_STEP * walker.dx, walker.y + LINE_STEP * walker.dy
    take_cut(planes, walker)
    for k in range(2 * LINE_SLACK + 1):
        scores[k] = likeness(walker.cut + k, walker.profile + LINE_SLACK, planes.count)
    for k in range(2, 2 * LINE_SLACK):
        best = k if scores[k] > scores[best] else best
    if scores[best] <= alike:
        return False
    cdef float before = scores[best - 1], after = scores[best + 1]
    cdef float shift = (after - before) / (2 * max(2 * scores[best] - before - after, 1e-6))
    shift = best - LINE_SLACK + min(max(shift, -0.5), 0.5)
    cdef float cosine = cosf(steering * shift / LINE_STEP), sine = sinf(steering * shift / LINE_STEP)
    walker.x, walker.y = walker.x - shift * walker.dy, walker.y + shift * walker.dx
    walker.dx, walker.dy = cosine * walker.dx - sine * walker.dy, sine * walker.dx + cosine * walker.dy
    take_cut(planes, walker)
    for k in range(planes.count * WIDE):
        if walker.profile[k] != walker.profile[k]:
            walker.profile[k] = walker.cut[k]
        elif walker.cut[k] == walker.cut[k]:
            walker.profile[k] += (1 - memory) * (walker.cut[k] - walker.profile[k])
    return True


def follow_lines(const float[:, :, ::1] colours, tips, headings, params):
    """The places that each line passes; the reference kernel documents the steps."""
    if not 0 < colours.shape[0] <= MAX_COMPONENTS:
        raise ValueError(f"from 1 to {MAX_COMPONENTS} colours fit, got {colours.shape[0]}")
    cdef Planes planes = Planes(&colours[0, 0, 0], colours.shape[0], colours.shape[1], colours.shape[2])
    cdef const float[:, ::1] starts = np.stack([tips, headings], axis=1).astype(np.complex64).view(np.float32)
    result = np.full((len(tips), params.steps + 1), np.nan, np.complex64)
    cdef float[:, ::1] tracks = result.view(np.float32)
    cdef float alike = params.alike, steering = params.steering, memory = params.memory
    cdef int most_misses = params.misses, misses, step
    cdef Py_ssize_t n
    cdef Walker walker
    with nogil:
        for n in range(starts.shape[0]):
            walker.x, walker.y, walker.dx, walker.dy = starts[n, 0], starts[n, 1], starts[n, 2], starts[n, 3]
            tracks[n, 0], tracks[n, 1], misses = walker.x, walker.y, 0
            take_cut(&planes, &walker)
            walker.profile = walker.cut
            for step in range(1, tracks.shape[1] // 2):
                misses += 1
                if advance(&planes, &walker, alike, max(steering, 1.0 / (step + 1)), memory):
                    tracks[n, 2 * step], tracks[n, 2 * step + 1], misses = walker.x, walker.y, 0
                elif misses == most_misses:
                    break
    return result
