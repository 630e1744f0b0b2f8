"""A target patch's weighted pixels, and the plane fitted through them."""
from image.constants cimport FLAT_VARIANCE, HALF, PITCH
from libc.math cimport sqrtf
from simd.vector cimport (
    LANES, lane_bits, less, load, lowest_bit, splat, store, total as lane_total, vec, vmax,
)

cdef enum:
    SIDE = 2 * HALF + 1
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


cdef inline int row_of(unsigned place) noexcept nogil:
    return place // <unsigned>PITCH


cdef inline int column_of(unsigned place) noexcept nogil:
    return place % <unsigned>PITCH


cdef inline float heaviest_of(const float* weights) noexcept nogil:
    cdef vec heaviest = splat(0)
    cdef float most = 0
    cdef int place
    for place from 0 <= place < AREA by LANES:
        heaviest = vmax(heaviest, load(weights + place))
    for place in range(LANES):
        most = max(most, (<float*>&heaviest)[place])
    return most


cdef inline float weigh_importance(
    const float* weights, const float* corner, Py_ssize_t width, float salience, float* importance,
) noexcept nogil:
    """Move a share of the weight to the pixels that stand out in the patch, and return the total."""
    cdef vec mass = splat(0), moment = splat(0), spread = splat(0), deviation
    cdef int place
    for place from 0 <= place < AREA by LANES:
        store(importance + place, load(corner + place // PITCH * width + place % PITCH))
        mass = mass + load(weights + place)
        moment = moment + load(weights + place) * load(importance + place)
    cdef float whole = lane_total(mass), mean = lane_total(moment) / whole if whole else 0
    for place from 0 <= place < AREA by LANES:
        deviation = load(importance + place) - splat(mean)
        store(importance + place, load(weights + place) * deviation * deviation)
        spread = spread + load(importance + place)
    cdef float gain = salience * whole / (lane_total(spread) + FLAT_VARIANCE)
    for place in range(AREA):
        importance[place] = (1 - salience) * weights[place] + gain * importance[place]
    return whole


cdef inline void choose_support(
    const float* weights, const float* importance, const float* cuts, float level, float raised,
    Py_ssize_t width, Support* support,
) noexcept nogil:
    """Keep the patch's pixels whose importance is over their ``cuts`` times the level.

    One whose importance is under ``raised`` stands for those left out round it, and weighs that much more.
    """
    cdef float total = 0
    cdef int place, k, count = 0
    cdef unsigned kept
    for place from 0 <= place < AREA by 32:
        kept = 0
        for k from 0 <= k < 32 by LANES:
            kept |= lane_bits(less(splat(level) * load(cuts + place + k), load(importance + place + k))) << k
        while kept:
            support.places[count] = place + lowest_bit(kept)
            count += 1
            kept &= kept - 1
    for k in range(count):
        place = support.places[k]
        support.offsets[k] = (row_of(place) - HALF) * width + column_of(place) - HALF
        support.weights[k] = weights[place] * max(raised / importance[place], <float>1)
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
        centre_y += support.weights[k] * row_of(support.places[k])
        centre_x += support.weights[k] * column_of(support.places[k])
    for k in range(support.count):
        trend.y[k] = y = row_of(support.places[k]) - centre_y
        trend.x[k] = x = column_of(support.places[k]) - centre_x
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
