"""The inner loops of the KCFA and KCCA methods; the twin in the reference backend follows the equations."""
import numpy as np

from blend cimport SUM_ROWS, blend
from clusters cimport (
    MAX_CLUSTERS, MAX_SAMPLES, Cluster, Partition, Samples, admit_outsiders, choose_cluster,
    errors_by_value, form_clusters, own_errors, scratch_floats, weigh_for_target,
)
from factors cimport ROOM_PER_ROW, factor_room, leading_eigenpairs_of, weigh_by_factors
from front cimport CERTAIN, fill_in_order, front_of
from gram cimport PANEL
from libc.float cimport FLT_MAX
from libc.math cimport expf
from libc.string cimport memcpy
from search cimport MAX_KEYS, MAX_RADIUS, Field
from simd cimport aligned
from surround cimport Rings, survey
from training cimport Job, build_grams, find_training_patches, take_views

__all__ = ["Clustered", "leading_eigenpairs"]

cdef enum:
    BLOCK = 16  # floats that are whole panels and whole vectors in any build


cdef Cluster* train(Job* job, int target) noexcept nogil:
    """Cluster the surveyed target's training patches. Returns the chosen cluster, or NULL for none."""
    if not find_training_patches(job, target):
        return NULL
    take_views(job, job.field.plane, job.front.guide + target)
    build_grams(job)
    form_clusters(&job.set, job.partition, job.clusters, job.rounds)
    return choose_cluster(&job.set, job.partition, job.x, job.surround.ring)


cdef void weigh_in_latent_space(Job* job, int target, const Cluster* cluster, float* weights) noexcept nogil:
    """For a y with too few values to span the members, where KCFA differs from kernel ridge regression."""
    cdef Samples* s = &job.set
    cdef int n = cluster.count, missing = job.surround.missing_count, m = missing * job.channels
    cdef double* kernel = job.room
    cdef double* y = kernel + (n + 1) * n
    cdef const float* row
    cdef Py_ssize_t c, i, j
    for c in range(job.channels):
        take_views(job, job.library + c * job.area, job.planes + c * job.area + target)
        for i in range(missing):
            for j in range(n):
                y[(c * missing + i) * n + j] = job.y[i * s.stride + cluster.members[j]]
    for i in range(n + 1):
        row = s.kernel + (cluster.members[i] if i < n else s.count) * s.stride
        for j in range(n):
            kernel[i * n + j] = row[cluster.members[j]]
    weigh_by_factors(kernel, n, m, s.ridge, job.least_eigenvalue, weights)


cdef int fill_by_factors(void* context, int target) noexcept nogil:
    """KCFA's step. Returns the renewed confidence."""
    cdef Job* job = <Job*>context
    cdef float[MAX_SAMPLES] weights
    cdef float[MAX_SAMPLES] own
    cdef float error, chosen = 0, overall = 0
    cdef Py_ssize_t k
    survey(&job.front, &job.rings, target, &job.surround)
    cdef Cluster* cluster = train(job, target)
    if not cluster:
        return 0
    for k in range(job.partition.count):
        error = own_errors(&job.set, &job.partition.clusters[k], weights)
        overall += error
        if cluster == &job.partition.clusters[k]:
            chosen = error / cluster.count
            memcpy(own, weights, cluster.count * sizeof(float))
    if job.surround.missing_count * job.channels < cluster.count - 1:
        weigh_in_latent_space(job, target, cluster, own)
    blend(job, target, cluster, own)
    return <int>(CERTAIN * expf(-chosen / (overall / job.set.count + job.field.floor)))


cdef void fill_by_correlation(Job* job, int target, float* criteria) noexcept nogil:
    """KCCA's step: write the pixels for which this patch's criterion is the least so far."""
    cdef Samples* s = &job.set
    cdef int* missing = job.surround.missing
    cdef float[MAX_SAMPLES] weights
    cdef Py_ssize_t k, kept = 0
    survey(&job.front, &job.rings, target, &job.surround)
    if not job.surround.known.count:
        return
    cdef Cluster* cluster = train(job, target)
    if not cluster:
        for k in range(job.surround.missing_count):
            criteria[target + missing[k]] = min(criteria[target + missing[k]], FLT_MAX)
        return
    admit_outsiders(s, cluster, job.outsider_ridge)
    weigh_for_target(s, s.kernel, cluster, weights)
    errors_by_value(s, job.y, job.surround.missing_count, job.errors)
    for k in range(job.surround.missing_count):
        if job.errors[k] < criteria[target + missing[k]]:
            criteria[target + missing[k]] = job.errors[k]
            missing[kept] = missing[k]
            kept += 1
    job.surround.missing_count = kept
    if kept:
        blend(job, target, cluster, weights)


