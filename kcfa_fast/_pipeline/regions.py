"""Cutting the image into regions round its holes, so that time and memory follow the holes.

A long deep hole is cut too. Its regions are filled in rounds, and each continues the fills of its earlier
neighbours, so that there is no seam. The two edges of a periodic axis are treated as such a cut.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress, count

import numpy as np

from kcfa_fast._core.boxes import bounding_box, grow
from kcfa_fast._core.types import Array, Bools, Box, Periodic
from kcfa_fast._kernels.protocol import Kernels

BLOCK = 8  # side of the blocks that summarise the mask; one 64-bit word holds a row of one
FULL_WORD = 0x0101010101010101
BAND_BYTES = 1 << 19  # of mask summarised at once, to stay in the cache

CONTEXT = 48  # pixels round a thin hole that the search can reach
OVERLAP = 16  # a thin hole that crosses a cut is filled this far beyond it, so that both sides agree
MAX_DEPTH_BLOCKS = 64  # context stops growing for holes deeper than this
WIDE_CONTEXT = 128  # beyond this, context grows by half of the depth instead of twice it

SMALL_AREA = (2 * CONTEXT) ** 2  # an image no larger than one hole's context is one region
MAX_AREA = (640 + 2 * CONTEXT) ** 2  # of a region with its context, which then stays in the last-level cache
REGION_COST = 200 * 200  # the fixed cost of a region, as the area that costs the same
LONG_SIDE = 448  # a deep hole is cut if it is longer than this,
LONG_DEPTHS = 8  # plus this many times its depth if it fills its box


@dataclass(frozen=True)
class Region:
    core: Box  # the region writes the missing pixels in here
    context: int  # and reads this far round those that it fills
    overlap: int = OVERLAP  # it fills this far beyond the core
    round: int = 0
    continues: tuple[int, ...] = ()  # the regions of earlier rounds that share a deep hole with it


def context_for(depth: int) -> int:
    """The context for a hole whose middle is this far from known pixels."""
    return CONTEXT + min(2 * depth, WIDE_CONTEXT + depth // 2) // BLOCK * BLOCK


def whole_image(shape: tuple[int, ...], periodic: Periodic) -> Region:
    return Region((slice(0, shape[0]), slice(0, shape[1])), CONTEXT * any(periodic))


def find_regions(mask: Array, periodic: Periodic, kernels: Kernels) -> list[Region]:
    """Regions whose cores hold each missing pixel once."""
    if mask.size <= SMALL_AREA and not any(periodic):
        return [whole_image(mask.shape, periodic)] if np.count_nonzero(mask) else []
    marked_rows = np.flatnonzero(mask.any(axis=1))
    if not marked_rows.size:
        return []
    # An empty row of blocks is kept on each side of the marked ones, to bound the holes' depth.
    top = 0 if periodic[0] else max(int(marked_rows[0]) // BLOCK - 1, 0) * BLOCK
    bottom = len(mask) if periodic[0] else (int(marked_rows[-1]) // BLOCK + 2) * BLOCK
    blocks = _Blocks(*_summarise(mask[top:bottom], marked_rows - top), periodic, kernels)
    boxes = list(blocks.cut(whole_image(blocks.occupied.shape, periodic).core))
    regions = []
    for rows, columns in boxes:
        core = (
            slice(top + rows.start * BLOCK, top + rows.stop * BLOCK),
            slice(columns.start * BLOCK, columns.stop * BLOCK),
        )
        regions.append(Region(grow(core, 0, mask.shape), context_for(blocks.depth((rows, columns)))))
    return _in_rounds(regions, boxes, blocks)


def _summarise(mask: Array, marked_rows: Array) -> tuple[Bools, Bools]:
    """Which blocks hold a missing pixel, and which hold nothing else."""
    height, width = mask.shape
    rows, columns = -(-height // BLOCK), -(-width // BLOCK)
    occupied, full = np.zeros((2, rows, columns), bool)
    step = min(max(BAND_BYTES // (columns * BLOCK * BLOCK), 1), rows)
    band = np.empty((step * BLOCK, columns * BLOCK), bool)
    for first in np.flatnonzero(np.bincount(marked_rows // (step * BLOCK))) * step:
        part = mask[first * BLOCK : (first + step) * BLOCK]
        np.not_equal(part, part.dtype.type(0), out=band[: len(part), :width])
        band[len(part) :] = band[len(part) - 1]
        band[:, width:] = band[:, width - 1 : width]
        words = band.view(np.uint64).reshape(step, BLOCK, columns)[: rows - first]
        occupied[first : first + step] = np.bitwise_or.reduce(words, axis=1)
        full[first : first + step] = np.bitwise_and.reduce(words, axis=1) == FULL_WORD
    return occupied, full


class _Blocks:
    """The mask's summary. Boxes count blocks here."""

    def __init__(self, occupied: Bools, full: Bools, periodic: Periodic, kernels: Kernels) -> None:
        self.occupied, self.periodic = occupied, periodic
        self._squared_depth = kernels.squared_distance(~full, MAX_DEPTH_BLOCKS)
        # A full block beside an empty one is a lost block or a thick stroke, which the overlap covers.
        self.deep = full.copy()
        self.deep[1:] &= occupied[:-1]
        self.deep[:-1] &= occupied[1:]
        self.deep[:, 1:] &= occupied[:, :-1]
        self.deep[:, :-1] &= occupied[:, 1:]

    def depth(self, box: Box) -> int:
        """Of the deepest hole in the box, in pixels."""
        return int(BLOCK * float(self._squared_depth[box].max()) ** 0.5)

    def cut(self, box: Box) -> Iterator[Box]:
        """Halve a box for as long as that saves work or memory."""
        box = bounding_box(self.occupied[box], box)
        rows, columns = box
        for axis in (0, 1) if rows.stop - rows.start >= columns.stop - columns.start else (1, 0):
            if place := self._best_cut(box, axis):
                side = box[axis]
                for half in slice(side.start, side.start + place), slice(side.start + place, side.stop):
                    yield from self.cut((half, columns) if axis == 0 else (rows, half))
                return
        yield box

    def _best_cut(self, box: Box, axis: int) -> int:
        """A line near the middle: by preference an empty one, then one with no deep hole; 0 for no cut."""
        occupied = self.occupied[box]
        wasteful = occupied.shape[axis] * BLOCK >= 4 * CONTEXT and _is_wasteful(occupied)
        if not wasteful and not self.deep[box].any():
            return 0
        length, depth = occupied.shape[axis], self.depth(box)
        deep = np.asarray(self.deep[box].any(axis=1 - axis))
        meets_itself = self.periodic[axis] and length == self.occupied.shape[axis] and (deep[0] or deep[-1])
        longest = LONG_SIDE + LONG_DEPTHS * depth * np.count_nonzero(occupied) / occupied.size
        long = depth < BLOCK * MAX_DEPTH_BLOCKS and length * BLOCK > longest
        needed = meets_itself or (long and deep.mean() > 0.5)
        if not needed and not wasteful:
            return 0
        deep[1:] |= deep[:-1].copy()
        cost = np.abs(np.arange(length) - length / 2) + occupied.any(axis=1 - axis) * (length / 4)
        cost[deep] += length / 4 if needed or long else np.inf
        cost[0] = np.inf
        place = int(cost.argmin())
        return place if np.isfinite(cost[place]) else 0

    def neighbours(self, boxes: list[Box]) -> dict[int, set[int]]:
        """For each box that shares a deep hole with others, their numbers."""
        shape: tuple[int, ...] = self.occupied.shape
        owners = np.full(shape, -1, np.int32)
        for number, box in enumerate(boxes):
            owners[box][self.occupied[box]] = number
        places = np.nonzero(self.deep)
        found = defaultdict(set)
        for steps in np.ndindex(3, 3):
            rows, columns = (
                (lines + step - 1) % length if wraps else np.clip(lines + step - 1, 0, length - 1)
                for lines, step, length, wraps in zip(places, steps, shape, self.periodic, strict=True)
            )
            pairs = np.array([owners[places], owners[rows, columns]]).T
            for one, other in pairs[(pairs[:, 0] != pairs[:, 1]) & (pairs[:, 1] >= 0)].tolist():
                found[one].add(other)
                found[other].add(one)
        return found


