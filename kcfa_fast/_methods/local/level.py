"""One level of the default method, from coarse to fine."""

import numpy as np

from ..._canvas import SEEDED, VOID, Canvas
from ..._kernels import Kernels
from ..._threads import Crew
from ..._types import Bools, Floats
from .error import Evidence
from .holes import Holes
from .model import Model
from .sheet import Sheet
from .smooth import Accuracy, interpolate, smooth_start
from .targets import place_targets, schedule

COARSE_SHARE = 0.25  # of the work, for all the coarser levels
SEAM = Accuracy(0.1, 30)  # the residual is small, and matters only near the rim
NEARBY_CELLS = 6  # a fill stays within the range of the known pixels this near
INSIDE = np.float32(1 - 2.0**-22)  # draws a limit in by more than the conversion to float32 moved it


def fill_level(canvas: Canvas, axes: Floats, model: Model, assess: bool, kernels: Kernels, crew: Crew) -> Evidence | None:
    """Fill the holes; with ``assess``, also gather evidence of the errors."""
    holes = Holes(canvas, model.thin_depth, kernels)
    canvas.pull_push(kernels)
    coarse = None
    if holes.deep.any():
        coarse = _seed(canvas, holes, axes, model, assess, kernels, crew.share(COARSE_SHARE))
        crew = crew.share(1 - COARSE_SHARE)
    smoothness = smooth_start(canvas, holes, axes, model, kernels, crew)
    start = canvas.flat.take(holes.pixels, axis=1)
    smooth, gentle, exact, third = (holes.sample(grid) for grid in smoothness)

    extremes = kernels.cell_extremes(canvas.planes, canvas.state)
    sheet = Sheet(canvas, axes, smoothness.smooth, extremes, model, assess, kernels)
    _regress(sheet, holes, exact < 1, model, kernels, crew)

    interpolate(sheet.residual, canvas.state, holes.pixels[~holes.deep], SEAM, kernels, crew)
    values = sheet.residual.reshape(len(start), -1).take(holes.pixels, axis=1)
    values *= model.seam_share + (1 - model.seam_share) * smooth
    values += canvas.flat.take(holes.pixels, axis=1)
    values += np.maximum(exact, ~holes.seeded * model.gentle_share * gentle) * (start - values)
    canvas.flat[:, holes.pixels] = _clamp(values, extremes, holes, holes.seeded | (exact > 0), kernels)
    if not assess:
        return None
    doubt = sheet.doubt.reshape(len(sheet.doubt), -1).take(holes.pixels, axis=1) / len(start)
    return Evidence(canvas.state, holes, doubt, third / len(start), exact, coarse)


def _seed(canvas: Canvas, holes: Holes, axes: Floats, model: Model, assess: bool, kernels: Kernels, crew: Crew) -> Evidence | None:
    """Start the deep holes from their fill at half the size."""
    seeded = holes.pixels[holes.seeded]
    state = canvas.state.copy()
    state.put(holes.pixels[~holes.seeded], VOID)
    coarse = Canvas(canvas.planes, state).halved(kernels)[0]
    evidence = fill_level(coarse, axes, model, assess, kernels, crew)
    kernels.enlarge(coarse.planes, canvas.planes, seeded)
    canvas.state.put(seeded, SEEDED)
    return evidence


def _regress(sheet: Sheet, holes: Holes, wanted: Bools, model: Model, kernels: Kernels, crew: Crew) -> None:
    regressor = kernels.Regressor(sheet, model)
    for sweep in range(model.passes):
        if sweep:
            sheet.confidence[:] = 0
        y, x = place_targets(holes.rows[wanted], holes.columns[wanted], model, sweep)
        for tiles in schedule(y, x, sheet.crowding, holes.squared_depth, model):
            crew.share(sum(map(len, tiles)) / len(y) / model.passes).run(regressor.fill, tiles)


def _clamp(values: Floats, extremes: Floats, holes: Holes, wide: Bools, kernels: Kernels) -> Floats:
    """Keep values in the range of the known pixels nearby, or of the whole region where ``wide``."""
    overall = extremes.max(axis=(1, 2))[:, None] * INSIDE
    nearby = np.minimum(holes.sample(kernels.maximum(extremes, NEARBY_CELLS)), overall)
    limits = np.where(wide, overall, nearby)
    return np.minimum(np.maximum(values, -limits[len(values) :]), limits[: len(values)])
