"""One level of the default method, from coarse to fine."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import EXCLUDED
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Array, Bools, Floats, Pixels
from kcfa_fast._kernels.arguments import RegressionBuffers, TargetPixels
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.biharmonic import EXACT, ROUGH, StoppingRule, interpolate, interpolate_deep
from kcfa_fast._ops.pyramid import downsample_round
from kcfa_fast._ops.robust_range import RobustRange

from .border import interpolated_shares, soft_at_border
from .buffers import ERROR_TERMS, allocate_buffers, survey
from .holes import Holes
from .params import LocalParams
from .smoothness import Smoothness, measure_smoothness
from .uncertainty import ErrorTerms

COARSE_SHARE = 0.25  # of the work, for all the coarser levels
SMOOTH = 0.5  # the smoothness from which interpolation gives the start, and is kept true at half the size
BATCH = 200  # targets in one call, which take a millisecond or more
SEAM = StoppingRule(0.1, 30)  # the residual is small, and matters only near the boundary


@dataclass(frozen=True)
class MultiscaleFill:
    """The least-error estimate."""

    axes: Floats
    params: LocalParams
    assess: bool  # whether to gather the error terms
    kernels: Kernels

    def fill(self, canvas: Canvas, holes: Holes, scope: TaskScope) -> ErrorTerms | None:
        params, kernels = self.params, self.kernels
        extremes, robust_range = self._known_range(canvas, holes)
        first = partial(self._first_fill, canvas, holes, robust_range, scope)
        started, surroundings = scope.both(first, partial(survey, canvas.state, extremes, params, kernels))
        smoothness, start, coarse = started
        scope = scope.share(1 - COARSE_SHARE * holes.any_deep)

        at_border = soft_at_border(canvas, holes, smoothness) if params.is_finest else holes.pixels[:0]
        terms = ERROR_TERMS if self.assess else min(len(at_border), 1)
        buffers = allocate_buffers(canvas, self.axes, smoothness.grid, surroundings, terms, kernels)
        isolated = buffers.penalty.take(holes.pixels) < 1 + params.hole_penalty * params.isolated_fraction
        wanted = (smoothness.exact < 1) & (holes.squared_depth <= params.deepest_target**2)
        self._regress(buffers, TargetPixels(holes.coordinates, holes.cells, wanted, isolated), scope)

        self._blend(canvas, holes, buffers, smoothness, start, isolated, scope)
        if len(at_border):
            shares = interpolated_shares(canvas, holes, at_border, buffers.distance, smoothness, kernels)
            self._mix_in_interpolation(canvas, holes.pixels[shares > 0], shares[shares > 0], scope)
        bounds, columns = surroundings.bounds, holes.cells.copy()
        if robust_range:
            bounds[:, -2:-1] = np.minimum(robust_range.bounds, bounds[:, -1:])
            columns[holes.seeded] = bounds.shape[1] - 2
        columns[smoothness.exact > 0] = bounds.shape[1] - 1  # Smooth data may peak inside a hole.
        kernels.clip_pixels(canvas.planes, holes.pixels, bounds, columns)
        if not self.assess:
            return None
        variance_terms = np.array(
            [plane.take(holes.pixels) for plane in (*buffers.variance_terms, *buffers.distance)]
        )
        share = np.float32(1 / len(canvas.planes))  # the error is a mean over the channels
        return ErrorTerms(
            canvas.state, holes, share * variance_terms, share * smoothness.third, smoothness.exact, coarse
        )

    def _first_fill(
        self, canvas: Canvas, holes: Holes, robust_range: RobustRange | None, scope: TaskScope
    ) -> tuple[Smoothness, Floats, ErrorTerms | None]:
        """Also returns every missing pixel's value, and the error terms of any coarser level."""
        self.kernels.pull_push(canvas.planes, canvas.state)
        smoothness = measure_smoothness(canvas, holes, self.axes, self.params, self.kernels, scope)
        coarse = None
        if robust_range and (self.assess or smoothness.exact[holes.seeded].min() < 1):
            coarse = self._seed(canvas, holes, smoothness, robust_range, scope.share(COARSE_SHARE))
        return smoothness, self._smooth_start(canvas, holes, smoothness, scope), coarse

    def _known_range(self, canvas: Canvas, holes: Holes) -> tuple[Floats, RobustRange | None]:
        """The extremes of each cell, and the range round the deep holes if there are any."""
        extremes = self.kernels.cell_extremes(canvas.planes, canvas.state)
        if not holes.any_deep:
            return extremes, None
        robust_range = RobustRange(extremes, holes.cells[holes.seeded], self.kernels)
        if robust_range.exclude_nearby_outliers(canvas):
            extremes = self.kernels.cell_extremes(canvas.planes, canvas.state)
        return extremes, robust_range

    def _seed(
        self,
        canvas: Canvas,
        holes: Holes,
        smoothness: Smoothness,
        robust_range: RobustRange,
        scope: TaskScope,
    ) -> ErrorTerms | None:
        """Start the deep holes from their fill at half the size."""
        seeded = holes.pixels[holes.seeded]
        state = canvas.state.copy()
        state.put(holes.pixels[~holes.seeded], EXCLUDED)
        strict = holes.pixels[holes.seeded & (smoothness.smooth > SMOOTH)]
        coarse = downsample_round(
            robust_range.without_outliers(Canvas(canvas.planes, state)), strict, self.kernels
        )
        params = self.params.coarser
        terms = replace(self, params=params).fill(
            coarse, Holes(coarse, params.thin_depth, self.kernels), scope
        )
        self.kernels.upsample(coarse.planes, canvas.planes, seeded)
        return terms

    def _smooth_start(self, canvas: Canvas, holes: Holes, smoothness: Smoothness, scope: TaskScope) -> Floats:
        """Start the holes in smooth data from a biharmonic fill, and return every missing pixel's start."""
        rough = ((smoothness.smooth > SMOOTH) | (not self.params.is_finest)) & ~holes.seeded
        rough &= ~smoothness.interpolated
        interpolate(canvas.planes, canvas.state, holes.pixels[rough], ROUGH, self.kernels, scope)
        exact = smoothness.exact > 0
        if holes.any_deep and (exact & holes.seeded).any():
            interpolate_deep(canvas, holes.pixels[exact], self.kernels, scope)
        else:
            interpolate(canvas.planes, canvas.state, holes.pixels[exact], EXACT, self.kernels, scope)
        return canvas.flat.take(holes.pixels, axis=1)

    def _blend(
        self,
        canvas: Canvas,
        holes: Holes,
        buffers: RegressionBuffers,
        smoothness: Smoothness,
        start: Floats,
        isolated: Bools,
        scope: TaskScope,
    ) -> None:
        """Carry the regression's residual into the holes, and mix in the smooth start."""
        params, smooth = self.params, smoothness.smooth
        seam = ((smooth > SMOOTH) | isolated) & ~holes.deep
        interpolate(buffers.residual, canvas.state, holes.pixels[seam], SEAM, self.kernels, scope)
        shares = params.residual_share + (1 - params.residual_share) * smooth
        kept = np.maximum(smooth**2 * isolated * params.isolated_share, smoothness.exact)
        self.kernels.mix_pixels(canvas.planes, holes.pixels, buffers.residual, shares, start, kept)

    def _mix_in_interpolation(self, canvas: Canvas, pixels: Pixels, shares: Floats, scope: TaskScope) -> None:
        values = canvas.flat.take(pixels, axis=1)
        interpolate(canvas.planes, canvas.state, pixels, EXACT, self.kernels, scope)
        canvas.put(pixels, values + shares * (canvas.flat.take(pixels, axis=1) - values))

    def _regress(self, buffers: RegressionBuffers, holes: TargetPixels, scope: TaskScope) -> None:
        params = self.params
        regressor = self.kernels.PatchRegressor(buffers, params.tables, params.regression)
        for sweep in range(params.passes):
            if sweep:
                buffers.confidence[...] *= params.memory
            rounds = self.kernels.plan_targets(holes, buffers.spread, buffers.penalty, params.targets, sweep)
            for tiles in rounds:
                scope.share(1 / len(rounds) / params.passes).run(
                    regressor.fill, _batches(tiles, scope.threads)
                )


def _batches(tiles: list[Array], threads: int) -> list[Array]:
    """Tiles in falling order of size, joined into batches of about one size. Each call takes the GIL."""
    count = threads * (sum(map(len, tiles)) // (threads * BATCH) + 1)
    batches: list[list[Array]] = [[] for _ in tiles[:count]]
    sizes = [0] * len(batches)
    for tile in tiles:
        least = sizes.index(min(sizes))
        batches[least].append(tile)
        sizes[least] += len(tile)
    return [np.concatenate(batch) for batch in batches]
