"""Choosing which gaps to fill. A raster's no-data is often the sea, or the collar round a scene.

Each function takes a plane of flags in which non-zero is missing, and returns a boolean mask for `inpaint`.
The plane is read a tile at a time, so it may be a memory map, or a Dask or Zarr array.
"""

from typing import Any

import numpy as np
from scipy import ndimage

from kcfa_fast._core.boxes import grow
from kcfa_fast._core.options import check_integer
from kcfa_fast._core.tiles import any_in_blocks, flags_by_tiles, tiles
from kcfa_fast._core.types import Bools, Box

__all__ = ["inner_gaps", "narrow_gaps"]

_BLOCK = 8  # the way out to the edge is traced through blocks of this side


def inner_gaps(gaps: Any, bridge: int = 32) -> Bools:
    """Return the gaps that data encloses, and those up to ``bridge`` pixels wide with data on both sides.

    What is left is the outer no-data: all that a square wider than ``bridge`` can reach from beyond the edge.

    Examples
    --------
    >>> import numpy as np
    >>> gaps = np.ones((100, 100), bool)  # the sea
    >>> gaps[20:80, 20:80] = False  # an island
    >>> gaps[50] = True  # a lost scan line across both
    >>> int(inner_gaps(gaps).sum())
    60
    """
    gaps = _checked(gaps)
    check_integer("bridge", bridge, least=0)
    side = bridge + 1
    frame = -(-side // _BLOCK) * _BLOCK  # of no-data round the plane, in whole blocks
    framed = gaps.shape[0] + 2 * frame, gaps.shape[1] + 2 * frame

    def squares(box: Box) -> Bools:
        """Where the square fits in the gaps, for a box of the framed plane."""
        rows, columns = (slice(s.start - frame - side, s.stop - frame + side) for s in box)
        inside = grow((rows, columns), 0, gaps.shape)
        flags = np.asarray(gaps[inside]) != 0
        beyond = [(i.start - s.start, s.stop - i.stop) for s, i in zip((rows, columns), inside, strict=True)]
        flags = np.pad(flags, beyond, constant_values=True)
        if np.count_nonzero(flags) < side * side:
            flags[:] = False
        elif not flags.all():
            flags = ndimage.minimum_filter(flags, side)
        return flags[side:-side, side:-side]

    blocks = np.zeros([-(-length // _BLOCK) for length in framed], bool)
    for rows, columns in tiles(framed):
        y, x = np.nonzero(any_in_blocks(squares((rows, columns)), _BLOCK, _BLOCK))
        blocks[rows.start // _BLOCK + y, columns.start // _BLOCK + x] = True
    labels = ndimage.label(blocks)[0]
    outer = labels == labels[0, 0]

    def inner(box: Box) -> Bools:
        flags = np.asarray(gaps[box]) != 0
        if not flags.any():
            return flags
        rows, columns = (np.arange(s.start, s.stop + 2 * frame) for s in box)
        reached = outer[rows // _BLOCK][:, columns // _BLOCK]
        if reached.any():
            reached &= squares((slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)))
            if not reached.all():
                reached = ndimage.maximum_filter(reached, side, origin=side % 2 - 1)
        return flags & ~reached[frame:-frame, frame:-frame]

    return flags_by_tiles(gaps.shape, 0, inner)


def narrow_gaps(gaps: Any, max_width: int) -> Bools:
    """Return the gaps less the holes in which a circle wider than ``max_width`` fits.

    A thin gap that runs out of such a hole, as a scan line does, is kept from that far on.

    Examples
    --------
    >>> import numpy as np
    >>> gaps = np.zeros((100, 100), bool)
    >>> gaps[10:15, 10:15] = gaps[50:90, 50:90] = True
    >>> int(narrow_gaps(gaps, 20).sum())
    25
    """
    gaps = _checked(gaps)
    check_integer("max_width", max_width, least=0)

    def narrow(box: Box) -> Bools:
        flags = np.asarray(gaps[box]) != 0
        if flags.all() or not flags.any():
            return np.zeros_like(flags)
        # A circle of even width is centred between pixels, and the four round its centre are all as deep.
        deep = np.asarray(ndimage.distance_transform_edt(flags)) > max_width / 2
        if max_width % 2:
            deep = ndimage.minimum_filter(deep, 2)
        if not deep.any():
            return flags
        near = flags & ndimage.maximum_filter(deep, 2 * max_width + 3)
        labels = ndimage.label(near, np.ones((3, 3)))[0]
        return flags & ~np.isin(labels, np.unique(labels[deep]))

    return flags_by_tiles(gaps.shape, 2 * max_width + 2, narrow)


def _checked(gaps: Any) -> Any:
    gaps = gaps if hasattr(gaps, "shape") else np.asarray(gaps)
    if len(gaps.shape) != 2:
        raise ValueError(f"gaps must have shape (H, W), got {gaps.shape}; give each band's own")
    return gaps
