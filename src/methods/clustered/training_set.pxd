"""Finding a target's training patches, and turning them into two views and their Gram matrices."""
from fill_front.priority cimport Front
from image.constants cimport MAX_RADIUS
from linalg.bordered_inverse cimport dot, multiply
from linalg.gram cimport PANEL, gaussian_panel, squared_norms
from methods.clustered.clustering cimport MAX_SAMPLES, Partition, Samples
from methods.clustered.target_pixels cimport Rings, TargetPixels
from patches.gather cimport gather
from patches.knn cimport QueryPatch, SearchSpace, nearest
from simd.vector cimport LANES, load, round_up, splat, store, vec

cdef enum:
    MAX_VECTORS = MAX_SAMPLES >> 2  # in a row, at the narrowest width

cdef struct ClusteredContext:
    Front front
    SearchSpace space  # on the sources' first component
    Rings rings
    float* planes
    const float* sources  # the planes as they were
    const float* axis  # of the component
    Py_ssize_t channels, area
    int clusters, rounds, samples, radius
    float bandwidth, outlier_share, whitening, other_cluster_ridge
    # Each thread has its own copy of the rest.
    TargetPixels pixels
    Samples set
    Partition* partition
    int* centres
    float* keys
    float* x  # a column for each sample
    float* y
    float* errors  # one for each missing pixel
    float* patch  # rows of a patch, as far apart as the planes'
    double* room


cdef inline bint find_training_patches(ClusteredContext* context, int target) noexcept nogil:
    """False if there are too few."""
    cdef Samples* s = &context.set
    cdef const QueryPatch* known = &context.pixels.known
    cdef int y = target // context.front.width, x = target % context.front.width, wanted = context.samples - 1
    cdef Py_ssize_t j
    s.count = nearest(&context.space, known, y, x, context.radius, wanted, context.keys, context.centres)
    if s.count < wanted:
        s.count = nearest(&context.space, known, y, x, MAX_RADIUS, wanted, context.keys, context.centres)
    if s.count < 2:
        return False
    s.stride = round_up(s.count + 1, max(<int>LANES, <int>PANEL))
    for j in range(s.count, s.stride):
        context.centres[j] = context.centres[0]
    return True


cdef inline void take_views(
    ClusteredContext* context, const float* plane, const float* target,
) noexcept nogil:
    """One plane's x and y, less each patch's weighted mean. The target's own x is read at ``target``."""
    cdef const QueryPatch* known = &context.pixels.known
    cdef Py_ssize_t j, k, stride = context.set.stride, missing = context.pixels.missing_count
    cdef float* x = context.x
    cdef float* y = context.y
    cdef vec level
    gather(plane, context.centres, stride, known.offsets, known.count, x, stride)
    gather(plane, context.centres, stride, context.pixels.missing, missing, y, stride)
    for k in range(known.count):
        x[k * stride + context.set.count] = target[known.offsets[k]]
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


cdef inline void build_grams(ClusteredContext* context) noexcept nogil:
    """The kernel on all of x is the product of those on the ring and on the rest."""
    cdef Samples* s = &context.set
    cdef vec[MAX_VECTORS] ring_norms
    cdef vec[MAX_VECTORS] outer_norms
    cdef float[MAX_SAMPLES] norms
    cdef Py_ssize_t i, j, vectors = s.stride // LANES, ring = context.pixels.ring
    cdef Py_ssize_t rest = context.pixels.known.count - ring, missing = context.pixels.missing_count
    cdef vec* x = <vec*>context.x
    cdef vec* outer = x + ring * vectors
    cdef double spread = 0, variance = 0, gamma
    centre_rows(s, context.x, ring + rest)
    centre_rows(s, context.y, missing)
    squared_norms(x, vectors, ring, &ring_norms[0])
    squared_norms(outer, vectors, rest, &outer_norms[0])
    multiply(context.y, s.stride, s.stride, context.y, s.stride, missing, s.products)
    for j in range(vectors):
        store(&norms[j * LANES], ring_norms[j] + outer_norms[j])
    for j in range(s.count):
        spread += norms[j]
        variance += s.products[j * s.stride + j]
    spread = 2 * spread / s.count + context.outlier_share * norms[s.count]
    gamma = 1 / (context.bandwidth * spread + context.space.floor)
    s.whitening = context.whitening * (variance / s.count + context.space.floor)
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
