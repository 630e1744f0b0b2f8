"""Boxes: pairs of slices, for rows and for columns."""

import numpy as np

from .types import Array, Box, Periodic


def whole_box(shape: tuple[int, ...]) -> Box:
    return slice(0, shape[0]), slice(0, shape[1])


def grow(box: Box, margin: int, shape: tuple[int, ...], periodic: Periodic = (False, False)) -> Box:
    """The box with a margin, which on a periodic axis may pass the image's edges."""
    rows, columns = (
        slice(side.start - margin, side.stop + margin)
        if wraps
        else slice(max(side.start - margin, 0), min(side.stop + margin, length))
        for side, length, wraps in zip(box, shape, periodic, strict=False)
    )
    return rows, columns


def within(box: Box, outer: Box) -> Box:
    """The box in the coordinates of another."""
    top, left = outer[0].start, outer[1].start
    return slice(box[0].start - top, box[0].stop - top), slice(box[1].start - left, box[1].stop - left)


def bounding_box(flags: Array, box: Box) -> Box:
    """The part of the box that holds its flags, of which some must be set."""
    marked = np.flatnonzero(flags.any(axis=1)), np.flatnonzero(flags.any(axis=0))
    rows, columns = (
        slice(side.start + int(lines[0]), side.start + int(lines[-1]) + 1)
        for side, lines in zip(box, marked, strict=True)
    )
    return rows, columns
