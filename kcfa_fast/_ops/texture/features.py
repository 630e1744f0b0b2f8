"""What the texture pass aims at, at each level of its pyramid."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from kcfa_fast._core.canvas import INNER, Canvas
from kcfa_fast._core.constants import ENERGIES, EXCLUDED, KNOWN, MAX_DISTANCE, OUTSIDE
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Bools, Bytes, Floats
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.pyramid import downsampled, spread_from
from kcfa_fast._ops.reduced import WHOLE

from .params import PARAMS

FEWEST_COUNTED = 0.05  # the share of whole stencils under which an energy is mostly chance
LEAST_KNOWN = 0.05  # the share of known pixels round one that is copied; a guess among guesses is no texture


@dataclass(frozen=True)
class FeatureLevel:
    stack: Floats  # the planes below, in one block that is downsampled at once
    colours: int
    state: Bytes  # KNOWN but for the padding
    features: Floats  # ``colours`` principal colours, then the gradient energies
    depth: Floats  # in pixels of the full size
    error: Floats  # as predicted
    target_region: Bools  # the pixels that get texture
    usable: Bools  # the pixels that are known well enough to match
    copyable: Bools  # and those of them that may be copied
    is_chosen: bool  # whether the user chose those, so that all their tones must be shifted
    openness: float  # 1 if much of the target region's outline is the image's edge, and 0 if none is
    repeats: bool  # whether the target region holds shifted pieces of a pattern, and not an estimate

    @classmethod
    def _of_stack(
        cls, stack: Floats, colours: int, state: Bytes, openness: float, repeats: bool
    ) -> FeatureLevel:
        features, (depth, error, target_region, *flags) = np.split(stack, [colours + ENERGIES])
        usable, copyable = flags[0] > WHOLE, flags[-1] > WHOLE
        return cls(
            stack,
            colours,
            state,
            features,
            depth,
            error,
            target_region > 0,
            usable,
            copyable,
            len(flags) > 1,
            openness,
            repeats,
        )

    @classmethod
    def of(
        cls,
        canvas: Canvas,
        target_region: Bools,
        axes: Floats,
        error: Floats,
        kernels: Kernels,
        scope: TaskScope,
        copyable: Bools | None = None,
        repeats: bool = False,
    ) -> FeatureLevel:
        colours, flags = kernels.project(axes, canvas.planes), 2 if copyable is None else 3
        stack = np.empty((len(axes) + ENERGIES + 2 + flags, *target_region.shape), np.float32)
        own_colours, energies, rest = np.split(stack, [len(axes), len(axes) + ENERGIES])
        scope.both(
            partial(_set_energies, energies, colours[0], canvas.state, target_region, kernels),
            partial(_set_others, rest, canvas.state, target_region, error, copyable, kernels),
        )
        own_colours[:] = colours
        state = (canvas.state == OUTSIDE) * np.uint8(OUTSIDE)
        return cls._of_stack(
            stack, len(colours), state, _openness(target_region) * (copyable is None), repeats
        )

    @cached_property
    def usual_slope(self) -> float:
        """The median of the two slopes' energies, summed."""
        return float(np.median(self.features[-ENERGIES:-1, ::8, ::8].sum(axis=0)))

    def downsampled(self, kernels: Kernels) -> FeatureLevel:
        coarse = downsampled(Canvas(self.stack, self.state), kernels)
        return self._of_stack(coarse.planes, self.colours, coarse.state, self.openness, self.repeats)


def _openness(target_region: Bools) -> float:
    outline = target_region[1:] != target_region[:-1], target_region[:, 1:] != target_region[:, :-1]
    inner = target_region[INNER]
    on_edge = sum(np.count_nonzero(line) for line in (inner[0], inner[-1], inner[:, 0], inner[:, -1]))
    return min(float(on_edge / sum(map(np.count_nonzero, outline))) / PARAMS.open_share, 1)


def _set_others(
    out: Floats, state: Bytes, target_region: Bools, error: Floats, copyable: Bools | None, kernels: Kernels
) -> None:
    """The planes that follow the features."""
    usable = (state < EXCLUDED) & ~target_region
    np.sqrt(kernels.squared_distance(usable, MAX_DISTANCE) * target_region, out=out[0], dtype=np.float32)
    usable &= kernels.blur((state == KNOWN).astype(np.float32)[None], PARAMS.energy_sigma)[0] > LEAST_KNOWN
    out[1], out[2], out[3] = error, target_region, usable
    if copyable is not None:
        out[4] = usable & copyable


def _set_energies(out: Floats, plane: Floats, state: Bytes, target_region: Bools, kernels: Kernels) -> None:
    """The local mean sizes of the two slopes and the curvature of known pixels, carried on into the holes."""
    counted = kernels.squared_distance(state != KNOWN, 2) > 1
    terms = np.zeros((4, *plane.shape), np.float32)
    above, below, left, right = plane[:-2, 1:-1], plane[2:, 1:-1], plane[1:-1, :-2], plane[1:-1, 2:]
    down, across, bend = terms[1:, 1:-1, 1:-1]
    np.subtract(below, above, out=down)
    np.subtract(right, left, out=across)
    np.subtract((above + below) + (left + right), 4 * plane[1:-1, 1:-1], out=bend)
    terms[0] = 2 / PARAMS.energy_weight  # the differences span two pixels
    np.abs(terms, out=terms)
    terms *= counted.astype(np.float32)
    terms = kernels.blur(terms, PARAMS.energy_sigma)
    least = np.float32(FEWEST_COUNTED * 2 / PARAMS.energy_weight)
    np.divide(terms[1:], np.maximum(terms[0], least), out=out)
    spread_from(Canvas(out, state), (terms[0] > least) & ~target_region & (state != OUTSIDE), kernels)
