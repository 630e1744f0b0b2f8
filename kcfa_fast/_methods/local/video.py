"""The default method for a frame of video: align its neighbours, and carry the last frame's fill along."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kcfa_fast._core.boxes import grow, within
from kcfa_fast._core.canvas import INNER, Canvas
from kcfa_fast._core.constants import CELL, KNOWN, PAD
from kcfa_fast._core.fork_safe import import_lazily
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Bools, Box, Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.guided.motion import optical_flows
from kcfa_fast._ops.guided.octaves import TINY, close_gaps
from kcfa_fast._ops.guided.params import PARAMS
from kcfa_fast._ops.value_range import within_known_range

from .guided import Estimate, Guides, add_texture, estimate_guided, refill, wants_texture

NOISE_SIGMA = 1.5  # removes most noise from a change between frames
MARGIN = 32  # round the holes, in which frames are aligned
LASTING = 0.25  # if no frame shows this share of the holes, their fill may be moved many times
SPLINE_REACH = 8  # pixels beyond which a spline's weights are negligible
NEAR_SIGMA = 4.0  # of the change round a hole


class Neighbour(NamedTuple):
    """Another frame, in the canvas's units and without its padding."""

    planes: Floats  # (C, H, W), and 0 in its gaps
    shown: Floats  # (1, H, W): 1 where it was observed or has been filled
    real: Floats  # (1, H, W): 1 where it was observed
    variance: Floats | None  # (1, H, W), of its fill; only the previous frame has it


class _Carried(NamedTuple):
    """The previous frame at this frame's N missing pixels."""

    values: Floats  # (C, N), in this frame's tones
    variance: Floats  # as it was
    gained: Floats  # by the move, apart from noise
    misfit: Floats  # the squared change between the frames round the hole, with their noise


def fill_frame(
    whole: Canvas,
    read: Callable[[Box], list[Neighbour]],
    options: Options,
    kernels: Kernels,
    scope: TaskScope,
) -> tuple[Floats, Floats]:
    """As `fill`. Returns the (C, N) variance, and the (N,) one by which the next frame weighs this fill.

    ``read`` gives the nearest frames in a box of the canvas, counted without its padding.
    """
    canvas, box = _near_holes(whole)
    neighbours = read(box)
    known = (canvas.state[INNER] == KNOWN).astype(np.float32)[None]
    pairs = _flows(canvas, known, neighbours, kernels) if neighbours else []
    rows, columns = canvas.hole_coordinates - PAD
    found, seen = None, np.zeros(len(rows), np.float32)
    if pairs:
        guides = _aligned(pairs, kernels)
        seen = guides.real[:, rows, columns].max(axis=0)
        found = estimate_guided(canvas, [guides], options, kernels, scope, is_video=True)
    if found is None:
        blank = np.zeros((len(canvas.planes), len(canvas.holes)), np.float32)
        plain = refill(canvas, blank, blank[0] == 0, replace(options, texture=False), kernels, scope)
        found = Estimate(*plain, blank, blank)
    textured, variance = wants_texture(whole, found, options, kernels), found.variance.mean(axis=0)

    for other, flow in pairs:
        if other.variance is not None and seen.min() < 0.5:
            carried = _carried(canvas, known, other, flow, float(seen.mean()) < 1 - LASTING, kernels)
            ratio = (carried.variance + carried.gained) / (variance + TINY)
            renewed = np.maximum(_renewal(carried, ratio, variance + TINY, textured), seen)
            found.values[...] = carried.values + renewed * (found.values - carried.values)
            factor = renewed + (1 - renewed) * np.minimum(ratio, PARAMS.stale + 1)
            found.variance[...] *= factor
            variance *= factor
            textured &= renewed > 0.5
    add_texture(whole, found, textured, options, kernels, scope)
    whole.put(whole.holes, within_known_range(found.values, kernels.cell_extremes(whole.planes, whole.state)))
    return found.variance, variance


def _near_holes(canvas: Canvas) -> tuple[Canvas, Box]:
    """The part that is aligned with other frames. Only texture needs a deep hole's wider context."""
    (top, left), (bottom, right) = (end(canvas.hole_coordinates, axis=1).tolist() for end in (np.min, np.max))
    shape = canvas.state[INNER].shape
    box = grow((slice(top - PAD, bottom + 1 - PAD), slice(left - PAD, right + 1 - PAD)), MARGIN, shape)
    known = canvas.state[INNER] == KNOWN
    if np.count_nonzero(known[box]) < min(MARGIN**2, int(np.count_nonzero(known))):
        return canvas, (slice(0, shape[0]), slice(0, shape[1]))
    return canvas.crop(within(box, (slice(-PAD, 0), slice(-PAD, 0)))), box


