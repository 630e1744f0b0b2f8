"""A target patch's weighted pixels, and the plane fitted through them."""
from libc.math cimport sqrtf
from simd cimport LANES, lane_bits, less, load, lowest_bit, splat, total as lane_total, vec, vmax

cdef enum:
    HALF = 7  # patches are 15 x 15
    SIDE = 2 * HALF + 1
    PITCH = 16  # a patch is stored in rows of whole vectors
    AREA = PITCH * PITCH

cdef struct Support:
    Py_ssize_t count
    float total  # of the weights, before they were scaled to sum 1
    int[AREA] places  # in the patch
    int[AREA] offsets  # from the centre, in the plane
    float[AREA] weights
    float[AREA] roots

cdef struct Trend:
    # The trend of values v on a support is  sum(mean * v) + sum(slope_y * v) * y + sum(slope_x * v) * x.
    float centre_y, centre_x  # the support's centroid, where y and x are 0
    float[AREA] y, x, mean, slope_y, slope_x


cdef inline void choose_support(
    const float* weights, const float* cuts, float raised, float budget, Py_ssize_t width,
    Support* support,
) noexcept nogil:
    """Keep the patch's pixels that weigh more than their ``cuts`` times the heaviest.

    Each then weighs at least ``raised`` times the heaviest, and so stands for those left out round it. Where
    that would keep more pixels than the ``budget``, the heaviest is taken to be heavier.
    """
    cdef vec heaviest = splat(0), sums = splat(0)
    cdef float most = 0, total = 0
    cdef int place, k, count = 0
    cdef unsigned kept
    for place from 0 <= place < AREA by LANES:
        heaviest = vmax(heaviest, load(weights + place))
        sums = sums + load(weights + place)
    for k in range(LANES):
        most = max(most, (<float*>&heaviest)[k])
    if raised:
        most = max(most, lane_total(sums) / (budget * raised))
    for place from 0 <= place < AREA by 32:
        kept = 0
        for k from 0 <= k < 32 by LANES:
            kept |= lane_bits(less(splat(most) * load(cuts + place + k), load(weights + place + k))) << k
        while kept:
            support.places[count] = place + lowest_bit(kept)
            count += 1
            kept &= kept - 1
    for k in range(count):
        place = support.places[k]
        support.offsets[k] = ((place >> 4) - HALF) * width + (place & 15) - HALF
        support.weights[k] = max(weights[place], most * raised)
        total += support.weights[k]
    for k in range(count):
        support.weights[k] /= total
        support.roots[k] = sqrtf(support.weights[k])
    support.count, support.total = count, total


cdef inline void fit_trend(
    const Support* support, float mean_share, float slope_share, float damping, Trend* trend,
) noexcept nogil:
    """Weighted least squares for a plane, of which the given shares count as trend."""
    cdef float centre_y = 0, centre_x = 0, yy = damping, xx = damping, xy = 0, y, x, weight
    cdef Py_ssize_t k
    for k in range(support.count):
        centre_y += support.weights[k] * (support.places[k] >> 4)
        centre_x += support.weights[k] * (support.places[k] & 15)
    for k in range(support.count):
        trend.y[k] = y = (support.places[k] >> 4) - centre_y
        trend.x[k] = x = (support.places[k] & 15) - centre_x
        yy += support.weights[k] * y * y
        xx += support.weights[k] * x * x
        xy += support.weights[k] * x * y
    cdef float gain = slope_share / (xx * yy - xy * xy)
    for k in range(support.count):
        weight = support.weights[k]
        trend.mean[k] = weight * mean_share
        trend.slope_y[k] = weight * gain * (xx * trend.y[k] - xy * trend.x[k])
        trend.slope_x[k] = weight * gain * (yy * trend.x[k] - xy * trend.y[k])
    trend.centre_y, trend.centre_x = centre_y, centre_x
