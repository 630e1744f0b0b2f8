"""The default method's inner loop: search, regression and synthesis for each target patch."""
from image.constants cimport CELL, FILLED, HALF, MAX_COMPONENTS, MAX_RADIUS, PAD, PITCH, UNFILLED
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset
from methods.local.kernel_ridge cimport EXTRA_COLUMNS, MAX_COLUMNS, detrend, mean_distance, neighbour_weights
from methods.local.pixel_weights cimport (
    AREA, SIDE, Support, Trend, choose_support, fit_trend, heaviest_of, weigh_importance,
)
from patches.gather cimport gather
from patches.knn cimport MAX_KEYS, QueryPatch, SearchSpace, nearest
from simd.vector cimport LANES, aligned, lane_numbers, less, load, pick, round_up, splat, store, vec

__all__ = ["PatchRegressor"]

cdef enum:
    ROWS = 3  # of a patch, synthesised at once
    STRIP = ROWS * PITCH // LANES

cdef struct RegressionParams:
    float search_cut, search_budget, salience, spatial_penalty, mean_share, slope_damping, floor
    float bandwidth, ridge, ridge_by_distance, ridge_by_penalty, outlier_ratio

cdef struct Workspace:
    float[MAX_COMPONENTS * AREA * MAX_COLUMNS] features
    float[MAX_COLUMNS * MAX_COLUMNS] gram
    float[MAX_COLUMNS] norms, ridges, weights
    float[AREA] search_weights, fit_weights, importance, values, in_hole, estimate, shares, squares
    float[MAX_KEYS] keys
    int[MAX_COLUMNS] centres
    int top, bottom  # the rows of the patch that are fitted and filled
    Support support
    Trend trend