def _renewal(carried: _Carried, ratio: Floats, variance: Floats, textured: Bools) -> Floats:
    """The share of a new fill with that variance, against a carried one with ``ratio`` times as much."""
    stale = np.clip(ratio + carried.misfit / (2 * variance) - PARAMS.stale, 0, 1)
    changing = np.minimum(carried.gained / (PARAMS.changing * variance), 1)
    averaged = np.maximum(stale, PARAMS.new_share * changing * np.minimum(ratio, 1) ** 2)
    return np.where(textured, np.rint(stale), averaged)  # An average of textures would be a blur.


def _flows(
    canvas: Canvas, known: Floats, neighbours: list[Neighbour], kernels: Kernels
) -> list[tuple[Neighbour, Floats]]:
    """The neighbours that show the same scene, with the flow to each. Their gaps are closed."""
    grey = canvas.planes[INNER].mean(axis=0, keepdims=True) * known
    close_gaps(grey, known, kernels)
    frames = [(grey[0], known[0])]
    for other in neighbours:
        if not other.shown.all():
            close_gaps(other.planes, other.shown, kernels)
        other.real[:, [0, -1]] = other.real[:, :, [0, -1]] = 0  # Edges repeat, but show nothing beyond them.
        frames.append((other.planes.mean(axis=0), other.real[0]))
    flows, misfits = optical_flows(np.array(frames), kernels)
    return [
        (other, flow)
        for other, flow, misfit in zip(neighbours, flows, misfits, strict=True)
        if misfit < PARAMS.cut_misfit
    ]


def _aligned(pairs: list[tuple[Neighbour, Floats]], kernels: Kernels) -> Guides:
    planes = np.array([kernels.warp(other.planes, flow) for other, flow in pairs])
    real = np.concatenate([kernels.warp(other.real, flow) for other, flow in pairs])
    real = np.clip(1 - PARAMS.partly_real * (1 - real), 0, 1, out=real)
    return Guides(list(range(planes.shape[1])), planes, real, np.arange(len(real)), are_frames=True)


def _carried(
    canvas: Canvas, known: Floats, previous: Neighbour, flow: Floats, lasts: bool, kernels: Kernels
) -> _Carried:
    assert previous.variance is not None
    rows, columns = canvas.hole_coordinates - PAD
    rest = flow - np.rint(flow)
    flow = flow - rest * np.clip(2 - np.abs(rest) / PARAMS.still, 0, 1)
    planes = kernels.warp(previous.planes, flow)
    variance, shown = kernels.warp(np.concatenate([previous.variance, previous.shown]), flow)[
        :, rows, columns
    ]
    change = (canvas.planes[INNER] - planes) * known
    close_gaps(change, known, kernels)
    misfit = np.array(
        [np.square(kernels.blur(change, NOISE_SIGMA)).mean(axis=0), np.square(change).mean(axis=0)]
    )
    sample = misfit[:1, ::3, ::3][known[:, ::3, ::3] > 0]
    noise = np.median(sample) if len(sample) else 0
    misfit *= known
    close_gaps(misfit, known, kernels)
    near, whole = kernels.blur(misfit, NEAR_SIGMA)[:, rows, columns]
    gained = np.where(shown > 0.5, PARAMS.drift * np.maximum(near - PARAMS.noise_ratio * noise, 0), np.inf)
    values = _sampled(previous.planes, rows, columns, flow) if lasts else planes[:, rows, columns]
    return _Carried(values + change[:, rows, columns], np.maximum(variance, 0), gained, whole)


def _sampled(planes: Floats, rows: Pixels, columns: Pixels, flow: Floats) -> Floats:
    """The planes where the flow takes the pixels, by quintic splines; cubics blur what is moved often."""
    sample, pixels = import_lazily("scipy.ndimage").map_coordinates, np.array([rows, columns])
    moves = [sample(plane, (pixels + 0.5) / CELL - 0.5, order=1, mode="nearest") for plane in flow]
    places = np.clip(pixels + moves, 0, np.array(planes.shape[1:])[:, None] - 1)
    if (places == (whole := places.astype(np.intp))).all():
        return planes[:, whole[0], whole[1]]
    (top, left), (bottom, right) = (
        np.maximum(whole.min(axis=1) - SPLINE_REACH, 0),
        whole.max(axis=1) + SPLINE_REACH,
    )
    places -= [[top], [left]]
    return np.array(
        [sample(plane[top:bottom, left:right], places, order=5, mode="mirror") for plane in planes]
    )
