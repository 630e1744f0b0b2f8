"""Means of the known pixels whose guides resemble a missing pixel's."""
import numpy as np

from image.constants cimport HALF, MAX_GUIDES, PITCH
from simd.vector cimport LANES, load, splat, store, total, vec

__all__ = ["similar_means"]


def similar_means(
    const float[:, :, ::1] guides, const float[:, :, ::1] values, const float[:, ::1] known,
    const float[:, ::1] window, float floor, const Py_ssize_t[::1] pixels,
):
    """Each pixel's weighted mean of the values in its patch, and their mean square, as (2, C, N)."""
    cdef Py_ssize_t count = guides.shape[0], width = known.shape[1], size = known.shape[0] * width
    cdef Py_ssize_t i, k, y, x, place, corner
    if count > MAX_GUIDES or window.shape[0] != 2 * HALF + 1 or window.shape[1] != PITCH:
        raise ValueError(f"expected at most {MAX_GUIDES} guides, and a window of one patch")
    result = np.empty((2, values.shape[0], pixels.shape[0]), np.float32)
    cdef float[:, :, ::1] out = result
    cdef const float* guide = &guides[0, 0, 0]
    cdef const float* plane
    cdef float[(2 * HALF + 1) * PITCH] weights
    cdef vec[MAX_GUIDES] own
    cdef vec distance, step, mass, first, second
    cdef float scale
    with nogil:
        for i in range(pixels.shape[0]):
            corner, mass = pixels[i] - HALF * width - HALF, splat(0)
            for k in range(count):
                own[k] = splat(guide[k * size + pixels[i]])
            for y in range(2 * HALF + 1):
                for x from 0 <= x < PITCH by LANES:
                    place, distance = corner + y * width + x, splat(floor)
                    for k in range(count):
                        step = load(guide + k * size + place) - own[k]
                        distance = distance + step * step
                    step = load(&window[y, x]) * load(&known[0, 0] + place) / (distance * distance)
                    store(weights + y * PITCH + x, step)
                    mass = mass + step
            scale = 1 / total(mass)
            for k in range(values.shape[0]):
                plane, first, second = &values[k, 0, 0] + corner, splat(0), splat(0)
                for y in range(2 * HALF + 1):
                    for x from 0 <= x < PITCH by LANES:
                        step = load(plane + y * width + x)
                        distance = step * load(weights + y * PITCH + x)
                        first, second = first + distance, second + distance * step
                out[0, k, i], out[1, k, i] = scale * total(first), scale * total(second)
    return result
