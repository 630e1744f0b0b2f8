"""The inner loops of the KCFA and KCCA methods; the reference kernel follows the equations."""
import numpy as np

from fill_front.priority cimport fill_in_order, front_of
from image.constants cimport CERTAIN, MAX_CLUSTERS, MAX_RADIUS, SAMPLE_BLOCK, SUPPORT_REACH
from libc.float cimport FLT_MAX
from libc.math cimport expf
from libc.string cimport memcpy
from linalg.eigen cimport ROOM_PER_ROW, leading_eigenpairs_of
from linalg.gram cimport PANEL
from methods.clustered.clustering cimport (
    MAX_SAMPLES, Cluster, Partition, Samples, add_other_clusters, choose_cluster, form_clusters, loo_error,
    loo_error_by_pixel, ridge_weights, scratch_floats,
)
from methods.clustered.kcfa_projection cimport factor_room, kcfa_weights
from methods.clustered.latent_axes cimport LatentSpace
from methods.clustered.reconstruct cimport SUM_ROWS, blend
from methods.clustered.target_pixels cimport Rings, split_target
from methods.clustered.training_set cimport ClusteredContext, build_grams, find_training_patches, take_views
from patches.knn cimport MAX_KEYS, SearchSpace
from simd.vector cimport aligned

__all__ = ["ClusteredFiller", "leading_eigenpairs"]


cdef Cluster* train(ClusteredContext* context, int target) noexcept nogil:
    """Cluster the surveyed target's training patches. Returns the chosen cluster, or NULL for none."""
    if not find_training_patches(context, target):
        return NULL
    take_views(context, context.space.plane, context.front.component + target)
    build_grams(context)
    form_clusters(&context.set, context.partition, context.clusters, context.rounds)
    return choose_cluster(&context.set, context.partition, context.x, context.pixels.ring)


cdef void weigh_in_latent_space(
    ClusteredContext* context, int target, const Cluster* cluster, float* weights,
) noexcept nogil:
    """For a y with too few values to span the members, where KCFA differs from kernel ridge regression."""
    cdef Samples* s = &context.set
    cdef int n = cluster.count, missing = context.pixels.missing_count, m = missing * context.channels
    cdef double* kernel = context.room
    cdef double* y = kernel + (n + 1) * n
    cdef const float* row
    cdef Py_ssize_t c, i, j
    for c in range(context.channels):
        take_views(context, context.sources + c * context.area, context.planes + c * context.area + target)
        for i in range(missing):
            for j in range(n):
                y[(c * missing + i) * n + j] = context.y[i * s.stride + cluster.members[j]]
    for i in range(n + 1):
        row = s.kernel + (cluster.members[i] if i < n else s.count) * s.stride
        for j in range(n):
            kernel[i * n + j] = row[cluster.members[j]]
    kcfa_weights(kernel, n, m, s.ridge, s.latent.least_eigenvalue, weights)


cdef int kcfa_step(void* opaque, int target) noexcept nogil:
    """KCFA's step. Returns the renewed confidence."""
    cdef ClusteredContext* context = <ClusteredContext*>opaque
    cdef float[MAX_SAMPLES] weights
    cdef float[MAX_SAMPLES] own
    cdef float error, chosen = 0, overall = 0
    cdef Py_ssize_t k, values
    split_target(&context.front, &context.rings, target, &context.pixels)
    cdef Cluster* cluster = train(context, target)
    if not cluster:
        return 0
    for k in range(context.partition.count):
        error = loo_error(&context.set, &context.partition.clusters[k], weights)
        overall += error
        if cluster == &context.partition.clusters[k]:
            chosen = error / cluster.count
            memcpy(own, weights, cluster.count * sizeof(float))
    values = context.pixels.missing_count * context.channels
    if values < cluster.count - 1 and not 0 < context.set.latent.n_components < values:
        weigh_in_latent_space(context, target, cluster, own)
    blend(context, target, cluster, own)
    return <int>(CERTAIN * expf(-chosen / (overall / context.set.count + context.space.floor)))


cdef void kcca_step(ClusteredContext* context, int target, float* criteria) noexcept nogil:
    """KCCA's step: write the pixels for which this patch's criterion is the least so far."""
    cdef Samples* s = &context.set
    cdef int* missing = context.pixels.missing
    cdef float[MAX_SAMPLES] weights
    cdef Py_ssize_t k, kept = 0
    split_target(&context.front, &context.rings, target, &context.pixels)
    if not context.pixels.known.count:
        return
    cdef Cluster* cluster = train(context, target)
    if not cluster:
        for k in range(context.pixels.missing_count):
            criteria[target + missing[k]] = min(criteria[target + missing[k]], FLT_MAX)
        return
    add_other_clusters(s, cluster, context.other_cluster_ridge)
    ridge_weights(s, s.kernel, cluster, weights)
    loo_error_by_pixel(s, context.y, context.pixels.missing_count, context.errors)
    for k in range(context.pixels.missing_count):
        if context.errors[k] < criteria[target + missing[k]]:
            criteria[target + missing[k]] = context.errors[k]
            missing[kept] = missing[k]
            kept += 1
    context.pixels.missing_count = kept
    if kept:
        blend(context, target, cluster, weights)


cdef ring_steps():
    """The steps (down, across) with ``down <= across`` and shorter than SUPPORT_REACH, shortest first."""
    steps = [(a * a + b * b, b, a) for b in range(1, SUPPORT_REACH) for a in range(b + 1)]
    return np.array([(a, b) for square, b, a in sorted(steps) if square < SUPPORT_REACH ** 2], np.int32)


