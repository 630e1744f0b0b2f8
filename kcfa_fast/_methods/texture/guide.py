"""What the texture pass aims at, at each level of its pyramid."""

from dataclasses import dataclass

import numpy as np

from ..._canvas import KNOWN, OUTSIDE, VOID, Canvas
from ..._kernels import Kernels
from ..._types import Bools, Bytes, Floats
from .style import STYLE

MAX_DEPTH = 127  # that the distance kernel can measure
FEWEST_COUNTED = 0.05  # the share of whole stencils under which an energy is mostly chance
LEAST_KNOWN = 0.05  # the share of known pixels round one that is copied; a guess among guesses is no texture
WHOLE = 0.99  # a block's mean of flags is 1, to rounding, only if all are set


@dataclass(frozen=True)
class Guide:
    stack: Floats  # the features; then depth, predicted error, and the flags of ``zone`` and ``usable``
    colours: int  # the features are this many principal colours, then three gradient energies
    state: Bytes  # KNOWN but for the padding

    @classmethod
    def of(cls, canvas: Canvas, zone: Bools, axes: Floats, error: Floats, kernels: Kernels) -> "Guide":
        colours = kernels.project(axes, canvas.planes)
        usable = (canvas.state < VOID) & ~zone
        depth = np.sqrt(kernels.squared_distance(usable, MAX_DEPTH), dtype=np.float32)
        known = (canvas.state == KNOWN).astype(np.float32)
        usable &= kernels.blur(known[None], STYLE.energy_sigma)[0] > LEAST_KNOWN
        energies = _energies(colours[0], canvas.state, zone, kernels)
        planes = [*colours, *energies, depth * zone, error, zone, usable]
        stack = np.empty((len(planes), *zone.shape), np.float32)
        for number, plane in enumerate(planes):  # one at a time, so that Ctrl-C is answered
            stack[number] = plane
        return cls(stack, len(colours), (canvas.state == OUTSIDE) * np.uint8(OUTSIDE))

    def halved(self, kernels: Kernels) -> "Guide":
        coarse = Canvas(self.stack, self.state).halved(kernels)[0]
        return Guide(coarse.planes, self.colours, coarse.state)

    @property
    def features(self) -> Floats:
        return self.stack[:-4]

    @property
    def depth(self) -> Floats:
        """In pixels of the full size."""
        return self.stack[-4]

    @property
    def error(self) -> Floats:
        return self.stack[-3]

    @property
    def zone(self) -> Bools:
        """The pixels that get texture."""
        return self.stack[-2] > 0

    @property
    def usable(self) -> Bools:
        """The pixels that may be copied."""
        return self.stack[-1] > WHOLE


def _energies(plane: Floats, state: Bytes, zone: Bools, kernels: Kernels) -> Floats:
    """The local mean sizes of the two slopes and the curvature of known pixels, carried on into the holes."""
    counted = kernels.squared_distance(state != KNOWN, 2) > 1
    terms = np.zeros((4, *plane.shape), np.float32)
    above, below, left, right = plane[:-2, 1:-1], plane[2:, 1:-1], plane[1:-1, :-2], plane[1:-1, 2:]
    terms[1:, 1:-1, 1:-1] = (
        below - above,
        right - left,
        (above + below) + (left + right) - 4 * plane[1:-1, 1:-1],
    )
    terms[0] = 2 / STYLE.energy_weight  # the differences span two pixels
    np.abs(terms, out=terms)
    terms *= counted
    terms = kernels.blur(terms, STYLE.energy_sigma)
    least = np.float32(FEWEST_COUNTED * 2 / STYLE.energy_weight)
    terms[1:] /= np.maximum(terms[0], least)
    Canvas(terms[1:], state).spread((terms[0] > least) & ~zone & (state != OUTSIDE), kernels)
    return terms[1:]
