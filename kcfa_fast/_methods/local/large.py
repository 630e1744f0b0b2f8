"""Large holes, which are filled at a reduced size and enlarged.

Each doubling adds the band of detail that the smaller size lacks, copied from where the smaller fill took its
texture. The copies then meet as in Burt and Adelson's mosaics (A multiresolution spline, 1983).
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import CELL, HOLE, KNOWN, MAX_DISTANCE, OUTSIDE, PAD
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Array, Bools, Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.biharmonic import ROUGH, interpolate
from kcfa_fast._ops.pyramid import downsample_round, downsampled
from kcfa_fast._ops.reduced import WHOLE
from kcfa_fast._ops.robust_range import RobustRange
from kcfa_fast._ops.texture.params import PARAMS as TEXTURE
from kcfa_fast._ops.value_range import within_known_range

from .direct import fill_directly

LAYOUT_DEPTH = 112  # a hole is halved until it is no deeper
WIDE = 0.25  # the parts of holes with this share of the greatest depth are reduced with it
SMOOTH = 0.5  # the energy of curvature over that of slope, under which data is smooth
SEAM_DEPTH = 3  # a fill with no texture is interpolated this far in, to meet its boundary
BATCH = 1 << 16  # pixels enlarged at once
REDUCED_SHARE = 0.7  # of the work


class Large(NamedTuple):
    flags: Bools  # a plane
    least_depth: int  # no other hole is deeper
    halvings: int


class Layout(NamedTuple):
    """Where the texture of the reduced fill came from."""

    offsets: Array  # a plane of them, as `Texture.offsets`
    halvings: int  # from the canvas at hand to that plane

    def sources(self, canvas: Canvas, pixels: Pixels) -> Pixels:
        rows, columns = ((canvas.coordinates(pixels) - PAD) >> self.halvings) + PAD
        offsets = np.rint(self.offsets.take(rows * self.offsets.shape[1] + columns) * 2**self.halvings)
        return pixels + offsets.imag.astype(np.intp) * canvas.state.shape[1] + offsets.real.astype(np.intp)


def find_large(canvas: Canvas, options: Options, kernels: Kernels) -> Large | None:
    """The wide parts of the holes, if any is deep enough to be reduced."""
    sample = canvas.state[:: LAYOUT_DEPTH // 4, :: LAYOUT_DEPTH // 4] == HOLE
    if not (sample[1:, 1:] & sample[1:, :-1] & sample[:-1, 1:] & sample[:-1, :-1]).any():
        return None
    missing = canvas.state == HOLE
    full, bounds = _whole_cells(missing), ~_whole_cells(missing | (canvas.state == OUTSIDE))
    squared = kernels.squared_distance(bounds, MAX_DISTANCE) * full
    depth = CELL * math.sqrt(squared.max())
    halvings = math.ceil(math.log2(max(depth / LAYOUT_DEPTH, 1)))
    if halvings:
        halvings = min(halvings, _most_halvings(canvas, options, kernels))
    if not halvings:
        return None
    radius = WIDE * depth / CELL
    reach = math.ceil(1.5 * radius) + 2  # into the corners
    wide = kernels.squared_distance(squared > radius**2, reach) < reach**2
    wide &= kernels.squared_distance(full, 3) < 9
    flags = np.zeros(canvas.state.shape, bool)
    flags[: CELL * len(wide), : CELL * wide.shape[1]] = wide.repeat(CELL, axis=1).repeat(CELL, axis=0)
    flags &= missing
    return Large(flags, math.ceil(WIDE * depth), halvings)


def _whole_cells(flags: Bools) -> Bools:
    """Which cells have all their flags set. The last few lines, which are padding, have no cell."""
    height, width = (side // CELL * CELL for side in flags.shape)
    rows = flags[:height].reshape(-1, CELL, flags.shape[1]).all(axis=1)
    return np.ascontiguousarray(rows[:, :width]).view(np.uint32) == 0x01010101


def _most_halvings(canvas: Canvas, options: Options, kernels: Kernels) -> int:
    """As many as leave some whole patches to learn from."""
    known = canvas.state == KNOWN
    whole = _whole_cells(known if options.copyable is None else known & options.copyable)
    widest = CELL * math.sqrt(kernels.squared_distance(~whole, MAX_DISTANCE).max())
    return int(math.log2(max(widest / TEXTURE.levels[0].side, 1)))


def fill_reduced(
    canvas: Canvas, halvings: int, options: Options, kernels: Kernels, scope: TaskScope
) -> Floats | None:
    """With ``options.return_error``, returns the expected squared error of the holes, as (C, N)."""
    extremes = kernels.cell_extremes(canvas.planes, canvas.state)
    boundary = canvas.beside(canvas.state == HOLE, KNOWN)
    clean = RobustRange(extremes, canvas.cells(canvas.coordinates(boundary)), kernels).without_outliers(
        canvas
    )
    levels, copyable = [clean], options.copyable
    for _ in range(halvings):
        if copyable is not None:
            shares = Canvas(copyable[None].astype(np.float32), levels[-1].state)
            copyable = downsampled(shares, kernels).planes[0] > WHOLE
        levels.append(_halved(levels[-1], kernels))
        scope.check()
    coarse = levels.pop()
    variance, offsets = fill_directly(
        Canvas(coarse.planes, coarse.state.copy()),
        replace(options, texture=options.texture not in (False, 0), copyable=copyable),
        kernels,
        scope.share(REDUCED_SHARE),
    )
    layout = Layout(_widened(coarse, offsets), 0) if offsets is not None and offsets.any() else None
    errors = None
    if variance is not None and options.return_error:
        errors = Canvas(np.zeros_like(coarse.planes), coarse.state)
        errors.put(coarse.holes, variance)
    for level in reversed(levels):
        layout = layout and layout._replace(halvings=layout.halvings + 1)
        _enlarge(level, coarse, layout, extremes, kernels, scope.share((1 - REDUCED_SHARE) / halvings))
        if errors is not None:
            errors = _enlarged_errors(level, coarse, errors, layout is not None, kernels)
        coarse = level
    if clean is not canvas:
        np.copyto(canvas.planes, clean.planes, where=canvas.state == HOLE)
    return None if errors is None else errors.flat.take(canvas.holes, axis=1)


def _halved(canvas: Canvas, kernels: Kernels) -> Canvas:
    """In rough data, the boundary keeps its own values, so that a narrow plain margin stays plain."""
    if _is_smooth(canvas):
        return downsample_round(canvas, canvas.holes, kernels)
    coarse = downsampled(canvas, kernels)
    boundary = canvas.beside(canvas.state == HOLE, KNOWN)
    blocks, numbers = np.unique(
        np.ravel_multi_index(tuple((canvas.coordinates(boundary) + PAD) // 2), coarse.state.shape),
        return_inverse=True,
    )
    counts = np.bincount(numbers)
    coarse.put(
        blocks, np.array([np.bincount(numbers, row) / counts for row in canvas.flat.take(boundary, axis=1)])
    )
    return coarse


def _is_smooth(canvas: Canvas) -> bool:
    """Whether a sample of the data beside the holes bends little, against its slope."""
    near = canvas.neighbours(canvas.boundary)
    lines = np.array([np.broadcast_to(canvas.boundary, near.shape), near, 2 * near - canvas.boundary])
    first, second, third = canvas.flat.take(
        lines[:, (canvas.state.take(lines) == KNOWN).all(axis=0)], axis=1
    ).swapaxes(0, 1)
    return bool(np.square(first - 2 * second + third).sum() < SMOOTH * np.square(second - first).sum())


def _widened(canvas: Canvas, offsets: Array) -> Array:
    """The holes' offsets as a plane, in which the pixels beside them have a neighbour's."""
    plane = np.zeros(canvas.state.shape, np.complex64)
    for pixels in *canvas.neighbours(canvas.holes), canvas.holes:
        plane.put(pixels, offsets)
    return plane


def _detail(canvas: Canvas, coarse: Canvas, pixels: Pixels, kernels: Kernels) -> Floats:
    """What the pixels hold beyond the coarse canvas, as (C, N)."""
    values = canvas.flat.take(pixels, axis=1)
    kernels.upsample(coarse.planes, canvas.planes, pixels)
    detail = values - canvas.flat.take(pixels, axis=1)
    canvas.put(pixels, values)
    return detail


def _enlarge(
    canvas: Canvas,
    coarse: Canvas,
    layout: Layout | None,
    extremes: Floats,
    kernels: Kernels,
    scope: TaskScope,
) -> None:
    """Fill the holes from the coarse canvas."""
    batches = np.array_split(canvas.holes, len(canvas.holes) // BATCH + 1)
    for pixels in batches:
        kernels.upsample(coarse.planes, canvas.planes, pixels)
    if layout is None:
        is_near = kernels.squared_distance(canvas.state == KNOWN, SEAM_DEPTH + 1) <= SEAM_DEPTH**2
        seam = np.flatnonzero(is_near & (canvas.state == HOLE))
        interpolate(canvas.planes, canvas.state, seam, ROUGH, kernels, scope)
    for pixels in batches:
        values = canvas.flat.take(pixels, axis=1)
        if layout is not None:
            sources = layout.sources(canvas, pixels)
            known = canvas.state.take(sources, mode="clip") == KNOWN
            values += known * _detail(canvas, coarse, np.where(known, sources, pixels), kernels)
        canvas.put(pixels, within_known_range(values, extremes))
        scope.share(1 / len(batches)).finish()


def _enlarged_errors(
    canvas: Canvas, coarse: Canvas, errors: Canvas, textured: bool, kernels: Kernels
) -> Canvas:
    """The detail that the boundary has is missing in the holes; and a copy of it is as wrong again."""
    enlarged = Canvas(np.zeros_like(canvas.planes), canvas.state)
    kernels.upsample(errors.planes, enlarged.planes, canvas.holes)
    added = (1 + textured) * np.square(_detail(canvas, coarse, canvas.boundary, kernels)).mean(
        axis=1, keepdims=True
    )
    enlarged.put(canvas.holes, enlarged.flat.take(canvas.holes, axis=1) + added)
    return enlarged
