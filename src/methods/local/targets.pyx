"""Where the target patches go, how far each searches, and their order."""
import numpy as np

from image.constants cimport PAD

__all__ = ["plan_targets"]

cdef enum:
    ISOLATED = 2
    KINDS = 3

cdef struct Target:
    int y, x, radius, neighbours, half_height

cdef struct Grid:
    unsigned stride, shift, rows, columns
    Py_ssize_t start  # of its squares among those of all the grids


cdef Py_ssize_t mark_squares(
    holes, const float[:, ::1] spread, float low_contrast, Grid* grids, marks,
) except -1:
    """Mark each wanted pixel's square in the grid of its kind of search, and count the marks."""
    cdef const Py_ssize_t[:, ::1] places = holes.coordinates
    cdef const Py_ssize_t[::1] cells = holes.cells
    cdef const unsigned char[::1] wanted = holes.wanted, isolated = holes.isolated
    cdef unsigned char[::1] marked = marks
    cdef const float* contrast = &spread[0, 0]
    cdef Py_ssize_t i, square, count = 0
    cdef double limit = 0
    cdef int kind
    cdef Grid* grid
    with nogil:
        for i in range(cells.shape[0]):
            limit += <double>contrast[cells[i]] * contrast[cells[i]]
        limit *= <double>low_contrast * low_contrast / cells.shape[0]
        for i in range(cells.shape[0]):
            kind = <double>contrast[cells[i]] * contrast[cells[i]] < limit
            grid = &grids[<int>ISOLATED if isolated[i] else kind]
            square = grid.start + (<unsigned>places[0, i] + grid.shift) // grid.stride * grid.columns
            square += (<unsigned>places[1, i] + grid.shift) // grid.stride
            count += wanted[i] > marked[square]
            marked[square] |= wanted[i]
    return count


cdef inline int centre_of(const Grid* grid, unsigned line, Py_ssize_t length) noexcept nogil:
    cdef int centre = line * grid.stride + grid.stride // 2 - grid.shift
    return min(max(centre, <int>PAD), <int>length - PAD - 1)


cdef inline void insert(
    Target* first, Py_ssize_t count, Target new, const float[:, ::1] penalty,
) noexcept nogil:
    """Keep a tile's targets in the order of their penalties."""
    cdef float own = penalty[new.y, new.x]
    while count and penalty[first[count - 1].y, first[count - 1].x] > own:
        first[count] = first[count - 1]
        count -= 1
    first[count] = new


def plan_targets(holes, const float[:, ::1] spread, const float[:, ::1] penalty, params, int sweep):
    """Rounds of tiles of targets, from a TargetPixels and a TargetParams; see the reference kernel."""
    cdef const int[:, ::1] searches = params.searches
    cdef Py_ssize_t height = penalty.shape[0], width = penalty.shape[1], size = 0, kind, i = 0, tile
    cdef unsigned row, column, side = params.tile, across = width // side + 1
    cdef Grid[KINDS] grids
    for kind in range(KINDS):
        row = searches[kind, 0]
        grids[kind] = Grid(
            row, (sweep + 1) * row // 2, height // row + sweep + 2, width // row + sweep + 2, size
        )
        size += grids[kind].rows * grids[kind].columns
    marks = np.zeros(size, np.uint8)
    cdef Py_ssize_t count = mark_squares(holes, spread, params.low_contrast, grids, marks)
    if not count:
        return []

    result = np.empty((2 * count, 5), np.intc)  # the targets in order, and then as they were found
    cdef int[:, ::1] rows = result
    cdef Target* found = <Target*>&rows[count, 0]
    cdef const unsigned char[::1] marked = marks
    cdef Py_ssize_t[::1] tiles = np.empty(count, np.intp)
    # Each tile's start and count
    cdef Py_ssize_t[:, ::1] extents = np.zeros(((height // side + 1) * across + 1, 2), np.intp)
    with nogil:
        for kind in range(KINDS):
            for row in range(grids[kind].rows):
                for column in range(grids[kind].columns):
                    if marked[grids[kind].start + row * grids[kind].columns + column]:
                        found[i] = Target(
                            centre_of(grids + kind, row, height), centre_of(grids + kind, column, width),
                            searches[kind, 1], searches[kind, 2], searches[kind, 3],
                        )
                        tiles[i] = (found[i].y - PAD) // side * across + (found[i].x - PAD) // side
                        extents[tiles[i] + 1, 0] += 1
                        i += 1
        for tile in range(1, extents.shape[0]):
            extents[tile, 0] += extents[tile - 1, 0]
        for i in range(count):
            insert(<Target*>&rows[extents[tiles[i], 0], 0], extents[tiles[i], 1], found[i], penalty)
            extents[tiles[i], 1] += 1

    rounds = [[], [], [], []]
    for tile in range(extents.shape[0]):
        if extents[tile, 1]:
            own = result[extents[tile, 0]:extents[tile, 0] + extents[tile, 1]]
            rounds[tile // across % 2 * 2 + tile % across % 2].append(own)
    return [sorted(own, key=len, reverse=True) for own in rounds if own]
