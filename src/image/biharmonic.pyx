"""Biharmonic interpolation by conjugate gradients, one group of neighbouring pixels at a time."""
import numpy as np

from image.constants cimport BIHARMONIC_CHANNELS, EXCLUDED
from libc.stdlib cimport free, malloc
from simd.vector cimport qsplat, quad

__all__ = ["Biharmonic"]

cdef enum:
    PAUSE = 1 << 22  # nodes times iterations between reports: a few hundredths of a second

cdef struct Node:
    # An unknown pixel, or a neighbour of one: the places where the Laplacian depends on the unknowns.
    int pixel
    int[4] links  # to the neighbours' nodes in the group; -1 for a pixel that is no node, itself for no pixel
    float unknown  # 1 or 0


cdef inline quad laplacian(const quad* values, const Node* nodes, Py_ssize_t i) noexcept nogil:
    cdef const int* links = &nodes[i].links[0]
    cdef quad beside = (values[links[0]] + values[links[1]]) + (values[links[2]] + values[links[3]])
    return qsplat(4) * values[i] - beside


cdef inline quad ratio(quad a, quad b) noexcept nogil:
    """``a / b``, and 0 in the lanes that have converged to nothing."""
    cdef int c
    for c in range(BIHARMONIC_CHANNELS):
        (<float*>&a)[c] = (<float*>&a)[c] / (<float*>&b)[c] if (<float*>&b)[c] > 0 else 0
    return a


cdef inline float largest(quad a) noexcept nogil:
    cdef float* lane = <float*>&a
    return max(lane[0], lane[1], lane[2], lane[3])


cdef int minimise(
    const Node* nodes, Py_ssize_t n, quad* curvature, quad* step, quad* gradient, quad* change,
    int* unknowns, float tolerance, int iterations, Py_ssize_t* done, object report,
) except -1 nogil:
    """Find the ``change`` that minimises the squared Laplacian, given its present value in ``curvature``."""
    cdef quad norm = qsplat(0), energy, length, previous, turn
    cdef Py_ssize_t i, k, count = 0
    (curvature - 1)[0] = (step - 1)[0] = qsplat(0)
    for i in range(n):
        step[i] = gradient[i] = qsplat(-nodes[i].unknown) * laplacian(curvature, nodes, i)
        change[i] = qsplat(0)
        norm = norm + gradient[i] * gradient[i]
        unknowns[count] = i
        count += nodes[i].unknown != 0
    cdef float enough = largest(norm) * tolerance * tolerance
    while iterations and largest(norm) > enough:
        iterations -= 1
        done[0] += n
        if done[0] > PAUSE:
            done[0] = 0
            with gil:
                report()
        energy = qsplat(0)
        for i in range(n):
            curvature[i] = laplacian(step, nodes, i)
            energy = energy + curvature[i] * curvature[i]
        length, previous, norm = ratio(norm, energy), norm, qsplat(0)
        for k in range(count):
            i = unknowns[k]
            gradient[i] = gradient[i] - length * laplacian(curvature, nodes, i)
            norm = norm + gradient[i] * gradient[i]
        turn = ratio(norm, previous)
        for k in range(count):
            i = unknowns[k]
            change[i] = change[i] + length * step[i]
            step[i] = gradient[i] + turn * step[i]
    return 0


