"""Scattered specks, such as dead pixels, whose surroundings are packed side by side into one small image.

Regions round them would cover most of the image, or be so many that their fixed costs would add up.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from kcfa_fast._core.boxes import whole_box
from kcfa_fast._core.constants import EXCLUDED, HALF
from kcfa_fast._core.options import Options
from kcfa_fast._core.types import Array, Bools, Pixels
from kcfa_fast._methods.local.params import PRESETS

from .classes import LEAST_REPEATS, split_by_kind
from .normalisation import is_narrow_integer
from .observation import Errors, Filled, Observation
from .regions import BLOCK
from .validation import ChannelGroup
from .window import Crop, RegionResult, Window, read_group

LARGEST = 9  # missing pixels in a block
USUAL = 2  # and their mean; larger holes gain from a wider search than a tile allows
NOISE = 4  # a step that the blacks of a photograph make, which are mostly constant too
LEAST_SAVING = 2  # the specks' bounding box, over the packed area


@dataclass(frozen=True)
class Packing:
    """A grid of square tiles, each with one block of the image in its middle."""

    corners: Pixels  # (2, N), of the tiles in the image; they may lie beyond its edges
    margin: int  # round each block

    @property
    def count(self) -> int:
        return self.corners.shape[1]

    @property
    def across(self) -> int:
        """The tiles in a row."""
        return math.isqrt(self.count - 1) + 1

    @property
    def side(self) -> int:
        return BLOCK + 2 * self.margin

    def read(self, array: Array) -> Array:
        """The packed array, with zeros where the image has no pixels."""
        side, across, (height, width) = self.side, self.across, array.shape[:2]
        packed = np.zeros((-(-self.count // across) * side, across * side, *array.shape[2:]), array.dtype)
        for number, (top, left) in enumerate(self.corners.T.tolist()):
            part = array[max(top, 0) : min(top + side, height), max(left, 0) : min(left + side, width)]
            y, x = number // across * side - min(top, 0), number % across * side - min(left, 0)
            packed[y : y + part.shape[0], x : x + part.shape[1]] = part
        return packed

    def in_each_tile(self, flags: Bools) -> Array:
        """How many of a packed plane's flags are set."""
        columns = flags.reshape(-1, self.side, flags.shape[1]).sum(axis=1, dtype=np.uint8)
        return columns.reshape(-1, self.side).sum(axis=1)[: self.count]

    def in_image(self, rows: Array, columns: Array) -> tuple[Bools, Pixels]:
        """Which of some packed pixels lie in their tile's own block, and the places of those, as (2, N)."""
        tiles, inner = np.divmod([rows, columns], self.side)
        own = ((inner - self.margin) // BLOCK == 0).all(axis=0)
        return own, (self.corners[:, tiles[0] * self.across + tiles[1]] + inner)[:, own]

    def unpacked(self, result: Filled, shape: tuple[int, ...]) -> Filled:
        fill, errors, rms = result.fill, result.errors, result.rms
        places = (lines + side.start for lines, side in zip(fill.places, fill.core, strict=True))
        own, (rows, columns) = self.in_image(*places)
        if errors is not None:
            kept, (down, across) = self.in_image(errors.rows, errors.columns)
            errors = Errors(down, across, errors.values[:, kept])
        whole = RegionResult(whole_box(shape), fill.channels, rows * shape[1] + columns, fill.values[:, own])
        return Filled(whole, errors, None if rms is None else rms[:, own], result.classes)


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
    # The tiles share one offset and scale, and only these values surely fit float32 together.
    if not is_narrow_integer(group.image.dtype):
        return None
    margin = PRESETS[options.quality].isolated_search.radius + HALF + 1
    packing = _packing(group.mask, margin)
    packed = packing and _packed_group(group, packing, options.categorical)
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
    return Packing(corners, margin)


def _packed_group(group: ChannelGroup, packing: Packing, categorical: bool | None) -> ChannelGroup | None:
    """There is none if a tile has little to learn from, or would be taken for a class map on its own."""
    side = packing.side
    source = packing.read(np.broadcast_to(True, group.mask.shape) if group.source is None else group.source)
    source[::side] = source[:, ::side] = 0  # The steps between tiles would pass for roughness.
    packed = replace(
        group,
        image=packing.read(group.image),
        mask=packing.read(group.mask),
        source=source,
        hidden=None if group.hidden is None else packing.read(group.hidden),
    )
    packed.mask[::side] = packed.mask[:, ::side] = 0
    values, _, usable = read_group(packed, Window.of(whole_box(source.shape)))
    known = packing.in_each_tile(usable)
    if known.min() < packing.margin**2:
        return None
    return None if categorical is None and _any_class_map(values[..., :1], usable, known, packing) else packed


def _any_class_map(values: Array, usable: Bools, known: Array, packing: Packing) -> bool:
    """Whether a tile of one packed channel is one. Only those with patches and an edge are tested."""
    side, plane = packing.side, values[..., 0].astype(np.int32)
    repeats, jumps = np.zeros((2, packing.count), np.uint64)
    for axis in 0, 1:
        steps, paired = np.abs(plane - np.roll(plane, 1, axis)), usable & np.roll(usable, 1, axis)
        repeats += packing.in_each_tile(paired & (steps == 0))
        jumps += packing.in_each_tile(paired & (steps > NOISE))
    # An edge that reaches the tile's middle is at least as long as the margin.
    likely = (repeats > 2 * LEAST_REPEATS * known) & (jumps >= packing.margin)
    for number in np.flatnonzero(likely).tolist():
        top, left = (side * place for place in divmod(number, packing.across))
        box = slice(top, top + side), slice(left, left + side)
        tile = Crop(Window.of(box), values[box], usable[box], ~usable[box] * np.uint8(EXCLUDED))
        if split_by_kind(tile, None) == [([0], True)]:
            return True
    return False
