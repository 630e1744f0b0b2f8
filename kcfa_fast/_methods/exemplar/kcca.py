"""Ogawa and Haseyama's method by kernel canonical correlation analysis: overlapping patches, row by row."""

from functools import partial

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import KNOWN
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Pixels
from kcfa_fast._kernels.arguments import ClusteredParams, FillFrontState
from kcfa_fast._kernels.protocol import Kernels

from .clustered import clustered, with_options

# With four times the patches of KCFA, a wider kernel and a smaller ridge score best.
PARAMS = ClusteredParams(
    samples=256,
    radius=48,
    support=48,
    bandwidth=12.0,
    ridge=0.12,
    missing_penalty=1.0,
    spatial_penalty=0.08,
    whitening=0.5,
    other_cluster_ridge=0.06,
)
RUN = 12  # patches along a row in one task; the largest ones then take a fraction of a second


def fill(
    canvas: Canvas, options: Options, kernels: Kernels, scope: TaskScope, params: ClusteredParams = PARAMS
) -> None:
    """One sweep fills the pixels within half a patch of known ones; a deeper hole takes more."""
    with clustered(canvas, with_options(params, options), kernels) as (front, filler):
        criteria = np.empty(front.state.shape, np.float32)
        missing = front.holes
        while len(missing):
            criteria.put(missing, np.inf)
            near = (
                kernels.squared_distance(front.state == KNOWN, front.half + 1).take(missing) <= front.half**2
            )
            phases = _phases(front, missing[near])
            share = np.count_nonzero(near) / len(front.holes)
            for runs in phases:
                scope.share(share / len(phases)).run(partial(filler.fill_where_better, criteria), runs)
            filled = near & np.isfinite(criteria.take(missing))
            if not filled.any():
                break
            front.state.put(missing[filled], KNOWN)
            missing = missing[~filled]


def _phases(front: FillFrontState, pixels: Pixels) -> list[list[Pixels]]:
    """The centres, half a patch apart, of the patches over the pixels, as runs along the rows.

    The runs of one phase share no pixel, so they may be filled at once.
    """
    stride, (height, width) = front.half, front.state.shape
    down, across = (np.arange(front.border, side - front.border, stride) for side in (height, width))
    rows, columns = ((line - front.border) // stride for line in np.divmod(pixels, width))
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
