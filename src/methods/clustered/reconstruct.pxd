"""Writing a target's missing pixels as a weighted sum of its training patches."""
from image.constants cimport OVERSHOOT
from methods.clustered.clustering cimport Cluster
from methods.clustered.training_set cimport ClusteredContext
from patches.knn cimport QueryPatch
from simd.vector cimport LANES, load, splat, store, vec

cdef enum:
    SUM_ROWS = OVERSHOOT  # rows of a patch summed at once; the planes are read that far past it


cdef inline const float* sum_patches(
    ClusteredContext* context, const float* plane, const Cluster* cluster, const float* weights,
) noexcept nogil:
    """Returns the centre of the sum."""
    cdef vec[SUM_ROWS] sums
    cdef Py_ssize_t i, r, top, left, width = context.front.width, side = 2 * context.front.half + 1
    cdef Py_ssize_t centre = context.front.half * (width + 1)
    cdef const float* corner
    for top from 0 <= top < side by SUM_ROWS:
        for left from 0 <= left < side by LANES:
            for r in range(SUM_ROWS):
                sums[r] = splat(0)
            for i in range(cluster.count):
                corner = plane + context.centres[cluster.members[i]] - centre + top * width + left
                for r in range(SUM_ROWS):
                    sums[r] = sums[r] + splat(weights[i]) * load(corner + r * width)
            for r in range(SUM_ROWS):
                store(context.patch + (top + r) * width + left, sums[r])
    return context.patch + centre


cdef inline void blend(
    ClusteredContext* context, int target, const Cluster* cluster, const float* weights,
) noexcept nogil:
    """The sum is moved to the level of the target's known pixels."""
    cdef const QueryPatch* known = &context.pixels.known
    cdef const int* missing = context.pixels.missing
    cdef Py_ssize_t c, k
    cdef float* component = context.front.component + target
    cdef float* plane
    cdef const float* patch
    cdef float level, value
    for k in range(context.pixels.missing_count):
        component[missing[k]] = 0
    for c in range(context.channels):
        plane = context.planes + c * context.area + target
        patch, level = sum_patches(context, context.sources + c * context.area, cluster, weights), 0
        for k in range(known.count):
            level += known.roots[k] * known.roots[k] * (plane[known.offsets[k]] - patch[known.offsets[k]])
        for k in range(context.pixels.missing_count):
            value = patch[missing[k]] + level
            plane[missing[k]] = value
            component[missing[k]] += context.axis[c] * value
