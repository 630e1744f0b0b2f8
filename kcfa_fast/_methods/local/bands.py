"""Grouping the channels that may be filled together.

The channels of a group share the neighbours and the weights that are found on their first principal
component. That is quick, and keeps colours clean, but it is accurate only for channels whose fine detail
follows that component.
"""

from typing import NamedTuple

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import KNOWN
from kcfa_fast._core.types import Array, Floats
from kcfa_fast._kernels.protocol import Kernels

# The least correlation of a channel's curvature with its group's. A band then loses at most about 4%, or 1%.
COLOUR_CORRELATION = 0.85  # for three or four channels
BAND_CORRELATION = 0.98
MOST_SMOOTHER = 1.5  # a channel whose curvature is weaker by more, against its slope, needs its own fill
FEWEST_STENCILS = 16  # with fewer whole ones, changes between known pixels stand in for curvature


class RelatedChannels(NamedTuple):
    channels: list[int]
    shares: Floats  # (C, 1): each channel's squared error, over the mean of the group's


def group_channels(canvas: Canvas, kernels: Kernels, splits: bool = True) -> list[RelatedChannels]:
    """Split the channels into groups, by how they vary beside the holes."""
    if (count := len(canvas.planes)) == 1 or not splits:
        return [RelatedChannels(list(range(count)), np.ones((count, 1), np.float32))]
    slope, curvature = _covariances(canvas, kernels)
    energies = curvature.diagonal()
    least = COLOUR_CORRELATION if len(energies) in (3, 4) else BAND_CORRELATION
    every = list(range(count))
    if energies.all() and _followers(every, slope, curvature, least) == every:
        return [RelatedChannels(every, _shares(energies))]
    # Two channels that follow one component lie within twice its angle of each other.
    related = curvature**2 >= (2 * least**2 - 1) ** 2 * np.outer(energies, energies)
    waiting, groups = energies > 0, []
    while waiting.any():
        members = np.flatnonzero(waiting & related[waiting.argmax()]).tolist()
        while len(kept := _followers(members, slope, curvature, least)) < len(members):
            members = kept
        groups.append(members)
        waiting[members] = False

    known = canvas.state == KNOWN
    for channel in np.flatnonzero(energies == 0).tolist():
        values = canvas.planes[channel][known]
        if groups and values.min() == values.max():  # such as an opaque alpha, which any weights will fill
            groups[0].append(channel)
        else:
            groups.append([channel])
    return [RelatedChannels(sorted(members), _shares(energies[sorted(members)])) for members in groups]


def _covariances(canvas: Canvas, kernels: Kernels) -> Array:
    """Of the channels' first differences, and of their Laplacians, at a sample of pixels near the holes."""
    sums, count = kernels.covariances(canvas.planes, canvas.state, canvas.boundary)
    if count >= FEWEST_STENCILS:
        return sums
    beside = canvas.neighbours(canvas.boundary).ravel()
    pixels = np.concatenate([canvas.boundary, beside[canvas.state.take(beside) == KNOWN]])
    changes = np.diff(canvas.flat.take(pixels, axis=1).astype(np.float64))
    # Without BLAS, whose threads would spin on and take the cores from ours.
    return np.array([np.einsum("ai,bi->ab", changes, changes)] * 2)


def _followers(members: list[int], slope: Array, curvature: Array, least: float) -> list[int]:
    """Those of the channels that follow their first principal component, or else its largest one alone."""
    if len(members) == 1:
        return members
    slope, curvature = (matrix.take(members, axis=0).take(members, axis=1) for matrix in (slope, curvature))
    slopes, axes = np.linalg.eigh(slope)
    axis, energies = axes[:, -1], curvature.diagonal()
    shared = curvature @ axis
    energy = shared @ axis
    follows = shared**2 >= least**2 * energy * energies
    follows &= MOST_SMOOTHER * energies * slopes[-1] >= energy * slope.diagonal()
    kept = [channel for channel, is_kept in zip(members, follows.tolist(), strict=True) if is_kept]
    return kept or [members[int(np.abs(axis).argmax())]]


def _shares(energies: Array) -> Floats:
    shares = energies / energies.mean() if energies.any() else np.ones_like(energies)
    return shares.astype(np.float32)[:, None]
