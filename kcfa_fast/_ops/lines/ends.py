"""Finding the straight lines and edges that run into a hole."""

from typing import NamedTuple

import numpy as np

from kcfa_fast._core.types import Array, Bools, Floats
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.reduced import Reduced

from .params import PARAMS
from .sampling import behind, bilinear, nearest

SOFT_SIGMA = 0.7  # against aliasing
TENSOR_SIGMA = 2.5
MOST_SEEDS = 96
FAN = np.linspace(-0.2, 0.2, 17)  # radians round the direction of the local slope, which is only a guess
STEP = 3  # between the rows of a strip
LEAST_KNOWN = 0.7  # of a strip
SLACK = 2  # pixels by which two profiles may be shifted to match
TINY = 1e-20


class Ends(NamedTuple):
    """Each array has a row for each end."""

    tips: Array
    headings: Array  # into the hole
    profiles: Array  # (ends, colours, places) across the line, with `SLACK` more places on each side
    is_long: Bools


def find_ends(small: Reduced, kernels: Kernels) -> Ends:
    known, half, back = small.known, PARAMS.half_width, np.arange(0, PARAMS.length, STEP)
    blurred = kernels.blur(np.array([known, *(small.colours * known)], np.float32), SOFT_SIGMA)
    soft, *others = np.where(known, blurred[1:] / (blurred[0] + TINY), np.float32(np.nan))
    tips, headings = _seeds(soft, small.hole, kernels)

    turned = headings[:, None] * np.exp(1j * FAN)
    scores = _steadiness(bilinear(soft, behind(tips[:, None], turned, back, half)))[0]
    rows, best = np.arange(len(tips)), scores[:, 1:-1].argmax(axis=1) + 1
    before, top, after = (scores[rows, best + step] for step in (-1, 0, 1))
    between = np.clip((after - before) / (2 * np.abs(2 * top - before - after) + TINY), -0.5, 0.5)
    headings = turned[rows, best] * np.exp(1j * between * (FAN[1] - FAN[0]))
    tips, headings = tips[top > PARAMS.steady], headings[top > PARAMS.steady]

    wide = behind(tips, headings, back, half + SLACK)
    profiles = np.stack([_steadiness(bilinear(plane, wide))[1] for plane in (soft, *others)], axis=1)
    long = _steadiness(bilinear(soft, behind(tips, headings, np.arange(0, 2 * PARAMS.length, STEP), half)))[0]
    return Ends(tips, headings, profiles, long > PARAMS.lone_steady)


def _seeds(soft: Floats, hole: Bools, kernels: Kernels) -> tuple[Array, Array]:
    """The strongest peaks of slope three pixels from the hole, and the way in along each."""
    down, across = np.nan_to_num(np.gradient(soft))
    energy = across**2 + down**2
    tensor = kernels.blur(np.array([across**2 - down**2, 2 * across * down, energy]), TENSOR_SIGMA)
    away = kernels.squared_distance(hole, 12)
    is_oriented = np.hypot(tensor[0], tensor[1]) > tensor[2] / 2
    strength = energy * ((away > 2**2 + 1) & (away < 4**2) & is_oriented)
    peaks = np.flatnonzero((strength > 0) & (strength == kernels.maximum(strength[None], 2)[0]))
    peaks = peaks[np.argsort(-strength.take(peaks), kind="stable")[:MOST_SEEDS]]
    tips = peaks % hole.shape[1] + 1j * (peaks // hole.shape[1])
    along = 1j * np.exp(0.5j * np.arctan2(tensor[1].take(peaks), tensor[0].take(peaks)))
    one, other = (nearest(away, tips + 6 * way) for way in (along, -along))
    return tips, np.where(one <= other, along, -along)


def _steadiness(strips: Array) -> tuple[Array, Array]:
    """The share of each strip's variance that its mean profile explains, and that profile. NaN is unknown."""
    valid = np.isfinite(strips)
    values, counts = np.where(valid, strips, 0), valid.sum(axis=-2, dtype=np.float32)
    profile = values.sum(axis=-2) / counts.clip(1)
    explained = np.square(_without_shading(profile, counts > 0)).sum(axis=-1)
    errors = np.sort(np.square(_without_shading(values - profile[..., None, :], valid)).sum(axis=-1))
    error = errors[..., : round(PARAMS.uncrossed * errors.shape[-1])].mean(axis=-1)
    is_known = (counts.min(axis=-1) > 0) & (counts.mean(axis=-1) > LEAST_KNOWN * valid.shape[-2])
    return is_known * explained / (explained + error + TINY), profile


def _without_shading(rows: Array, valid: Bools) -> Array:
    """Less each row's level and slope. A gradient in the sky is no line."""
    ramp, weight = np.linspace(-1, 1, rows.shape[-1], dtype=np.float32), valid.astype(np.float32)
    rows = weight * (
        rows - (rows * weight).sum(axis=-1, keepdims=True) / weight.sum(axis=-1, keepdims=True).clip(1)
    )
    return rows - weight * ramp * (rows * ramp).sum(axis=-1, keepdims=True) / np.square(ramp).sum()
