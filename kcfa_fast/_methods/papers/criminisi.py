"""Criminisi, Pérez and Toyama's exemplar-based inpainting, with an exact search of the whole image."""

import numpy as np

from ..._canvas import KNOWN, Canvas
from ..._kernels import Kernels
from ..._options import Options
from ..._threads import Crew
from ..._types import Bools
from ..local.limits import within_known_range
from .priority import PAUSE, fill_in_order
from .workpiece import Workpiece

PATCH_SIZE = 9
TERMS_PER_PAUSE = 1 << 31  # of distances, if none ends early: a fraction of a second


def fill(canvas: Canvas, options: Options, kernels: Kernels, crew: Crew, radius: int = 0) -> None:
    """A ``radius`` confines the search to a window, for the benchmarks."""
    holes, extremes = canvas.holes, kernels.cell_extremes(canvas.planes, canvas.state)
    copied = np.zeros(len(holes), bool)
    for size in range(int(options.patch_size or PATCH_SIZE), 1, -2):
        # Patches shrink until as many are whole as one has pixels.
        if np.count_nonzero(whole_patches(canvas.state == KNOWN, size)) >= size * size:
            copied = _copy_patches(canvas, size, radius, kernels, crew)
            break
    if not copied.all():  # nothing to copy, or a hole that touches no known pixel
        canvas.state.put(holes[copied], KNOWN)
        canvas.pull_push(kernels)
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


def _copy_patches(canvas: Canvas, size: int, radius: int, kernels: Kernels, crew: Crew) -> Bools:
    """Returns which of the holes were reached."""
    work = Workpiece(canvas, size, len(canvas.planes), kernels)
    origins = work.spare[-1].view(np.int32)
    exemplars = kernels.Exemplars(work, whole_patches(work.state == KNOWN, size), origins, radius)
    affordable = TERMS_PER_PAUSE // (work.guides.size * size * size)
    fill_in_order(work, exemplars, crew, min(affordable + 1, PAUSE))
    sources = origins.take(work.holes)
    canvas.put(canvas.holes, work.flat.take(sources, axis=1))
    return sources > 0
