"""The texture pass: copies real patches into deep holes, guided by the least-error estimate.

It alternates search and voting from coarse to fine, as Wexler, Shechtman and Irani do (Space-time completion
of video, 2007), and searches by PatchMatch (Barnes, Shechtman, Finkelstein and Goldman, 2009).
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Array, Bools, Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels

from .features import FeatureLevel
from .nnf import NearestNeighbourField, Search
from .params import PARAMS
from .repeats import Pattern, with_repeats
from .tone import match_tones, tone_pull

FINEST_SHARE = 0.75  # of the work; each level has a quarter of the nodes of the last


class Texture(NamedTuple):
    """For N pixels."""

    values: Floats  # (C, N)
    offsets: Array  # (N,), to where the detail of each comes from: columns, plus i times rows


def synthesise(
    canvas: Canvas,
    pixels: Pixels,
    axes: Floats,
    error: Floats,
    search: Search,
    kernels: Kernels,
    scope: TaskScope,
    copyable: Bools | None = None,
    pattern: Pattern | None = None,
) -> Texture | None:
    """The pixels' texture, or None if there is no whole patch to copy."""
    target_region = np.zeros(canvas.state.shape, bool)
    target_region.put(pixels, True)
    if copyable is not None:
        canvas = match_tones(canvas, target_region, copyable, kernels)
    if pattern is not None:
        canvas, sources = with_repeats(canvas, pixels, pattern, kernels)
    level = FeatureLevel.of(canvas, target_region, axes, error, kernels, scope, copyable, pattern is not None)
    field, tones = scope.both(
        partial(NearestNeighbourField, level, 0, search, kernels),
        partial(kernels.blur, canvas.planes, PARAMS.band_sigma),
    )
    if not len(field.sources):
        return None
    if pattern is not None:
        field.start_from(sources)
    _arrange(field, level, 0, kernels, scope)
    values, detail = scope.both(
        partial(_vote_tones, field, level, tones, kernels), partial(_vote_detail, field, canvas.planes, tones)
    )
    return Texture(values + detail, field.offsets(pixels))


def _vote_tones(field: NearestNeighbourField, level: FeatureLevel, tones: Floats, kernels: Kernels) -> Floats:
    """Only the tones fade in: the estimate's detail would show as a soft ring.

    Each pixel is pulled on its own, since shifted patches would show as blocks in a gradient.
    """
    shares = tone_pull(field, level, tones, len(tones), kernels).shares
    copied = 1 - field.vote(np.zeros_like(tones[:1]), PARAMS.tone_sigma, shares[None])
    if not level.repeats:
        copied *= np.minimum(level.depth.take(field.pixels) / PARAMS.fade_depth, 1)
    own = tones.reshape(len(tones), -1).take(field.pixels, axis=1)
    return own + copied * (field.vote(tones, PARAMS.tone_sigma) - own)


def _vote_detail(field: NearestNeighbourField, planes: Floats, tones: Floats) -> Floats:
    return field.vote(planes - tones, PARAMS.detail_sigma)


def _arrange(
    field: NearestNeighbourField, level: FeatureLevel, number: int, kernels: Kernels, scope: TaskScope
) -> None:
    """Choose each node's source, from coarse to fine."""
    inherited, tones = scope.both(
        partial(_inherit, field, level, number, kernels, scope),
        partial(kernels.blur, level.features, PARAMS.band_sigma),
    )
    for turn in range(field.rounds):
        if turn or inherited:
            gaps, shares = tone_pull(field, level, tones, level.colours, kernels)
            values = field.vote(field.features, np.inf, gaps * shares)  # All votes weigh alike here.
            Canvas(field.features, level.state).put(field.pixels, values)
        field.search(turn, scope.share(FINEST_SHARE / field.rounds))


def _inherit(
    field: NearestNeighbourField, level: FeatureLevel, number: int, kernels: Kernels, scope: TaskScope
) -> bool:
    """Start from the arrangement at half the size, if the hole needs one and enough can be copied there."""
    if level.repeats or level.depth.max() <= PARAMS.coarsest_depth * 2**number:
        return False
    coarse_level = level.downsampled(kernels)
    coarse = NearestNeighbourField(coarse_level, number + 1, field.settings, kernels)
    if enough := len(coarse.sources) >= PARAMS.fewest_sources:
        _arrange(coarse, coarse_level, number + 1, kernels, scope.share(1 - FINEST_SHARE))
        field.inherit(coarse)
    return enough
