"""Holes that touch no known pixel, as when ``source`` lies elsewhere. Nothing can be continued into them."""

import numpy as np

from kcfa_fast._core.boxes import bounding_box
from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import EXCLUDED, KNOWN
from kcfa_fast._core.types import Bools, Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels

from .holes import Holes


def find_unbounded(canvas: Canvas, holes: Holes, kernels: Kernels) -> Bools:
    """Which missing pixels belong to such holes."""
    flags = np.zeros(len(holes.pixels), bool)
    if (canvas.state == EXCLUDED).any():
        members, starts, _, ends = kernels.connected_holes(canvas.state, holes.pixels)
        flags[holes.pixels.searchsorted(members[np.repeat(np.diff(ends) == 0, np.diff(starts))])] = True
    return flags


def known_variance(canvas: Canvas) -> Floats:
    """The error of any guess there, for each channel, as (C, 1)."""
    return canvas.planes[:, canvas.state == KNOWN].var(axis=1, keepdims=True)


def mirror_known(canvas: Canvas, pixels: Pixels) -> Bools:
    """Tile the pixels with the canvas's known part, and return those that become known by that.

    From a flat estimate, the texture pass would copy only the flattest patches.
    """
    box = bounding_box(canvas.state == KNOWN, (slice(0, None), slice(0, None)))
    places = canvas.coordinates(pixels)
    for lines, side in zip(places, box, strict=True):
        length = side.stop - side.start
        phase = (lines - lines.min()) % (2 * length)
        lines[:] = side.start + np.minimum(phase, 2 * length - 1 - phase)
    canvas.put(pixels, canvas.planes[:, places[0], places[1]])
    copied = canvas.state[places[0], places[1]] == KNOWN
    canvas.state.put(pixels[copied], KNOWN)
    return copied
