"""Clustering one target's training patches by latent error, and choosing a cluster.

Every step works on Gram matrices that all the clusters share. Their last sample is the target.
"""
from image.constants cimport LEAST_MEMBERS, MAX_CLUSTERS
from libc.math cimport INFINITY
from libc.string cimport memcpy
from linalg.bordered_inverse cimport bordered_inverse, dot, multiply
from linalg.gram cimport PANEL
from methods.clustered.latent_axes cimport LatentSpace, latent_kernel
from patches.gather cimport gather
from simd.vector cimport LANES, bit_count, lane_bits, less, load, round_up, splat, store, total, vec

cdef enum:
    MAX_SAMPLES = 512

cdef struct Samples:
    Py_ssize_t count  # of training patches; also the target's index
    Py_ssize_t stride
    float* kernel  # Gaussian, on x
    float* outer  # the same without the ring of pixels beside the missing ones
    float* products  # linear, on y
    float ridge
    float whitening  # KCCA's regulariser on y; 0 for KCFA
    LatentSpace latent
    # Scratch, each with room for a square of the stride and two more panels.
    float* block
    float* rows
    float* weights
    float* crossed

cdef struct Cluster:
    Py_ssize_t count
    int[MAX_SAMPLES] members
    float[MAX_SAMPLES] errors  # of every sample, as this cluster predicts it

cdef struct Partition:
    Py_ssize_t count
    int[MAX_SAMPLES] labels
    Cluster[MAX_CLUSTERS] clusters


cdef inline const float* kernel_of(Samples* s, const float* gram, const Cluster* cluster) noexcept nogil:
    """The kernel through which a cluster predicts."""
    return latent_kernel(
        &s.latent, gram, s.products, s.stride, s.count + 1, &cluster.members[0], cluster.count, s.ridge,
        s.whitening,
    )


cdef inline Py_ssize_t take_block(Samples* s, const float* gram, const Cluster* cluster) noexcept nogil:
    """Copy the members' rows and columns to ``block``, and return its stride."""
    cdef int[MAX_SAMPLES] starts
    cdef Py_ssize_t i, stride = round_up(cluster.count, LANES)
    for i in range(cluster.count):
        starts[i] = cluster.members[i] * s.stride
    for i in range(cluster.count):
        store(s.block + (i + 1) * stride - LANES, splat(0))
    gather(gram, &cluster.members[0], cluster.count, &starts[0], cluster.count, s.block, stride)
    return stride


cdef inline void take_rows(Samples* s, const float* gram, const Cluster* cluster) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(cluster.count):
        for j from 0 <= j < s.stride by LANES:
            store(s.rows + i * s.stride + j, load(gram + cluster.members[i] * s.stride + j))


cdef inline void ridge_weights(
    Samples* s, const float* gram, const Cluster* cluster, float* weights,
) noexcept nogil:
    """The members' weights in the prediction of the target."""
    gram = kernel_of(s, gram, cluster)
    cdef Py_ssize_t i, j, n = cluster.count, stride = take_block(s, gram, cluster)
    cdef const float* target = gram + s.count * s.stride
    cdef vec sums
    bordered_inverse(s.block, stride, n, s.ridge)
    for j from 0 <= j < stride by LANES:
        sums = load(s.block + n * stride + j)
        for i in range(n):
            sums = sums + splat(target[cluster.members[i]]) * load(s.block + i * stride + j)
        store(weights + j, sums)


cdef inline void weigh_for_all(Samples* s, const Cluster* cluster) noexcept nogil:
    """``weights[i, j]``: member i's weight in the prediction of sample j, which never uses j itself."""
    cdef const float* gram = kernel_of(s, s.kernel, cluster)
    cdef Py_ssize_t i, j, n = cluster.count, stride = take_block(s, gram, cluster)
    cdef float scale
    cdef float* column
    bordered_inverse(s.block, stride, n, s.ridge)
    take_rows(s, gram, cluster)
    for j from 0 <= j < s.stride by LANES:
        store(s.rows + n * s.stride + j, splat(1))
    multiply(s.block, stride, n, s.rows, s.stride, n + 1, s.weights)
    for j in range(n):
        scale, column = -1 / s.block[j * stride + j], s.weights + cluster.members[j]
        for i in range(n):
            column[i * s.stride] = scale * s.block[j * stride + i]
        column[j * s.stride] = 0