cdef class Scratch:
    """Aligned memory for one thread."""

    cdef list owners

    def __init__(self):
        self.owners = []

    cdef void* floats(self, Py_ssize_t count) except NULL:
        cdef float[::1] memory = np.empty(count + 2 * SAMPLE_BLOCK, np.float32)
        self.owners.append(memory)
        return aligned(&memory[0])


cdef class ClusteredFiller:
    """Fills a FillFrontState from clusters of its SourcePatches, as a ClusteredParams says."""

    cdef ClusteredContext context
    cdef object owners  # of the memory that the context points into

    def __init__(self, front, sources, params):
        cdef float[:, :, ::1] planes = front.planes, originals = sources.planes
        cdef const float[:, ::1] penalty = sources.penalty, component = sources.component, axes = front.axes
        rings = ring_steps()
        cdef const int[:, ::1] steps = rings
        cdef const float[::1] weights = np.exp(-np.hypot(*rings.T) / params.falloff).astype(np.float32)
        if params.samples > MAX_SAMPLES or params.samples % SAMPLE_BLOCK or params.clusters > MAX_CLUSTERS:
            raise ValueError("too many clusters, or the samples are too many or not whole vectors")
        self.owners = front, sources, steps, weights
        cdef ClusteredContext* context = &self.context
        context.front = front_of(front)
        context.space = SearchSpace(
            &component[0, 0], &penalty[0, 0], planes.shape[1], planes.shape[2], front.border, params.floor,
            params.spatial_penalty,
        )
        context.rings = Rings(&steps[0, 0], &weights[0], steps.shape[0], params.support)
        context.planes, context.sources, context.axis = &planes[0, 0, 0], &originals[0, 0, 0], &axes[0, 0]
        context.channels, context.area = planes.shape[0], planes.shape[1] * planes.shape[2]
        context.clusters, context.rounds, context.samples = params.clusters, params.rounds, params.samples
        context.radius, context.bandwidth = min(params.radius, MAX_RADIUS), params.bandwidth
        context.outlier_share = params.outlier_share
        context.set.latent = LatentSpace(params.n_components, params.least_eigenvalue, NULL, NULL)
        context.other_cluster_ridge = params.other_cluster_ridge
        context.set.ridge, context.whitening = params.ridge, params.whitening

    cdef Scratch allocate_workspace(self, ClusteredContext* context):
        """Copy the context for one thread. Its memory lasts as long as the result."""
        cdef Scratch scratch = Scratch()
        context[0] = self.context
        cdef Py_ssize_t side = 2 * context.front.half + 1, area = side * side
        cdef Py_ssize_t square = scratch_floats(context.samples)
        cdef float* matrices = <float*>scratch.floats(8 * square)
        context.set.kernel, context.set.outer = matrices, matrices + square
        context.set.products = matrices + 2 * square
        context.set.block, context.set.rows = matrices + 3 * square, matrices + 4 * square
        context.set.weights, context.set.crossed = matrices + 5 * square, matrices + 6 * square
        context.pixels.missing = <int*>scratch.floats(4 * area)
        context.pixels.known.offsets = context.pixels.missing + area
        context.pixels.known.roots = <float*>context.pixels.missing + 2 * area
        context.pixels.known.values = context.pixels.known.roots + area
        context.partition = <Partition*>scratch.floats(sizeof(Partition) // sizeof(float))
        context.centres = <int*>scratch.floats(context.samples)
        context.keys = <float*>scratch.floats(MAX_KEYS)
        context.x = <float*>scratch.floats(area * context.samples)
        context.y = <float*>scratch.floats(area * context.samples)
        context.errors = <float*>scratch.floats(area + PANEL)
        context.patch = <float*>scratch.floats((side + SUM_ROWS) * context.front.width)
        context.room = <double*>scratch.floats(2 * factor_room(context.samples))
        context.set.latent.room, context.set.latent.kernel = context.room, matrices + 7 * square
        return scratch

    def fill_by_priority(self, const Py_ssize_t[::1] pixels, int pause, report):
        cdef ClusteredContext context
        _scratch = self.allocate_workspace(&context)
        fill_in_order(&context.front, pixels, pause, report, kcfa_step, &context)

    def fill_where_better(self, float[:, ::1] criteria, const Py_ssize_t[::1] targets):
        cdef ClusteredContext context
        cdef Py_ssize_t i
        _scratch = self.allocate_workspace(&context)
        with nogil:
            for i in range(targets.shape[0]):
                kcca_step(&context, targets[i], &criteria[0, 0])


def leading_eigenpairs(matrix, int count):
    """The largest eigenvalues of a symmetric matrix, falling, and a column for each."""
    cdef double[:, ::1] copy = np.array(matrix, np.float64, order="C")
    cdef int status, n = copy.shape[0]
    if copy.shape[1] != n or not 0 < count <= n:
        raise ValueError(f"cannot take {count} eigenpairs of a matrix of shape {matrix.shape}")
    cdef double[:, ::1] vectors = np.empty((count, n))
    cdef double[::1] values = np.empty(n), room = np.empty(n * ROOM_PER_ROW)
    with nogil:
        status = leading_eigenpairs_of(&copy[0, 0], n, count, &values[0], &vectors[0, 0], &room[0])
    if status and count < n:  # Bisection can fail to part tied eigenvalues; all of them need none.
        every_value, every_vector = leading_eigenpairs(matrix, n)
        return every_value[:count], every_vector[:, :count]
    if status:
        raise np.linalg.LinAlgError(f"LAPACK's dsyevr failed with status {status}")
    return np.asarray(values)[:count][::-1], np.asarray(vectors)[::-1].T
