"""Finding where a guide is wild inside a hole, as under a cloud that nobody masked."""

import numpy as np

from kcfa_fast._core.constants import CELL
from kcfa_fast._core.types import Array, Bools, Floats
from kcfa_fast._kernels.protocol import Kernels

from .params import PARAMS

MOST_SAMPLES = 1024  # known cells that set what is usual
FEWEST_SAMPLES = 32  # with fewer, nothing can be called unusual
TRIMMED = 0.01  # the share of them at each end that may be wild too
RIDGE = 1e-3  # of each guide's variance
SATURATED_REACH = 2  # cells; so near to known pixels that are saturated, it is to be expected
RARELY_SATURATED = 0.05  # the share of known cells; beyond it, the end of the range is an ordinary value


def contradicted(
    guides: Floats, real: Floats, sources: Array, known: Floats, like: Floats | None, kernels: Kernels
) -> Bools | None:
    """The pixels of each (H, W) guide that are unlike anything it shows where the target is known.

    ``like`` is the target, if it has the guides' units. Planes of one source are wild together.
    """
    height, width = guides.shape[1:]
    is_known = known[0] > 0
    if min(height, width) < CELL or np.count_nonzero(is_known) < FEWEST_SAMPLES * CELL**2:
        return None
    same = sources[:, None] == sources
    wild = _out_of_range(guides, is_known, like, kernels)
    if not same.all():
        means = kernels.halve(kernels.halve(np.concatenate([guides, known])))[
            :, : wild.shape[1], : wild.shape[2]
        ]
        # A guide's own gaps are no witness against another. Frames take two, since things move in them.
        shown = real[:, CELL // 2 :: CELL, CELL // 2 :: CELL][:, : wild.shape[1], : wild.shape[2]] > 0.5
        judged = shown.sum(axis=0) > (1 if like is None else 2)
        wild |= judged & _against_others(means.reshape(len(means), -1), same, kernels).reshape(wild.shape)
    if not wild.any():
        return None
    marks = kernels.project(same.astype(np.float32), wild.astype(np.float32))
    rows, columns = (np.minimum(np.arange(side) // CELL, side // CELL - 1) for side in (height, width))
    return (kernels.maximum(marks, 1) > 0).take(rows, axis=1).take(columns, axis=2) & ~is_known


def _out_of_range(guides: Floats, is_known: Bools, like: Floats | None, kernels: Kernels) -> Bools:
    """The cells in which a guide passes its known range, or is saturated where no known pixel is."""
    count, hidden = len(guides), (~is_known).view(np.uint8)
    outside = kernels.cell_extremes(guides if like is None else like, hidden)
    outside = outside.repeat(2 * count // len(outside), axis=0)
    inside = kernels.cell_extremes(guides, is_known.view(np.uint8))
    ends = outside.max(axis=(1, 2), keepdims=True)
    span = ends + np.roll(ends, count, axis=0)
    # The range of a small known part says little about the rest.
    wild = (inside > ends + PARAMS.wild_margin * span) & (is_known.mean() > 0.5)
    nearly = ends - np.float32(1e-3) * span
    saturated = outside >= nearly
    flat = (inside >= nearly) & (np.roll(inside, count, axis=0) <= -nearly)
    flat &= saturated.mean(axis=(1, 2), keepdims=True) < RARELY_SATURATED
    if like is None and flat.any():  # Dark coats and white signs move into a video's holes all the time.
        wild |= flat & (kernels.maximum(saturated.astype(np.float32), SATURATED_REACH) == 0)
    return wild[:count] | wild[count:]


def _against_others(cells: Floats, same: Bools, kernels: Kernels) -> Bools:
    """The cells in which a guide differs far more than usual from what the other sources predict.

    The last row of ``cells`` is the known share of each.
    """
    values, wild = cells[:-1], np.zeros(cells[:-1].shape, bool)
    usual, doubted = np.flatnonzero(cells[-1] > 0.75), np.flatnonzero(cells[-1] <= 0.75)
    if len(usual) < FEWEST_SAMPLES or not len(doubted):
        return wild
    samples, values = (
        values.take(usual[:: len(usual) // MOST_SAMPLES + 1], axis=1),
        values.take(doubted, axis=1),
    )
    centred = samples - samples.mean(axis=1, keepdims=True, dtype=np.float64)
    covariance = np.einsum("ai,bi->ab", centred, centred)  # BLAS's threads would take the cores from ours
    precision = np.linalg.inv(covariance + np.diag(RIDGE * covariance.diagonal() + 1e-20))
    to_differences = np.linalg.solve(precision * same, precision).astype(np.float32)
    jointly = _excess(*(kernels.project(to_differences, own[:, None])[:, 0] for own in (values, samples)))
    # One wild source makes the others look wrong too, so only the least likely is blamed.
    blamed = same[:, (jointly * _excess(values, samples)).argmax(axis=0)]
    wild[:, doubted] = blamed & (jointly > PARAMS.wild_difference)
    return wild


def _excess(values: Floats, samples: Floats) -> Array:
    """How far each row's values are from the middle of its samples' range: 1 at the ends of that."""
    ordered, trimmed = np.sort(samples, axis=1), int(TRIMMED * samples.shape[1])
    low, high = ordered[:, trimmed, None], ordered[:, -1 - trimmed, None]
    return np.abs(2 * values - high - low) / (high - low + np.float32(1e-6))
