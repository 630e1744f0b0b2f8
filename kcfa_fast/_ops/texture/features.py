"""What the texture pass aims at, at each level of its pyramid."""

from dataclasses import dataclass

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import ENERGIES, EXCLUDED, KNOWN, OUTSIDE
from kcfa_fast._core.types import Bools, Bytes, Floats
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.pyramid import downsampled, spread_from

from .params import PARAMS

MAX_DEPTH = 127  # that the distance kernel can measure
FEWEST_COUNTED = 0.05  # the share of whole stencils under which an energy is mostly chance
LEAST_KNOWN = 0.05  # the share of known pixels round one that is copied; a guess among guesses is no texture
WHOLE = 0.99  # a block's mean of flags is 1, to rounding, only if all are set


@dataclass(frozen=True)
class FeatureLevel:
    stack: Floats  # the planes below, in one block that is downsampled at once
    colours: int
    state: Bytes  # KNOWN but for the padding
    features: Floats  # ``colours`` principal colours, then the gradient energies
    depth: Floats  # in pixels of the full size
    error: Floats  # as predicted
    target_region: Bools  # the pixels that get texture
    usable: Bools  # the pixels that may be copied

    @classmethod
    def _of_stack(cls, stack: Floats, colours: int, state: Bytes) -> "FeatureLevel":
        features, (depth, error, target_region, usable) = np.split(stack, [colours + ENERGIES])
        return cls(stack, colours, state, features, depth, error, target_region > 0, usable > WHOLE)

    @classmethod
    def of(
        cls, canvas: Canvas, target_region: Bools, axes: Floats, error: Floats, kernels: Kernels
    ) -> "FeatureLevel":
        colours = kernels.project(axes, canvas.planes)
        usable = (canvas.state < EXCLUDED) & ~target_region
        depth = np.sqrt(kernels.squared_distance(usable, MAX_DEPTH), dtype=np.float32)
        known = (canvas.state == KNOWN).astype(np.float32)
        usable &= kernels.blur(known[None], PARAMS.energy_sigma)[0] > LEAST_KNOWN
        energies = _energies(colours[0], canvas.state, target_region, kernels)
        planes = [*colours, *energies, depth * target_region, error, target_region, usable]
        stack = np.empty((len(planes), *target_region.shape), np.float32)
        for number, plane in enumerate(planes):  # one at a time, so that Ctrl-C is answered
            stack[number] = plane
        return cls._of_stack(stack, len(colours), (canvas.state == OUTSIDE) * np.uint8(OUTSIDE))

    def downsampled(self, kernels: Kernels) -> "FeatureLevel":
        coarse = downsampled(Canvas(self.stack, self.state), kernels)[0]
        return self._of_stack(coarse.planes, self.colours, coarse.state)


def _energies(plane: Floats, state: Bytes, target_region: Bools, kernels: Kernels) -> Floats:
    """The local mean sizes of the two slopes and the curvature of known pixels, carried on into the holes."""
    counted = kernels.squared_distance(state != KNOWN, 2) > 1
    terms = np.zeros((4, *plane.shape), np.float32)
    above, below, left, right = plane[:-2, 1:-1], plane[2:, 1:-1], plane[1:-1, :-2], plane[1:-1, 2:]
    terms[1:, 1:-1, 1:-1] = (
        below - above,
        right - left,
        (above + below) + (left + right) - 4 * plane[1:-1, 1:-1],
    )
    terms[0] = 2 / PARAMS.energy_weight  # the differences span two pixels
    np.abs(terms, out=terms)
    terms *= counted
    terms = kernels.blur(terms, PARAMS.energy_sigma)
    least = np.float32(FEWEST_COUNTED * 2 / PARAMS.energy_weight)
    terms[1:] /= np.maximum(terms[0], least)
    spread_from(Canvas(terms[1:], state), (terms[0] > least) & ~target_region & (state != OUTSIDE), kernels)
    return terms[1:]
