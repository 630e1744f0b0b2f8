"""Ogawa and Haseyama's method by kernel canonical correlation analysis: overlapping patches, row by row."""

from functools import partial

import numpy as np

from ..._canvas import KNOWN, Canvas
from ..._kernels import Kernels
from ..._options import Options
from ..._threads import Crew
from ..._types import Pixels
from .clustered import clustered
from .clustering import Clustering
from .workpiece import Workpiece

# With four times the patches of KCFA, a wider kernel and a smaller ridge score best.
MODEL = Clustering(
    samples=256,
    radius=48,
    support=48,
    bandwidth=12.0,
    ridge=0.12,
    crowding=1.0,
    remoteness=0.08,
    whitening=0.5,
    outsider_ridge=0.06,
)
RUN = 12  # patches along a row in one task; the largest ones then take a fraction of a second


def fill(canvas: Canvas, options: Options, kernels: Kernels, crew: Crew, model: Clustering = MODEL) -> None:
    """One sweep fills the pixels within half a patch of known ones; a deeper hole takes more."""
    with clustered(canvas, model.chosen(options), kernels) as (work, filler):
        criteria = np.empty(work.state.shape, np.float32)
        missing = work.holes
        while len(missing):
            criteria.put(missing, np.inf)
            near = kernels.squared_distance(work.state == KNOWN, work.half + 1).take(missing) <= work.half**2
            phases = _phases(work, missing[near])
            share = np.count_nonzero(near) / len(work.holes)
            for runs in phases:
                crew.share(share / len(phases)).run(partial(filler.fill_where_better, criteria), runs)
            filled = near & np.isfinite(criteria.take(missing))
            if not filled.any():
                break
            work.state.put(missing[filled], KNOWN)
            missing = missing[~filled]


def _phases(work: Workpiece, pixels: Pixels) -> list[list[Pixels]]:
    """The centres, half a patch apart, of the patches over the pixels, as runs along the rows.

    The runs of one phase share no pixel, so they may be filled at once.
    """
    stride, (height, width) = work.half, work.state.shape
    down, across = (np.arange(work.border, side - work.border, stride) for side in (height, width))
    rows, columns = ((line - work.border) // stride for line in np.divmod(pixels, width))
    wanted = np.zeros((len(down) + 1, len(across) + 1), bool)
    for dy, dx in np.ndindex(2, 2):
        wanted[rows + dy, columns + dx] = True
    phases: dict[tuple[int, int], list[Pixels]] = {}
    for row in np.flatnonzero(wanted[:-1].any(axis=1)):
        for start in range(0, len(across), RUN):
            run = across[start : start + RUN][wanted[row, :-1][start : start + RUN]]
            if len(run):
                # Patches two strides apart still share a line.
                phases.setdefault((int(row) % 3, start // RUN % 2), []).append(down[row] * width + run)
    return [phases[key] for key in sorted(phases)]
