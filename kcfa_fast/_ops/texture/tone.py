"""Holding copied patches to the estimate."""

from typing import NamedTuple

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import KNOWN
from kcfa_fast._core.types import Bools, Floats
from kcfa_fast._kernels.protocol import Kernels

from .features import FeatureLevel
from .nnf import NearestNeighbourField
from .params import PARAMS

TINY = np.float32(1e-30)  # keeps a ratio of zeros at zero


class Pull(NamedTuple):
    """Of each node towards the estimate."""

    gaps: Floats  # (C, nodes), from its source's tones to the estimate's
    shares: Floats  # (nodes,), of those that are closed


def tone_pull(
    field: NearestNeighbourField, level: FeatureLevel, tones: Floats, colours: int, kernels: Kernels
) -> Pull:
    """Towards the estimate's ``tones``, whose first planes are colours."""
    if level.repeats:
        none = np.zeros((len(tones), len(field.nodes)), np.float32)
        return Pull(none, none[0])
    flat = tones.reshape(len(tones), -1)
    grid = np.zeros((len(tones) + 1, field.matches.size), np.float32)
    grid[:-1, field.nodes] = flat.take(field.centres, axis=1) - flat.take(field.found, axis=1)
    grid[-1, field.nodes] = 1
    grid = kernels.blur(grid.reshape(-1, *field.grid), PARAMS.band_sigma / field.stride).reshape(grid.shape)
    gaps = grid[:-1].take(field.nodes, axis=1) / grid[-1].take(field.nodes)

    trust = np.exp(-((level.depth.take(field.centres) / PARAMS.trust_depth) ** 2))
    strayed = (gaps[:colours] ** 2).mean(axis=0)
    allowed = (PARAMS.tone_tolerance * level.error.take(field.centres)) ** 2
    shares = trust + (1 - trust) * strayed / (strayed + allowed + TINY)
    if level.is_chosen:
        return Pull(gaps, shares)
    # Between flat areas, a large gap means that the estimate has blurred an edge. In the open it may not.
    hidden = np.float32((PARAMS.haze_limit * level.usual_slope) ** 2 + TINY)
    return Pull(gaps, shares * hidden / np.hypot(hidden, (1 - level.openness) * strayed))


def match_tones(canvas: Canvas, target_region: Bools, copyable: Bools, kernels: Kernels) -> Canvas:
    """A copy in which the copyable pixels have the estimate's mean, unless some lie beside the hole."""
    side, source = PARAMS.levels[0].side, copyable & (canvas.state == KNOWN)
    if not source.any() or kernels.squared_distance(target_region, side)[source].min() < side**2:
        return canvas
    planes = canvas.planes.copy()
    planes[:, source] += (planes[:, target_region].mean(axis=1) - planes[:, source].mean(axis=1))[:, None]
    return Canvas(planes, canvas.state)