cdef class Biharmonic:
    """The pixels to interpolate, in groups that do not affect each other."""

    cdef Node* nodes
    cdef const unsigned char[:, ::1] state
    cdef int[::1] starts
    cdef int[4] moves
    cdef readonly Py_ssize_t groups

    def __cinit__(self, const unsigned char[:, ::1] state, const Py_ssize_t[::1] pixels):
        cdef Py_ssize_t i, size = state.shape[0] * state.shape[1]
        # 0: not seen; -1: unknown, and not seen; otherwise the number of the pixel's node, plus 1
        cdef int[::1] numbers = np.zeros(size, np.intc)
        self.state, self.moves = state, [-1, 1, -state.shape[1], state.shape[1]]
        self.starts = np.zeros(pixels.shape[0] + 1, np.intc)
        self.nodes = <Node*>malloc((min(5 * pixels.shape[0], size) + 1) * sizeof(Node))
        if not self.nodes:
            raise MemoryError
        with nogil:
            for i in range(pixels.shape[0]):
                numbers[pixels[i]] = -1
            for i in range(pixels.shape[0]):
                if numbers[pixels[i]] < 0:
                    self.flood(pixels[i], &numbers[0])

    def __dealloc__(self):
        free(self.nodes)

    cdef void flood(self, int seed, int* numbers) noexcept nogil:
        """Append the group that holds the pixel ``seed``."""
        cdef const unsigned char* state = &self.state[0, 0]
        cdef Node* nodes = self.nodes
        cdef int start = self.starts[self.groups], i = start, end = start + 1, d, other
        nodes[start].pixel, nodes[start].unknown, numbers[seed] = seed, 1, end
        while i < end:
            for d in range(4):
                other = nodes[i].pixel + self.moves[d]
                if state[other] >= EXCLUDED:
                    nodes[i].links[d] = i - start
                    continue
                if numbers[other] < 0 or (numbers[other] == 0 and nodes[i].unknown):
                    nodes[end].pixel, nodes[end].unknown = other, numbers[other] < 0
                    end += 1
                    numbers[other] = end
                # A link between two known pixels only ever carries zero, so it may be left out.
                nodes[i].links[d] = numbers[other] - 1 - start if numbers[other] > start else -1
            i += 1
        self.groups += 1
        self.starts[self.groups] = end

    def solve(self, float[:, :, ::1] planes, float tolerance, int iterations, int part, int parts, report):
        """Interpolate every ``parts``-th group from ``part`` in place, starting from the present values.

        ``report`` is called now and then, and may raise to cancel.
        """
        cdef Py_ssize_t group, channel, size = 1, done = 0
        for group in range(part, self.groups, parts):
            size = max(size, self.starts[group + 1] - self.starts[group] + 1)
        # Each node needs four quads and an int.
        cdef float[:, ::1] work = np.empty((size, 4 * BIHARMONIC_CHANNELS + 1), np.float32)
        with nogil:
            for group from part <= group < self.groups by parts:
                for channel from 0 <= channel < planes.shape[0] by BIHARMONIC_CHANNELS:
                    self.solve_group(
                        &planes[channel, 0, 0],
                        min(<Py_ssize_t>BIHARMONIC_CHANNELS, planes.shape[0] - channel), group,
                        <quad*>&work[0, 0], tolerance, iterations, &done, report,
                    )

    cdef int solve_group(
        self, float* planes, Py_ssize_t channels, Py_ssize_t group, quad* work, float tolerance,
        int iterations, Py_ssize_t* done, object report,
    ) except -1 nogil:
        cdef const Node* nodes = self.nodes + self.starts[group]
        cdef Py_ssize_t n = self.starts[group + 1] - self.starts[group], i, c, d
        cdef Py_ssize_t size = self.state.shape[0] * self.state.shape[1]
        cdef quad* curvature = work + 1
        cdef quad* change = work + 3 * (n + 1)
        cdef const float* pixel
        cdef float bend
        cdef int[4] moves
        for i in range(n):
            curvature[i] = qsplat(0)
            for d in range(4):
                moves[d] = 0 if nodes[i].links[d] == i else self.moves[d]
            for c in range(channels):
                pixel, bend = planes + c * size + nodes[i].pixel, 0
                for d in range(4):
                    bend += pixel[0] - pixel[moves[d]]
                (<float*>(curvature + i))[c] = bend
        cdef int* unknowns = <int*>(work + 4 * (n + 1))
        minimise(
            nodes, n, curvature, work + n + 2, work + 2 * (n + 1), change, unknowns, tolerance, iterations,
            done, report,
        )
        for i in range(n):
            if nodes[i].unknown:
                for c in range(channels):
                    planes[c * size + nodes[i].pixel] += (<float*>(change + i))[c]
        return 0
