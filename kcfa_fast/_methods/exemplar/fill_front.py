"""The fill front, and filling it in Criminisi's order of priority.

Patches are learned from planes that do not change, so groups of holes that share no patch cannot affect one
another. Each keeps its own order on its own thread, and the result is that of one queue for the whole image.
"""

from functools import partial

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import CELL, CERTAIN, ISOPHOTE_REACH, KNOWN, OUTSIDE, OVERSHOOT, PAD
from kcfa_fast._core.fork_safe import import_lazily
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Array, Pixels
from kcfa_fast._kernels.arguments import FillFrontState
from kcfa_fast._kernels.protocol import Kernels, PriorityFiller
from kcfa_fast._ops.principal_axes import principal_axes

LEAST_DATA = 1e-3  # of the component's range round the holes; flat areas then go by confidence alone
PARTS_PER_THREAD = 5  # enough to balance them
LEAST_PART = 256  # pixels; a smaller task is not worth handing over
PAUSE = 32  # targets between reports, at which a call can be cancelled


def start_front(canvas: Canvas, patch_size: int, components: int, kernels: Kernels) -> FillFrontState:
    """The canvas with room for any patch size. It shares the canvas's arrays if their padding allows."""
    half, planes, state, holes = patch_size // 2, canvas.planes, canvas.state, canvas.holes
    axes = principal_axes(canvas, components)  # The first carries most of any distance.
    contrast = float(np.ptp(axes[0] @ canvas.flat.take(canvas.boundary, axis=1))) or 1
    if extra := max(half + OVERSHOOT - PAD, 0):
        planes = np.pad(planes, ((0, 0), (extra, extra), (extra, extra)), "edge")
        state = np.pad(state, extra, constant_values=OUTSIDE)
        holes = Canvas(planes, state).holes
    confidence, slots, groups = np.zeros((3, *state.shape), np.int32)
    np.multiply(state == KNOWN, np.int32(CERTAIN), out=confidence)
    projected = kernels.project(axes, planes)
    return FillFrontState(
        planes,
        state,
        holes,
        projected,
        axes,
        confidence,
        slots,
        groups,
        half,
        PAD + extra,
        LEAST_DATA * contrast,
    )


def fill_in_order(
    front: FillFrontState, filler: PriorityFiller, scope: TaskScope, pause: int = PAUSE
) -> None:
    """Fill every hole that the front can reach."""
    report = partial(_report, scope.share(1 / len(front.holes)))
    size = max(len(front.holes) // (PARTS_PER_THREAD * scope.threads), LEAST_PART)
    parts = _split(front, size) if scope.threads > 1 else [front.holes]
    scope.share(0).run(partial(filler.fill_by_priority, pause=pause, report=report), parts)


def _report(each_pixel: TaskScope, filled: int) -> None:
    each_pixel.pool.advance(each_pixel.work * filled)


def _split(front: FillFrontState, size: int) -> list[Pixels]:
    """Group the missing pixels, and return whole groups of about ``size`` together, the largest first."""
    groups = _group_holes(front)
    front.groups.put(front.holes, groups)
    numbers = np.bincount(groups).cumsum() // size
    numbers = numbers.astype(np.min_scalar_type(numbers[-1])).take(groups)  # short integers sort by radix
    parts = np.split(front.holes[np.argsort(numbers, kind="stable")], np.bincount(numbers).cumsum())
    return sorted((part for part in parts if len(part)), key=len, reverse=True)


def _group_holes(front: FillFrontState) -> Array:
    """Number the missing pixels so that no patch, and no priority, spans two numbers."""
    ndimage = import_lazily("scipy.ndimage")
    height, width = front.state.shape
    rows = front.holes // width
    cells = np.zeros((height // CELL + 1, width // CELL + 1), bool)
    places = rows // CELL * cells.shape[1] + (front.holes - rows * width) // CELL
    cells.put(places, True)
    reach = -(-max(front.half, ISOPHOTE_REACH + 1) // CELL)
    labels: Array = ndimage.label(ndimage.maximum_filter(cells, reach), np.ones((3, 3)))[0]
    return labels.take(places)
