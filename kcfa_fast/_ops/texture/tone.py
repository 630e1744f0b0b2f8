"""Holding copied patches to the estimate. Shifts of tone are (C, nodes)."""

import numpy as np

from kcfa_fast._core.types import Floats
from kcfa_fast._kernels.protocol import Kernels

from .features import FeatureLevel
from .nnf import NearestNeighbourField
from .params import PARAMS

TINY = np.float32(1e-30)  # keeps a ratio of zeros at zero


def tone_offsets(
    field: NearestNeighbourField, level: FeatureLevel, tones: Floats, colours: int, kernels: Kernels
) -> Floats:
    """Shifts towards the estimate's ``tones``, whose first planes are colours."""
    flat = tones.reshape(len(tones), -1)
    grid = np.zeros((len(tones) + 1, field.matches.size), np.float32)
    grid[:-1, field.nodes] = flat.take(field.centres, axis=1) - flat.take(field.found, axis=1)
    grid[-1, field.nodes] = 1
    grid = kernels.blur(grid.reshape(-1, *field.grid), PARAMS.band_sigma / field.stride).reshape(grid.shape)
    gaps = grid[:-1].take(field.nodes, axis=1) / grid[-1].take(field.nodes)

    trust = np.exp(-((level.depth.take(field.centres) / PARAMS.trust_depth) ** 2))
    strayed = (gaps[:colours] ** 2).mean(axis=0)
    allowed = (PARAMS.tone_tolerance * level.error.take(field.centres)) ** 2
    return gaps * (trust + (1 - trust) * strayed / (strayed + allowed + TINY))
