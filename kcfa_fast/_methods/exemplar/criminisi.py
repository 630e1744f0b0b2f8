"""Criminisi, Pérez and Toyama's exemplar-based inpainting, with an exact search of the whole image."""

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import KNOWN
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Bools
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.value_range import within_known_range

from .fill_front import PAUSE, fill_in_order, start_front

PATCH_SIZE = 9
TERMS_PER_PAUSE = 1 << 31  # of distances, if none ends early: a fraction of a second


def fill(canvas: Canvas, options: Options, kernels: Kernels, scope: TaskScope, radius: int = 0) -> None:
    """A ``radius`` confines the search to a window, for the benchmarks."""
    holes, extremes = canvas.holes, kernels.cell_extremes(canvas.planes, canvas.state)
    copied = np.zeros(len(holes), bool)
    for size in range(int(options.patch_size or PATCH_SIZE), 1, -2):
        # Patches shrink until as many are whole as one has pixels.
        if np.count_nonzero(whole_patches(canvas.state == KNOWN, size)) >= size * size:
            copied = _copy_patches(canvas, size, radius, kernels, scope)
            break
    if not copied.all():  # nothing to copy, or a hole that touches no known pixel
        canvas.state.put(holes[copied], KNOWN)
        kernels.pull_push(canvas.planes, canvas.state)
    canvas.put(holes, within_known_range(canvas.flat.take(holes, axis=1), extremes))


def whole_patches(known: Bools, size: int) -> Bools:
    """Marks the top left corners of the patches in which every pixel is known; the edges must not be."""
    whole = known.flatten()
    for step in 1, known.shape[1]:
        covered = 1
        while covered < size:
            more = min(covered, size - covered)
            whole[: -more * step] &= whole[more * step :]
            covered += more
    return whole.reshape(known.shape)


def _copy_patches(canvas: Canvas, size: int, radius: int, kernels: Kernels, scope: TaskScope) -> Bools:
    """Returns which of the holes were reached."""
    front = start_front(canvas, size, len(canvas.planes), kernels)
    origins = np.zeros(front.state.shape, np.int32)
    filler = kernels.CriminisiFiller(front, whole_patches(front.state == KNOWN, size), origins, radius)
    affordable = TERMS_PER_PAUSE // (front.components.size * size * size)
    fill_in_order(front, filler, scope, min(affordable + 1, PAUSE))
    sources = origins.take(front.holes)
    canvas.put(canvas.holes, front.flat.take(sources, axis=1))
    return sources > 0
