"""Finding the lines and edges that run into a hole."""

from typing import NamedTuple

import numpy as np

from kcfa_fast._core.boxes import bounding_box, grow, whole_box
from kcfa_fast._core.constants import LINE_HALF, LINE_SLACK, LINE_STEP
from kcfa_fast._core.types import Array, Bools, Floats
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.reduced import Reduced

from .arcs import Arc, fit_arcs
from .params import PARAMS
from .sampling import bilinear, nearest

SOFT_SIGMA = 0.7  # against aliasing
TENSOR_SIGMA = 2.5
SEED_CONTEXT = 12  # pixels round the hole that a seed depends on
MOST_SEEDS = 96
LEAST_KNOWN = 0.7  # of a strip
TINY = 1e-20


class Ends(NamedTuple):
    """Each array has a row for each end."""

    arcs: Arc  # heading into the hole
    profiles: Array  # (ends, colours, places) across the line, with `LINE_SLACK` more places on each side
    steadiness: Array  # the share of its strip's variance that the profile explains


def find_ends(small: Reduced, kernels: Kernels) -> Ends:
    known = small.known
    colours = small.colours + np.where(known, np.float32(0), np.float32(np.nan))
    tips, headings = _seeds(small.colours[0], known, small.hole, kernels)
    arcs = fit_arcs(kernels.follow_lines(colours, tips, -headings, PARAMS.tracing), -headings)

    each, reach = arcs.select(np.s_[:, None, None]), LINE_HALF + LINE_SLACK
    back = np.minimum(each.length, PARAMS.length) * np.linspace(0, -1, PARAMS.length // LINE_STEP)[:, None]
    places = each.at(back, np.arange(-reach, reach + 1))
    strips = bilinear(colours, places).swapaxes(0, 1)
    steadiness = _steadiness(strips[:, 0, :, LINE_SLACK:-LINE_SLACK])
    profiles, counts = _mean_profiles(strips)
    slopes = np.square(np.diff(profiles) * (counts[..., 1:] * counts[..., :-1] > 0)).sum(axis=1)
    is_centred = slopes[:, reach - 3 : reach + 3].max(axis=1) >= PARAMS.centred * slopes.max(axis=1)
    variances = np.square(_without_shading(profiles, counts > 0)).mean(axis=2).sum(axis=1)
    sample = colours[:, ::8, ::8][:, known[::8, ::8]]
    is_bold = variances > PARAMS.faintest**2 * (sample.var(axis=1).sum() if sample.size else 0)
    kept = (steadiness > PARAMS.steady) & is_centred & is_bold
    return Ends(arcs.select(kept), profiles[kept], steadiness[kept])


def _seeds(plane: Floats, known: Bools, hole: Bools, kernels: Kernels) -> tuple[Array, Array]:
    """The strongest peaks of slope three pixels from the hole, and the way in along each."""
    box = grow(bounding_box(hole, whole_box(hole.shape)), SEED_CONTEXT, hole.shape)
    plane, known, away = plane[box], known[box], kernels.squared_distance(hole[box].copy(), SEED_CONTEXT)
    sums, weights = kernels.blur(np.array([plane * known, known], np.float32), SOFT_SIGMA)
    soft, (down, across) = sums / (weights + TINY), np.zeros((2, *plane.shape), np.float32)
    np.multiply(soft[2:] - soft[:-2], known[2:] & known[:-2], out=down[1:-1])
    np.multiply(soft[:, 2:] - soft[:, :-2], known[:, 2:] & known[:, :-2], out=across[:, 1:-1])
    energy = across**2 + down**2
    tensor = kernels.blur(np.array([across**2 - down**2, 2 * across * down, energy]), TENSOR_SIGMA)
    ring = np.flatnonzero((away > 2**2 + 1) & (away < 4**2))
    real, imaginary, total = tensor.reshape(3, -1).take(ring, axis=1)
    oriented = ring[np.hypot(real, imaginary) > total / 2]
    strength = np.zeros_like(energy)
    strength.put(oriented, energy.take(oriented))
    peaks = np.flatnonzero((strength > 0) & (strength == kernels.maximum(strength[None], 2)[0]))
    peaks = peaks[np.argsort(-strength.take(peaks), kind="stable")[:MOST_SEEDS]]
    tips = peaks % soft.shape[1] + 1j * (peaks // soft.shape[1])
    along = 1j * np.exp(0.5j * np.arctan2(tensor[1].take(peaks), tensor[0].take(peaks)))
    one, other = (nearest(away, tips + 6 * way) for way in (along, -along))
    return tips + complex(box[1].start, box[0].start), np.where(one <= other, along, -along)


def _mean_profiles(strips: Array) -> tuple[Array, Array]:
    """The means along the strips, in which NaN is unknown, and the counts behind them."""
    counts = np.isfinite(strips).sum(axis=-2, dtype=np.float32)
    return np.nansum(strips, axis=-2) / counts.clip(1), counts


def _steadiness(strips: Array) -> Array:
    """The share of each strip's variance that its mean profile explains."""
    valid, values = np.isfinite(strips), np.nan_to_num(strips)
    profile, counts = _mean_profiles(strips)
    explained = np.square(_without_shading(profile, counts > 0)).sum(axis=-1)
    errors = np.sort(np.square(_without_shading(values - profile[..., None, :], valid)).sum(axis=-1))
    error = errors[..., : round(PARAMS.uncrossed * errors.shape[-1])].mean(axis=-1)
    is_known = (counts.min(axis=-1) > 0) & (counts.mean(axis=-1) > LEAST_KNOWN * valid.shape[-2])
    return is_known * explained / (explained + error + TINY)


def _without_shading(rows: Array, valid: Bools) -> Array:
    """Less each row's level and slope. A gradient in the sky is no line."""
    ramp, weight = np.linspace(-1, 1, rows.shape[-1], dtype=np.float32), valid.astype(np.float32)
    rows = weight * (
        rows - (rows * weight).sum(axis=-1, keepdims=True) / weight.sum(axis=-1, keepdims=True).clip(1)
    )
    return rows - weight * ramp * (rows * ramp).sum(axis=-1, keepdims=True) / np.square(ramp).sum()
