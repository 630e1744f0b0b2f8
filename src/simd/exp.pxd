"""A vector exponential for Gaussian kernels; a loop over libm's is several times slower."""
from simd.vector cimport (
    as_floats, as_ints, constant, dkeep_above, dshift_left, dsplat, less, pick, splat, vec, vector,
)


cdef inline vector fast_exp(vector x) noexcept nogil:
    """``exp(x)`` for ``x`` up to about 0. Results so small that their products would be subnormal are 0."""
    cdef int k, degree
    cdef double rounder
    # Adding the rounder leaves round(x / ln 2), plus the exponent bias, in the low mantissa bits.
    # The degree is the least at which Taylor's series is exact to rounding within ln(2) / 2 of 0.
    if vector is vec:
        rounder, degree = 1.5 * 2.0 ** 23 + 127, 6
    else:
        rounder, degree = 1.5 * 2.0 ** 52 + 1023, 12
    cdef vector shifted = x * constant(&x, 1.4426950408889634) + constant(&x, rounder)
    cdef vector rest = x - (shifted - constant(&x, rounder)) * constant(&x, 0.6931471805599453)

    cdef double coefficient = 1
    for k in range(2, degree + 1):
        coefficient /= k
    cdef vector series = constant(&x, coefficient)
    for k in range(degree, 0, -1):
        coefficient *= k
        series = series * rest + constant(&x, coefficient)

    if vector is vec:
        return pick(less(splat(-30), x), series * as_floats(as_ints(shifted) << 23), splat(0))
    else:
        return dkeep_above(series * dshift_left(shifted, 52), x, dsplat(-230))
