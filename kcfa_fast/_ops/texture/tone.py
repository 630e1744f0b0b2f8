"""Holding copied patches to the estimate and to each other. Shifts of tone are (C, nodes)."""

import numpy as np

from kcfa_fast._core.types import Floats
from kcfa_fast._kernels.protocol import Kernels

from .features import FeatureLevel
from .nnf import STEPS, NearestNeighbourField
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
    grid = kernels.blur(grid.reshape(-1, *field.grid), PARAMS.pull_sigma / field.stride).reshape(grid.shape)
    gaps = grid[:-1].take(field.nodes, axis=1) / grid[-1].take(field.nodes)

    trust = np.exp(-((level.depth.take(field.centres) / PARAMS.trust_depth) ** 2))
    strayed = (gaps[:colours] ** 2).mean(axis=0)
    allowed = (PARAMS.tone_tolerance * level.error.take(field.centres)) ** 2
    return gaps * (trust + (1 - trust) * strayed / (strayed + allowed + TINY))


def limit_tone_offsets(shifts: Floats, field: NearestNeighbourField, level: FeatureLevel) -> Floats:
    """Shrink the large shifts, which would tint a patch with the haze of the estimate."""
    allowed = (PARAMS.max_tone_shift * level.error.take(field.centres)) ** 2
    return shifts * np.sqrt(allowed / (allowed + (shifts**2).mean(axis=0) + TINY))


def clip_to_estimate(values: Floats, field: NearestNeighbourField, level: FeatureLevel) -> Floats:
    """Draw the features in towards the estimate's, so that a stray object does not feed on itself."""
    aim = level.features.reshape(len(values), -1).take(field.pixels, axis=1)
    colours, energies = values[: level.colours], values[level.colours :]
    limit = PARAMS.pixel_tolerance * level.error.take(field.pixels)
    np.clip(colours, aim[: level.colours] - limit, aim[: level.colours] + limit, out=colours)
    np.minimum(energies, PARAMS.max_energy_ratio * aim[level.colours :], out=energies)
    return values


def blend_seams(field: NearestNeighbourField, tones: Floats, shifts: Floats) -> Floats:
    """Move the shifts towards agreement wherever two patches overlap: a gradient-domain blend of nodes."""
    flat, found = tones.reshape(len(tones), -1), field.found
    numbers = np.full(field.matches.size, -1)
    numbers[field.nodes] = np.arange(len(found))
    others = numbers[field.links[: len(STEPS), :1] + field.nodes]
    inner = (others >= 0).all(axis=0).nonzero()[0]  # the boundary's nodes already agree with the known pixels
    others = others[:, inner]
    near = (STEPS @ (field.width, 1))[:, None]  # a pixel between the two, from this node's centre
    theirs = found[others] + near - field.links[: len(STEPS), 1:]
    jumps = (flat.take(theirs, axis=1) - flat.take(found[inner] + near, axis=1)).sum(axis=1)
    for _ in range(PARAMS.seam_steps):
        shifts[:, inner] = (shifts.take(inner, axis=1) + shifts.take(others, axis=1).sum(axis=1) + jumps) / (
            len(STEPS) + 1
        )
    return shifts