cdef inline void measure_errors(Samples* s, Cluster* cluster) noexcept nogil:
    """Each sample's squared error in the cluster's latent space."""
    cdef Py_ssize_t i, j, at, stride, n = cluster.count
    cdef vec sums, crossed, scale
    weigh_for_all(s, cluster)
    stride = take_block(s, s.products, cluster)
    take_rows(s, s.products, cluster)
    multiply(s.block, stride, n, s.weights, s.stride, n, s.crossed)
    for j in range(s.stride):
        cluster.errors[j] = s.products[j * s.stride + j]
    for j from 0 <= j < s.stride by LANES:
        sums = splat(0)
        for i in range(n):
            at = i * s.stride + j
            crossed = load(s.rows + at) - load(s.crossed + at)  # of the member with the residual
            store(s.crossed + at, crossed)
            sums = sums + load(s.weights + at) * (load(s.rows + at) + crossed)
        store(&cluster.errors[j], load(&cluster.errors[j]) - sums)
    if s.whitening:  # by Woodbury's identity, and up to a factor that all clusters share
        scale = splat(1 / (n * s.whitening))
        for j from 0 <= j < n * stride by LANES:
            store(s.block + j, load(s.block + j) * scale)
        bordered_inverse(s.block, stride, n, 1)
        multiply(s.block, stride, n, s.crossed, s.stride, n, s.rows)
        for j from 0 <= j < s.stride by LANES:
            sums = splat(0)
            for i in range(n):
                sums = sums + load(s.crossed + i * s.stride + j) * load(s.rows + i * s.stride + j)
            store(&cluster.errors[j], load(&cluster.errors[j]) - sums * scale)


cdef inline void list_members(Partition* partition, Py_ssize_t samples) noexcept nogil:
    cdef Cluster* cluster
    cdef Py_ssize_t j
    for j in range(partition.count):
        partition.clusters[j].count = 0
    for j in range(samples):
        cluster = &partition.clusters[partition.labels[j]]
        cluster.members[cluster.count] = j
        cluster.count += 1


cdef inline void start_by_distance(const Samples* s, Partition* partition) noexcept nogil:
    """Clusters of equal size, from the nearest to the target to the furthest."""
    cdef float[MAX_SAMPLES] nearness
    cdef int[MAX_SAMPLES] ties
    cdef Py_ssize_t i, j, rank
    memcpy(nearness, s.kernel + s.count * s.stride, s.count * sizeof(float))
    for j in range(s.stride):
        ties[j] = 0
    for j in range(s.count, s.stride):
        nearness[j] = -INFINITY
    for i in range(s.count):
        rank = 0
        for j from 0 <= j < s.stride by LANES:
            rank += bit_count(lane_bits(less(splat(nearness[i]), load(&nearness[j]))))
        partition.labels[i] = <int>((rank + ties[rank]) * partition.count) // <int>s.count
        ties[rank] += 1
    list_members(partition, s.count)


cdef inline bint reassign(const Samples* s, Partition* partition) noexcept nogil:
    """Move each sample to the cluster that predicts it best, unless none moves or a cluster would starve."""
    cdef int[MAX_SAMPLES] labels
    cdef float[MAX_SAMPLES] least
    cdef int[MAX_CLUSTERS] sizes
    cdef Py_ssize_t j
    cdef int k, moved = 0
    cdef const float* errors
    for j in range(s.count):
        labels[j], least[j] = 0, INFINITY
    for k in range(partition.count):
        sizes[k], errors = 0, &partition.clusters[k].errors[0]
        for j in range(s.count):
            labels[j] = k if errors[j] < least[j] else labels[j]
            least[j] = errors[j] if errors[j] < least[j] else least[j]
    for j in range(s.count):
        sizes[labels[j]] += 1
        moved |= labels[j] != partition.labels[j]
    for k in range(partition.count):
        if sizes[k] < LEAST_MEMBERS:
            return False
    memcpy(&partition.labels[0], labels, s.count * sizeof(int))
    list_members(partition, s.count)
    return moved