cdef class PatchRegressor:
    """Fills target patches of a canvas in place; the reference kernel documents the steps."""

    cdef float[:, :, ::1] planes, components, residual, distance, variance_terms
    cdef float[:, ::1] confidence
    cdef unsigned char[:, ::1] weight_classes
    cdef const float[:, ::1] axes, penalty, spread, smoothness, class_weights, falloff, cuts, window
    cdef Py_ssize_t width
    cdef RegressionParams params
    cdef SearchSpace space

    def __init__(self, buffers, tables, params):
        """Takes a RegressionBuffers, a WeightTables and a RegressionParams."""
        self.planes, self.components, self.axes = buffers.planes, buffers.components, buffers.axes
        self.weight_classes, self.penalty = buffers.weight_classes, buffers.penalty
        self.spread, self.smoothness = buffers.spread, buffers.smoothness
        self.residual, self.confidence = buffers.residual, buffers.confidence
        self.distance, self.variance_terms = buffers.distance, buffers.variance_terms
        self.class_weights, self.falloff, self.cuts, self.window = tables
        self.params = params._asdict()
        if not 0 < self.components.shape[0] <= MAX_COMPONENTS:
            raise ValueError(f"from 1 to {MAX_COMPONENTS} components fit, got {self.components.shape[0]}")
        if any(plane.shape[plane.ndim - 2:] != buffers.weight_classes.shape for plane in (
            buffers.planes, buffers.components, buffers.penalty, buffers.residual, buffers.confidence,
            buffers.distance, buffers.variance_terms,
        )):
            raise ValueError("the planes must have one size")
        self.width = self.planes.shape[2]
        self.space = SearchSpace(
            &self.components[0, 0, 0], &self.penalty[0, 0], self.planes.shape[1], self.width, PAD,
            self.params.floor, self.params.spatial_penalty,
        )

    def fill(self, const int[:, ::1] targets):
        """Fill each target in turn: rows of (y, x, search radius, number of neighbours, half height)."""
        cdef Py_ssize_t i
        for i in range(targets.shape[0]):
            if not (PAD <= targets[i, 0] < self.planes.shape[1] - PAD):
                raise ValueError(f"row {targets[i, 0]} is outside the canvas")
            if not (PAD <= targets[i, 1] < self.width - PAD):
                raise ValueError(f"column {targets[i, 1]} is outside the canvas")
            if targets.shape[1] != 5 or not 0 <= targets[i, 4] <= HALF:
                raise ValueError(f"each target needs a half height of at most {HALF}")
        cdef void* memory = malloc(sizeof(Workspace) + 64)
        if not memory:
            raise MemoryError
        cdef Workspace* work = <Workspace*>aligned(memory)
        with nogil:
            for i in range(targets.shape[0]):
                work.top, work.bottom = HALF - targets[i, 4], HALF + targets[i, 4] + 1
                self.fill_target(
                    work, targets[i, 0], targets[i, 1],
                    min(targets[i, 2], <int>MAX_RADIUS), min(targets[i, 3], MAX_COLUMNS - EXTRA_COLUMNS),
                )
        free(memory)

    cdef void fill_target(self, Workspace* work, int y, int x, int radius, int wanted) noexcept nogil:
        self.weigh_pixels(work, y, x)
        cdef Py_ssize_t n = self.search(work, y, x, radius, wanted)
        choose_support(
            work.fit_weights, work.fit_weights, &self.cuts[PITCH, 0], heaviest_of(work.fit_weights), 0,
            self.width, &work.support,
        )
        if n == 0 or work.support.count == 0:
            return
        fit_trend(
            &work.support, self.params.mean_share, self.smoothness[y // CELL, x // CELL],
            self.params.slope_damping, &work.trend,
        )
        cdef float distance = self.regress(work, y * self.width + x, n)
        self.write(work, y, x, n, distance)
        if self.distance.shape[0]:
            self.merge_distance(work, y, x, distance)
        if self.variance_terms.shape[0]:
            self.assess(work, y, x)

    cdef void weigh_pixels(self, Workspace* work, int y, int x) noexcept nogil:
        cdef const float* by_class = &self.class_weights[0, 0]
        cdef const float* falloff = &self.falloff[0, 0]
        cdef unsigned char[AREA] weight_classes
        cdef float[2 * AREA] both
        cdef int r, place
        for r in range(PITCH):
            memcpy(weight_classes + r * PITCH, &self.weight_classes[y - HALF + r, x - HALF], PITCH)
        for place in range(AREA):  # one load fetches both weights of a weight class
            memcpy(both + 2 * place, by_class + 2 * weight_classes[place], 2 * sizeof(float))
        for place in range(AREA):
            work.search_weights[place] = both[2 * place] * falloff[place]
            work.fit_weights[place] = both[2 * place + 1] * falloff[AREA + place]
            work.in_hole[place] = weight_classes[place] >= UNFILLED
        for r in range(work.top):
            for place from 0 <= place < PITCH by LANES:
                store(work.fit_weights + r * PITCH + place, splat(0))
                store(work.fit_weights + (SIDE - 1 - r) * PITCH + place, splat(0))

    cdef Py_ssize_t search(self, Workspace* work, int y, int x, int radius, int wanted) noexcept nogil:
        cdef Support* support = &work.support
        cdef const float* target = &self.components[0, y, x]
        cdef Py_ssize_t k
        cdef const float* corner = target - HALF * self.width - HALF
        cdef float cut = self.params.search_cut
        cdef float whole = weigh_importance(
            work.search_weights, corner, self.width, self.params.salience, work.importance
        )
        cdef float level = max(heaviest_of(work.search_weights), whole / (self.params.search_budget * cut))
        choose_support(
            work.search_weights, work.importance, &self.cuts[0, 0], level, level * cut, self.width, support
        )
        for k in range(support.count):
            work.values[k] = support.roots[k] * target[support.offsets[k]]
        cdef QueryPatch query = QueryPatch(
            support.count, &support.offsets[0], &support.roots[0], &work.values[0]
        )
        return self.drop_outliers(
            work, nearest(&self.space, &query, y, x, radius, wanted, work.keys, work.centres)
        )

    cdef Py_ssize_t drop_outliers(self, Workspace* work, Py_ssize_t n) noexcept nogil:
        """Drop the neighbours whose range of values is far above the median's."""
        cdef float* spreads = work.norms
        cdef unsigned centre, width = self.width
        cdef Py_ssize_t j, kept = 0
        cdef float least = 1e38, most = 0
        for j in range(n):
            centre = work.centres[j]
            spreads[j] = self.spread[centre // width // CELL, centre % width // CELL]
            least, most = min(least, spreads[j]), max(most, spreads[j])
        if most <= self.params.outlier_ratio * least:
            return n
        cdef int dwarfed, i
        for j in range(n):
            dwarfed = 0
            for i in range(n):
                dwarfed += spreads[j] > self.params.outlier_ratio * spreads[i]
            work.centres[kept] = work.centres[j]
            kept += 2 * dwarfed <= n
        return kept

    cdef float regress(self, Workspace* work, int target, Py_ssize_t n) noexcept nogil:
        """Set the neighbours' weights, and return their mean squared distance from the target."""
        cdef Support* support = &work.support
        cdef Py_ssize_t g, j, stride = round_up(n + EXTRA_COLUMNS, max(<int>LANES, 8))
        cdef Py_ssize_t features = self.components.shape[0] * support.count
        cdef const float* component
        cdef float* block
        for j in range(n, stride):
            work.centres[j] = target
        for g in range(self.components.shape[0]):
            component, block = &self.components[g, 0, 0], work.features + g * support.count * stride
            gather(component, work.centres, stride, support.offsets, support.count, block, stride)
            detrend(block, stride, component + target, support, &work.trend)
        cdef float distance = mean_distance(work.features, stride, features, n, work.norms)
        distance += self.params.floor
        for j in range(n):
            work.ridges[j] = (
                self.params.ridge + self.params.ridge_by_distance * work.norms[j] / distance
                + self.params.ridge_by_penalty * (self.space.penalty[work.centres[j]] - 1)
            )
        neighbour_weights(
            work.features, stride, features, work.norms, n, 1 / (self.params.bandwidth * distance),
            work.ridges, work.gram, work.weights,
        )
        return distance

    cdef void synthesise(self, Workspace* work, const float* plane, int target, Py_ssize_t n) noexcept nogil:
        """Set ``work.estimate`` to the neighbours' weighted sum less the target, without its trend."""
        cdef vec[STRIP] sums
        cdef Support* support = &work.support
        cdef Trend* trend = &work.trend
        cdef Py_ssize_t width = self.width, j, k, v, place
        cdef int top
        cdef const float* corner
        cdef vec weight
        for top from work.top <= top < work.bottom by ROWS:
            corner = plane + (top - HALF) * width - HALF
            for v in range(STRIP):
                sums[v] = -load(corner + target + v * LANES // PITCH * width + v * LANES % PITCH)
            for j in range(n):
                weight = splat(work.weights[j])
                for v in range(STRIP):
                    place = v * LANES // PITCH * width + v * LANES % PITCH
                    sums[v] = sums[v] + weight * load(corner + work.centres[j] + place)
            for v in range(STRIP):
                store(work.estimate + top * PITCH + v * LANES, sums[v])

        cdef float mean = 0, slope_y = 0, slope_x = 0, value
        for k in range(support.count):
            value = work.estimate[support.places[k]]
            mean += trend.mean[k] * value
            slope_y += trend.slope_y[k] * value
            slope_x += trend.slope_x[k] * value
        cdef vec across
        for v from 0 <= v < PITCH by LANES:
            across = splat(mean) + splat(slope_x) * (lane_numbers() + splat(v - trend.centre_x))
            for top in range(work.top, work.bottom):
                place = top * PITCH + v
                weight = splat(slope_y * (top - trend.centre_y))
                store(work.estimate + place, load(work.estimate + place) - across - weight)

    cdef void write(self, Workspace* work, int y, int x, Py_ssize_t n, float distance) noexcept nogil:
        """Merge the estimate into the running averages: of values in holes, of residuals elsewhere."""
        cdef Py_ssize_t width = self.width, corner = (y - HALF) * width + x - HALF, c, g, r, v, place
        cdef vec trust = splat(work.support.total / distance)
        cdef vec weight, seen, share, in_hole, estimate, old
        cdef const float* window = &self.window[0, 0]
        cdef float* plane = &self.confidence[0, 0] + corner
        cdef float* residual
        cdef unsigned char* weight_classes = &self.weight_classes[0, 0] + corner
        for r in range(work.top, work.bottom):
            for v from 0 <= v < PITCH by LANES:
                weight = trust * load(window + r * PITCH + v)
                seen = load(plane + r * width + v) + weight
                store(plane + r * width + v, seen)
                store(work.shares + r * PITCH + v, pick(less(splat(0), weight), weight / seen, splat(0)))
            for v in range(SIDE):
                if weight_classes[r * width + v] >= UNFILLED:
                    weight_classes[r * width + v] = FILLED

        if self.variance_terms.shape[0]:
            memset(work.squares, 0, sizeof(work.squares))
        for c in range(self.planes.shape[0]):
            self.synthesise(work, &self.planes[c, 0, 0], y * width + x, n)
            if self.variance_terms.shape[0]:
                for place in range(work.top * PITCH, work.bottom * PITCH):
                    work.squares[place] += work.estimate[place] * work.estimate[place]
            plane, residual = &self.planes[c, 0, 0] + corner, &self.residual[c, 0, 0] + corner
            for r in range(work.top, work.bottom):
                for v from 0 <= v < PITCH by LANES:
                    place = r * PITCH + v
                    share, estimate = load(work.shares + place), load(work.estimate + place)
                    in_hole, old = share * load(work.in_hole + place), load(residual + r * width + v)
                    store(residual + r * width + v, old - (share - in_hole) * (estimate + old))
                    store(plane + r * width + v, load(plane + r * width + v) + in_hole * estimate)
                    store(work.estimate + place, in_hole * estimate)
            for g in range(self.components.shape[0]):
                plane, weight = &self.components[g, 0, 0] + corner, splat(self.axes[g, c])
                for r in range(work.top, work.bottom):
                    for v from 0 <= v < PITCH by LANES:
                        old = load(plane + r * width + v)
                        store(plane + r * width + v, old + weight * load(work.estimate + r * PITCH + v))

    cdef void merge_distance(self, Workspace* work, int y, int x, float distance) noexcept nogil:
        """Merge into the running average of the neighbours' distance."""
        cdef Py_ssize_t r, v
        cdef float* row
        for r in range(work.top, work.bottom):
            for v from 0 <= v < PITCH by LANES:
                row = &self.distance[0, y - HALF + r, x - HALF + v]
                store(row, load(row) + load(work.shares + r * PITCH + v) * (splat(distance) - load(row)))

    cdef void assess(self, Workspace* work, int y, int x) noexcept nogil:
        """Merge into the running averages of residual variance and disagreement."""
        cdef float unexplained = 0, share
        cdef Py_ssize_t k, r, c, row, column
        for k in range(work.support.count):
            unexplained += work.support.weights[k] * work.squares[work.support.places[k]]
        for r in range(work.top, work.bottom):
            for c in range(SIDE):
                row, column, share = y - HALF + r, x - HALF + c, work.shares[r * PITCH + c]
                self.variance_terms[0, row, column] += share * (
                    unexplained - self.variance_terms[0, row, column]
                )
                self.variance_terms[1, row, column] += share * work.squares[r * PITCH + c]
                self.variance_terms[1, row, column] *= 1 - share
