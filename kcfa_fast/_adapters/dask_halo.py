"""Filling one chunk, with as much of its neighbours as its holes need."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.ndimage import distance_transform_edt

from kcfa_fast._core.boxes import grow, within
from kcfa_fast._core.nodata import has_data
from kcfa_fast._core.options import Inputs, Options
from kcfa_fast._core.tiles import any_in_blocks
from kcfa_fast._core.types import Array, Bools, Box
from kcfa_fast._pipeline.regions import BLOCK, CONTEXT, OVERLAP, context_for

# Fills a window's image in place, given the same window of some further arrays, and returns its errors.
FillWindow = Callable[[Inputs, dict[str, Array], Options], Array | None]

LEAST_MARGIN = OVERLAP + CONTEXT  # what a thin hole on the chunk's border needs


@dataclass(frozen=True)
class Layout:
    """Where a chunk and its neighbours lie in the raster."""

    shape: tuple[int, int]
    core: Box
    boxes: list[Box]  # of the neighbourhood's chunks in raster order, the core among them
    done: list[bool]  # which of them are already filled
    depth_limit: int | None  # for holes that other frames can fill, however wide they are

    @property
    def extent(self) -> Box:
        first, last = self.boxes[0], self.boxes[-1]
        return slice(first[0].start, last[0].stop), slice(first[1].start, last[1].stop)

    @property
    def side(self) -> int:
        return max(max(_sides(box)) for box in self.boxes)

    @property
    def sees_all(self) -> bool:
        return all(side >= length for side, length in zip(_sides(self.extent), self.shape, strict=True))

    @property
    def deepest(self) -> int:
        """The depth of the widest hole whose far side can be seen from its edge."""
        return min(max(self.shape) if self.sees_all else self.side // 2, self.depth_limit or max(self.shape))

    def window(self, margin: int) -> Box:
        return _intersection(grow(self.core, margin, self.shape, (True, True)), self.extent)

    def gather(self, chunks: list[Array], window: Box) -> Array:
        """A new array of the chunks' parts inside the window."""
        gathered = np.empty((*_sides(window), chunks[0].shape[2]), chunks[0].dtype)
        for chunk, box in zip(chunks, self.boxes, strict=True):
            shared = _intersection(box, window)
            if min(_sides(shared)) > 0:
                gathered[within(shared, window)] = chunk[within(shared, box)]
        return gathered


def fill_chunk(
    fill: FillWindow,
    options: Options,
    layout: Layout,
    names: list[str],
    error_planes: int,
    images: list[Array],
    masks: list[Bools],
    *others: list[Array],
) -> Array | tuple[Array, Array]:
    """``others`` are the chunks of the source, if there is one, and then those of the named extras."""
    sources = others[0] if len(others) > len(names) else None
    own = layout.boxes.index(layout.core)
    if not masks[own].any():
        error = np.zeros((*_sides(layout.core), error_planes), np.float32)
        return (images[own], error) if options.return_error else images[own]

    measure = partial(_depth, layout, images, masks, sources, options.nodata)
    # A hole goes on past the border, and what bounds it there shapes this side's fill.
    depth, beyond = 0, OVERLAP
    while (deeper := int(min(measure(beyond), layout.deepest))) > depth:
        if (depth := deeper) <= BLOCK:  # a lost block or a thick stroke, which the overlap covers
            break
        beyond = OVERLAP + 2 * depth
    if depth == layout.deepest and not layout.sees_all and layout.depth_limit is None:
        _check_width(layout, measure(0))
    window = layout.window(beyond + context_for(depth))
    image, missing = layout.gather(images, window), layout.gather(masks, window)
    pending = [
        np.broadcast_to(False, mask.shape) if done else mask
        for mask, done in zip(masks, layout.done, strict=True)
    ]
    unfilled = layout.gather(pending, window)
    holes = np.zeros_like(unfilled)
    near = within(layout.window(beyond), window)
    holes[near] = unfilled[near]

    # Holes further out are neither filled nor learned from.
    barred, source, shown = unfilled & ~holes, None, image
    if barred.shape[2] == 1 and not names:
        source = ~barred[..., 0]
    else:
        shown = np.ma.MaskedArray(image, np.broadcast_to(barred, image.shape).copy())
    if sources is not None:
        allowed = layout.gather(sources, window)[..., 0] | (missing & ~unfilled).any(axis=2)
        source = allowed if source is None else source & allowed
    extras = {
        name: layout.gather(chunks, window) for name, chunks in zip(names[::-1], others[::-1], strict=False)
    }
    errors = fill(
        Inputs(shown, holes[..., 0] if holes.shape[2] == 1 else holes, source, channel_axis=2),
        extras,
        options,
    )
    core = within(layout.core, window)
    return image[core].copy() if errors is None else (image[core].copy(), errors[core].copy())


def _depth(
    layout: Layout,
    images: list[Array],
    masks: list[Bools],
    sources: list[Bools] | None,
    nodata: tuple[float, ...],
    beyond: int,
) -> float:
    """How far the holes in the chunk and this far beyond are from pixels to learn from, to within a block."""
    margin = LEAST_MARGIN
    while True:
        window = layout.window(beyond + margin)
        missing = layout.gather(masks, window)
        usable = ~missing
        if images[0].dtype.kind == "f" or nodata:
            usable = usable & has_data(layout.gather(images, window), nodata)
        if sources is not None:
            usable &= layout.gather(sources, window)
        own = np.zeros_like(missing)
        core = within(layout.window(beyond), window)
        own[core] = missing[core]
        depth = _furthest(any_in_blocks(own, BLOCK, BLOCK), any_in_blocks(usable, BLOCK, BLOCK))
        if depth <= margin or window == layout.extent or margin > (layout.depth_limit or math.inf):
            return depth
        margin *= 2


def _check_width(layout: Layout, depth: float) -> None:
    side = layout.side
    if depth > layout.deepest:
        rows, columns = layout.core
        enough = side * (math.ceil(2 * min(depth, 2 * side) / side) + 1)
        raise ValueError(
            f"a hole in image[{rows.start}:{rows.stop}, {columns.start}:{columns.stop}] is more than "
            f"{side} pixels across, too wide for these chunks; rechunk to at least its width, "
            f"such as {enough} x {enough}, or leave it out of the mask"
        )


def _furthest(holes: Bools, usable: Bools) -> float:
    furthest = 0.0
    for hole, known in zip(
        *(np.moveaxis(flags, 2, 0) for flags in np.broadcast_arrays(holes, usable)), strict=True
    ):
        if (hole & ~known).any():
            distance = np.asarray(distance_transform_edt(~known))[hole].max() if known.any() else math.inf
            furthest = max(furthest, BLOCK * float(distance))
    return furthest


def _sides(box: Box) -> tuple[int, int]:
    return box[0].stop - box[0].start, box[1].stop - box[1].start


def _intersection(one: Box, other: Box) -> Box:
    rows, columns = (
        slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(one, other, strict=True)
    )
    return rows, columns
