"""One level of the default method, from coarse to fine."""

from dataclasses import dataclass, replace

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import EXCLUDED, KNOWN, SEEDED
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Bools, Floats
from kcfa_fast._kernels.arguments import RegressionBuffers
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.biharmonic import EXACT, ROUGH, StoppingRule, interpolate, interpolate_deep
from kcfa_fast._ops.pyramid import downsample_round, pull_push
from kcfa_fast._ops.robust_range import RobustRange
from kcfa_fast._ops.value_range import NEARBY_CELLS, within_known_range

from .border import interpolated_shares, soft_at_border
from .buffers import ERROR_TERMS, allocate_buffers
from .holes import Holes
from .params import LocalParams
from .smoothness import Smoothness, measure_smoothness
from .targets import choose_searches, place_targets, schedule
from .uncertainty import ErrorTerms

COARSE_SHARE = 0.25  # of the work, for all the coarser levels
SMOOTH = 0.5  # the smoothness from which interpolation gives the start, and is kept true at half the size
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
        pull_push(canvas, kernels)
        smoothness = measure_smoothness(canvas, holes, self.axes, params, kernels, scope)
        coarse = None
        if robust_range and (self.assess or smoothness.exact[holes.seeded].min() < 1):
            coarse = self._seed(canvas, holes, smoothness, robust_range, scope.share(COARSE_SHARE))
            scope = scope.share(1 - COARSE_SHARE)
        start = self._smooth_start(canvas, holes, smoothness, scope)

        at_border = soft_at_border(canvas, holes, smoothness) if params.is_finest else holes.pixels[:0]
        terms = ERROR_TERMS if self.assess else min(len(at_border), 1)
        buffers = allocate_buffers(canvas, self.axes, smoothness.grid, extremes, params, terms, kernels)
        isolated = buffers.penalty.take(holes.pixels) < 1 + params.hole_penalty * params.isolated_fraction
        wanted = smoothness.exact < 1
        if holes.any_deep:
            reach = params.deepest_target
            wanted &= (
                kernels.squared_distance(canvas.state == KNOWN, reach + 1).take(holes.pixels) <= reach**2
            )
        self._regress(buffers, holes, wanted, isolated, scope)

        values = self._blend(canvas, holes, buffers, smoothness, start, isolated, scope)
        if len(at_border):
            shares = interpolated_shares(canvas, holes, at_border, buffers.distance, smoothness, kernels)
            self._mix_in_interpolation(canvas, holes, values, shares, scope)
        nearby = holes.sample(kernels.maximum(extremes, NEARBY_CELLS))
        if robust_range:
            nearby[:, holes.seeded.nonzero()[0]] = robust_range.bounds
        nearby[:, (smoothness.exact > 0).nonzero()[0]] = np.nan  # Smooth data may peak inside a hole.
        canvas.put(holes.pixels, within_known_range(values, extremes, nearby))
        if not self.assess:
            return None
        variance_terms = np.array(
            [plane.take(holes.pixels) for plane in (*buffers.variance_terms, *buffers.distance)]
        )
        share = np.float32(1 / len(values))  # the error is a mean over the channels
        return ErrorTerms(
            canvas.state, holes, share * variance_terms, share * smoothness.third, smoothness.exact, coarse
        )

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
        canvas.state.put(seeded, SEEDED)
        return terms

    def _smooth_start(self, canvas: Canvas, holes: Holes, smoothness: Smoothness, scope: TaskScope) -> Floats:
        """Start the holes in smooth data from a biharmonic fill, and return every missing pixel's start."""
        rough = ((smoothness.smooth > SMOOTH) | (not self.params.is_finest)) & ~holes.seeded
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
    ) -> Floats:
        """The regression's values, with its residual carried into the holes, mixed with the smooth start."""
        values = canvas.flat.take(holes.pixels, axis=1)
        seam = ((smoothness.smooth > SMOOTH) | isolated) & ~holes.deep
        if np.count_nonzero(seam):
            interpolate(buffers.residual, canvas.state, holes.pixels[seam], SEAM, self.kernels, scope)
            share = self.params.residual_share + (1 - self.params.residual_share) * smoothness.smooth
            values += share * buffers.residual.reshape(len(values), -1).take(holes.pixels, axis=1)
        kept = smoothness.smooth**2 * isolated * self.params.isolated_share
        return values + np.maximum(kept, smoothness.exact) * (start - values)

    def _mix_in_interpolation(
        self, canvas: Canvas, holes: Holes, values: Floats, shares: Floats, scope: TaskScope
    ) -> None:
        chosen = (shares > 0).nonzero()[0]
        interpolate(canvas.planes, canvas.state, holes.pixels[chosen], EXACT, self.kernels, scope)
        values[:, chosen] += shares[chosen] * (canvas.flat[:, holes.pixels[chosen]] - values[:, chosen])

    def _regress(
        self, buffers: RegressionBuffers, holes: Holes, wanted: Bools, isolated: Bools, scope: TaskScope
    ) -> None:
        params = self.params
        regressor = self.kernels.PatchRegressor(buffers, params.tables, params.regression)
        places = holes.coordinates.compress(wanted, axis=1)
        searches = choose_searches(holes.sample(buffers.spread), isolated, params)[wanted]
        for sweep in range(params.passes if len(searches) else 0):
            if sweep:
                buffers.confidence[...] *= params.memory
            targets = place_targets(places, searches, buffers.weight_classes.shape, params, sweep)
            for tiles in schedule(targets, buffers.penalty, params):
                scope.share(sum(map(len, tiles)) / len(targets) / params.passes).run(regressor.fill, tiles)
