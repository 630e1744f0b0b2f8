"""The default method with guides: predict the detail from them, and fill what they leave unexplained."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kcfa_fast._core.canvas import INNER, Canvas
from kcfa_fast._core.constants import CELL, EXCLUDED, KNOWN, PAD
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Array, Bools, Floats
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.guided.octaves import TINY, close_gaps
from kcfa_fast._ops.guided.outliers import contradicted
from kcfa_fast._ops.guided.params import PARAMS
from kcfa_fast._ops.guided.regression import predict_detail
from kcfa_fast._ops.guided.similar import similar_pixels
from kcfa_fast._ops.value_range import within_known_range

from .fill import fill
from .holes import Holes
from .params import PRESETS
from .plan import texture_region

MAX_DEPTH = 127  # cells; deeper holes get no more octaves


class Guides(NamedTuple):
    """Planes of other observations, without the canvas's padding."""

    channels: list[int]  # the canvas's planes that they guide
    planes: Floats  # (K, 1, H, W), or (K, C, H, W) if each guide has all of those channels; gaps are closed
    real: Floats  # (K, H, W): 1 where a guide was observed, and 0 where it was filled
    sources: Array  # (K,), the same number for planes that were observed together
    are_frames: bool = False  # of a video: aligned, and in the canvas's units


class Estimate(NamedTuple):
    """Each is (C, N), for the canvas's missing pixels."""

    values: Floats
    variance: Floats
    seen: Floats  # how well any guide shows the pixel
    guided: Floats  # the share of the value that the guides gave


class _Predicted(NamedTuple):
    """What the guides say. All but the planes of detail are (C, N)."""

    detail: Floats
    seen: Floats
    gain: Floats
    is_sure: Bools  # whether they explain nearly all
    smoothness: Floats
    chance_fall: Floats  # the fall in predicted squared error that proves nothing
    similar_mean: Floats  # of the remainder at similar pixels, or NaN
    similar_variance: Floats


def fill_guided(
    canvas: Canvas, guides: Iterable[Guides], options: Options, kernels: Kernels, scope: TaskScope
) -> Floats:
    """Fill the canvas, and return the holes' variance. Only what no guide explains gets texture."""
    found = estimate_guided(canvas, guides, options, kernels, scope)
    if found is None:
        variance = fill(canvas, replace(options, return_error=True), kernels, scope)
        assert variance is not None
        return variance
    add_texture(canvas, found, wants_texture(canvas, found, options, kernels), options, kernels, scope)
    canvas.put(canvas.holes, found.values)
    return found.variance


def estimate_guided(
    canvas: Canvas,
    guides: Iterable[Guides],
    options: Options,
    kernels: Kernels,
    scope: TaskScope,
    is_video: bool = False,
) -> Estimate | None:
    """The fill with the least error, or None if no guide shows any hole. The canvas is unchanged."""
    holes = canvas.holes
    predicted = _predict(canvas, guides, bool(options.categorical), kernels, scope)
    if not predicted.seen.any():
        return None
    options = replace(options, texture=False, return_error=True)
    remainder, seen = (
        Canvas(canvas.planes - predicted.detail, canvas.state.copy()),
        predicted.seen.max(axis=0) > 0,
    )
    remainder.state.put(holes[~seen], EXCLUDED)
    remainder.put(holes[~seen], np.zeros((len(canvas.planes), 1), np.float32))
    unsure, variance = np.asarray(~predicted.is_sure.all(axis=0)), np.zeros_like(predicted.seen)

    needs_both = unsure[seen].mean() > 0.5
    quick = replace(options, quality="fast") if options.quality == "balanced" else options

    def settings(pixels: Bools) -> Options:
        explained = (predicted.gain * predicted.seen * (predicted.smoothness < 1))[:, pixels].mean()
        return quick if needs_both and explained > PARAMS.quick_gain else options

    # What aligned frames leave is mostly noise, which is not worth a search for each channel.
    own = replace(quick, splits_channels=False) if is_video else settings(seen)
    variance[:, seen] = fill(remainder, own, kernels, scope.share(0.5))
    detail = predicted.detail.reshape(len(variance), -1).take(holes, axis=1)
    extremes = kernels.cell_extremes(canvas.planes, canvas.state)
    values = within_known_range(remainder.flat.take(holes, axis=1) + detail, extremes)

    share = predicted.seen.copy()
    if unsure.any():
        plain, plain_variance = values.copy(), variance.copy()
        plain[:, unsure], plain_variance[:, unsure] = refill(
            canvas, values, unsure, settings(unsure), kernels, scope.share(0.5)
        )
        # The guided fill is trusted as far as its predicted error is the lower.
        guided, other = np.split(
            _local_sums(canvas, np.concatenate([variance, plain_variance]) * (unsure & seen), kernels), 2
        )
        fall = 1 - guided / (other + TINY) - predicted.chance_fall
        # Where the guides explain next to nothing overall, a small local gain is luck.
        overall = np.maximum(predicted.gain[:, seen].mean(axis=1, keepdims=True), predicted.gain**2 / 2)
        proof = np.clip(fall / PARAMS.full_fall, 0, 1) * np.clip(overall / PARAMS.lucky_gain - 1, 0, 1)
        share *= np.where(unsure, proof, 1)
        values, variance = (
            plain + share * (values - plain),
            plain_variance + share * (variance - plain_variance),
        )

        step = np.nan_to_num(predicted.similar_mean + detail - values)
        weight = variance / (variance + (np.nan_to_num(predicted.similar_variance) + step**2) / 2 + TINY)
        values += PARAMS.similar_share * (1 - predicted.smoothness**2) * share * weight * step
    return Estimate(within_known_range(values, extremes), variance, predicted.seen, share)


