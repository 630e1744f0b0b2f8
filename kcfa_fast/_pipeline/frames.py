"""Reading the frames or dates that are near a region's own, in its canvas's units."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kcfa_fast._core.canvas import INNER
from kcfa_fast._core.types import Array, Bools, Box, Floats
from kcfa_fast._methods.local.video import Neighbour

from .classes import Indicators
from .normalisation import LARGEST, RegionNormaliser
from .observation import Observation
from .window import Window


def read_neighbours(
    window: Window,
    channels: list[int],
    coding: RegionNormaliser | Indicators,
    own: Observation,
    others: Sequence[Observation],
    box: Box,
) -> list[Neighbour]:
    """The other frames in a box of the window."""
    window = Window(window.rows[box[0]], window.columns[box[1]])
    previous = max((other for other in others if other.time < own.time), key=lambda o: o.time, default=None)
    neighbours = []
    for other in others:
        there = _followed(window, own, other)
        values, real, shown = other.read(there, channels)
        if there is not window:
            rows, columns = (
                (lines >= 0) & (lines < side) for lines, side in zip(there.lines, own.shape, strict=False)
            )
            real, shown = (flags & rows[:, None] & columns for flags in (real, shown))
        if not shown.any():
            continue
        planes, variance = coding.planes(values, shown), None
        if other is previous:
            rms, rounding = _kept(other, there, channels) / coding.unit
            variance = np.square(np.minimum(rms[:1], LARGEST), dtype=np.float32)
            planes += (
                np.clip(rounding * shown, -LARGEST, LARGEST) if isinstance(coding, RegionNormaliser) else 0
            )
        flags = np.array([[shown], [real]], np.float32)
        neighbours.append(Neighbour(planes, flags[0], flags[1], variance))
    return neighbours


def to_keep(coding: RegionNormaliser | Indicators, filled: Floats, values: Array, variance: Floats) -> Array:
    """What the next frame needs of a fill, as (2, C, N): its RMS error, and what rounding took from it.

    Without that, a carried fill could not follow a slow fade.
    """
    kept = np.zeros((2, *values.shape))
    kept[0] = np.sqrt(variance)
    if isinstance(coding, RegionNormaliser) and values.dtype.kind != "f":
        kept[1] = filled - coding.planes(values.T[None], np.ones((1, values.shape[1]), bool))[:, 0]
    with np.errstate(over="ignore"):
        return kept * coding.unit


def _followed(window: Window, own: Observation, other: Observation) -> Window:
    """The window, or its place in the other frame if the camera has moved further than a flow can follow."""
    if own.thumbnail is None or other.thumbnail is None:
        return window
    down, across = own.thumbnail.shift_to(other.thumbnail, window.lines)
    return Window(window.rows + down, window.columns + across) if down or across else window


def read_between(
    window: Window,
    channels: list[int],
    coding: RegionNormaliser | Indicators,
    own: Observation,
    dates: Sequence[Observation],
) -> tuple[Floats, Bools]:
    """Each pixel interpolated between the nearest dates that show it, and whether any does."""
    total = np.zeros(coding.canvas.planes[INNER].shape, np.float32)
    mass = np.zeros(total.shape[1:], np.float32)
    farthest = max(abs(date.time - own.time) for date in dates) or 1
    for is_before in True, False:
        waiting = np.ones(mass.shape, bool)
        for date in dates:
            if (date.time < own.time) == is_before and waiting.any():
                values, real, _ = date.read(window, channels)
                weight = (real & waiting) / np.float32(abs(date.time - own.time) / farthest + 1e-6)
                total += weight * coding.planes(values, real)
                mass += weight
                waiting &= ~real
    total /= np.maximum(mass, 0.5)
    return total, mass > 0


def _kept(frame: Observation, window: Window, channels: list[int]) -> Array:
    """`to_keep` of the frame's fills, as (2, C, H, W)."""
    planes = np.zeros((2, len(channels), len(window.rows), len(window.columns)))
    for row, channel in enumerate(channels):
        for result in frame.results_in(window, frame.group_of[channel]):
            assert result.kept is not None
            fill = replace(result.fill, values=result.kept[:, result.fill.channels.index(channel)])
            fill.overlay(
                window, frame.shape, np.moveaxis(planes[:, row], 0, 2), np.empty(planes.shape[2:], bool)
            )
    return planes
