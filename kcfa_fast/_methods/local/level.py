"""One level of the default method, from coarse to fine."""

from dataclasses import dataclass, replace

import numpy as np

from ..._canvas import SEEDED, VOID, Canvas
from ..._kernels import Kernels
from ..._threads import Crew
from ..._types import Bools, Floats
from .border import interpolated_shares, soft_at_border
from .error import Evidence
from .holes import Holes
from .interpolate import EXACT, ROUGH, Accuracy, halve_round, interpolate, interpolate_deep
from .limits import NEARBY_CELLS, within_known_range
from .model import Model
from .outliers import Surroundings
from .sheet import ERROR_TERMS, Sheet
from .smooth import Smoothness, measure_smoothness
from .targets import choose_efforts, place_targets, schedule

COARSE_SHARE = 0.25  # of the work, for all the coarser levels
SEAM = Accuracy(0.1, 30)  # the residual is small, and matters only near the rim


@dataclass(frozen=True)
class Estimator:
    """The least-error estimate."""

    axes: Floats
    model: Model
    assess: bool  # whether to gather evidence of the errors
    kernels: Kernels

    def fill(self, canvas: Canvas, holes: Holes, crew: Crew) -> Evidence | None:
        model, kernels = self.model, self.kernels
        extremes, surroundings = self._survey(canvas, holes)
        canvas.pull_push(kernels)
        smoothness = measure_smoothness(canvas, holes, self.axes, model, kernels, crew)
        coarse = None
        if surroundings and (self.assess or smoothness.exact[holes.seeded].min() < 1):
            coarse = self._seed(canvas, holes, smoothness, surroundings, crew.share(COARSE_SHARE))
            crew = crew.share(1 - COARSE_SHARE)
        start = self._smooth_start(canvas, holes, smoothness, crew)

        at_border = soft_at_border(canvas, holes, smoothness) if model.hedges_at_border else holes.pixels[:0]
        terms = ERROR_TERMS if self.assess else min(len(at_border), 1)
        sheet = Sheet(canvas, self.axes, smoothness.grid, extremes, model, terms, kernels)
        lone = sheet.penalty.take(holes.pixels) < 1 + model.hole_penalty * model.lone_crowding
        self._regress(sheet, holes, smoothness.exact < 1, lone, crew)

        values = self._blend(canvas, holes, sheet, smoothness, start, lone, crew)
        if len(at_border):
            shares = interpolated_shares(canvas, holes, at_border, sheet.distance, smoothness, kernels)
            self._mix_in_interpolation(canvas, holes, values, shares, crew)
        nearby = holes.sample(kernels.maximum(extremes, NEARBY_CELLS))
        if surroundings:
            nearby[:, holes.seeded.nonzero()[0]] = surroundings.bounds
        nearby[:, (smoothness.exact > 0).nonzero()[0]] = np.nan  # Smooth data may peak inside a hole.
        canvas.put(holes.pixels, within_known_range(values, extremes, nearby))
        if not self.assess:
            return None
        doubt = np.array([plane.take(holes.pixels) for plane in (*sheet.doubt, *sheet.distance)])
        share = np.float32(1 / len(values))  # the error is a mean over the channels
        return Evidence(
            canvas.state, holes, share * doubt, share * smoothness.third, smoothness.exact, coarse
        )

    def _survey(self, canvas: Canvas, holes: Holes) -> tuple[Floats, Surroundings | None]:
        """The extremes of each cell, and the range round the deep holes if there are any."""
        extremes = self.kernels.cell_extremes(canvas.planes, canvas.state)
        if not holes.any_deep:
            return extremes, None
        surroundings = Surroundings(extremes, holes.cells[holes.seeded], self.kernels)
        if surroundings.void_nearby_outliers(canvas):
            extremes = self.kernels.cell_extremes(canvas.planes, canvas.state)
        return extremes, surroundings

    def _seed(
        self, canvas: Canvas, holes: Holes, smoothness: Smoothness, surroundings: Surroundings, crew: Crew
    ) -> Evidence | None:
        """Start the deep holes from their fill at half the size."""
        seeded = holes.pixels[holes.seeded]
        state = canvas.state.copy()
        state.put(holes.pixels[~holes.seeded], VOID)
        strict = holes.pixels[holes.seeded & (smoothness.smooth > self.model.strict_gate)]
        coarse = halve_round(
            surroundings.without_outliers(Canvas(canvas.planes, state)), strict, self.kernels
        )
        model = self.model.coarser
        evidence = replace(self, model=model).fill(
            coarse, Holes(coarse, model.thin_depth, self.kernels), crew
        )
        self.kernels.enlarge(coarse.planes, canvas.planes, seeded)
        canvas.state.put(seeded, SEEDED)
        return evidence

    def _smooth_start(self, canvas: Canvas, holes: Holes, smoothness: Smoothness, crew: Crew) -> Floats:
        """Start the holes in smooth data from a biharmonic fill, and return every missing pixel's start."""
        rough = (smoothness.smooth > self.model.start_gate) > holes.seeded
        interpolate(canvas.planes, canvas.state, holes.pixels[rough], ROUGH, self.kernels, crew)
        exact = (smoothness.exact > 0) | ((smoothness.gentle > 0) > holes.seeded)
        if holes.any_deep and (exact & holes.seeded).any():
            interpolate_deep(canvas, holes.pixels[exact], self.kernels, crew)
        else:
            interpolate(canvas.planes, canvas.state, holes.pixels[exact], EXACT, self.kernels, crew)
        return canvas.flat.take(holes.pixels, axis=1)

    def _blend(
        self,
        canvas: Canvas,
        holes: Holes,
        sheet: Sheet,
        smoothness: Smoothness,
        start: Floats,
        lone: Bools,
        crew: Crew,
    ) -> Floats:
        """The regression's values, with its residual carried in from the rim, mixed with the smooth start."""
        model, smooth = self.model, smoothness.smooth
        values = canvas.flat.take(holes.pixels, axis=1)
        seam = ((smooth > model.seam_gate) | lone) > holes.deep
        if np.count_nonzero(seam):
            interpolate(sheet.residual, canvas.state, holes.pixels[seam], SEAM, self.kernels, crew)
            share = seam * (model.seam_share + (1 - model.seam_share) * smooth)
            values += share * sheet.residual.reshape(len(values), -1).take(holes.pixels, axis=1)
        kept = np.maximum(
            smoothness.gentle * ~holes.seeded * model.gentle_share, smooth * smooth * lone * model.lone_share
        )
        return values + np.maximum(kept, smoothness.exact) * (start - values)

    def _mix_in_interpolation(
        self, canvas: Canvas, holes: Holes, values: Floats, shares: Floats, crew: Crew
    ) -> None:
        chosen = (shares > 0).nonzero()[0]
        interpolate(canvas.planes, canvas.state, holes.pixels[chosen], EXACT, self.kernels, crew)
        values[:, chosen] += shares[chosen] * (canvas.flat[:, holes.pixels[chosen]] - values[:, chosen])

    def _regress(self, sheet: Sheet, holes: Holes, wanted: Bools, lone: Bools, crew: Crew) -> None:
        model, regressor = self.model, self.kernels.Regressor(sheet, self.model)
        places = holes.places.compress(wanted, axis=1)
        efforts = choose_efforts(holes.sample(sheet.spread), lone, model)[wanted]
        for sweep in range(model.passes if len(efforts) else 0):
            if sweep:
                sheet.confidence *= model.memory
            targets = place_targets(places, efforts, sheet.roles.shape, model, sweep)
            for tiles in schedule(targets, sheet.penalty, holes.squared_depth, model):
                crew.share(sum(map(len, tiles)) / len(targets) / model.passes).run(regressor.fill, tiles)
