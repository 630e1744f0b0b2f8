"""Vectors of the build's native width. Cython takes each for a scalar; C applies operators lane by lane."""

cdef extern from "simd/vector.h" nogil:
    enum:
        LANES
        VECTOR_BYTES
    ctypedef float vec
    ctypedef double dvec
    ctypedef int ivec
    ctypedef float quad

    vec splat(float x)
    dvec dsplat(double x)
    ivec isplat(int x)
    quad qsplat(float x)
    ivec as_ints(vec v)
    vec as_floats(ivec v)
    ivec less(vec a, vec b)  # -1 where true, 0 where false
    unsigned lane_bits(ivec mask)
    vec pick(ivec mask, vec a, vec b)
    dvec dkeep_above(dvec v, dvec x, dvec floor)
    dvec dshift_left(dvec v, int bits)
    int lowest_bit "__builtin_ctz"(unsigned bits)
    int lowest_of_64 "__builtin_ctzll"(unsigned long long bits)
    int bit_count "__builtin_popcount"(unsigned bits)

ctypedef fused vector:
    vec
    dvec

ctypedef fused real:
    float
    double


cdef inline vec load(const float* p) noexcept nogil:
    return (<const vec*>p)[0]


cdef inline void store(float* p, vec v) noexcept nogil:
    (<vec*>p)[0] = v


cdef inline vec vmin(vec a, vec b) noexcept nogil:
    return pick(less(a, b), a, b)


cdef inline vec vmax(vec a, vec b) noexcept nogil:
    return pick(less(b, a), a, b)


cdef inline float total(vec v) noexcept nogil:
    """The sum of the lanes."""
    cdef quad* parts = <quad*>&v
    cdef quad folded = parts[0]
    cdef int i
    for i in range(1, LANES // 4):
        folded = folded + parts[i]
    cdef float* lane = <float*>&folded
    return (lane[0] + lane[2]) + (lane[1] + lane[3])


cdef inline vec lane_numbers() noexcept nogil:
    """0, 1, 2 and so on."""
    cdef float[LANES] numbers
    cdef int i
    for i in range(LANES):
        numbers[i] = i
    return load(numbers)


cdef inline Py_ssize_t round_up(Py_ssize_t n, Py_ssize_t step) noexcept nogil:
    return (n + step - 1) // step * step


cdef inline void* aligned(void* p) noexcept nogil:
    """The first cache line's start at or after ``p``."""
    return <void*>((<size_t>p + 63) & ~(<size_t>63))


# The helpers below let one fused function serve both precisions.

cdef inline Py_ssize_t lanes_of(const vector* p) noexcept nogil:
    if vector is vec:
        return LANES
    else:
        return LANES // 2


cdef inline vector constant(const vector* like, double x) noexcept nogil:
    """``x`` in every lane, in the precision of ``like``."""
    if vector is vec:
        return splat(<float>x)
    else:
        return dsplat(x)


cdef inline vector broadcast(const vector* p, Py_ssize_t i) noexcept nogil:
    """The ``i``-th scalar from ``p`` in every lane."""
    if vector is vec:
        return splat((<const float*>p)[i])
    else:
        return dsplat((<const double*>p)[i])
