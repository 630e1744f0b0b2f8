"""Whole-plane filters: distances, blurs and statistics of cells."""

import numpy as np
from scipy import ndimage

from kcfa_fast._core.constants import BLUR_REACH, CELL, EXCLUDED, HOLE, KNOWN, UNFILLED
from kcfa_fast._core.types import Array, Bools, Bytes, Floats, Pixels


def squared_distance(marked: Bools, cap: int) -> Array:
    """The squared Euclidean distance to the nearest marked pixel, up to ``cap**2``."""
    distance = ndimage.distance_transform_edt(~marked) if marked.any() else np.full(marked.shape, cap)
    return np.rint(np.minimum(np.asarray(distance), cap) ** 2).astype(np.int16)


def classify_pixels(state: Bytes, cap: int, in_hole: float, in_excluded: float) -> tuple[Bytes, Floats]:
    """Each pixel's weight class, and a stack of one plane of 1, with more where pixels are not known."""
    hole = state == HOLE
    weight_classes = np.select([state == KNOWN, hole], [squared_distance(hole, cap), UNFILLED])
    return weight_classes.astype(np.uint8), np.array(
        [1 + in_hole * hole + in_excluded * (state == EXCLUDED)], np.float32
    )


def connected_holes(state: Bytes, seeds: Pixels) -> tuple[Pixels, Pixels, Pixels, Pixels]:
    """The 8-connected holes that hold the seeds, in the seeds' order. No hole touches the plane's edge.

    Returns their pixels, hole after hole, and the place where each hole starts and the last one ends. Then
    the same for their boundaries, which list a known pixel once for each side of the hole that it touches.
    """
    labels = ndimage.label(state == HOLE, np.ones((3, 3)))[0]
    holes = [np.flatnonzero(labels == label) for label in dict.fromkeys(labels.take(seeds).tolist())]
    beside = [np.add.outer(hole, (-state.shape[1], -1, 1, state.shape[1])).ravel() for hole in holes]
    boundaries = [pixels[state.take(pixels) == KNOWN] for pixels in beside]

    def joined(parts: list[Pixels]) -> tuple[Pixels, Pixels]:
        return np.concatenate([seeds[:0], *parts]), np.cumsum([0, *map(len, parts)])

    return *joined(holes), *joined(boundaries)


def project(axes: Floats, planes: Floats) -> Floats:
    """One plane for each axis: the planes' sum, weighted by it."""
    return np.einsum("gc,cyx->gyx", axes, planes)


def blur(planes: Floats, sigma: float) -> Floats:
    """A Gaussian blur of each plane."""
    return ndimage.gaussian_filter(planes, (0, sigma, sigma), mode="nearest", truncate=BLUR_REACH)


def maximum(planes: Floats, reach: int) -> Floats:
    """The maximum of each plane within a square."""
    return ndimage.maximum_filter(planes, (1, 2 * reach + 1, 2 * reach + 1), mode="nearest")


def blocks(array: Array, side: int) -> Array:
    """The array as (..., rows, columns, pixels of a block), without any partial blocks."""
    *stack, height, width = array.shape
    rows, columns = height // side, width // side
    split = array[..., : rows * side, : columns * side].reshape(*stack, rows, side, columns, side)
    return split.swapaxes(-3, -2).reshape(*stack, rows, columns, side * side)


def cell_extremes(planes: Floats, state: Bytes) -> Floats:
    """Each cell's largest known value in each plane, then its negated smallest; minus infinity if none."""
    both = np.where(state == KNOWN, np.concatenate([planes, -planes]), np.float32(-np.inf))
    extremes: Floats = blocks(both, CELL).max(axis=-1)
    return extremes


def cell_energies(plane: Floats, counted: Bools) -> Floats:
    """Each cell's number of counted pixels, and their sums of squared first, second and third derivatives."""

    def squared_gradient(values: Array) -> Array:
        down, across = (np.roll(values, -1, axis) - values for axis in (0, 1))
        return down**2 + across**2

    laplacian = ndimage.laplace(plane.astype(np.float64))
    terms = np.stack(
        [np.ones_like(plane), squared_gradient(plane), laplacian**2, squared_gradient(laplacian)]
    )
    return np.asarray(blocks(terms * counted, CELL).sum(axis=-1), np.float32)