cdef class Scratch:
    """Aligned memory for one thread."""

    cdef list owners

    def __init__(self):
        self.owners = []

    cdef void* floats(self, Py_ssize_t count) except NULL:
        cdef float[::1] memory = np.empty(count + 2 * BLOCK, np.float32)
        self.owners.append(memory)
        return aligned(&memory[0])


cdef class Clustered:
    """Fills a workpiece from clusters of the library's patches."""

    cdef Job job
    cdef object owners  # of the memory that the job points into

    def __init__(self, work, library, model):
        cdef float[:, :, ::1] planes = work.planes, originals = library.planes
        cdef const float[:, ::1] penalty = library.penalty, guide = library.guide, axes = work.axes
        cdef const int[:, ::1] steps = model.rings
        cdef const float[::1] weights = np.exp(-np.hypot(*model.rings.T) / model.falloff).astype(np.float32)
        if model.samples > MAX_SAMPLES or model.samples % BLOCK or model.clusters > MAX_CLUSTERS:
            raise ValueError("too many clusters, or the samples are too many or not whole vectors")
        self.owners = work, library, steps, weights
        cdef Job* job = &self.job
        job.front = front_of(work)
        job.field = Field(
            &guide[0, 0], &penalty[0, 0], planes.shape[1], planes.shape[2], work.border, model.floor,
            model.remoteness,
        )
        job.rings = Rings(&steps[0, 0], &weights[0], steps.shape[0], model.support)
        job.planes, job.library, job.axis = &planes[0, 0, 0], &originals[0, 0, 0], &axes[0, 0]
        job.channels, job.area = planes.shape[0], planes.shape[1] * planes.shape[2]
        job.clusters, job.rounds, job.samples = model.clusters, model.rounds, model.samples
        job.radius, job.bandwidth = min(model.radius, MAX_RADIUS), model.bandwidth
        job.outlier_share, job.least_eigenvalue = model.outlier_share, model.least_eigenvalue
        job.outsider_ridge = model.outsider_ridge
        job.set.ridge, job.whitening = model.ridge, model.whitening

    cdef Scratch equip(self, Job* job):
        """Copy the job for one thread. Its memory lasts as long as the result."""
        cdef Scratch scratch = Scratch()
        job[0] = self.job
        cdef Py_ssize_t side = 2 * job.front.half + 1, pixels = side * side
        cdef Py_ssize_t square = scratch_floats(job.samples)
        cdef float* matrices = <float*>scratch.floats(7 * square)
        job.set.kernel, job.set.outer, job.set.products = matrices, matrices + square, matrices + 2 * square
        job.set.block, job.set.rows = matrices + 3 * square, matrices + 4 * square
        job.set.weights, job.set.crossed = matrices + 5 * square, matrices + 6 * square
        job.surround.missing = <int*>scratch.floats(4 * pixels)
        job.surround.known.offsets = job.surround.missing + pixels
        job.surround.known.roots = <float*>job.surround.missing + 2 * pixels
        job.surround.known.values = job.surround.known.roots + pixels
        job.partition = <Partition*>scratch.floats(sizeof(Partition) // sizeof(float))
        job.centres = <int*>scratch.floats(job.samples)
        job.keys = <float*>scratch.floats(MAX_KEYS)
        job.x = <float*>scratch.floats(pixels * job.samples)
        job.y = <float*>scratch.floats(pixels * job.samples)
        job.errors = <float*>scratch.floats(pixels + PANEL)
        job.patch = <float*>scratch.floats((side + SUM_ROWS) * job.front.width)
        job.room = <double*>scratch.floats(2 * factor_room(job.samples))
        return scratch

    def fill_by_priority(self, const Py_ssize_t[::1] pixels, int pause, report):
        cdef Job job
        _scratch = self.equip(&job)
        fill_in_order(&job.front, pixels, pause, report, fill_by_factors, &job)

    def fill_where_better(self, float[:, ::1] criteria, const Py_ssize_t[::1] targets):
        cdef Job job
        cdef Py_ssize_t i
        _scratch = self.equip(&job)
        with nogil:
            for i in range(targets.shape[0]):
                fill_by_correlation(&job, targets[i], &criteria[0, 0])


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
