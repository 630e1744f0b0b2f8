"""Scattered specks, such as dead pixels, whose surroundings are packed side by side into one small image.

Regions round them would cover most of the image, or be so many that their fixed costs would add up.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from kcfa_fast._core.boxes import whole_box
from kcfa_fast._core.constants import HALF
from kcfa_fast._core.options import Options
from kcfa_fast._core.types import Array, Pixels
from kcfa_fast._methods.local.params import PRESETS

from .observation import Filled, Observation
from .regions import BLOCK
from .validation import ChannelGroup
from .window import RegionResult, Window, read_group

LARGEST = 9  # missing pixels in a block
USUAL = 4  # and their mean; a thin line has more, and needs a wider search than a tile allows
LEAST_SAVING = 2  # the specks' bounding box, over the packed area


@dataclass(frozen=True)
class Packing:
    """A grid of square tiles, each with one block of the image in its middle."""

    corners: Pixels  # (2, N), of the tiles in the image; they may lie beyond its edges
    side: int
    across: int  # tiles in a row

    def read(self, array: Array) -> Array:
        """The packed array, with zeros where the image has no pixels."""
        side, (height, width) = self.side, array.shape[:2]
        down = -(-self.corners.shape[1] // self.across)
        packed = np.zeros((down * side, self.across * side, *array.shape[2:]), array.dtype)
        for number, (top, left) in enumerate(self.corners.T.tolist()):
            part = array[max(top, 0) : min(top + side, height), max(left, 0) : min(left + side, width)]
            y, x = number // self.across * side - min(top, 0), number % self.across * side - min(left, 0)
            packed[y : y + part.shape[0], x : x + part.shape[1]] = part
        return packed

    def in_image(self, rows: Array, columns: Array) -> Pixels:
        """The places of some packed pixels, as (2, N)."""
        tiles, inner = np.divmod([rows, columns], self.side)
        return self.corners[:, tiles[0] * self.across + tiles[1]] + inner

    def unpacked(self, result: Filled, shape: tuple[int, ...]) -> Filled:
        fill, errors = result.fill, result.errors
        places = (lines + side.start for lines, side in zip(fill.places, fill.core, strict=True))
        rows, columns = self.in_image(*places)
        if errors is not None:
            down, across = self.in_image(errors.rows, errors.columns)
            errors = errors._replace(rows=down, columns=across)
        whole = RegionResult(whole_box(shape), fill.channels, rows * shape[1] + columns, fill.values)
        return result._replace(fill=whole, errors=errors)


def pack_specks(image: Observation, options: Options) -> tuple[Observation, Packing] | None:
    """The packed image, if the holes are scattered specks that are filled from their own surroundings."""
    group = image.groups[0]
    if options.method != "local" or options.texture in (True, 1) or any(options.periodic_axes):
        return None
    if len(image.groups) > 1 or image.guide or image.lost or group.texture_from is not None:
        return None
    arrays = group.image, group.mask, group.source, group.hidden
    if not all(isinstance(array, np.ndarray | None) for array in arrays):  # It is read in windows.
        return None
    margin = PRESETS[options.quality].isolated_search.radius + HALF + 1
    packing = _packing(group.mask, margin)
    packed = packing and _packed_group(group, packing, margin)
    return (Observation([packed]), packing) if packed and packing else None


def _packing(mask: Array, margin: int) -> Packing | None:
    side = BLOCK + 2 * margin
    most = mask.size // (LEAST_SAVING * side**2)
    if most < 2 or not 2 <= np.count_nonzero(mask) <= USUAL * most:
        return None
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    numbers, counts = np.unique(rows // BLOCK * mask.shape[1] + columns // BLOCK, return_counts=True)
    if counts.max() > LARGEST or counts.mean() > USUAL:
        return None
    if LEAST_SAVING * len(numbers) * side**2 > (np.ptp(rows) + side) * (np.ptp(columns) + side):
        return None
    corners = BLOCK * np.array(np.divmod(numbers, mask.shape[1])) - margin
    return Packing(corners, side, math.isqrt(len(numbers) - 1) + 1)


def _packed_group(group: ChannelGroup, packing: Packing, margin: int) -> ChannelGroup | None:
    """Each tile fills only its own block. There is no group if a tile has little to learn from."""
    side, missing = packing.side, packing.read(group.mask) != 0
    source = packing.read(np.broadcast_to(True, group.mask.shape) if group.source is None else group.source)
    rows, columns = (abs(np.arange(n) % side - (side - 1) / 2) < side / 2 - margin for n in missing.shape)
    packed = replace(
        group,
        image=packing.read(group.image),
        mask=missing & rows[:, None] & columns,
        source=(source != 0) & ~missing,
        hidden=None if group.hidden is None else packing.read(group.hidden),
    )
    usable = read_group(packed, Window.of(whole_box(missing.shape)))[2]
    counts = (
        usable.reshape(-1, side, missing.shape[1]).sum(axis=1, dtype=np.uint8).reshape(-1, side).sum(axis=1)
    )
    return packed if counts[: packing.corners.shape[1]].min() >= margin**2 else None
