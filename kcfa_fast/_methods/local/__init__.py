"""The default method: kernel ridge regression of each patch on its nearest patches, then texture."""

import numpy as np

from ..._canvas import KNOWN, Canvas
from ..._kernels import Kernels
from ..._options import Options
from ..._threads import Crew
from ..._types import Bools, Floats
from ..axes import principal_axes
from ..texture import synthesise
from .error import error_variance
from .holes import Holes
from .level import Estimator
from .limits import within_known_range
from .model import MODELS
from .outliers import Surroundings

COLOURS = 3  # principal components that the texture pass compares
TEXTURE_DEPTH = 10  # in a shallower hole, texture costs more in error than it gives in looks
TEXTURE_MARGIN = 3  # a deep hole's texture reaches this much further than that, into its corners
TEXTURE_SHARE = 0.5  # of the work
CHANGE_SIGMA = 2.0  # texture's effect on the error is known only as a local mean


def fill(canvas: Canvas, options: Options, kernels: Kernels, crew: Crew) -> Floats | None:
    model = MODELS[options.quality]
    axes = principal_axes(canvas, COLOURS)
    holes = Holes(canvas, model.thin_depth, kernels)
    zone = _texture_zone(canvas, holes, options.texture, kernels)
    estimator = Estimator(axes[: model.guides], model, zone is not None or options.return_error, kernels)
    evidence = estimator.fill(canvas, holes, crew if zone is None else crew.share(1 - TEXTURE_SHARE))
    if evidence is None:
        return None
    variance = error_variance(evidence, kernels)
    if zone is not None and (strength := 1 - evidence.exact[zone]).any():  # Exact data has no texture.
        pixels, extremes = holes.pixels[zone], kernels.cell_extremes(canvas.planes, canvas.state)
        surroundings = Surroundings(extremes, holes.cells[zone], kernels)
        texture = synthesise(
            surroundings.without_outliers(canvas),
            pixels,
            axes,
            np.sqrt(variance[0]),
            model.texture_sweeps,
            kernels,
            crew.share(TEXTURE_SHARE),
        )
        estimate = canvas.flat.take(pixels, axis=1)
        texture = within_known_range(texture, extremes, surroundings.bounds)
        values = estimate + strength * (texture - estimate)
        values = within_known_range(values, extremes)
        canvas.put(pixels, values)
        if options.return_error:
            change = np.zeros_like(variance)
            change.put(pixels, ((values - estimate) ** 2).mean(axis=0))
            variance += kernels.blur(change, CHANGE_SIGMA)
    return np.sqrt(variance[0]) if options.return_error else None


def _texture_zone(canvas: Canvas, holes: Holes, texture: bool | None, kernels: Kernels) -> Bools | None:
    """Which missing pixels get texture, if any do."""
    if texture is not None or not holes.any_deep:
        return np.ones_like(holes.deep) if texture else None
    squared_depth = kernels.squared_distance(canvas.state == KNOWN, TEXTURE_DEPTH + 1).take(holes.pixels)
    deep = squared_depth > TEXTURE_DEPTH**2
    return holes.near(deep, TEXTURE_DEPTH + TEXTURE_MARGIN) if deep.any() else None
