"""Finding a target's training patches, and turning them into two views and their Gram matrices."""
from clusters cimport MAX_SAMPLES, Partition, Samples
from front cimport Front
from gram cimport PANEL, gaussian_panel, squared_norms
from patches cimport gather
from ridge cimport dot, multiply
from search cimport MAX_RADIUS, Field, Template, nearest
from simd cimport LANES, load, round_up, splat, store, vec
from surround cimport Rings, Surround

cdef enum:
    MAX_VECTORS = MAX_SAMPLES >> 2  # in a row, at the narrowest width

cdef struct Job:
    Front front
    Field field  # on the library's guide
    Rings rings
    float* planes
    const float* library  # the planes as they were
    const float* axis  # of the guide
    Py_ssize_t channels, area
    int clusters, rounds, samples, radius
    float bandwidth, outlier_share, whitening, outsider_ridge
    double least_eigenvalue
    # Each thread has its own copy of the rest.
    Surround surround
    Samples set
    Partition* partition
    int* centres
    float* keys
    float* x  # a column for each sample
    float* y
    float* errors  # one for each missing pixel
    float* patch  # rows of a patch, as far apart as the planes'
    double* room


cdef inline bint find_training_patches(Job* job, int target) noexcept nogil:
    """False if there are too few."""
    cdef Samples* s = &job.set
    cdef const Template* known = &job.surround.known
    cdef int y = target // job.front.width, x = target % job.front.width, wanted = job.samples - 1
    cdef Py_ssize_t j
    s.count = nearest(&job.field, known, y, x, job.radius, wanted, job.keys, job.centres)
    if s.count < wanted:
        s.count = nearest(&job.field, known, y, x, MAX_RADIUS, wanted, job.keys, job.centres)
    if s.count < 2:
        return False
    s.stride = round_up(s.count + 1, max(<int>LANES, <int>PANEL))
    for j in range(s.count, s.stride):
        job.centres[j] = job.centres[0]
    return True


cdef inline void take_views(Job* job, const float* plane, const float* target) noexcept nogil:
    """One plane's x and y, less each patch's weighted mean. The target's own x is read at ``target``."""
    cdef const Template* known = &job.surround.known
    cdef Py_ssize_t j, k, stride = job.set.stride, missing = job.surround.missing_count
    cdef float* x = job.x
    cdef float* y = job.y
    cdef vec level
    gather(plane, job.centres, stride, known.offsets, known.count, x, stride)
    gather(plane, job.centres, stride, job.surround.missing, missing, y, stride)
    for k in range(known.count):
        x[k * stride + job.set.count] = target[known.offsets[k]]
    for j from 0 <= j < stride by LANES:
        level = splat(0)
        for k in range(known.count):
            level = level + splat(known.roots[k] * known.roots[k]) * load(x + k * stride + j)
        for k in range(known.count):
            store(x + k * stride + j, splat(known.roots[k]) * (load(x + k * stride + j) - level))
        for k in range(missing):
            store(y + k * stride + j, load(y + k * stride + j) - level)


cdef inline void centre_rows(const Samples* s, float* rows, Py_ssize_t count) noexcept nogil:
    """Subtract the training patches' mean, which keeps rounding out of the Gram matrices."""
    cdef float[MAX_SAMPLES] shares
    cdef Py_ssize_t j, k, stride = s.stride
    cdef vec mean
    for j in range(stride):
        shares[j] = (j < s.count) * (<float>1 / s.count)
    for k in range(count):
        mean = splat(dot(shares, rows + k * stride, stride))
        for j from 0 <= j < stride by LANES:
            store(rows + k * stride + j, load(rows + k * stride + j) - mean)


cdef inline void build_grams(Job* job) noexcept nogil:
    """The kernel on all of x is the product of those on the ring and on the rest."""
    cdef Samples* s = &job.set
    cdef vec[MAX_VECTORS] ring_norms
    cdef vec[MAX_VECTORS] outer_norms
    cdef float[MAX_SAMPLES] norms
    cdef Py_ssize_t i, j, vectors = s.stride // LANES, ring = job.surround.ring
    cdef Py_ssize_t rest = job.surround.known.count - ring, missing = job.surround.missing_count
    cdef vec* x = <vec*>job.x
    cdef vec* outer = x + ring * vectors
    cdef double spread = 0, variance = 0, gamma
    centre_rows(s, job.x, ring + rest)
    centre_rows(s, job.y, missing)
    squared_norms(x, vectors, ring, &ring_norms[0])
    squared_norms(outer, vectors, rest, &outer_norms[0])
    multiply(job.y, s.stride, s.stride, job.y, s.stride, missing, s.products)
    for j in range(vectors):
        store(&norms[j * LANES], ring_norms[j] + outer_norms[j])
    for j in range(s.count):
        spread += norms[j]
        variance += s.products[j * s.stride + j]
    spread = 2 * spread / s.count + job.outlier_share * norms[s.count]
    gamma = 1 / (job.bandwidth * spread + job.field.floor)
    s.whitening = job.whitening * (variance / s.count + job.field.floor)
    for i from 0 <= i < s.stride by PANEL:
        for j in range(vectors):
            gaussian_panel(
                x, vectors, &ring_norms[0], i, x + j, vectors, ring_norms[j], ring, gamma,
                <vec*>s.kernel + i * vectors + j, vectors,
            )
            gaussian_panel(
                outer, vectors, &outer_norms[0], i, outer + j, vectors, outer_norms[j], rest, gamma,
                <vec*>s.outer + i * vectors + j, vectors,
            )
    for j in range(s.stride * vectors):
        (<vec*>s.kernel)[j] = (<vec*>s.kernel)[j] * (<vec*>s.outer)[j]
