"""Cutting the image into regions round its holes, so that time and memory follow the holes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ._kernels import Kernels
from ._types import Array, Bools, Box

BLOCK = 8  # side of the blocks that summarise the mask; one 64-bit word holds a row of one
FULL_WORD = 0x0101010101010101
BAND_BYTES = 1 << 19  # of mask summarised at once, to stay in the cache

CONTEXT = 48  # pixels round a thin hole that the search can reach
OVERLAP = 16  # a hole that crosses a cut is filled this far beyond it, so that both sides agree
MAX_DEPTH_BLOCKS = 64  # context stops growing for holes deeper than this
WIDE_CONTEXT = 128  # beyond this, context grows by half of the depth instead of twice it

SMALL_AREA = (2 * CONTEXT) ** 2  # an image no larger than one hole's context is one region
MAX_AREA = 640 * 640  # of a region that can be cut; its planes then stay in the last-level cache
REGION_COST = 200 * 200  # the fixed cost of a region, as the area that costs the same


@dataclass(frozen=True)
class Region:
    core: Box  # the region writes the missing pixels in here
    context: int  # and reads this far round it


def grow(box: Box, margin: int, shape: tuple[int, ...]) -> Box:
    rows, columns = box
    return (
        slice(max(rows.start - margin, 0), min(rows.stop + margin, shape[0])),
        slice(max(columns.start - margin, 0), min(columns.stop + margin, shape[1])),
    )


def within(box: Box, outer: Box) -> Box:
    """The box in the coordinates of another."""
    top, left = outer[0].start, outer[1].start
    return slice(box[0].start - top, box[0].stop - top), slice(box[1].start - left, box[1].stop - left)


def context_for(depth: int) -> int:
    """The context for a hole whose middle is this far from known pixels."""
    return CONTEXT + min(2 * depth, WIDE_CONTEXT + depth // 2) // BLOCK * BLOCK


def find_regions(mask: Array, kernels: Kernels) -> list[Region]:
    """Regions whose cores hold each missing pixel once."""
    if mask.size <= SMALL_AREA:
        return [Region((slice(0, len(mask)), slice(0, mask.shape[1])), 0)] if np.count_nonzero(mask) else []
    marked_rows = np.flatnonzero(mask.any(axis=1))
    if not marked_rows.size:
        return []
    top = int(marked_rows[0]) // BLOCK * BLOCK
    occupied, full = _summarise(mask[top : marked_rows[-1] + 1], marked_rows - top)
    depth = np.zeros(full.shape, np.int16)
    if full.any():
        full[-1] &= (marked_rows[-1] + 1) % BLOCK == 0 or marked_rows[-1] + 1 == len(mask)
        framed = np.pad(~full, ((1, 1), (0, 0)), constant_values=True)
        depth = kernels.squared_distance(framed, MAX_DEPTH_BLOCKS)[1:-1]
    regions = []
    for rows, columns in _cut(occupied, full, (slice(0, len(occupied)), slice(0, occupied.shape[1]))):
        core = (
            slice(top + rows.start * BLOCK, top + rows.stop * BLOCK),
            slice(columns.start * BLOCK, columns.stop * BLOCK),
        )
        deepest = int(BLOCK * float(depth[rows, columns].max()) ** 0.5)
        regions.append(Region(grow(core, 0, mask.shape), context_for(deepest)))
    return regions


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


def _cut(occupied: Bools, full: Bools, box: Box) -> Iterator[Box]:
    """Halve a box of blocks for as long as that saves work or memory, never through a deep hole."""
    inside = occupied[box]
    marked = [np.flatnonzero(inside.any(axis=1)), np.flatnonzero(inside.any(axis=0))]
    rows, columns = (
        slice(side.start + int(lines[0]), side.start + int(lines[-1]) + 1)
        for side, lines in zip(box, marked, strict=True)
    )
    box = rows, columns
    sides = [(side.stop - side.start) * BLOCK for side in box]
    area = sides[0] * sides[1]
    apart = int(np.count_nonzero(inside)) * REGION_COST < area
    gaps = area - len(marked[0]) * len(marked[1]) * BLOCK * BLOCK > 4 * REGION_COST
    if area > MAX_AREA or apart or (gaps and max(np.diff(lines).max(initial=0) for lines in marked) > 16):
        for axis in (0, 1) if sides[0] >= sides[1] else (1, 0):
            place = _best_cut(occupied[box], full[box], axis)
            if place:
                side = box[axis]
                for half in slice(side.start, side.start + place), slice(side.start + place, side.stop):
                    yield from _cut(occupied, full, (half, columns) if axis == 0 else (rows, half))
                return
    yield box


def _best_cut(occupied: Bools, full: Bools, axis: int) -> int:
    """The line nearest to the middle that has no deep hole at it, by preference an empty one; 0 if none."""
    length = occupied.shape[axis]
    if length * BLOCK < 4 * CONTEXT:
        return 0
    cost = np.abs(np.arange(length) - length / 2) + occupied.any(axis=1 - axis) * (length / 4)
    # A lone full block is a lost block or a thick stroke, which the overlap covers.
    deep = (full[1:, 1:] & full[:-1, 1:] & full[1:, :-1] & full[:-1, :-1]).any(axis=1 - axis)
    cost[1:][deep] = cost[:-1][deep] = np.inf
    cost[0] = np.inf
    place = int(cost.argmin())
    return place if np.isfinite(cost[place]) else 0