cdef inline void form_clusters(
    Samples* s, Partition* partition, Py_ssize_t clusters, int rounds,
) noexcept nogil:
    cdef Py_ssize_t k, _
    partition.count = max(min(clusters, s.count // LEAST_MEMBERS), 1)
    start_by_distance(s, partition)
    for _ in range(rounds if partition.count > 1 else 0):
        for k in range(partition.count):
            measure_errors(s, &partition.clusters[k])
        if not reassign(s, partition):
            return


cdef inline Cluster* choose_cluster(
    Samples* s, Partition* partition, const float* x, Py_ssize_t ring,
) noexcept nogil:
    """The cluster that best predicts the first ``ring`` rows of the target's x from the others."""
    cdef float[MAX_SAMPLES] weights
    cdef float[MAX_SAMPLES] residual  # the weights of all samples that give it
    cdef Cluster* best = &partition.clusters[0]
    cdef Cluster* cluster
    cdef Py_ssize_t i, k
    cdef float error, miss, least = INFINITY
    for k in range(partition.count if partition.count > 1 else 0):
        cluster = &partition.clusters[k]
        ridge_weights(s, s.outer, cluster, weights)
        for i in range(s.stride):
            residual[i] = -(i == s.count)
        for i in range(cluster.count):
            residual[cluster.members[i]] = weights[i]
        error = 0
        for i in range(ring):
            miss = dot(residual, x + i * s.stride, s.stride)
            error += miss * miss
        if error < least:
            best, least = cluster, error
    return best


cdef inline void add_other_clusters(Samples* s, Cluster* cluster, float ridge) noexcept nogil:
    """Make every patch a member, but add a ridge to the newcomers' own kernel, so that they count less."""
    cdef Py_ssize_t i
    for i in range(s.count):
        s.kernel[i * (s.stride + 1)] += ridge
    for i in range(cluster.count):
        s.kernel[cluster.members[i] * (s.stride + 1)] -= ridge
    cluster.count = s.count
    for i in range(s.count):
        cluster.members[i] = i


cdef inline void loo_error_by_pixel(
    Samples* s, const float* y, Py_ssize_t count, float* errors,
) noexcept nogil:
    """The mean squared error of each row of y, each patch predicted by the others; in whole panels.

    Follows `ridge_weights` on a cluster of all the patches, whose inverse is still in ``block``.
    """
    cdef float[MAX_SAMPLES] scales
    cdef Py_ssize_t i, j, k, r, n = s.count, stride = round_up(n, LANES), width = max(<int>LANES, <int>PANEL)
    cdef vec sums, miss
    for j in range(stride):
        scales[j] = 1 / s.block[j * stride + j] if j < n else 0
    for k from 0 <= k < count by PANEL:
        for r in range(PANEL):
            for i in range(n):
                s.rows[i * width + r] = y[min(k + r, count - 1) * s.stride + i]
        multiply(s.rows, width, PANEL, s.block, stride, n, s.crossed)
        for r in range(PANEL):
            sums = splat(0)
            for j from 0 <= j < stride by LANES:
                miss = load(s.crossed + r * stride + j) * load(&scales[j])
                sums = sums + miss * miss
            errors[k + r] = total(sums) / n


cdef inline float loo_error(Samples* s, const Cluster* cluster, float* weights) noexcept nogil:
    """The sum of the members' errors, each predicted by the others. Also does `ridge_weights`."""
    cdef Py_ssize_t i, n = cluster.count, stride = round_up(n, LANES)
    cdef float error = 0, pivot
    ridge_weights(s, s.kernel, cluster, weights)
    memcpy(s.rows, s.block, n * stride * sizeof(float))
    take_block(s, s.products, cluster)
    multiply(s.rows, stride, n, s.block, stride, n, s.crossed)
    for i in range(n):
        pivot = s.rows[i * stride + i]
        error += max(dot(s.rows + i * stride, s.crossed + i * stride, stride), <float>0) / (pivot * pivot)
    return error


cdef inline Py_ssize_t scratch_floats(Py_ssize_t samples) noexcept nogil:
    return (samples + 2 * PANEL) * samples
