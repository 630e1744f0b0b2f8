"""The default method: kernel ridge regression of each patch on its nearest patches, then texture."""

import numpy as np

from kcfa_fast._core.boxes import bounding_box, grow, within
from kcfa_fast._core.canvas import INNER, Canvas
from kcfa_fast._core.constants import EXCLUDED, HOLE, KNOWN, PAD
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.tiles import tiles
from kcfa_fast._core.types import Floats
from kcfa_fast._kernels.protocol import Kernels

from .direct import fill_directly
from .large import fill_reduced, find_large

TILE = 512  # side of the parts in which the other holes beside a large one are filled
CONTEXT = 48  # round those, besides twice their depth


def fill(canvas: Canvas, options: Options, kernels: Kernels, scope: TaskScope) -> Floats | None:
    """With ``options.return_error``, returns the expected squared error of the holes, as (C, N)."""
    large = find_large(canvas, options, kernels)
    if large is None:
        return fill_directly(canvas, options, kernels, scope).variance
    options = options.for_plain_classes()
    errors = Canvas(np.zeros_like(canvas.planes), canvas.state) if options.return_error else None
    work, halvings, scope = canvas, large.halvings, scope.share(1 / len(canvas.holes))
    if np.count_nonzero(large.flags) < len(canvas.holes):
        work = Canvas(canvas.planes, canvas.state.copy())
        np.copyto(work.state, EXCLUDED, where=large.flags)
        _fill_by_tiles(work, CONTEXT + 2 * large.least_depth, errors, options, kernels, scope)
        np.copyto(work.state, HOLE, where=large.flags)
    del large  # to free its plane
    variance = fill_reduced(work, halvings, options, kernels, scope.share(len(work.holes)))
    if errors is None or variance is None:
        return None
    errors.put(work.holes, variance)
    return errors.flat.take(canvas.holes, axis=1)


def _fill_by_tiles(
    canvas: Canvas, context: int, errors: Canvas | None, options: Options, kernels: Kernels, scope: TaskScope
) -> None:
    """Fill the holes and mark them as known, but for any with no known pixel near. ``scope`` is a pixel's."""
    planes, state = canvas.planes[INNER], canvas.state[INNER]
    if options.copyable is not None:  # which may lie anywhere
        context = max(state.shape)
    for tile in tiles(state.shape, max(TILE, 2 * context)):
        if not (own := state[tile] == HOLE).any():
            continue
        box = grow(bounding_box(own, tile), context, state.shape)
        if not (state[box] == KNOWN).any():
            continue
        crop = Canvas.padded(planes[:, box[0], box[1]], state[box])
        rows, columns = crop.hole_coordinates - PAD
        variance = fill(crop, options, kernels, scope.share(int(np.count_nonzero(own))))
        inner = within(tile, box)
        kept = (rows >= inner[0].start) & (rows < inner[0].stop)
        kept &= (columns >= inner[1].start) & (columns < inner[1].stop)
        pixels = (
            (rows[kept] + box[0].start + PAD) * canvas.state.shape[1] + columns[kept] + box[1].start + PAD
        )
        canvas.put(pixels, crop.flat.take(crop.holes[kept], axis=1))
        canvas.state.put(pixels, KNOWN)
        if errors is not None and variance is not None:
            errors.put(pixels, variance[:, kept])
