"""Writing a target's missing pixels as a weighted sum of its training patches."""
from clusters cimport Cluster
from search cimport Template
from simd cimport LANES, load, splat, store, vec
from training cimport Job

cdef enum:
    SUM_ROWS = 4  # rows of a patch summed at once; the planes are read that far past it


cdef inline const float* sum_patches(
    Job* job, const float* plane, const Cluster* cluster, const float* weights,
) noexcept nogil:
    """Returns the centre of the sum."""
    cdef vec[SUM_ROWS] sums
    cdef Py_ssize_t i, r, top, left, width = job.front.width, side = 2 * job.front.half + 1
    cdef Py_ssize_t centre = job.front.half * (width + 1)
    cdef const float* corner
    for top from 0 <= top < side by SUM_ROWS:
        for left from 0 <= left < side by LANES:
            for r in range(SUM_ROWS):
                sums[r] = splat(0)
            for i in range(cluster.count):
                corner = plane + job.centres[cluster.members[i]] - centre + top * width + left
                for r in range(SUM_ROWS):
                    sums[r] = sums[r] + splat(weights[i]) * load(corner + r * width)
            for r in range(SUM_ROWS):
                store(job.patch + (top + r) * width + left, sums[r])
    return job.patch + centre


cdef inline void blend(Job* job, int target, const Cluster* cluster, const float* weights) noexcept nogil:
    """The sum is moved to the level of the target's known pixels."""
    cdef const Template* known = &job.surround.known
    cdef const int* missing = job.surround.missing
    cdef Py_ssize_t c, k
    cdef float* guide = job.front.guide + target
    cdef float* plane
    cdef const float* patch
    cdef float level, value
    for k in range(job.surround.missing_count):
        guide[missing[k]] = 0
    for c in range(job.channels):
        plane = job.planes + c * job.area + target
        patch, level = sum_patches(job, job.library + c * job.area, cluster, weights), 0
        for k in range(known.count):
            level += known.roots[k] * known.roots[k] * (plane[known.offsets[k]] - patch[known.offsets[k]])
        for k in range(job.surround.missing_count):
            value = patch[missing[k]] + level
            plane[missing[k]] = value
            guide[missing[k]] += job.axis[c] * value