def _is_wasteful(occupied: Bools) -> bool:
    """Whether a box is too large for the cache, or mostly empty."""
    height, width = occupied.shape[0] * BLOCK, occupied.shape[1] * BLOCK
    if (height + 2 * CONTEXT) * (width + 2 * CONTEXT) > MAX_AREA:
        return True
    if int(np.count_nonzero(occupied)) * REGION_COST < height * width:
        return True
    if height * width <= 4 * REGION_COST:
        return False
    marked = np.flatnonzero(occupied.any(axis=1)), np.flatnonzero(occupied.any(axis=0))
    gaps = height * width - len(marked[0]) * len(marked[1]) * BLOCK * BLOCK > 4 * REGION_COST
    return gaps and bool(max(np.diff(lines).max(initial=0) for lines in marked) > 16)


def _in_rounds(regions: list[Region], boxes: list[Box], blocks: _Blocks) -> list[Region]:
    """Colour the regions greedily, the deepest first, so that no two of a round share a deep hole."""
    neighbours = blocks.neighbours(boxes) if len(regions) > 1 else {}
    rounds: dict[int, int] = {}
    for number in sorted(neighbours, key=lambda number: (-regions[number].context, number)):
        taken = {rounds.get(other) for other in neighbours[number]}
        rounds[number] = next(turn for turn in count() if turn not in taken)
    for number, turn in rounds.items():
        earlier = tuple(sorted(other for other in neighbours[number] if rounds[other] < turn))
        # Where the hole goes on unfilled, what bounds it out there shapes this side's fill.
        beyond = 2 * blocks.depth(boxes[number]) if len(earlier) < len(neighbours[number]) else 0
        # Round a periodic axis, a wider overlap would only fill the same pixels again.
        beyond = min([beyond, *(BLOCK * n // 4 for n in compress(blocks.occupied.shape, blocks.periodic))])
        regions[number] = replace(regions[number], overlap=OVERLAP + beyond, round=turn, continues=earlier)
    return regions