def _local_sums(canvas: Canvas, values: Floats, kernels: Kernels) -> Floats:
    """Of (C, N) values of the missing pixels, over the pixels near each."""
    cells = canvas.cells(canvas.hole_coordinates)
    shape = -(-canvas.state.shape[0] // CELL), canvas.state.shape[1] // CELL
    sums = np.array([np.bincount(cells, row, shape[0] * shape[1]) for row in values], np.float32)
    return (
        kernels.blur(sums.reshape(-1, *shape), PARAMS.error_sigma / CELL)
        .reshape(sums.shape)
        .take(cells, axis=1)
    )


def _predict(
    canvas: Canvas, guides: Iterable[Guides], are_classes: bool, kernels: Kernels, scope: TaskScope
) -> _Predicted:
    known = (canvas.state[INNER] == KNOWN).astype(np.float32)[None]
    rows, columns = canvas.hole_coordinates - PAD
    pixels, cells = rows * known.shape[2] + columns, (rows // CELL, columns // CELL)
    depth = kernels.squared_distance(known[0, ::CELL, ::CELL] > 0, MAX_DEPTH)[cells]
    levels = PARAMS.fewest_octaves + int(np.log2(1 + np.sqrt(depth.max())))
    detail = np.zeros_like(canvas.planes)
    seen, gain, smoothness, chance_fall = np.zeros((4, len(detail), len(rows)), np.float32)
    is_sure, similar = np.zeros(seen.shape, bool), np.full((2, *seen.shape), np.nan, np.float32)
    for guide in guides:
        channels, planes, real, *_ = guide
        scope.check()
        _drop_wild(guide, canvas, known, kernels)
        seen[channels] = shown = real.reshape(len(real), -1).take(pixels, axis=1).max(axis=0)
        if not shown.any():
            continue
        are_planes, targets = not guide.are_frames, canvas.planes[channels]
        found = predict_detail(
            targets[INNER].reshape(-1, *planes.shape[1:]),
            known,
            planes.copy(),
            real,
            levels,
            are_classes,
            kernels,
        )
        detail[INNER][channels] = found.detail.reshape(len(channels), *known.shape[1:])
        smoothness[channels] = found.smoothness
        chance_fall[channels] = PARAMS.smooth_fall * found.smoothness + PARAMS.aligned_fall * guide.are_frames
        gain[channels] = found.gain[:, cells[0], cells[1]]
        sure = (
            (gain[channels] >= PARAMS.sure_gain) & (shown >= 0.5) & (guide.are_frames or found.smoothness < 1)
        )
        is_sure[channels] = sure
        if are_planes and found.smoothness < 1 and len(unsure := np.flatnonzero(~sure.all(axis=0))):
            targets -= detail[channels]
            places = np.s_[:, np.array(channels)[:, None], unsure]
            similar[places] = similar_pixels(planes[:, 0], targets, known[0], canvas.holes[unsure], kernels)
    return _Predicted(detail, seen, gain, is_sure, smoothness, chance_fall, *similar)


def _drop_wild(guides: Guides, canvas: Canvas, known: Floats, kernels: Kernels) -> None:
    """Make gaps of the places in holes where a guide is contradicted."""
    _, planes, real, sources, _ = guides
    like = canvas.planes[INNER].mean(axis=0)[None] if guides.are_frames else None
    grey = planes[:, 0] if planes.shape[1] == 1 else planes.mean(axis=1)
    if (wild := contradicted(grey, real, sources, known, like, kernels)) is None:
        return
    for number in np.flatnonzero(wild.any(axis=(1, 2))):
        kept = 1 - wild[number, None].astype(np.float32)
        planes[number] *= kept
        real[number] *= kept[0]
        close_gaps(planes[number], kept, kernels)


def refill(
    canvas: Canvas, values: Floats, chosen: Bools, options: Options, kernels: Kernels, scope: TaskScope
) -> tuple[Floats, Floats]:
    """The unguided fill of the chosen missing pixels and its variance, with the others' values as known."""
    rest = _with_known(canvas, values, ~chosen)
    variance = fill(rest, replace(options, return_error=True), kernels, scope)
    assert variance is not None
    return rest.flat.take(rest.holes, axis=1), variance


def _with_known(canvas: Canvas, values: Floats, settled: Bools) -> Canvas:
    """A copy in which the settled missing pixels are known, with their values."""
    rest = Canvas(canvas.planes.copy(), canvas.state.copy())
    rest.put(canvas.holes[settled], values[:, settled])
    rest.state.put(canvas.holes[settled], KNOWN)
    return rest


def wants_texture(canvas: Canvas, found: Estimate, options: Options, kernels: Kernels) -> Bools:
    """The pixels that get texture, by the options, if those that the guides gave count as known."""
    unguided = found.guided.mean(axis=0) < 0.5
    chosen = np.zeros_like(unguided)
    if options.texture not in (False, 0) and unguided.any():
        rest = Canvas(canvas.planes, canvas.state.copy())
        rest.state.put(canvas.holes[~unguided], KNOWN)
        holes = Holes(rest, PRESETS[options.quality].thin_depth, kernels)
        if (region := texture_region(holes, options.texture)) is not None:
            chosen[unguided] = region
    return chosen


def add_texture(
    canvas: Canvas, found: Estimate, chosen: Bools, options: Options, kernels: Kernels, scope: TaskScope
) -> None:
    if chosen.any():
        found.values[:, chosen], found.variance[:, chosen] = refill(
            canvas, found.values, chosen, replace(options, texture=True), kernels, scope.share(0)
        )
