"""Reading and writing the pixels of a canvas."""
import numpy as np

from image.constants cimport KNOWN
from libc.math cimport INFINITY, fabsf

__all__ = ["clip_pixels", "covariances", "has_bold_edge", "mix_pixels", "run_extremes", "to_planes"]

ctypedef fused small_integer:
    unsigned char
    unsigned short
    short


cdef inline void convert(
    const small_integer* values, Py_ssize_t step, Py_ssize_t n, float offset, float scale, float* out,
) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(n):
        out[x] = (values[step * x] - offset) * scale


cdef void convert_planes(
    const small_integer[:, :, :] values, const float[::1] offsets, const float[::1] scales,
    float[:, :, :] out,
) noexcept nogil:
    cdef Py_ssize_t step = values.strides[1] // <Py_ssize_t>sizeof(small_integer), n = values.shape[1], y, c
    for y in range(values.shape[0]):
        for c in range(values.shape[2]):
            # The compiler uses vectors where the step is a constant.
            if step == 1:
                convert(&values[y, 0, c], 1, n, offsets[c], scales[c], &out[c, y, 0])
            elif step == 3:
                convert(&values[y, 0, c], 3, n, offsets[c], scales[c], &out[c, y, 0])
            elif step == 4:
                convert(&values[y, 0, c], 4, n, offsets[c], scales[c], &out[c, y, 0])
            else:
                convert(&values[y, 0, c], step, n, offsets[c], scales[c], &out[c, y, 0])


def to_planes(values, const float[::1] offsets, const float[::1] scales, float[:, :, :] out):
    """Write (H, W, C) values of uint8, uint16 or int16 as planes, less their offsets and scaled."""
    cdef const unsigned char[:, :, :] narrow
    cdef const unsigned short[:, :, :] wide
    cdef const short[:, :, :] signed_wide
    if values.shape != (out.shape[1], out.shape[2], out.shape[0]) or out.strides[2] != sizeof(float):
        raise ValueError("the planes must have the values' size, and contiguous rows")
    if values.itemsize == 1:
        narrow = values
        with nogil:
            convert_planes(narrow, offsets, scales, out)
    elif values.dtype.kind == "u":
        wide = values
        with nogil:
            convert_planes(wide, offsets, scales, out)
    else:
        signed_wide = values
        with nogil:
            convert_planes(signed_wide, offsets, scales, out)


def mix_pixels(
    float[:, :, ::1] planes, const Py_ssize_t[::1] pixels, const float[:, :, ::1] residual,
    const float[::1] residual_shares, const float[:, ::1] start, const float[::1] start_shares,
):
    """Add a share of the residual to each pixel, and then move it a share of the way to its start."""
    cdef Py_ssize_t c, i
    cdef float* plane
    cdef const float* rest
    cdef float value
    with nogil:
        for c in range(planes.shape[0]):
            plane, rest = &planes[c, 0, 0], &residual[c, 0, 0]
            for i in range(pixels.shape[0]):
                value = plane[pixels[i]] + residual_shares[i] * rest[pixels[i]]
                plane[pixels[i]] = value + start_shares[i] * (start[c, i] - value)


def clip_pixels(
    float[:, :, ::1] planes, const Py_ssize_t[::1] pixels, const float[:, ::1] bounds,
    const Py_ssize_t[::1] columns,
):
    """Clip each pixel to its column of bounds: the channels' maxima, and then their negated minima."""
    cdef Py_ssize_t c, i, channels = planes.shape[0]
    cdef float* plane
    with nogil:
        for c in range(channels):
            plane = &planes[c, 0, 0]
            for i in range(pixels.shape[0]):
                plane[pixels[i]] = min(
                    max(plane[pixels[i]], -bounds[channels + c, columns[i]]), bounds[c, columns[i]]
                )


def run_extremes(const float[:, :, ::1] planes, const Py_ssize_t[::1] pixels, const Py_ssize_t[::1] starts):
    """The lowest and the highest values of each run of pixels, as (2, C, runs); zeros for an empty run."""
    result = np.zeros((2, planes.shape[0], starts.shape[0] - 1), np.float32)
    cdef float[:, :, ::1] out = result
    cdef Py_ssize_t c, run, i
    cdef const float* plane
    cdef float low, high
    with nogil:
        for c in range(planes.shape[0]):
            plane = &planes[c, 0, 0]
            for run in range(out.shape[2]):
                low, high = INFINITY, -INFINITY
                for i in range(starts[run], starts[run + 1]):
                    low, high = min(low, plane[pixels[i]]), max(high, plane[pixels[i]])
                if low <= high:
                    out[0, c, run], out[1, c, run] = low, high
    return result


cdef inline bint bends_boldly(
    const float* v, const unsigned char* s, Py_ssize_t step, Py_ssize_t n, float limit,
) noexcept nogil:
    cdef Py_ssize_t x
    cdef int found = 0
    cdef float after
    for x in range(n):
        after = v[x + 2 * step] - v[x + step]
        found |= (
            (fabsf(after) > limit) & (fabsf(after - (v[x + step] - v[x])) > limit)
            & ((s[x] | s[x + step] | s[x + 2 * step]) == KNOWN)
        )
    return found


def has_bold_edge(
    const float[:, :, ::1] planes, const unsigned char[:, ::1] state, box, const float[::1] limits,
):
    """Whether three known pixels in a line within the box both step and bend by more than a limit."""
    cdef Py_ssize_t bottom = box[0].stop, left = box[1].start, n = box[1].stop - left, c, y
    for y in range(<Py_ssize_t>box[0].start, bottom):
        for c in range(planes.shape[0]):
            if bends_boldly(&planes[c, y, left], &state[y, left], 1, n - 2, limits[c]) or (
                y + 2 < bottom
                and bends_boldly(&planes[c, y, left], &state[y, left], state.shape[1], n, limits[c])
            ):
                return True
    return False


def covariances(const float[:, :, ::1] planes, const unsigned char[:, ::1] state, const Py_ssize_t[:] pixels):
    """The sums of products of the channels' first differences and of their Laplacians, and their number.

    They are taken at each neighbour of the pixels whose whole stencil is known.
    """
    cdef Py_ssize_t channels = planes.shape[0], width = planes.shape[2], count = 0, i, d, e, a, b, centre
    cdef Py_ssize_t[4] moves = [-width, -1, 1, width]
    result = np.zeros((2, channels, channels))
    cdef double[:, :, ::1] sums = result
    cdef double[:, ::1] changes = np.empty((channels, 5))
    cdef const unsigned char* s
    cdef const float* v
    with nogil:
        for i in range(pixels.shape[0]):
            for d in range(4):
                centre = pixels[i] + moves[d]
                s = &state[0, 0] + centre
                if (s[0] | s[-width] | s[-1] | s[1] | s[width]) != KNOWN:
                    continue
                count += 1
                for a in range(channels):
                    v, changes[a, 4] = &planes[a, 0, 0] + centre, 0
                    for e in range(4):
                        changes[a, e] = v[moves[e]] - v[0]
                        changes[a, 4] += changes[a, e]
                for a in range(channels):
                    for b in range(channels):
                        sums[0, a, b] += (
                            changes[a, 0] * changes[b, 0] + changes[a, 1] * changes[b, 1]
                            + changes[a, 2] * changes[b, 2] + changes[a, 3] * changes[b, 3]
                        )
                        sums[1, a, b] += changes[a, 4] * changes[b, 4]
    return result, count
