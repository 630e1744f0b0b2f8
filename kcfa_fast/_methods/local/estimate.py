"""The default method's first stage: the fill with the least error."""

from typing import NamedTuple

import numpy as np

from ..._canvas import Canvas
from ..._kernels import Kernels
from ..._threads import Crew
from ..._types import Bools, Floats
from ..axes import principal_axes
from .bands import group_channels
from .error import error_variance
from .holes import Holes
from .isolated import find_isolated, known_variance
from .level import Estimator
from .model import Model
from .plain import Boundaries

SHALLOWEST_PLAIN = 2  # no hole this shallow draws on anything beyond a margin as wide


class Assessment(NamedTuple):
    """What is known of the estimate at its N missing pixels."""

    variance: Floats  # (C, N), the expected squared error
    exact: Floats  # (C, N), the share of the estimate that is plain interpolation
    isolated: Bools  # (N,), whether the pixel's hole touches no known one


def estimate(
    canvas: Canvas, holes: Holes, model: Model, textured: bool, assess: bool, kernels: Kernels, crew: Crew
) -> Assessment | None:
    """Fill the canvas, one group of related channels at a time."""
    groups = group_channels(canvas)
    variance, exact = np.zeros((2, len(canvas.planes), len(holes.pixels) * assess), np.float32)
    seeds = holes.pixels[holes.squared_depth.take(holes.pixels) > SHALLOWEST_PLAIN**2]
    for channels, shares in groups:
        part = canvas if len(groups) == 1 else Canvas(canvas.planes[channels], canvas.state.copy())
        found = _estimate_together(part, holes, model, assess, kernels, crew.share(1 / len(groups)))
        if len(seeds):
            boundaries = Boundaries(part, seeds, kernels)
            boundaries.mend_small_strays()
            for pixels, crop in boundaries.plain_holes(textured):
                own_holes = Holes(crop, model.thin_depth, kernels)
                again = _estimate_together(crop, own_holes, model, assess, kernels, crew.share(0))
                part.put(pixels, crop.flat.take(own_holes.pixels, axis=1))
                if assess:
                    found[:, holes.pixels.searchsorted(pixels)] = again
        if part is not canvas:
            canvas.planes[channels] = part.planes
        if assess:
            variance[channels], exact[channels] = shares * found[0], found[1]
    if not assess:
        return None
    isolated = find_isolated(canvas, holes, kernels)
    if isolated.any():
        variance[:, isolated], exact[:, isolated] = known_variance(canvas), 0
    return Assessment(variance, exact, isolated)


def _estimate_together(
    canvas: Canvas, holes: Holes, model: Model, assess: bool, kernels: Kernels, crew: Crew
) -> Floats:
    """Returns the mean variance and the exact share as two rows, which are empty unless ``assess``."""
    estimator = Estimator(principal_axes(canvas, model.guides), model, assess, kernels)
    evidence = estimator.fill(canvas, holes, crew)
    if evidence is None:
        return np.empty((2, 0), np.float32)
    return np.array([error_variance(evidence, kernels).take(holes.pixels), evidence.exact])
